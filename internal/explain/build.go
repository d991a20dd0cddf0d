package explain

import (
	"cmp"
	"strings"

	"github.com/gpuready/gpuready/report"
)

var (
	// NoToolkit is for a build that finds no nvcc.
	NoToolkit = Sense{
		API:  report.CUDA,
		Says: "the build needs a CUDA toolkit, and found no nvcc",
		Means: "The driver, Python's wheels and runtime images bring no compiler, and a toolkit is not " +
			"on PATH by itself.",
		Causes: []string{"package-part-missing", "toolkit-gone"},
		Fixes: []string{"install a CUDA toolkit or use a devel image, put its bin folder on PATH, and name it in " +
			"CUDA_HOME"},
	}
	// UnfitHostCompiler is for nvcc's refusal of the C++ compiler.
	UnfitHostCompiler = Sense{
		API: report.CUDA, About: "host compiler",
		Says:   "this CUDA toolkit does not support the version of the C++ compiler",
		Means:  "nvcc works only with the releases of GCC, Clang and Visual C++ that it knows.",
		Causes: []string{"compiler-unfit"},
		Fixes:  []string{"use a newer toolkit, or name a compiler that it supports: NVCC_PREPEND_FLAGS='-ccbin g++-N'"},
	}
	// NoHostCompiler is for a build that finds no C++ compiler.
	NoHostCompiler = Sense{
		Says:   "the build found no C++ compiler",
		Means:  "GPU compilers hand the host's part of the code to g++, or on Windows to Visual C++'s cl.exe.",
		Causes: []string{"package-part-missing"},
		Fixes:  []string{"install g++; on Windows, Visual Studio's C++ tools, and build in their x64 command prompt"},
	}
	// NoGPUToBuildFor is for a build that asks the machine for its GPU.
	NoGPUToBuildFor = Sense{
		API:    report.CUDA,
		Says:   "the build is for this machine's GPU, and sees none",
		Means:  "docker build and a cluster's login nodes have no GPU to ask.",
		Causes: []string{NoGPU},
		Fixes:  []string{"name the architectures, as in CMAKE_CUDA_ARCHITECTURES=86 or TORCH_CUDA_ARCH_LIST=8.6"},
	}
	// OldToolkit is for source code that needs a later nvcc.
	OldToolkit = Sense{
		API: report.CUDA, About: "nvcc",
		Says:   "the nvcc that the build found is too old for this source code",
		Means:  "A distribution's /usr/bin/nvcc often comes before a newer toolkit on PATH.",
		Causes: []string{"compiler-unfit", "toolkits-differ"},
		Fixes:  []string{"put a newer toolkit's bin folder first on PATH, and name it in CUDA_HOME"},
	}
	noHeader = &Sense{
		API:    report.CUDA,
		Means:  "Headers come with a toolkit or a development package, and not with the driver or the libraries.",
		Causes: []string{"package-part-missing", "toolkit-gone", "toolkit-incomplete", "package-incomplete"},
	}
)

