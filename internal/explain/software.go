package explain

import (
	"strings"

	"github.com/gpuready/gpuready/report"
)

// Guess shows that a line only guesses at a CPU-only build.
const Guess = "one possible reason"

var (
	// CPUOnly is for a build that says it has no support for GPUs.
	CPUOnly = Sense{
		Says: "the installed package is a CPU-only build",
		Means: "An upgrade or a dependency often replaces the GPU build with the default one, which may be for the " +
			"CPU.",
		Causes: []string{"cpu-only-build"},
		Fixes:  []string{"install its build for CUDA or ROCm in place of this one"},
	}
	// OldRequirement is for a package that checks the version of another.
	OldRequirement = Sense{
		Says:   "a framework refused the installed version of a package that it requires",
		Means:  "Installing another package has probably replaced it.",
		Causes: []string{"requirement-refused"},
		Fixes:  []string{"install the version that the framework asks for; pip check lists it"},
	}
	// MixedCuDNN is for a complaint about cuDNN's version.
	MixedCuDNN = Sense{
		API: report.CUDA, About: "cudnn",
		Says: "parts of different cuDNN releases met in one process",
		Means: "cuDNN opens its parts by name, so one that a wheel lacks, or that LD_LIBRARY_PATH offers first, " +
			"comes from another copy.",
		Causes: []string{"cudnn-mixed", "cudnn-unsound", "library-shadowed", "library-refused", "wheel-not-as-pinned"},
		Fixes: []string{"keep one cuDNN: take the system's off the loader's path, and install the wheel's " +
			"again or a newer one"},
	}
	noBuiltins = &Sense{
		API: report.CUDA, Depth: Aftermath, About: "nvrtc",
		Says:   "NVRTC could not open libnvrtc-builtins",
		Means:  "It needs the one of its very minor version, and opens it by name.",
		Causes: []string{"library-missing"},
		Fixes:  []string{"put the folder of libnvrtc, which holds it, in LD_LIBRARY_PATH"},
	}
	// NoCompilerPart is for a framework that compiles while it runs.
	NoCompilerPart = Sense{
		API:    report.CUDA,
		Says:   "the run-time compiler lacks a part of the CUDA toolkit: libdevice, NVVM or ptxas",
		Means:  "XLA, numba and Triton compile kernels while they run, and look for these in a few fixed places.",
		Causes: []string{"package-part-missing", "toolkit-incomplete", "toolkit-gone"},
		Fixes: []string{
			"install nvcc's package (pip: nvidia-cuda-nvcc-cu12; conda: cuda-nvcc)",
			"name the toolkit in CUDA_HOME, or for XLA in XLA_FLAGS=--xla_gpu_cuda_data_dir=DIR",
		},
	}
	// NoUsableGPU is for software that gives up on the GPU and does not say why.
	NoUsableGPU = Sense{
		Depth: Aftermath,
		Says:  "the program found no GPU that it can use",
		Means: "The reason is in an earlier line, or was not printed: the driver, a missing library, a hidden GPU " +
			"or a CPU-only build.",
		Causes: []string{
			"fell-back", NoGPU, "cpu-only-build", "library-missing", "driver-too-old", "gpu-too-old", "no-device-code",
			"packages-overlap", "package-incomplete", "package-part-missing", "library-shadowed",
		},
		Fixes: []string{runDoctor},
	}
)

