package gpulib

// Libraries of NVIDIA's driver that are opened by name.
const (
	Libcuda = "libcuda.so.1"
	NVCUDA  = "nvcuda.dll" // Libcuda on Windows
	NVML    = "libnvidia-ml.so.1"
	PTXJIT  = "libnvidia-ptxjitcompiler.so.1"
	// PlainLibcuda is the name that is meant for linkers, and by which a few packages open the driver.
	PlainLibcuda = "libcuda.so"
)

// A component is a group of libraries that ship together.
type component struct {
	name  string
	stems stems

	onRequest bool // see Library.OnRequest
	hostOnly  bool // it only compiles, traces or monitors, so using it is no sign of computing on a GPU
	// followsCUDA means that the first number of its soname is the major of CUDA, whether or not sonames lists that.
	followsCUDA bool
	sonames     sonames

	pip   string // the wheel, less "-cu12"
	extra string // its extra in the cuda-toolkit wheel
	conda string
	// In apt, {cuda}, {release} and {so} stand for 12, 12-9 and the soname's number.
	// For a part of CUDA's toolkit, the default is conda's name and "-{release}".
	apt string
}

// stems are the names of libraries without "lib", version or ending. One that ends in "*" is a prefix.
type stems []string

// sonames say how a component's files are named in each major of CUDA or ROCm.
type sonames []struct {
	major  int
	number string // what follows ".so.". It ends in "*" if each minor release has its own
	dll    string // what follows the stem of its DLL, if that is not "64_" and the number
}

