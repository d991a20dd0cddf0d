package install

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/choose"
	"github.com/gpuready/gpuready/internal/engine/doctor"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/resolve"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/report"
)

// makersWheels returns the best build of each release of the host on its maker's index that the wishes allow.
func (s *search) makersWheels() []framework.Wheel {
	_, index := choose.Host()
	wheels := choose.Wheels(index, s.needs, lists.Map(s.wishes, wish.family))
	for _, w := range lists.Where(s.wishes, wish.isHost) {
		allowed, label := termOf(w.Name, pypi.Public(w.Versions)), labelOf(w.Versions)
		wheels = lists.Where(wheels, func(wheel framework.Wheel) bool {
			first := wheel.Series().String() + ".0"
			return (allowed.Accepts(wheel.Latest) || allowed.Accepts(first)) &&
				(label == "" || label == wheel.Name)
		})
	}
	return lists.Map(lists.GroupBy(wheels, func(w framework.Wheel) string { return w.Latest }),
		func(same []framework.Wheel) framework.Wheel { return same[0] })
}

// onMakersIndex returns a set whose host is from its maker's index, if that is newer than the usual one, or nil.
// That index is not contacted: the user's own resolves the rest, with its build of the same release standing in.
func (s *search) onMakersIndex(ctx context.Context, usual *trial) (*trial, error) {
	host, _ := choose.Host()
	hasHost := func(t *trial) bool { return t != nil && t.Has(host) }
	isInvolved := s.anyWish(wish.isWithHost) || hasHost(usual) || slices.ContainsFunc(s.rejected, hasHost)
	if s.noExtraIndex || !s.hostIsUsual || !isInvolved || usual != nil && s.hasExtension(ctx, usual.Set) {
		return nil, nil
	}
	for _, wheel := range s.makersWheels() {
		l := s.lineFor(wheel.Build().CUDA())
		if l == nil || usual != nil && !s.improves(ctx, wheel, usual) {
			continue
		}
		for i := range l.asked {
			l.asked[i].Versions = pypi.Public(l.asked[i].Versions)
		}
		l.limits = []term{termOf(host, "=="+wheel.Series().String()+".*")} // the stand-in's cuDNN is not the real one
		switch err := s.resolve(ctx, l); {
		case errors.Is(err, resolve.ErrNoSolution):
			continue
		case err != nil:
			return nil, err
		case usual != nil && s.compare(l, &usual.line) < 0: // a newer host would hold the others back
			continue
		case s.versionIn(l.set, host) == "" || s.hasExtension(ctx, l.set):
			return nil, nil
		}
		t, err := s.tryBeside(ctx, l, wheel)
		if err != nil || t.fault != nil {
			return nil, err
		}
		return t, nil
	}
	return nil, nil
}

// improves reports whether a wheel may be better than the usual set's host. For the CPU, one of the same release spares
// NVIDIA's gigabytes. It is not if the newest release of another package excludes it.
func (s *search) improves(ctx context.Context, wheel framework.Wheel, usual *trial) bool {
	host, _ := choose.Host()
	order := python.CompareVersions(wheel.Series().String(), python.SeriesOf(s.versionIn(usual.Set, host)))
	if order < 0 || order == 0 && len(s.needs.GPUs) > 0 {
		return false
	}
	return !slices.ContainsFunc(usual.forecast.Env.Packages, func(p *python.Package) bool {
		excludes := func(r python.Requirement) bool { return r.Name == host && !r.Optional && !r.Accepts(wheel.Latest) }
		return !framework.Of(p.Family).Builds.PinsHost && slices.ContainsFunc(p.Requires, excludes) &&
			s.isNewest(ctx, p)
	})
}

func (s *search) isNewest(ctx context.Context, p *python.Package) bool {
	all := s.releases(ctx, termOf(p.Name, ""))
	return len(all) == 0 || python.CompareVersions(all[0].Version, p.Version) <= 0
}

