package framework

import (
	"fmt"
	"path"

	"github.com/gpuready/gpuready/internal/explain"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/input"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/report"
)

var cupy = Framework{
	Spec: python.Spec{
		Families:  []string{"cupy"},
		Module:    "cupy",
		Imports:   []string{"cupy/_core/core.*"},
		BuildFile: input.BuildFile{Path: "cupy/.data/_wheel.json", CUDA: "cuda", Quoted: true, PlainNameOnly: true},
	},
	Recipe: pyimport.Recipe{
		GPUOnly:     true,
		Opens:       []string{"nvrtc"},
		Optional:    []string{"cutensor", "cudnn", "nccl", "cusparselt", "nvtx", "jitify"},
		WheelsSince: "14",
		Load:        loadCuPy,
	},
	Builds: Builds{
		Variants: []Variant{
			{Since: 12, Requirement: "cupy-cuda{major}x", Python: "3.10", Extras: "ctk"},
			{Since: 12, Requirement: "cupy-cuda{major}x"},
			{Since: 11, Requirement: "cupy-cuda{major}x"},
		},
		ForROCm: "cupy-rocm-7-0", NeedsVariant: true, Extra: "ctk",
	},
	Traits: Traits{
		ToolkitVariable:    "CUDA_PATH",
		FeatureLibraries:   []string{"cufft", "curand", "cusolver", "cusparse", "nvJitLink"},
		UnusedByDependants: []string{"cublas", "cublasLt"},
	},
	Errors: explain.Dialect{
		GPUWords: []string{"cupy"},
		Wordings: []explain.Wording{
			{
				Phrases: []string{"your cuda environment is invalid"},
				Sense: &explain.Sense{
					API: report.CUDA, Depth: explain.Aftermath, About: "cupy",
					Says:   "pip tried to compile CuPy, and found no CUDA toolkit that works",
					Means:  "The package named cupy is only source code.",
					Causes: []string{"package-part-missing", "toolkit-gone"},
					Fixes:  []string{"install a wheel in its place, such as cupy-cuda12x"},
				},
			},
			{
				Phrases: []string{"failed to import cupy", "cupy is not correctly installed"},
				Sense: &explain.Sense{
					Depth: explain.Aftermath, About: "cupy",
					Says: "CuPy could not be imported",
					Means: "The original error, further on, has the reason. Most often CUDA's libraries are " +
						"missing or of another major.",
					Causes: []string{
						"import-failed", "library-missing", "package-part-missing", "package-incomplete",
						"packages-overlap", "driver-library-missing",
					},
					Fixes: []string{"install the CuPy for the CUDA major that is installed, such as cupy-cuda12x"},
				},
			},
			{
				Phrases: []string{"cuda path could not be detected"},
				Sense: &explain.Sense{
					API: report.CUDA, Depth: explain.Passing, About: "cupy",
					Says:   "CuPy found no CUDA toolkit",
					Means:  "That matters only if it then fails to load a library or to compile.",
					Causes: []string{"package-part-missing", "library-missing", "toolkit-gone"},
					Fixes: []string{"install CUDA's wheels or a toolkit of CuPy's major, and name a toolkit in " +
						"CUDA_PATH"},
				},
			},
			{
				Phrases: []string{"cupy.cuda.memory.outofmemoryerror"},
				Unless:  []string{"except "}, Sense: &explain.OutOfMemory,
			},
			{
				Phrases: []string{"failed to find cuda headers", "failed to auto-detect cuda root"},
				Sense: &explain.Sense{
					API: report.CUDA, About: "cupy",
					Says:   "CuPy does not find CUDA's headers",
					Means:  "It includes them in every kernel that it compiles.",
					Causes: []string{"package-part-missing", "toolkit-gone", "package-incomplete"},
					Fixes: []string{
						"install the wheel nvidia-cuda-runtime of NVRTC's release, or name a toolkit in CUDA_PATH",
					},
				},
			},
			{
				Phrases: []string{"this declaration has no storage class"},
				With:    []string{"cuda_fp8.h", "cuda_fp6.h", "cuda_fp4.h"},
				Sense: &explain.Sense{
					API:    report.CUDA,
					Says:   "NVRTC was given the headers of a later CUDA than its own",
					Means:  "The headers come from the toolkit that CUDA_PATH, nvcc or /usr/local/cuda leads to.",
					Causes: []string{"toolkit-other-major"},
					Fixes:  []string{"point CUDA_PATH at a toolkit of NVRTC's release"},
				},
			},
			{
				Phrases: []string{"multiple cupy packages are installed"},
				Sense: &explain.Sense{
					About:  "cupy",
					Says:   "several builds of CuPy are installed over each other",
					Means:  "They install the same files.",
					Causes: []string{"packages-overlap"},
					Fixes:  []string{"uninstall them all, then install one"},
				},
			},
		},
	},
}