// The first stem that matches wins. NVIDIA's sonames are from the catalogue of its cuda-pathfinder and from the
// toolkits' own files; AMD's from ROCm's packages.
var components = [...][]component{
	NVIDIADriver: {
		{name: "CUDA driver", stems: stems{"cuda", "nvcuda", "cudadebugger"}},
		{name: "NVML", stems: stems{"nvidia-ml", "nvml"}, hostOnly: true},
		{name: "PTX JIT compiler", stems: stems{"nvidia-ptxjitcompiler"}, hostOnly: true},
		{name: "NVIDIA driver", stems: stems{
			"nvidia-nvvm*", "nvidia-gpucomp", "nvidia-opencl", "nvidia-cfg", "nvidia-encode", "nvidia-fbc",
			"nvidia-opticalflow", "nvidia-allocator", "nvidia-gl*", "nvidia-eglcore", "nvidia-tls", "nvidia-rtcore",
			"nvidia-ngx", "nvidia-pkcs11*", "nvidia-fatbinaryloader", "nvidia-tileiras",
			"nvcuvid", "nvoptix", "nvapi64", "nvEncodeAPI64", "GLX_nvidia", "EGL_nvidia",
		}},
	},
	CUDAToolkit: {
		{name: "CUDA runtime", stems: stems{"cudart"}, followsCUDA: true,
			sonames: sonames{{11, "11.0", "64_110"}, {12, "12", ""}, {13, "13", ""}},
			pip:     "nvidia-cuda-runtime", extra: "cudart", conda: "cuda-cudart"},
		{name: "NVRTC", stems: stems{"nvrtc", "nvrtc-builtins"}, hostOnly: true, followsCUDA: true,
			sonames: sonames{{11, "11.2", "64_112_0"}, {12, "12", "64_120_0"}, {13, "13", "64_130_0"}},
			pip:     "nvidia-cuda-nvrtc", extra: "nvrtc", conda: "cuda-nvrtc"},
		{name: "nvJitLink", stems: stems{"nvJitLink"}, hostOnly: true, followsCUDA: true,
			sonames: sonames{{12, "12", "_120_0"}, {13, "13", "_130_0"}},
			pip:     "nvidia-nvjitlink", extra: "nvjitlink", conda: "libnvjitlink"},
		{name: "nvFatbin", stems: stems{"nvfatbin"}, hostOnly: true, followsCUDA: true,
			pip: "nvidia-nvfatbin", extra: "nvfatbin", conda: "libnvfatbin"},
		{name: "NVVM", stems: stems{"nvvm"}, hostOnly: true,
			sonames: sonames{{11, "4", "64_40_0"}, {12, "4", "64_40_0"}, {13, "4", "64_40_0"}},
			pip:     "nvidia-cuda-nvcc", extra: "nvvm", conda: "cuda-nvvm-impl", apt: "cuda-nvcc-{release}"},
		{name: "cuBLAS", stems: stems{"cublas", "cublasLt", "nvblas"}, followsCUDA: true,
			sonames: sonames{{11, "11", ""}, {12, "12", ""}, {13, "13", ""}},
			pip:     "nvidia-cublas", extra: "cublas", conda: "libcublas"},
		{name: "cuFFT", stems: stems{"cufft", "cufftw"},
			sonames: sonames{{11, "10", ""}, {12, "11", ""}, {13, "12", ""}},
			pip:     "nvidia-cufft", extra: "cufft", conda: "libcufft"},
		{name: "cuRAND", stems: stems{"curand"},
			sonames: sonames{{11, "10", ""}, {12, "10", ""}, {13, "10", ""}},
			pip:     "nvidia-curand", extra: "curand", conda: "libcurand"},
		{name: "cuSOLVER", stems: stems{"cusolver", "cusolverMg"},
			sonames: sonames{{11, "11", ""}, {12, "11", ""}, {13, "12", ""}},
			pip:     "nvidia-cusolver", extra: "cusolver", conda: "libcusolver"},
		{name: "cuSPARSE", stems: stems{"cusparse"},
			sonames: sonames{{10, "10*", ""}, {11, "11", ""}, {12, "12", ""}, {13, "12", ""}},
			pip:     "nvidia-cusparse", extra: "cusparse", conda: "libcusparse"},
		{name: "NPP", stems: stems{"nppc", "nppi*", "npps"}, followsCUDA: true,
			pip: "nvidia-npp", extra: "npp", conda: "libnpp"},
		{name: "nvJPEG", stems: stems{"nvjpeg"}, followsCUDA: true,
			pip: "nvidia-nvjpeg", extra: "nvjpeg", conda: "libnvjpeg"},
		{name: "CUPTI", stems: stems{"cupti"},
			sonames: sonames{{10, "10*", ""}, {11, "11*", ""}, {12, "12", ""}, {13, "13", ""}},
			pip:     "nvidia-cuda-cupti", extra: "cupti", conda: "cuda-cupti"},
		{name: "cuFile", stems: stems{"cufile", "cufile_rdma"}, onRequest: true,
			sonames: sonames{{11, "0", ""}, {12, "0", ""}, {13, "0", ""}},
			pip:     "nvidia-cufile", extra: "cufile", conda: "libcufile"},
		{name: "NVTX", stems: stems{"nvToolsExt", "nvtx3interop"}, hostOnly: true,
			pip: "nvidia-nvtx", extra: "nvtx", conda: "cuda-nvtx"},
	},
	CUDAAddOn: {
		{name: "cuDNN", stems: stems{"cudnn", "cudnn_*"},
			pip: "nvidia-cudnn", conda: "libcudnn", apt: "libcudnn{so}-cuda-{cuda}"},
		{name: "NCCL", stems: stems{"nccl"}, onRequest: true, pip: "nvidia-nccl", conda: "nccl", apt: "libnccl2"},
		{name: "cuTENSOR", stems: stems{"cutensor", "cutensorMg"},
			pip: "cutensor", conda: "cutensor", apt: "libcutensor{so}"},
		{name: "cuSPARSELt", stems: stems{"cusparseLt"}, onRequest: true,
			pip: "nvidia-cusparselt", conda: "cusparselt", apt: "libcusparselt0"},
		{name: "cuDSS", stems: stems{"cudss"}, onRequest: true,
			pip: "nvidia-cudss", conda: "libcudss", apt: "libcudss0-cuda-{cuda}"},
		{name: "NVSHMEM", stems: stems{"nvshmem_host"}, onRequest: true,
			pip: "nvidia-nvshmem", conda: "libnvshmem3", apt: "libnvshmem3-cuda-{cuda}"},
		{name: "TensorRT", stems: stems{"nvinfer", "nvinfer_*", "nvonnxparser", "nvparsers"},
			pip: "tensorrt", apt: "tensorrt-libs"},
	},
	ROCm: {
		{name: "HIP runtime", stems: stems{"amdhip64"}, conda: "hip-runtime-amd", apt: "hip-runtime-amd",
			sonames: sonames{{4, "4", ""}, {5, "5", ""}, {6, "6", ""}, {7, "7", ""}}},
		{name: "HIPRTC", stems: stems{"hiprtc", "hiprtc-builtins"}, conda: "hip-runtime-amd", apt: "hip-runtime-amd",
			sonames: sonames{{5, "5", ""}, {6, "6", ""}, {7, "7", ""}}, hostOnly: true},
		{name: "HSA runtime", stems: stems{"hsa-runtime64", "hsakmt"}, conda: "rocr-runtime", apt: "hsa-rocr"},
		{name: "comgr", stems: stems{"amd_comgr"}, hostOnly: true, conda: "rocm-comgr", apt: "comgr"},
		{name: "rocBLAS", stems: stems{"rocblas"}, apt: "rocblas",
			sonames: sonames{{5, "3", ""}, {6, "4", ""}, {7, "5", ""}}},
		{name: "hipBLAS", stems: stems{"hipblas"}, apt: "hipblas",
			sonames: sonames{{5, "1", ""}, {6, "2", ""}, {7, "3", ""}}},
		{name: "hipBLASLt", stems: stems{"hipblaslt"}, onRequest: true, apt: "hipblaslt",
			sonames: sonames{{7, "1", ""}}},
		{name: "rocSOLVER", stems: stems{"rocsolver"}, apt: "rocsolver"},
		{name: "hipSOLVER", stems: stems{"hipsolver"}, apt: "hipsolver"},
		{name: "rocSPARSE", stems: stems{"rocsparse"}, apt: "rocsparse"},
		{name: "hipSPARSE", stems: stems{"hipsparse"}, apt: "hipsparse"},
		{name: "hipSPARSELt", stems: stems{"hipsparselt"}, onRequest: true, apt: "hipsparselt"},
		{name: "rocFFT", stems: stems{"rocfft"}, apt: "rocfft"},
		{name: "hipFFT", stems: stems{"hipfft"}, apt: "hipfft"},
		{name: "rocRAND", stems: stems{"rocrand"}, apt: "rocrand"},
		{name: "hipRAND", stems: stems{"hiprand"}, apt: "hiprand"},
		{name: "MIOpen", stems: stems{"MIOpen"}, apt: "miopen-hip"},
		{name: "RCCL", stems: stems{"rccl"}, onRequest: true, apt: "rccl"},
		{name: "ROCm SMI", stems: stems{"rocm_smi64"}, apt: "rocm-smi-lib"},
		{name: "ROCTracer", stems: stems{"roctracer64", "roctx64"}, apt: "roctracer"},
		{name: "ROCprofiler SDK", stems: stems{"rocprofiler-sdk"}, apt: "rocprofiler-sdk"},
	},
	Vulkan: {{name: "Vulkan loader", stems: stems{"vulkan", "vulkan-1"}}},
	OpenCL: {{name: "OpenCL loader", stems: stems{"OpenCL"}}},
	LevelZero: {
		{name: "Level Zero loader", stems: stems{"ze_loader"}},
		{name: "Level Zero driver", stems: stems{"ze_intel_gpu*"}},
	},
	SYCL: {
		{name: "SYCL runtime", stems: stems{
			"sycl", "sycl6", "sycl7", "sycl8", "sycl9", "ur_loader", "ur_adapter_*", "pi_level_zero", "pi_opencl",
		}},
		{name: "oneMKL for SYCL", stems: stems{"mkl_sycl*"}},
	},
}

// cudnnParts are the libraries that each major of cuDNN opens by name and cannot work without, the newest first.
var cudnnParts = [...]struct {
	major int
	parts []string
}{
	{9, []string{"graph", "ops", "cnn", "heuristic", "engines_precompiled", "engines_runtime_compiled"}},
	{8, []string{"ops_infer", "cnn_infer"}},
}