// hasExtension reports whether a set has a module that was compiled against the usual build of the host.
func (s *search) hasExtension(ctx context.Context, set plan.Set) bool {
	return slices.ContainsFunc(set.Wheels, func(w plan.Wheel) bool {
		name, _ := pypi.ParseWheelName(pypi.FileOf(w.URL))
		f, _ := choose.Named(w.Name)
		return f.Builds.Index == nil && !slices.Contains(name.ABIs, "none") && !strings.HasPrefix(w.Name, "nvidia-") &&
			s.requiresHost(ctx, w)
	})
}

// tryBeside judges what a line has besides the host, its companions and what only they require.
func (s *search) tryBeside(ctx context.Context, l *line, wheel framework.Wheel) (*trial, error) {
	rest, whole := *l, l.set
	asked := lists.Map(l.asked, func(t term) pypi.Requirement { return t.Requirement })
	rest.set.Wheels = s.reached(ctx, whole.Wheels, asked, func(r pypi.Requirement) bool {
		return wish{term{Requirement: r}}.isWithHost()
	})
	host, _ := choose.Host()
	rest.set.Removed = append(s.companionsAmong(whole.Names()), host)
	t, err := s.try(ctx, &rest)
	if err != nil {
		return nil, err
	}
	t.line, t.wheel = *l, &wheel
	for i, line := range t.forecast.Packages {
		p := t.forecast.Env.Package(line.Name)
		if !p.NeedsHost && !framework.Of(p.Family).Traits.UsesHostTensors {
			continue
		}
		// What it does depends on the host, which was not read.
		if t.forecast.Packages[i].RunsOn = report.RunsOnUnknown; t.culprit != nil && t.culprit.Name == p.Name {
			t.fault = nil
		}
		t.remarks = append(lists.Without(t.remarks, func(f rules.Finding) bool { return isOf(f, p.Name) }),
			raised.PackageUnread([]string{p.String()}, "it follows "+host+", whose index was not contacted",
				s.isWished(p), "install it, and run gpuready doctor"))
	}
	return t, nil
}

func isOf(f rules.Finding, name string) bool {
	return doctor.PackageOf(f) != nil && doctor.PackageOf(f).Name == name
}

// companionsAmong returns those of some names, and of the wishes, that are published with the host.
func (s *search) companionsAmong(names []string) []string {
	all := lists.AppendNew(lists.Map(s.wishes, wish.family), names...)
	return lists.Where(all, func(name string) bool { return framework.Of(name).Builds.PinsHost })
}

// fromMakers returns what to ask a maker's index for: the host, and its companions among some names. The label in the
// host's version makes an installer replace another build of the same release.
func (s *search) fromMakers(
	wheel framework.Wheel, version string, names []string,
) (asked []report.Requirement, packages []report.PlannedPackage) {
	host, index := choose.Host()
	folder, place := index.URL+wheel.Name, report.RunsOnGPU
	if len(s.needs.GPUs) == 0 {
		place = report.RunsOnCPU
	}
	for _, name := range append([]string{host}, s.companionsAmong(names)...) {
		versions := ""
		if name == host {
			versions = "==" + pypi.Public(version) + "+" + wheel.Name
		} else if forHost := framework.Of(name).Builds.ForHost; forHost != nil {
			versions = forHost(wheel.Series())
		}
		asked = append(asked, report.Requirement{Name: name, Text: name + versions, Index: folder})
		packages = append(packages, report.PlannedPackage{
			Name: name, Version: strings.TrimPrefix(versions, "=="), BuiltFor: wheel.Build().String(), Index: folder,
			RunsOn: place, Evidence: report.EvidenceTable,
		})
	}
	if wheel.Brings != "" {
		asked = append(asked, report.Requirement{Name: wheel.Brings, Text: wheel.Brings, Index: folder})
	}
	return asked, packages
}
