package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/choose"
	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/resolve"
	"github.com/gpuready/gpuready/internal/simple"
)

// whyNotNewest explains the first wish that has a newer release or build than the one in a set, or is "".
func (s *search) whyNotNewest(ctx context.Context, t *trial) string {
	host, _ := choose.Host()
	// The host comes last, since another wish may be what holds it back.
	wished := slices.Clone(t.line.asked[:len(s.wishes)])
	for i, w := range s.wishes {
		wished[i].Versions = w.Versions
	}
	for _, w := range hostLast(wished) {
		have, all := pypi.Public(s.versionIn(t.line.set, w.Name)), s.releases(ctx, w)
		if len(all) > 0 && python.CompareVersions(pypi.Public(all[0].Version), have) > 0 {
			return s.whyNot(ctx, t, all[0])
		}
	}
	if have, has := t.line.set.Version(host); has && python.CompareVersions(have, s.allowedHost()) < 0 {
		if why := s.hostReason(s.allowedHost()); why != "" {
			return why
		}
	}
	if len(s.rejected) > 0 {
		return s.rejected[0].fault.Text()
	}
	newest := compat.MajorsFor(nil, compat.Version{})[0]
	hasBuilds := func(w wish) bool {
		return s.tool.IsConda() || len(w.framework().Builds.Variants) > 1 || w.framework().Builds.Suite != ""
	}
	if t.line.major != 0 && !slices.Contains(s.needs.Majors(), newest) && s.anyWish(hasBuilds) {
		return fmt.Sprintf("CUDA %d %s", newest, s.majorReason(newest))
	}
	return ""
}

func (s *search) whyNot(ctx context.Context, t *trial, newest simple.Release) string {
	host, _ := choose.Host()
	name := newest.Name + " " + newest.Version
	wheel, installs := newest.Wheel(s.platform)
	excludes := func(c term) bool { return c.Name == newest.Name && !c.Accepts(newest.Version) }
	holder, isHeld := lists.Find(s.held, excludes)
	pinner := lists.First(t.forecast.Env.Packages, func(p *python.Package) bool {
		// A part of the same framework only follows it.
		follows := framework.Of(p.Family).Builds.PinsHost || choose.Everyday(p.Family) == python.FamilyOf(newest.Name)
		return !follows && slices.ContainsFunc(p.Requires, func(r python.Requirement) bool {
			return !r.Optional && excludes(termOf(r.Name, r.Versions))
		})
	})
	rejected := lists.First(s.rejected, func(r *trial) bool {
		return s.versionIn(r.line.set, newest.Name) == newest.Version
	})
	switch {
	case rejected != nil:
		return rejected.fault.Text()
	case newest.Name == host && t.wheel != nil && s.hostReason(newest.Version) != "":
		return fmt.Sprintf("%s; gpuready's table has no other build after %s that fits",
			s.hostReason(newest.Version), t.wheel.Series())
	case newest.Name == host && s.hostReason(newest.Version) != "":
		return s.hostReason(newest.Version)
	case s.floorOf() != "":
		return s.floorOf()
	case !installs:
		return fmt.Sprintf("%s has no wheel %s", name, newest.WhyNoWheel(s.platform))
	case isHeld:
		return fmt.Sprintf("%s, which is installed, requires %s", holder.by, holder)
	case pinner != nil:
		return fmt.Sprintf("%s requires an older %s than %s", pinner, newest.Name, newest.Version)
	case s.requiresHost(ctx, wheel) && s.hostReason(s.allowedHost()) != "":
		return fmt.Sprintf("%s requires a newer %s, and %s", name, host, s.hostReason(s.allowedHost()))
	}
	asked := lists.First(t.line.asked, func(asked term) bool { return asked.Name == newest.Name })
	if major := compat.MajorsFor(nil, compat.Version{})[0]; !asked.Accepts(newest.Version) && t.line.major != 0 {
		if slices.Contains(s.needs.Majors(), major) {
			return fmt.Sprintf("%s is for CUDA %d, and the other packages need CUDA %d", name, major, t.line.major)
		}
		return fmt.Sprintf("%s is for CUDA %d, which %s", name, major, s.majorReason(major))
	}
	// Only the installer knows.
	if majors := s.needs.Majors(); s.unsolved != nil && len(majors) > 0 && t.line.major != majors[0] {
		return fmt.Sprintf("the builds for CUDA %d cannot be installed: %s", majors[0], s.reasonOf(s.unsolved))
	}
	l := t.line
	l.limits, l.isStale = append(slices.Clone(l.limits), termOf(newest.Name, "=="+newest.Version)), true
	if err := s.resolve(ctx, &l); errors.Is(err, resolve.ErrNoSolution) {
		return name + " cannot be installed: " + s.reasonOf(err)
	}
	return name + " does not go with the newest releases of the other packages"
}

// reasonOf returns an installer's reason. It does not know who made a constraint that it quotes.
func (s *search) reasonOf(unsolved error) string {
	reason := strings.TrimPrefix(unsolved.Error(), resolve.ErrNoSolution.Error()+": ")
	if holder, found := lists.Find(s.held, func(h term) bool { return strings.Contains(reason, h.Name) }); found {
		reason += fmt.Sprintf("; %s, which is installed, requires %s", holder.by, holder)
	}
	return reason
}
