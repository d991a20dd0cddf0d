package install

import (
	"context"
	"slices"

	"github.com/gpuready/gpuready/internal/choose"
	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/pypi"
)

// required returns what a wheel requires here. One that cannot be read is found out when it is judged.
func (s *site) required(ctx context.Context, w plan.Wheel, extras ...string) []pypi.Requirement {
	lines, _ := s.Reader.Requires(ctx, w)
	return pypi.Holding(lines, s.platform, extras)
}

func (s *site) requiresHost(ctx context.Context, w plan.Wheel) bool {
	host, _ := choose.Host()
	return slices.ContainsFunc(s.required(ctx, w), func(r pypi.Requirement) bool { return r.Name == host })
}

// reached returns those of some wheels to which some requirements lead, if the ones that are met are not followed.
func (s *site) reached(
	ctx context.Context, wheels []plan.Wheel, queue []pypi.Requirement, isMet func(pypi.Requirement) bool,
) []plan.Wheel {
	fetch.Each(wheels, func(w plan.Wheel) { s.required(ctx, w) }) // one at a time, each would wait for the server
	byName, followed, isReached := map[string]plan.Wheel{}, map[string]bool{}, map[string]bool{}
	for _, w := range wheels {
		byName[w.Name] = w
	}
	for queue = slices.Clone(queue); len(queue) > 0; queue = queue[1:] {
		r := queue[0]
		key := pypi.Requirement{Name: r.Name, Extras: r.Extras}.String()
		if w, isWheel := byName[r.Name]; isWheel && !followed[key] && !isMet(r) {
			followed[key], isReached[r.Name] = true, true
			queue = append(queue, s.required(ctx, w, r.Extras...)...)
		}
	}
	return lists.Where(wheels, func(w plan.Wheel) bool { return isReached[w.Name] })
}
