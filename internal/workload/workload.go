// Package workload gathers what some software loads and needs. The commands
// differ only in the workloads that they put together; the rules see no more.
package workload

import (
	"fmt"
	"iter"
	"slices"

	"github.com/gpuready/gpuready/internal/backend"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/probe"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/report"
)

// A Workload is a program, plug-in or package, loaded as its host would load it.
type Workload struct {
	// Name is what messages call it.
	Name string
	// Folders is where it keeps its own files.
	Folders []string
	// HostFolders stands for the folder of a Windows host that is not at hand, and is searched for what is opened by
	// name.
	HostFolders []string
	// Before is its host, and Process the host once it is loaded.
	Before, Process *loader.Process
	Loads           []Load
	// CodeFiles are files of bare device code.
	CodeFiles []string
	// AnyCodeFile means that one of CodeFiles suiting a GPU is enough.
	AnyCodeFile bool
	// Thorough has its device code read for damage even where there is no GPU to judge it for.
	Thorough bool
	// Route means that it is an API as such, with no software, and Required that the API was asked for.
	Route, Required bool
	// ChoosesGPUs means that it is run with a variable that hides the GPUs which it cannot use.
	ChoosesGPUs bool
	// HostSupplies tells the symbols that come from a host that is not at hand. It may be nil.
	HostSupplies func(symbol string) bool
	// Borrowed holds the library that supplies each symbol which it takes without linking that library.
	Borrowed map[string]*loader.Library

	// Spared lists the APIs that it links and does without, as llama.cpp does without CUDA when it runs on the CPU.
	Spared []report.API
	// Whole means that it is one of llama.cpp's libraries in a folder that must hold them all.
	Whole bool

	// Stacks has one entry for each API that it computes with. Finish sets it.
	Stacks []*system.Stack

	// Backend is set if it is one.
	Backend *backend.Candidate
	// Package is set if it is one of Python's.
	Package *PackageFacts
	// Proof is what happened when it was run, or nil if it was not.
	Proof *probe.Outcome

	system *system.System
}

// A Load is one program that was started or one library that was opened.
type Load struct {
	*loader.Load
	Name string
	// Late means that a library opens it by name while running.
	Late bool
	// After means that the application opens it after the workload's own file.
	After bool
}

// New returns an empty workload in a host process, which it does not change.
func New(s *system.System, name string, host *loader.Process) *Workload {
	return &Workload{Name: name, Before: host, Process: host.Clone(), system: s}
}

// Start returns the workload of a program.
func Start(s *system.System, name, program string) *Workload {
	process, load := s.Loader.Start(program)
	return &Workload{Name: name, Process: process, Loads: []Load{{Load: load, Name: program}}, system: s}
}

// Open loads a library. What was found stays loaded even if the load fails,
// so that the rest can still be judged.
func (w *Workload) Open(name string, options loader.OpenOptions) *loader.Load {
	options.Keep = true
	if w.Package != nil {
		options.Path = w.Package.OnPath
	}
	load := w.Process.Open(name, options)
	w.Loads = append(w.Loads, Load{Load: load, Name: name, Late: options.By != nil})
	return load
}

// Libraries returns all that the workload uses, each once, its own files first.
func (w *Workload) Libraries() (all []*loader.Library) {
	seen := map[*loader.Library]bool{nil: true}
	add := func(libraries ...*loader.Library) {
		for _, library := range libraries {
			if !seen[library] {
				seen[library], all = true, append(all, library)
			}
		}
	}
	for _, load := range slices.Backward(w.Loads) { // what it preloads is less its own than what comes last
		if !load.Late && !load.After {
			add(load.Closure...)
		}
	}
	for _, load := range w.Loads {
		add(load.Closure...)
	}
	return all
}

// Inherited reports whether the host had loaded a library already.
func (w *Workload) Inherited(library *loader.Library) bool {
	return w.Before != nil && w.Before.Find(library.Path) == library
}

// Problems yields whatever makes a load fail, symbols aside.
func (w *Workload) Problems() iter.Seq[loader.Problem] {
	return func(yield func(loader.Problem) bool) {
		for _, load := range w.Loads {
			for _, problem := range load.Problems {
				if !yield(problem) {
					return
				}
			}
		}
	}
}

// Stack returns the stack of an API, or nil if the workload does not use it.
func (w *Workload) Stack(api report.API) *system.Stack {
	return lists.First(w.Stacks, func(k *system.Stack) bool { return k.API == api })
}

// Opens reports whether the loader finds and accepts all that the workload links.
func (w *Workload) Opens() bool {
	return !slices.ContainsFunc(w.Loads, func(load Load) bool { return len(load.Problems) > 0 && !load.Late })
}

// PackageFacts is what the general rules know of a Python package. Package pyimport has the rest, so that a program
// which judges no Python links none of that.
type PackageFacts struct {
	// Project is its name without a version, such as "cupy-cuda12x".
	Project string
	// Interpreter is the Python that imports it, or "".
	Interpreter string
	// CUDA is the major that it was built for, or 0.
	CUDA int
	// OnGPU means that the machine has a GPU of the kind that it was built for.
	OnGPU bool
	// GPUOnly means that it has nothing to offer without a GPU.
	GPUOnly bool
	// HasVulkanBuild means that there is a build of it for Vulkan to advise.
	HasVulkanBuild bool
	// ExtendsHost means that it is loaded into the process of another package, as an extension of torch is.
	ExtendsHost bool
	// ChoosesKernels means that some of its kernels are for some GPUs only, and that it calls those only there.
	ChoosesKernels bool
	// SkipsCuDNN means that it ships cuDNN's main library, and opens only those of the parts that it needs.
	SkipsCuDNN bool
	// OnPath lists the folders that its Python code has put before PATH on Windows.
	OnPath []string
	// Self is the package itself, for pyimport.PackageOf.
	Self fmt.Stringer
}

// Strays returns the ELF libraries that a build ships and that its own search paths do not lead to. Only on an imagined
// machine are they found all the same. A GPU vendor's are left out, since the machine may have those.
func (w *Workload) Strays() []*loader.Library {
	return lists.Where(w.Libraries(), func(l *loader.Library) bool {
		return l.Via == loader.ViaFolder && l.Parent != nil && l.File.Format == object.ELF && !w.Inherited(l) &&
			gpulib.Of(l.Name).Product == 0 && !IsRuntime(l.Name)
	})
}
