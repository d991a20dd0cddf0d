// Package outlook says where each Python package runs. It has no rules of its own: it reads the findings of an exam.
package outlook

import (
	"cmp"
	"slices"

	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/report"
)

// A Line is where one package runs.
type Line struct {
	Package *python.Package
	// Case is nil for a framework that is too broken to be judged.
	Case   *rules.Case
	RunsOn report.RunsOn
	Proof  report.PackageProof
	// Cause is the finding that keeps it from the GPU, or nil.
	Cause *rules.Finding
}

// At returns the line with another place, and the finding that puts it there.
func (l Line) At(place report.RunsOn, why *rules.Finding) Line {
	l.RunsOn, l.Cause = place, why
	return l
}

// Lines returns a line for each package of a concluded exam. Each passes through overrule, if that is not nil, before
// those of its extensions are made.
func Lines(e *rules.Exam, overrule func(Line) Line) (lines []Line) {
	if e.Python == nil {
		return nil
	}
	for _, c := range e.Packages { // the host comes first
		line := predict(e, c)
		if host := HostOf(c); host != nil && len(lines) > 0 && lines[0].Package == host.Package {
			line = line.under(lines[0])
		}
		if overrule != nil {
			line = overrule(line)
		}
		lines = append(lines, line)
	}
	return append(lines, unjudged(e, lines)...)
}

// HostOf returns the framework without which a package cannot use a GPU, as torch is for torchvision, or nil.
func HostOf(c *rules.Case) *pyimport.Package {
	p := pyimport.PackageOf(c.Workload)
	if p.ExtendsHost || p.LinksHost || framework.Of(p.Family).Traits.UsesHostTensors || p.NeedsHost && p.IsFramework() {
		return p.Host
	}
	return nil
}

func predict(e *rules.Exam, c *rules.Case) Line {
	p := pyimport.PackageOf(c.Workload)
	line := Line{Package: p.Package, Case: c, Proof: report.PackagePredicted}
	bearing := Bearing(e, c)
	faults := lists.Where(bearing, func(f rules.Finding) bool { return IsFault(c, f) })
	if f := first(faults, func(f rules.Finding) bool { return StopsImport(c, f) }); f != nil {
		return line.At(report.RunsOnNothing, f)
	} else if f := first(faults, func(f rules.Finding) bool { return hidesGPU(c, f) }); f != nil {
		return line.WithoutGPU(f)
	} else if len(faults) > 0 {
		return line.At(report.RunsOnNothing, &faults[0])
	} else if f := first(bearing, func(f rules.Finding) bool { return f.Unsure }); f != nil {
		return line.At(report.RunsOnUnknown, f)
	}
	why := cmp.Or(
		first(e.Findings, func(f rules.Finding) bool { return f.Case == c && f.Is(cause.CPUOnlyBuild) }),
		first(e.Findings, func(f rules.Finding) bool { return f.Is(cause.DriverFaults...) && isOfAPI(f, p) }),
	)
	// On a Mac, most frameworks reach the GPU in ways that their files do not show.
	hidden := p.BuiltFor.API == "" || c.System.IsMac() && framework.Of(p.Family).Builds.Source == nil
	unseen := first(e.Findings, func(f rules.Finding) bool { return f.Is(cause.GPUUnseen) })
	switch {
	case reachesGPU(e, c, bearing):
		return line.At(report.RunsOnGPU, nil)
	case why == nil && hidden:
		return line.At(report.RunsOnUnknown, nil)
	case p.BuiltFor.API != report.CPU && (unseen != nil || !c.System.KnowsHardware() && len(c.System.GPUs) == 0):
		return line.At(report.RunsOnUnknown, unseen)
	case p.BuiltFor.API == report.CPU && (why == nil || !why.Is(cause.CPUOnlyBuild)):
		return line.At(report.RunsOnCPU, nil)
	}
	return line.WithoutGPU(why)
}

// reachesGPU reports whether a package that has no fault of its own finds a GPU that works.
func reachesGPU(e *rules.Exam, c *rules.Case, bearing []rules.Finding) bool {
	p := pyimport.PackageOf(c.Workload)
	switch {
	case len(c.Stacks) > 0 && (p.BuiltFor.API == report.CUDA || p.BuiltFor.API == report.ROCm),
		c.Stack(report.OpenCL) != nil && p.BuiltFor.API == report.OpenCL && c.System.KnowsSoftware():
		return slices.ContainsFunc(c.Stacks, func(k *system.Stack) bool { return len(rules.Usable(k, bearing)) > 0 })
	case framework.Of(p.Family).Traits.AnyVendor && p.Host != nil:
		return p.Host.OnGPU
	case !p.OnGPU:
		return false
	case !c.System.KnowsSoftware(): // that machine is asked to have the API
		return true
	}
	return slices.ContainsFunc(e.Routes, func(route *rules.Case) bool {
		return isOfAPI(rules.Finding{API: route.Stacks[0].API}, p) && len(e.Reachable[route]) > 0
	})
}

// WithoutGPU returns the line of a package that imports, and sees no GPU.
func (l Line) WithoutGPU(why *rules.Finding) Line {
	p := pyimport.PackageOf(l.Case.Workload)
	switch declared := framework.Of(p.Family); {
	case p.GPUOnly, declared.Traits.WithoutGPU == framework.DoesNothing:
		return l.At(report.RunsOnNothing, why)
	case p.BuiltFor.API == report.CPU, declared.HasCPUPath():
		return l.At(report.RunsOnCPU, why)
	case why != nil && why.Severity == report.Error && why.Case == l.Case:
		return l.At(report.RunsOnNothing, why)
	}
	return l.At(report.RunsOnUnknown, why) // its files do not show whether it has code for the CPU
}

// under limits an extension to what its host can do.
func (l Line) under(host Line) Line {
	switch {
	case host.RunsOn == report.RunsOnGPU, l.RunsOn == report.RunsOnNothing:
		return l
	case host.RunsOn == report.RunsOnCPU && l.RunsOn != report.RunsOnGPU:
		return l
	case host.RunsOn == report.RunsOnCPU:
		return l.WithoutGPU(host.Cause)
	case host.RunsOn == report.RunsOnUnknown && l.RunsOn != report.RunsOnGPU:
		return l
	}
	return l.At(host.RunsOn, host.Cause)
}

// unjudged returns a line for each framework that has no case and is known to be broken or unreadable.
func unjudged(e *rules.Exam, judged []Line) (lines []Line) {
	for _, p := range e.Python.Packages {
		f := first(e.Findings, func(f rules.Finding) bool {
			names := slices.Contains(f.Subject, p.Name) || slices.Contains(f.Packages, p)
			return f.Case == e.Case && f.Blocks() && names
		})
		hasLine := func(l Line) bool { return l.Package == p }
		if f == nil || !p.IsFramework() && !p.NeedsHost || slices.ContainsFunc(judged, hasLine) {
			continue
		}
		line := Line{Package: p, Proof: report.PackagePredicted}.At(report.RunsOnNothing, f)
		if f.Unsure {
			line.RunsOn = report.RunsOnUnknown
		} else if f.Is(cause.PackageIncomplete) && losesOnlyGPU(p) && framework.Of(p.Family).HasCPUPath() {
			line.RunsOn = report.RunsOnCPU
		}
		lines = append(lines, line)
	}
	return lines
}

func first(findings []rules.Finding, test func(rules.Finding) bool) *rules.Finding {
	if f, found := lists.Find(findings, test); found {
		return &f
	}
	return nil
}