// softwareWordings are those that many programs and frameworks share, and ArrayFire's.
func softwareWordings() []Wording {
	return []Wording{
		when("compiled without gpu support", "compiled without cuda", "built without cuda", "built without gpu support",
			"not compiled with cuda support", "not compiled with gpu support", "not built with cuda support",
			"not built with gpu support", "not compiled with gpu offload support",
			"because you have installed cpu version").
			unless(Guess).means(&CPUOnly),
		when("running numpy has c-api version", "module compiled against api version").means(&OldRequirement).
			saying("a module was built for a newer NumPy than the one that is installed"),
		when("module that was compiled using numpy 1.x", "_array_api not found",
			"expected 96 from c header, got 88 from pyobject").means(&Sense{
			Says:   "a module that was built for NumPy 1 met NumPy 2",
			Means:  "Older releases set no upper limit on NumPy, so an installer gives them the newest.",
			Causes: []string{"built-for-numpy-1", "requirement-refused"},
			Fixes:  []string{"install 'numpy<2', or a later release of the package that the traceback names"},
		}),
		when("cudnn_status_version_mismatch").means(&MixedCuDNN),
		when("winerror 3").readBy(readMissingToolkit),
		when("dnn library initialization failed", "dnn library is not found", "unable to find an engine to execute",
			"cufft_internal_error", "cusolver_status_internal_error", "cusparse_status_internal_error",
			"failed to get convolution algorithm", "miopenstatusunknownerror", "miopenstatusinternalerror",
			"cublas_status_internal_error", "cudnn_status_mapping_error", "curand_status_initialization_failed",
			"cusparse_status_not_initialized", "hipblas_status_internal_error", "rocblas_status_internal_error").
			readBy(func(*Passage) *Reading {
				return libraryFailed.Saying("a GPU library could not start or finish its work")
			}),
		when("failed to load dynamic library").with("501", "arrayfire").means(&Sense{
			Depth: Aftermath, About: "libaf",
			Says: "ArrayFire could not load a backend (501)",
			Means: "Its unified loader hides the reason, which is most often a library that the backend needs, " +
				"such as libcudart of its CUDA major.",
			Causes: []string{"library-missing", NoHardware},
			Fixes:  []string{"give gpuready check the backend, such as libafcuda.so, to see what it lacks"},
		}),
		when("cuda is not available", "cuda not available", "cuda is unavailable", "cuda unavailable",
			"no gpu found", "no gpus found", "no gpu detected", "no gpus detected", "no gpu available",
			"no gpus available", "no gpu is available", "no gpu was found", "no gpu is detected",
			"no gpu devices found",
			"gpu is not available", "gpu not available", "gpu not found", "no supported gpu backend found").
			unless(`"""`, "print(", "raise ", "assert ", "warn(", "skip", "but no gpu was").back(12).
			readBy(readNoGPUSeen),
		when("depends on is not configured correctly", "unable to dynamically load the").back(3).
			readBy(readUnloadedProduct),
		when("no module named 'cuda.", "no module named 'cuda'").readBy(readCUDAModule),
		when("cannot load symbol", "cannot load cudnn shared library").with("cudnn").means(&Sense{
			API: report.CUDA, Depth: Aftermath, About: "cudnn",
			Says:   "cuDNN, or one of its parts, could not be loaded",
			Means:  "It opens its parts by name, so their folder must be on the loader's path.",
			Causes: []string{"library-missing", "cudnn-unsound", "cudnn-mixed"},
			Fixes: []string{"install the cuDNN that the software was built for, and put its folder in " +
				"LD_LIBRARY_PATH"},
		}),
	}
}

// readNoGPUSeen reads the words in which any application says that it has no GPU. Many go on without one.
func readNoGPUSeen(p *Passage) *Reading {
	r := NoUsableGPU.Reading()
	if !hasAny(p.folded[p.start:p.at], "error", "exception", "fatal") {
		r.Message, r.Depth = "the program found no GPU that it can use, and went on without one", Passing
	}
	return r
}

// readCUDAModule knows the namespace that NVIDIA's Python packages share, in which cuda.core is cuda-core's.
func readCUDAModule(p *Passage) *Reading {
	s := Sense{
		API: report.CUDA, About: "cuda-bindings",
		Means:  "Packages reach CUDA through it. It was removed, or they were installed without their dependencies.",
		Causes: []string{"package-part-missing", "package-incomplete"},
	}
	if part := p.Find(`^(core|pathfinder)\b`, p.Rest()); part != "" {
		s.About = "cuda-" + strings.ToLower(part)
	}
	s.Fixes = []string{"install " + s.About + " in the version that the failing package requires; pip check lists it"}
	return s.Saying("the Python package %s is not installed", s.About)
}

// readUnloadedProduct reads a complaint that gives the library's name in brackets or quotes, and no reason.
func readUnloadedProduct(p *Passage) *Reading {
	if name := p.Find(`\((`+libraryName+`)\)`, p.Before()); name != "" {
		return missing(p, uncapitalise(name))
	}
	if name := p.Find(`^ \\?"(\w+)\\?" shared library`, p.Rest()); name != "" {
		return missing(p, "lib"+uncapitalise(name)+".so")
	}
	return nil
}

// readMissingToolkit leaves alone the same error for any other folder.
func readMissingToolkit(p *Passage) *Reading {
	if !p.Has("cuda") && p.Has(`\`, "/", "'", "filenotfounderror") {
		return nil
	}
	s := Sense{
		Says: "a folder does not exist (WinError 3); when a GPU package is imported, that is a CUDA " +
			"toolkit that was removed",
		Foreign: true,
		Means:   "Packages add CUDA_PATH\\bin to the DLL search, and the variable outlives its toolkit.",
		Causes:  []string{"toolkit-gone"},
		Fixes:   []string{"point CUDA_PATH at an installed toolkit, or unset it"},
	}
	return s.Reading()
}