// loadCuPy leaves the search to the loader up to release 13, and asks cuda-pathfinder first from 14.
func loadCuPy(i pyimport.Importer) {
	if !cupyFolders(i) || !i.Require("cuda-pathfinder", "cuda-bindings", "nvmath-python") {
		return
	}
	finder, parts := i.Env.Pathfinder(i.Machine), i.Parts()
	if !i.Package.FindsWheels {
		finder = nil
	}
	names := i.ByName()
	for _, part := range parts {
		names = append(names, part.File.Needs...)
	}
	for _, name := range names {
		if known := gpulib.Of(name); finder != nil && known.Product == gpulib.CUDAToolkit {
			i.Find(finder, known.Stem)
		}
	}
	compiler := &i.Package.Compiler
	// From 14.3, cuda-bindings and nvmath-python open most libraries, and take those of any major.
	anyMajor := finder != nil && i.Package.Needs("nvmath-python")
	if anyMajor {
		compiler.NVRTC = i.FindOrMiss(finder, "nvrtc")
	} else if name := i.CUDAName("nvrtc"); name != "" {
		compiler.NVRTC, compiler.LinkerName = i.OpenOwn(name).Root, name
	}
	if compiler.PTX = i.Machine.Getenv("CUPY_COMPILE_WITH_PTX") == "1"; !compiler.PTX {
		compiler.Linker = compiler.NVRTC
	}
	for _, part := range parts {
		i.OpenOwn(part.Path)
	}
	if anyMajor {
		for _, stem := range [...]string{"cublas", "curand", "cusparse", "cusolver"} {
			i.FindOrMiss(finder, stem)
		}
	}
	cupyHeaders(i, finder)
}

// cupyHeader is the one of its own that includes CUDA's.
const cupyHeader = "cupy/_core/include/cupy/carray.cuh"

// cupyHeaders finds the headers of CUDA that CuPy's own include in every kernel.
func cupyHeaders(i pyimport.Importer, finder *python.Pathfinder) {
	p, compiler, m := i.Package, &i.Package.Compiler, i.Machine
	holds := func(home string) bool { return home != "" && m.Exists(path.Join(home, "include/cuda_runtime_api.h")) }
	var nvrtcDir string
	if compiler.NVRTC != nil {
		file, _ := m.Resolve(compiler.NVRTC.Path)
		nvrtcDir = path.Dir(file)
	} else if copies := i.Env.InWheels(m, i.CUDAName("nvrtc")); len(copies) > 0 && finder == nil {
		nvrtcDir = path.Dir(copies[0]) // that it is off the search path is a fault of its own, with its own fix
	}
	compiler.HeadersInWheel = !p.Before("13.3")
	var found bool
	var home pyimport.Home
	if finder != nil {
		dir := finder.Headers(i.Process)
		found = dir != "" || p.Before("14.1") && holds(path.Dir(nvrtcDir))
		home = i.FirstVariable("CUDA_PATH", "CUDA_HOME")
		if dir == home.Dir && i.Process.Find(i.CUDAName("nvrtc")) != nil {
			compiler.Home = home
		}
	} else {
		home = i.FirstHome(".", "CUDA_PATH", system.ByNVCC, gpuapi.CUDALink)
		// The toolkit's come first, even where the environment has its own.
		found = holds(home.Dir) || cupyOwnHeaders(i, nvrtcDir)
		if compiler.NVRTC != nil && p.Installer != "conda" && home.Dir != "" &&
			m.Exists(path.Join(home.Dir, "include")) {
			compiler.Home = home
		}
		if home.Dir == "" && !i.OnWindows() {
			home = pyimport.Home{Dir: gpuapi.CUDALink, By: gpuapi.CUDALink}
		}
	}
	// Up to 14.0 it ships all that is needed for an NVRTC before 12.2.
	old := p.BuiltFor.CUDA() < 12 || isRelease(i, nvrtcDir, 12, 0) || isRelease(i, nvrtcDir, 12, 1)
	if !found && (!old || !p.Before("14.1")) && len(i.InSite(cupyHeader)) > 0 {
		compiler.Astray = home
		i.Lack(pyimport.Headers, "cuda_fp16.h")
	}
}

// cupyOwnHeaders reports whether CuPy 13 finds the headers in its environment: in conda's prefix, or in the runtime's
// wheel if that is of NVRTC's very release.
func cupyOwnHeaders(i pyimport.Importer, nvrtcDir string) bool {
	p := i.Package
	if p.Installer == "conda" {
		root := i.Env.CondaRoot(i.Env.Prefix)
		return len(i.Machine.Below(root, "targets/*/include/cuda_runtime_api.h")) > 0 ||
			i.Machine.Exists(path.Join(root, "include/cuda_runtime_api.h"))
	}
	wheel := i.Env.Package(fmt.Sprint("nvidia-cuda-runtime-cu", p.BuiltFor.CUDA()))
	return wheel != nil && p.Compiler.HeadersInWheel &&
		i.Machine.IsDir(path.Join(wheel.Site, "nvidia/cuda_runtime/include")) &&
		isRelease(i, nvrtcDir, wheel.Release().Major(), wheel.Release().Minor())
}

// isRelease goes by the name of the builtins that lie beside an NVRTC.
func isRelease(i pyimport.Importer, nvrtcDir string, major, minor int) bool {
	name := fmt.Sprintf("libnvrtc-builtins.so.%d.%d", major, minor)
	if i.OnWindows() {
		name = fmt.Sprintf("nvrtc-builtins64_%d%d.dll", major, minor)
	}
	return nvrtcDir != "" && i.Machine.Exists(path.Join(nvrtcDir, name))
}

// cupyFolders adds the toolkit's folder, which up to release 13 is all that CuPy has to find it by.
func cupyFolders(i pyimport.Importer) bool {
	i.AddFolders(i.InSite("cupy/.data/lib")...)
	if !i.OnWindows() || i.Package.FindsWheels || i.Package.Installer == "conda" {
		return true
	}
	home := i.FirstHome(".", "CUDA_PATH", system.ByNVCC)
	defer i.AddNewLayout(i.Source("cupy/_environment.py"), home)
	return i.AddUnchecked(home, "bin")
}
