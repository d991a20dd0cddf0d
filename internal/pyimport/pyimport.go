// Package pyimport loads Python's GPU packages in the model of the loader, as their own code would. It knows no
// framework: it is handed a Recipe for each, and gives the steps that recipes are written in.
package pyimport

import (
	"slices"

	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/internal/workload"
	"github.com/gpuready/gpuready/report"
)

// Workloads returns a finished workload for each package that has GPU parts or is the CPU build of one that could.
// A package that also works on the CPU has no stack where there is no GPU for it. The interpreter has loaded the
// resident files already.
func Workloads(s *system.System, env *python.Environment, recipes Recipes, resident ...string) []*workload.Workload {
	if env == nil {
		return nil
	}
	env = env.On(s.Machine)
	in := &Interpreter{System: s, Env: env, recipes: recipes}
	in.process, in.start = s.Loader.Start(env.Program())
	needsRosetta := s.IsMac() && len(in.start.Problems) > 0 && in.start.Problems[0].Kind == loader.WrongArch
	if in.start.Root == nil && !needsRosetta { // a script that wraps the real one
		in.process, in.start = s.Loader.Start("")
	}
	in.process.Hold(resident)
	var all []*workload.Workload
	host := env.Package(env.Host.Name)
	if host != nil {
		in.host = in.Import(host)
		all = append(all, in.host.Workload)
	}
	for _, p := range env.Packages {
		if p != host && in.judges(p) {
			all = append(all, in.Import(p).Workload)
		}
	}
	return all
}

// An Interpreter is Python, started.
type Interpreter struct {
	System *system.System
	Env    *python.Environment

	recipes Recipes
	process *loader.Process
	start   *loader.Load
	host    *Package
	// withHost is the process after the host's import, or nil if the host itself cannot work.
	withHost *loader.Process
}

// HasGPU reports whether the machine has a GPU for an API.
func (in *Interpreter) HasGPU(api report.API) bool {
	return api != report.CPU && api != "" && len(in.System.Own(gpuapi.Of(api).Vendor)) > 0 || in.System.BehindWSL(api)
}

// judges leaves out the packages that only hold libraries for others: they are judged where they are loaded.
func (in *Interpreter) judges(p *python.Package) bool {
	switch recipe := in.recipes.of(p); {
	case p.Standalone:
		return true
	case recipe.JudgedWith != "" && in.Env.Family(recipe.JudgedWith) != nil:
		return false
	case recipe.Judged != nil:
		return recipe.Judged(in, p)
	case !recipe.JudgedByFiles:
		return p.BuiltFor.API != ""
	case !slices.ContainsFunc(p.Libraries, isGPUPart):
		// A framework under another name has a build that we cannot tell, and its import can fail all the same.
		return p.BuiltFor.API == report.CPU || p.IsRenamed() && len(p.Gaps)+len(p.Losses) == 0
	}
	vendors := []string{"nvidia-", "lib", "rocm-", "tensorrt-", "cutensor", "cuda-", "custatevec", "cudensitymat"}
	return slices.ContainsFunc(p.Libraries, python.Library.IsModule) || !words.HasAnyPrefix(p.Name, vendors...)
}

// Import loads one package into a process of its own.
func (in *Interpreter) Import(installed *python.Package) *Package {
	i, unread := in.importerOf(installed)
	p := i.Package
	// What is left of two packages in one folder says nothing about either.
	if slices.ContainsFunc(in.Env.Overlaps, func(o python.Overlap) bool { return o.Has(installed) }) {
		return p
	}
	switch {
	case p.Standalone:
		i.startStandalone()
	case in.System.IsMac():
		i.importOnMac()
	default:
		i.importPackage()
	}
	p.Unread = unread()
	api := p.BuiltFor.API
	if p.Stale.Dir == "" && (p.OnGPU || p.GPUOnly) && (api == report.CUDA || api == report.ROCm || i.usesOpenCL()) {
		i.Finish(api)
	}
	return p
}

// A Package is a Python package, with what shows only when it is loaded.
type Package struct {
	*python.Package
	workload.PackageFacts
	Env      *python.Environment
	Workload *workload.Workload
	// BuiltFor is the installed package's or, if that has plug-ins for several APIs, the one that it takes here.
	BuiltFor python.Build
	// Refusal is why it uses none of the GPUs that its API reaches, or "".
	Refusal string
	// Host is the environment's framework that others extend. It is nil if that is not installed, or is this one.
	Host *Package
	// LinksHost means that it needs the host's libraries, and brings no copy of them.
	LinksHost bool
	// Dependencies are the installed packages that it asks for, directly or not, extras included.
	Dependencies []*python.Package
	// Imports are the libraries that its import opens on any machine, which may be another package's.
	Imports []python.Library
	// FindsWheels means that it finds the libraries of NVIDIA's wheels without help.
	FindsWheels bool
	// OnSystemCUDA means that, unlike its makers' wheels, it was built to run on the CUDA that the machine has.
	OnSystemCUDA bool
	Compiler     Compiler
	// WorksPreloaded means that it would miss no library after the call of its own that loads NVIDIA's wheels.
	WorksPreloaded bool
	// Lacks lists what it needs besides libraries, and does not find.
	Lacks []Lack
	// Stale is a missing folder that it gives to os.add_dll_directory, which ends its import. It is zero if none is.
	Stale StaleFolder
	// Unread lists what its import looks at and could not be read.
	Unread []machine.Failure

	// DLLFolders are those that Python code has given to os.add_dll_directory, and DLLSearch is the order in which
	// the package's own files then get their DLLs. Other systems than Windows ignore both.
	DLLFolders []string
	DLLSearch  loader.Search
}

// WithDependencies returns the package, and then its Dependencies.
func (p *Package) WithDependencies() []*python.Package {
	return append([]*python.Package{p.Package}, p.Dependencies...)
}

// PackageOf returns the package that a workload is, or nil.
func PackageOf(w *workload.Workload) *Package {
	if w.Package == nil {
		return nil
	}
	p, _ := w.Package.Self.(*Package)
	return p
}
