package resolve

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/python"
)

// notHeldBack undoes what a dry run does because it may not build. Where a package requires one that has only its
// source, the installer silently goes back to a release from before that, which the real installation would not take.
// Told to take a later release, it fails and names the source, which is then left out.
type notHeldBack struct {
	Resolver
	of Python
}

func (n notHeldBack) Resolve(ctx context.Context, request Request) (plan.Set, error) {
	set, err := n.Resolver.Resolve(ctx, request)
	if err != nil {
		return set, err
	}
	with := func(more ...string) (plan.Set, error) {
		other := request
		other.Constraints = slices.Concat(request.Constraints, more)
		return n.Resolver.Resolve(ctx, other)
	}
	later := n.laterThan(ctx, set, request)
	sets, freeing := make([]plan.Set, len(later)), make([]string, len(later))
	var group errgroup.Group
	group.SetLimit(4)
	for i := range later {
		group.Go(func() error {
			freeing[i] = lists.First(later[i], func(constraint string) bool {
				sets[i], _ = with(constraint)
				return len(sets[i].Unread) > len(set.Unread) // or else it has another reason
			})
			return nil
		})
	}
	_ = group.Wait() // none fails
	if freed := lists.NonEmpty(freeing); len(freed) > 0 {
		set = sets[slices.Index(freeing, freed[0])]
		if len(freed) > 1 {
			if all, err := with(freed...); err == nil {
				set = all
			}
		}
	}
	return set, ctx.Err()
}

// laterThan returns two constraints for each requirement that allows a later wheel than the set has: the newest, and
// any that is later. The second alone might be met by a pre-release that needs no source.
func (n notHeldBack) laterThan(ctx context.Context, set plan.Set, request Request) (constraints [][]string) {
	wanted, versions := pypi.Holding(request.Requirements, n.of.Platform, nil), map[string]string{}
	isOpen := map[string]bool{}
	for _, r := range slices.Concat(pypi.Holding(request.Constraints, n.of.Platform, nil), wanted) {
		versions[r.Name] += "," + r.Versions
	}
	for _, r := range wanted {
		isOpen[r.Name] = r.URL == ""
	}
	for _, w := range lists.Where(set.Wheels, func(w plan.Wheel) bool { return isOpen[w.Name] }) {
		releases, _ := n.of.Index.Releases(ctx, w.Name) // the installer has just read them
		newest, found := lists.Find(n.of.Index.Meeting(releases, versions[w.Name]), n.of.hasWheel)
		if have := pypi.Public(w.Version); found && python.CompareVersions(pypi.Public(newest.Version), have) > 0 {
			constraints = append(constraints, []string{w.Name + "==" + newest.Version, w.Name + ">" + have})
		}
	}
	return constraints
}