// buildWordings are those of nvcc, CMake and the linker, where the tools are at fault and not the source code.
func buildWordings() []Wording {
	return []Wording{
		when("no cmake_cuda_compiler could be found", "cuda toolkit not found", "could not find nvcc",
			"could not find `nvcc`", "failed to find nvcc", "nvcc: command not found", "nvcc: not found",
			"command 'nvcc' not found", "'nvcc' is not recognized", "nvcc was not found", "nvcc not found",
			"could not find cuda (missing", "could not find cudatoolkit", "cuda_toolkit_root_dir not found",
			"nvcc binary could not be located", "cmake_cuda_compiler-notfound", "nvcc: no such file",
			"specify cuda_toolkit_root_dir", "please set cudatoolkit_root",
			"cannot find nvcc", "nvcc is not found", "nvcc is not installed").
			unless("nvcc and default").means(&NoToolkit).about("nvcc"),
		when("bin/nvcc'", "'nvcc'").with("no such file").means(&NoToolkit).about("nvcc"),
		when("environment variable cudacxx").with("could not find").means(&NoToolkit).about("nvcc").
			saying("CUDACXX names a CUDA compiler that does not exist"),
		when("environment variable cudahostcxx", "in the variable cmake_cuda_host_compiler").with("could not find").
			means(&Sense{
				API: report.CUDA, About: "host compiler",
				Says:   "the C++ compiler that was named for nvcc does not exist",
				Means:  "CMake takes it from CUDAHOSTCXX or CMAKE_CUDA_HOST_COMPILER.",
				Causes: []string{"package-part-missing"},
				Fixes:  []string{"install that compiler, or name one that is installed"},
			}),
		when("couldn't find cuda library root", "unable to find cuda_runtime.h in").means(&Sense{
			API:    report.CUDA,
			Says:   "CMake found nvcc, and not the rest of its toolkit",
			Means:  "That nvcc is a link or a wrapper, or was installed without the headers and libraries.",
			Causes: []string{"toolkit-incomplete", "toolkit-gone"},
			Fixes:  []string{"name a whole toolkit in CUDAToolkit_ROOT, and configure again in an empty build folder"},
		}),
		when("no cuda toolset found").means(&Sense{
			API: report.CUDA, Foreign: true,
			Says:   "Visual Studio lacks CUDA's build integration",
			Means:  "The toolkit adds it only to a Visual Studio that is already installed, and not to Build Tools.",
			Causes: []string{"toolkit-incomplete"},
			Fixes: []string{`copy the toolkit's extras\visual_studio_integration\MSBuildExtensions to ` +
				`Visual Studio's ` +
				"BuildCustomizations, or build with -G Ninja"},
		}),
		when("failed to detect a default cuda architecture", "cmake_cuda_architectures must be non-empty",
			"the cuda compiler identification is unknown", "compiling the cuda compiler identification source file",
			"/nvcc - broken", "/nvcc -- broken").means(&Sense{
			API: report.CUDA, Depth: Aftermath, About: "nvcc",
			Says:   "CMake could not run a CUDA compiler",
			Means:  "nvcc is not on PATH, or refuses the C++ compiler.",
			Causes: []string{"package-part-missing", "compiler-unfit", "toolkit-gone"},
			Fixes:  []string{"name nvcc in full in CUDACXX, and configure again in an empty build folder"},
		}),
		when(`"native", but no gpu was detected`, `"native", but no nvidia gpu was detected`,
			"unsupported gpu architecture 'compute_'").means(&NoGPUToBuildFor),
		when("unsupported gpu architecture 'compute_native'").means(&Sense{
			API: report.CUDA, About: "cmake",
			Says:   `the build passed "native" to nvcc as if it were an architecture's number`,
			Means:  "CMake knows that word only from release 3.24, and some build scripts do not know it at all.",
			Causes: []string{"compiler-unfit"},
			Fixes:  []string{"give the GPU's number, as in CMAKE_CUDA_ARCHITECTURES=86, or use CMake 3.24 or later"},
		}),
		when("failed to find a default hip architecture", "failed to detect a default hip architecture").means(&Sense{
			API:    report.ROCm,
			Says:   "CMake could not tell which AMD GPU to build for",
			Means:  "It asks the machine, and docker build and a cluster's login nodes have no GPU to ask.",
			Causes: []string{NoHardware, "device-denied"},
			Fixes:  []string{"name the targets, as in CMAKE_HIP_ARCHITECTURES=gfx1100"},
		}),
		when("unsupported gnu version", "unsupported clang version", "unsupported microsoft visual studio version",
			"unexpected compiler version, expected cuda").means(&UnfitHostCompiler),
		when("parameter packs not expanded with").with("std_function.h").means(&UnfitHostCompiler),
		when(`identifier "_float32" is undefined`, `identifier "__builtin_dynamic_object_size" is undefined`).
			means(&UnfitHostCompiler),
		when("exception specification is incompatible with that of previous function").
			with("cospi", "sinpi", "rsqrt").means(&Sense{
			API: report.CUDA, About: "host compiler",
			Says:   "this CUDA toolkit's headers clash with those of a newer glibc",
			Means:  "glibc 2.41 added cospi and sinpi, and 2.42 rsqrt, which CUDA declares in another way.",
			Causes: []string{"compiler-unfit"},
			Fixes:  []string{"use a newer toolkit, or build in one of NVIDIA's devel images"},
		}),
		when("cannot find compiler 'cl.exe'", "cannot execute 'cc1plus'", "cannot execute ‘cc1plus’",
			"error trying to exec 'cc1plus'", "microsoft visual c++ 14.0 or greater is required").
			means(&NoHostCompiler).about("c++"),
		when("is not defined for option 'std'").means(&OldToolkit),
		when("cicc: not found", "cicc: no such file", "cicc: command not found").means(&NoCompilerPart),
		when("cuda compiler and cuda toolkit headers are incompatible").means(&Sense{
			API:    report.CUDA,
			Says:   "the CUDA compiler and the headers that it was given are of different releases",
			Means:  "NVIDIA's wheels and conda packages are installed one by one, and can drift apart.",
			Causes: []string{"toolkits-differ", "toolkit-other-major", "wheels-skewed", "compiler-unfit"},
			Fixes:  []string{"install nvcc and the CUDA runtime in one release, and name that toolkit in CUDA_HOME"},
		}),
		when(".h: no such file", ".hpp: no such file", ".cuh: no such file", "nv/target: no such file",
			".h' file not found").back(1).readBy(readHeader),
		when("cannot open source file", "could not open source file", "cannot open include file").readBy(readHeader),
		when("cannot find -lcuda", "unable to find library -lcuda").means(&Sense{
			API:  report.CUDA,
			Says: "the linker found no libcuda.so",
			Means: "Triton and others link against the driver by its name without a number, and many installations " +
				"have only libcuda.so.1.",
			Causes: []string{"package-part-missing", "driver-library-missing", NoHardware},
			Fixes: []string{"make libcuda.so a link to libcuda.so.1, or add the toolkit's lib64/stubs to " +
				"LIBRARY_PATH (never to LD_LIBRARY_PATH)"},
		}),
		when("cannot find -lcudart", "cannot find -lcudart_static", "cannot find -lcudadevrt", "cannot find -lcublas",
			"cannot find -lcurand", "cannot find -lcudnn", "cannot find -lnccl", "cannot find -lnvinfer").means(&Sense{
			API: report.CUDA, About: "linker",
			Says:   "the linker did not find one of CUDA's libraries",
			Means:  "Its development package is missing, or the build looks in lib64 while conda and wheels use lib.",
			Causes: []string{"toolkit-incomplete", "toolkit-gone"},
			Fixes:  []string{"install its development package, and add the folder that holds it to LIBRARY_PATH"},
		}),
		when("libcuda.so.1, needed by").with("not found").means(&Sense{
			API:    report.CUDA,
			Says:   "the linker needs the driver's libcuda.so.1, and the machine that builds has no driver",
			Means:  "That is usual in docker build. The program will find it where it runs.",
			Causes: []string{"driver-library-missing", NoHardware},
			Fixes:  []string{"link with -Wl,--allow-shlib-undefined (CMake: in CMAKE_EXE_LINKER_FLAGS)"},
		}),
		when("could not find vulkan (missing").means(&Sense{
			API: report.Vulkan, About: "vulkan sdk",
			Says:   "the build did not find Vulkan's headers or its shader compiler",
			Means:  "The driver brings neither.",
			Causes: []string{"package-part-missing"},
			Fixes:  []string{"install the Vulkan SDK (Debian: libvulkan-dev and glslc)"},
		}),
		when("cannot find rocm device library", `configuration file provided by "hip"`, "hipcc: command not found",
			"hipcc: not found", "failed to find rocm root directory", "failed to find hip root directory",
			"does not contain the hip runtime cmake package").means(&Sense{
			API:    report.ROCm,
			Says:   "the build did not find ROCm's development files",
			Means:  "They are not installed, or not where the build looks, which is /opt/rocm.",
			Causes: []string{"toolkit-gone", "toolkit-incomplete"},
			Fixes:  []string{"install ROCm's HIP SDK, and name its folder in ROCM_PATH and CMAKE_PREFIX_PATH"},
		}),
	}
}

