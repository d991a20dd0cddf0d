package outlook

import (
	"slices"

	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/icd"
	"github.com/gpuready/gpuready/internal/rules/pyrules"
	"github.com/gpuready/gpuready/report"
)

// Bearing returns the findings that bear on a package: its own, those about the environment that concern it, and what
// a test kernel showed of its GPUs.
func Bearing(e *rules.Exam, c *rules.Case) []rules.Finding {
	return lists.Where(e.Findings, func(f rules.Finding) bool { return BearsOn(e, c, f) })
}

// BearsOn is Bearing for one finding.
func BearsOn(e *rules.Exam, c *rules.Case, f rules.Finding) bool {
	p := pyimport.PackageOf(c.Workload)
	switch {
	case f.Case == c:
		return !f.Is(cause.CPUOnlyBuild) // which --require makes an error, and no fault of the package
	case f.Case.Route:
		return f.Observed && f.Unusable && p.OnGPU && isOfAPI(f, p)
	case f.Case != e.Case:
		return false
	case f.Packages != nil:
		core := framework.Of(p.Family).Recipe.ImportsOf
		return slices.ContainsFunc(f.Packages, func(other *python.Package) bool {
			optional := framework.Of(other.Family).Traits.OptionalToHost
			return other.Name == p.Name || other.Name == core || p.Needs(other.Name) && !optional
		})
	}
	return f.Is(cause.PythonBroken, cause.OtherPython, cause.EnvironmentUnread, cause.NotRecorded) ||
		slices.Contains(f.Subject, p.Name) || slices.Contains(f.Subject, c.Name)
}

func isOfAPI(f rules.Finding, p *pyimport.Package) bool {
	built := p.BuiltFor.API
	underSYCL := f.API == report.LevelZero || f.API == report.OpenCL
	return f.API == "" || f.API == built || built == report.SYCL && underSYCL
}

// IsFault reports whether a finding that bears on a package makes it fail. One that its host seldom needs may
// fail of what is no error for the environment.
func IsFault(c *rules.Case, f rules.Finding) bool {
	return f.Severity == report.Error ||
		!f.Unsure && f.Is(cause.PackagePartMissing, cause.CompilerUnfit) && traitsOf(c).OptionalToHost
}

func traitsOf(c *rules.Case) *framework.Traits {
	return &framework.Of(pyimport.PackageOf(c.Workload).Family).Traits
}

// StopsImport reports whether a fault keeps a package from being imported.
func StopsImport(c *rules.Case, f rules.Finding) bool {
	p := pyimport.PackageOf(c.Workload)
	switch {
	case f.Is(cause.PackageIncomplete):
		return !lists.All(f.Packages, losesOnlyGPU)
	case f.Case != c:
		return pyrules.Family.Has(f.Rule)
	case f.Is(cause.PackagePartMissing):
		return slices.ContainsFunc(p.Lacks, func(l pyimport.Lack) bool { return l.Kind == pyimport.Host })
	case f.Is(cause.ExtensionMismatch, cause.DLLFolderMissing):
		return true
	case f.Is(cause.WrongDriver...), !judge.StopsLoading(f) && !f.Is(cause.DriverLibraryMissing):
		return false
	}
	problems := c.Undefined()
	for _, load := range c.Loads {
		if !load.Late {
			problems = append(problems, load.Problems...)
		}
	}
	opened := openedAtImport(c)
	return slices.ContainsFunc(problems, func(problem loader.Problem) bool {
		ofDriver := problem.Kind == loader.Missing && rules.IsDriverPart(problem.Name)
		atImport := opened == nil || slices.Contains(opened, problem.NeededBy) ||
			problem.NeededBy == nil && slices.ContainsFunc(p.Imports, func(l python.Library) bool {
				return l.Path == problem.Name
			})
		return atImport && ofDriver == f.Is(cause.DriverLibraryMissing)
	})
}

// openedAtImport returns the libraries that a package cannot be imported without, or nil if that may be any that it
// links.
func openedAtImport(c *rules.Case) []*loader.Library {
	if traitsOf(c).WithoutGPU != framework.FallsBack {
		return nil
	}
	opened := []*loader.Library{}
	for _, l := range pyimport.PackageOf(c.Workload).Imports {
		if library := c.Process.Find(l.Path); library != nil {
			opened = append(opened, library)
		}
	}
	for i := 0; i < len(opened); i++ {
		opened = lists.AppendNew(opened, opened[i].Deps...)
	}
	return opened
}

// hidesGPU reports whether a fault leaves a package with no GPU to see, rather than with one that it fails on.
func hidesGPU(c *rules.Case, f rules.Finding) bool {
	return f.Is(cause.DriverFaults...) || f.Is(cause.DriverFailed, cause.DriverTooOld, cause.PackageIncomplete) ||
		icd.Family.Has(f.Rule) ||
		f.Is(cause.PackagesOverlap) && framework.Of(pyimport.PackageOf(c.Workload).Family).Spec.HasCPUBuild ||
		traitsOf(c).WithoutGPU == framework.FallsBack && judge.StopsLoading(f)
}

func losesOnlyGPU(p *python.Package) bool {
	return lists.All(p.Losses, func(l python.Loss) bool { return l.OfGPU })
}
