package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gpuready/gpuready/internal/choose"
	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/engine/doctor"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/planned"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/report"
)

// A trial is one set, judged.
type trial struct {
	reading
	line     line
	forecast *doctor.Forecast
	// fault is why it does not fit, or nil, and culprit the package that has it, if one does.
	fault   *rules.Finding
	culprit *python.Package
	// remarks are its findings that are no faults.
	remarks []rules.Finding
	// wheel is set if the host comes from its maker's index. The host is then not in the reading.
	wheel *framework.Wheel
}

func (s *search) try(ctx context.Context, l *line) (t *trial, err error) {
	t = &trial{line: *l}
	set := l.set
	set.Removed = slices.Concat(set.Removed, s.rivalsOf(l))
	if t.reading, err = s.read(ctx, set, planned.Options{Named: s.namesIn(l)}); err != nil {
		return nil, err
	} else if t.forecast, err = s.onNodes(t.reading, s.nodes); err != nil {
		return nil, err
	}
	for _, f := range t.forecast.Findings {
		switch {
		case t.mayMislead(f):
		case !t.isAbout(t.forecast.Env, f) && !s.isWished(doctor.PackageOf(f)) &&
			slices.ContainsFunc(s.before.Findings, isLike(f)): // the set neither causes it nor is meant to mend it
		case !s.isFault(t, f):
			if f.Is(cause.CPUOnlyBuild) && s.isWished(doctor.PackageOf(f)) {
				f = judge.Noticed(f)
			}
			t.remarks = append(t.remarks, f)
		case t.fault == nil || isHosts(f) && !isHosts(*t.fault):
			t.fault, t.culprit = &f, doctor.PackageOf(f)
		}
	}
	if why := cmp.Or(s.lacksExtra(ctx, l), s.hostOffGPU(t)); why != "" && t.fault == nil {
		t.fault = new(raised.NothingFits(why, nil))
	}
	return t, nil
}

// lacksExtra says so if an installer has gone back to a release from before the extra that names the build, of which it
// only warns.
func (s *search) lacksExtra(ctx context.Context, l *line) string {
	for _, asked := range l.asked {
		wheel, found := lists.Find(l.set.Wheels, func(w plan.Wheel) bool { return w.Name == asked.Name })
		for _, extra := range asked.Extras {
			if found && python.BuildOfTag(extra).API != "" &&
				len(s.required(ctx, wheel, extra)) == len(s.required(ctx, wheel)) {
				return fmt.Sprintf("no release of %s can be installed here, and %s has no such extra", asked,
					wheel.Version)
			}
		}
	}
	return ""
}

// hostOffGPU says so if the set has a host for another vendor than Intel, which the doctor takes as meant.
func (s *search) hostOffGPU(t *trial) string {
	host, _ := choose.Host()
	line := lists.First(t.forecast.Packages, func(p report.Package) bool { return p.Name == host })
	if s.needs.Vendor() != compat.Intel || line.RunsOn != report.RunsOnCPU {
		return ""
	}
	return fmt.Sprintf("%s %s is built for %s, and cannot use %s", host, line.Version, line.BuiltFor, s.nameGPUs())
}

func isHosts(f rules.Finding) bool {
	host, _ := choose.Host()
	return isOf(f, host)
}

// isAbout reports whether a finding is about one of the set's packages, or about none.
func (t *trial) isAbout(env *python.Environment, f rules.Finding) bool {
	p := doctor.PackageOf(f)
	return p == nil || t.packageIn(env, p.Name) != nil
}

// isWished reports whether a package is one that the user wants on the GPU.
func (s *search) isWished(p *python.Package) bool {
	return s.anyWish(func(w wish) bool { return w.covers(p) && !w.isForCPU() })
}

// isFault reports whether a finding rules a set out.
func (s *search) isFault(t *trial, f rules.Finding) bool {
	p := doctor.PackageOf(f)
	switch {
	case f.Is(cause.PackagePartMissing, cause.LibraryMissing) && len(f.Fixes) > 0: // an older release would lack it too
		return false
	case len(s.needs.GPUs) == 0:
		return f.Severity == report.Error
	case !f.Is(cause.CPUOnlyBuild):
		offGPU := func(line report.Package) bool {
			return line.Cause == string(f.Rule.Code) && s.isWished(t.forecast.Env.Package(line.Name)) &&
				(line.RunsOn == report.RunsOnCPU || line.RunsOn == report.RunsOnNothing)
		}
		return f.Severity == report.Error || f.Is(cause.PackagesOverlap) && f.Severity != report.Note ||
			slices.ContainsFunc(t.forecast.Packages, offGPU)
	case s.anyWish(func(w wish) bool { return w.covers(p) && w.isForCPU() }):
		return false
	case isHosts(f):
		return true
	}
	// One that the index has only for the CPU may come along with others that do use the GPU.
	return s.isWished(p) && !slices.ContainsFunc(t.forecast.Packages, func(line report.Package) bool {
		return line.RunsOn == report.RunsOnGPU && s.isWished(t.forecast.Env.Package(line.Name))
	})
}