// readHeader knows only NVIDIA's headers: any other may be the program's own.
func readHeader(p *Passage) *Reading {
	const names = `cuda|cuda_(?:runtime|runtime_api|fp\d+|bf16|profiler_api|device_runtime_api)|vector_types|` +
		`crt/\w+|driver_types|cooperative_groups|cublas\w*|cusparse\w*|cusolver\w+|cufft\w*|curand\w*|nvrtc|nvml|` +
		`(?:thrust|cub)/[\w/]+|cudnn\w*|nccl|nvinfer\w*|nvtoolsext`
	header := p.Find(`[\s'"<]((?:`+names+`)\.(?:h|cuh)|nv/target|cuda/std/\w+)['":]`, p.Line())
	if header == "" {
		return nil
	}
	header = uncapitalise(header)
	owner := ""
	for prefix, product := range map[string]string{"cudnn": "cuDNN", "nccl": "NCCL", "nvinfer": "TensorRT"} {
		if strings.HasPrefix(strings.ToLower(header), prefix) {
			owner = product
		}
	}
	r := noHeader.Saying("the compiler did not find %s, a header of %s", header, cmp.Or(owner, "the CUDA toolkit"))
	r.Group, r.About = "headers", header
	switch {
	case owner != "":
		r.Fixes = advise("install " + owner + "'s development package, and add its include folder to CPATH")
	case p.Has("open source file"): // NVRTC's words, so a package that compiles as it runs
		r.About = ""
		r.Fixes = advise("install the wheel nvidia-cuda-runtime of NVRTC's release, or name a whole " +
			"toolkit in CUDA_PATH")
	default:
		r.Fixes = advise("install a whole CUDA toolkit of the software's release, and name it in CUDA_HOME")
	}
	return r
}
