package explain_test

import (
	"regexp"
	"testing"
)

const (
	jaxFallsBack = "\nAn NVIDIA GPU may be present on this machine, but a CUDA-enabled jaxlib is not installed."
	noCudart     = "I cudart_stub.cc:9] Could not find cuda drivers on your machine, GPU will not be used.\n"
	traceback    = "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n"
)

// These are model-labelled. Each has the usual cause of its first reading, and a pattern for that one's message.
var firstCauses = []struct{ text, cause, message string }{
	// The earliest cause wins.
	{"Jax plugin configuration error: x\nRuntimeError: Unable to load cuSPARSE. Is it installed?" + jaxFallsBack, "library-shadowed", "cuSPARSE"},
	{"RuntimeError: Unable to load cuDNN. Is it installed?" + jaxFallsBack, "library-missing", "(?i)cuDNN"},
	{"Jax plugin configuration error: x\nValueError: odd" + jaxFallsBack, "fell-back", "is installed"},
	{"cuInit(0) failed: CUDA_ERROR_SYSTEM_NOT_READY" + jaxFallsBack, "fabric-manager", "802"},
	{jaxFallsBack, "cpu-only-build", "or its plug-in did not start"},
	{"CUDA error 802\nRuntimeError: No CUDA GPUs are available", "fabric-manager", "802"},
	{"CUDA error 803\nAssertionError: not compiled with CUDA support", "driver-mismatch", "803"},
	{"k.cu:4: f: block: [1,0,0], thread: [2,0,0] Assertion `i < n` failed.\nCUBLAS_STATUS_NOT_INITIALIZED", "program-fault", "assertion"},
	{"failed to initialize CUDA: CUDA driver is a stub library\nggml_backend_cuda_init: invalid device 0", "driver-stub", "stub"},
	// What is said in passing.
	{noCudart, "library-missing", "libcudart"},
	{noCudart + "I gpu_device.cc:1] Created device /job:a/device:GPU:0 with 9 MB", "harmless-message", "used a GPU"},
	{noCudart + traceback + "KeyError: 'label'", "harmless-message", "another reason"},
	{noCudart + "failed call to cuInit: UNKNOWN ERROR (34)", "driver-stub", "stub"},
	{"WARNING: CUDA is not available, using the CPU", "fell-back", "went on"},
	{traceback + "RuntimeError: No GPU found", "fell-back", "no GPU"},
	// A harmless line is not read for its reason.
	{"Unable to initialize backend 'tpu': Failed to open libtpu.so: libtpu.so: cannot open shared object file", "harmless-message", "JAX"},
	{`Unable to initialize backend 'rocm': Could not find registered platform with name: "rocm".`, "harmless-message", "JAX"},
	{`Unable to initialize backend 'cuda': Could not find registered platform with name: "cuda". Available platform names are: ROCM`, "harmless-message", "JAX"},
	{"NCCL INFO NET/Plugin: Plugin load returned 2 : libnccl-net.so: cannot open shared object file", "harmless-message", "plug-ins"},
	{"NCCL INFO Failed to open libibverbs.so[.1]", "harmless-message", "InfiniBand"},
	{"UserWarning: Failed to load image Python extension: libjpeg.so.9: cannot open shared object file", "harmless-message", "torchvision"},
	{"Plan failed with a cudnnException: CUDNN_STATUS_EXECUTION_FAILED", "harmless-message", "next"},
	{"Failed to load GPU Faiss: name 'GpuIndexIVFFlat' is not defined.", "harmless-message", "faiss"},
	// The API is the one that the line names.
	{"RuntimeError: Unable to initialize backend 'rocm': FAILED_PRECONDITION: No visible GPU devices.", "no-devices", "ROCm"},
	{"RuntimeError: Unable to initialize backend 'rocm': Backend 'rocm' is not in the list of known backends", "cpu-only-build", "ROCm"},
	// Symbols.
	{"/v/_C.so: undefined symbol: cuTensorMapEncodeTiled", "driver-too-old", "525"},
	{"/v/_C.so: undefined symbol: cuGreenCtxCreate", "driver-too-old", "550"},
	{"/v/a.so: undefined symbol: ncclCommRegister", "library-shadowed", "(?i)newer NCCL"},
	{"/v/libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent", "symbol-missing", "MKL"},
	{"/v/a.so: undefined symbol: cudaLaunchKernelExC", "symbol-missing", "no loaded library"},
	// llama.cpp and its kin.
	{"ggml_backend_cuda_init: error: invalid device 0", "no-devices", "counted no GPU"},
	{"ggml_backend_cuda_init: invalid device 2", "visible-list-cut", "cannot see"},
	{"llama_model_load_from_file_impl: no backends are loaded.", "no-backend", "not even"},
	{"RuntimeError: The native library cannot be correctly loaded.", "library-missing", "backend package"},
	{"DllNotFoundException: Unable to load DLL 'llama' or one of its dependencies: The specified module could not be found.", "library-missing", "llama"},
	{"llama runner process has terminated: exit status 0xc0000135", "library-missing", "DLL"},
	{"Process finished with exit code -1073741511", "library-shadowed", "lacks a function"},
	{`msg="inference compute" id=cpu library=cpu`, "fell-back", "no GPU"},
	{"The prebuilt binary for linux is not compatible with the current system, falling back", "library-missing", "node-llama-cpp"},
	{"RuntimeError: The native library cannot be found.", "library-missing", "backend package"},
	{"Cuda version 9 hasn't been supported by LLamaSharp", "library-missing", "toolkit"},
	{"ggml_metal_init: error: Error Domain=NSCocoaErrorDomain Code=260", "package-incomplete", "shaders"},
	{"what(): can not find preferred GPU platform", "icd-missing", "Level Zero"},
	{"ggml_opencl: plaform IDs not available.", "icd-missing", "OpenCL"},
	{"A context size of 9 is too large for the available VRAM", "out-of-memory", "memory"},
	{`msg="no rocblas support for gfx target"`, "no-device-code", "gfx"},
	{`level=WARN msg="gpu VRAM usage didn't recover within timeout"`, "harmless-message", "ollama"},
	// Tools, loaders and drivers.
	{"Could not find compiler set in environment variable CUDACXX:", "package-part-missing", "CUDACXX"},
	{"Couldn't find CUDA library root.", "toolkit-incomplete", "rest of"},
	{"Failed to find a default HIP architecture.", "no-gpu", "AMD"},
	{"Error: stat nvidia.com/gpu=0: no such file or directory", "container-without-gpu", "CDI"},
	{`while adding custom device "/dev/nvidia-uvm": no such file or directory`, "uvm-missing", "device file"},
	{"nvidia-container-cli: detection error: open failed: /l/libnvidia-a.so.1: no such file", "driver-library-missing", "cache"},
	{"Number of platforms      0", "icd-missing", "OpenCL"},
	{"ERROR: [Loader Message] Code 0 : /l/libvulkan_a.so: wrong ELF class: ELFCLASS32", "harmless-message", "word size"},
	{"caught an instance of 'vk::DeviceLostError'", "program-fault", "reset"},
	{"Error: a9.dll not found", "library-missing", "a9.dll"},
	{"RuntimeError: Failed to dlopen libcuda.so.1", "driver-library-missing", "driver"},
	{`RuntimeError: Function "cuInit" not found`, "driver-library-missing", "libcuda"},
	{"MIOpen Error: kernels are not supported on gfx803", "no-device-code", "gfx"},
	{"NCCL error in: a.cpp:1, unhandled system error", "test-failed", "NCCL"},
	{"Caught RuntimeError in DataLoader worker process 1.\nCUDA error: initialization error", "program-fault", "forked"},
	{"CUDA error: initialization error", "program-fault", "most often.*forked"},
	{"CUDA error 3", "program-fault", "most often.*forked"},
	{"cuCtxGetDevice: CUDA_ERROR_NOT_INITIALIZED", "program-fault", "most often.*forked"},
	{"cuInit(0) failed: CUDA_ERROR_NOT_INITIALIZED", "uvm-missing", "did not start"},
	{"cudaGetDeviceCount returned 3\nCUDA error: initialization error", "uvm-missing", "did not start"},
	{"failed to initialize CUDA: initialization error", "uvm-missing", "did not start"},
	{"HIP error 3", "no-devices", "ROCm"},
	{"NVMLError: GPU requires restart", "hardware-fault", "fault"},
	{"Driver 470 was detected and compatibility mode is UNAVAILABLE.", "driver-too-old", "image"},
	{"ValueError: numpy.dtype size changed. Expected 96 from C header, got 88 from PyObject", "built-for-numpy-1", "NumPy 2"},
	// Frameworks.
	{"Call to cuLinkAddData results in UNKNOWN_CUDA_ERROR\nfatal : Unsupported .version 8.5", "ptx-too-new", "8.5"},
	{"ImportError: /c/torch_extensions/p/op/op.so: cannot open shared object file", "package-part-missing", "did not finish"},
	{"ImportError: /c/torch_extensions/p/op/op.so: libcudart.so.12: cannot open shared object file", "library-missing", "libcudart"},
	{"RuntimeError: The MPS backend is supported on MacOS 14.0+.", "macos-too-old", "macOS"},
	{"The operator 'aten::a' is not currently implemented for the MPS device.", "program-fault", "Apple"},
	{"Command '['cc', '/t/cuda_utils.c']' returned non-zero exit status 1.", "package-part-missing", "Triton"},
	{"Serialization assertion magicTag == kTAG failed.", "no-device-code", "not an engine"},
	{"Internal Error (Unsupported SM: 0x601)", "below-package-floor", "TensorRT"},
	{"Selected backend A is not valid for this configuration. Reason: ['head_size not supported']", "program-fault", "attention"},
	{"Selected backend A is not valid for this configuration. Reason: ['compute capability not supported']", "gpu-too-old", "too old"},
	{"No CUDA runtime is found, using CUDA_HOME='/c'\n" + traceback + "KeyError: 'a'", "harmless-message", "another reason"},
	{"xFormers can't load C++/CUDA extensions. xFormers was built for:\n PyTorch 2.3.0+cu121 with CUDA 1201 (you have 2.3.0+cpu)", "cpu-only-build", "(?i)2.3.0.cpu"},
	{"xFormers can't load C++/CUDA extensions. xFormers was built for:\n PyTorch 2.3.0+cu121 with CUDA 1201 (you have 2.4.1+cu121)", "extension-mismatch", "2.4.1"},
	{"Loaded runtime CuDNN library: 9.1.0 but source was compiled with: 9.8.0.", "library-refused", `9\.1.*9\.8`},
	{"No platform detected, vLLM is running on UnspecifiedPlatform", "container-without-gpu", "vLLM"},
	{"Mismatched GPU Architecture: it was compiled for 70 80 ,but your current GPU is 90", "no-device-code", "sm_90: it has sm_70 sm_80"},
	{`k.cu(1): catastrophic error: cannot open source file "cuda_fp16.h"`, "package-part-missing", `cuda_fp16\.h`},
	{"LightGBMError: CUDA Tree Learner was not enabled in this build.", "cpu-only-build", "lacks CUDA"},
	{"AttributeError: module 'faiss' has no attribute 'GpuIndexFlatL2'", "cpu-only-build", "faiss"},
	{"The installed version of bitsandbytes was compiled without GPU support.", "cpu-only-build", "bitsandbytes"},
	{"ImportError: libtorch_cuda_cu.so: cannot open shared object file", "extension-mismatch", "before 2.0"},
	{"Unable to load any of {libcudnn_ops.so.9.1.0, libcudnn_ops.so.9.1, libcudnn_ops.so.9}", "library-missing", `so\.9 was`},
	{`Error loading "a\providers_cuda.dll" which depends on "cublasLt64_12.dll" which is missing. (Error 126)`, "library-missing", "(?i)^cublasLt64_12"},
	{"ModuleNotFoundError: No module named 'cuda.core'", "package-part-missing", "cuda-core"},
	{"RuntimeError: Expected all tensors to be on the same device", "program-fault", "no fault"},
	{"ImportError: DLL load failed while importing _C: 找不到指定的模块。", "library-missing", "DLL"},
	{"ImportError: DLL load failed while importing _C: 找不到指定的程序。", "library-shadowed", "lacks a function"},
	{"OSError: libcudart.so.12: 无法打开共享对象文件", "library-missing", "libcudart"},
	{"RuntimeError: HIP error: the operation cannot be performed in the present state", "driver-failed", "atomics"},
	{"RuntimeError: HIP error: shared object initialization failed", "no-device-code", "gfx"},
	{"ImportError: /usr/lib/libcuda.so.1: file too short", "driver-in-image", "empty file"},
	{"RuntimeError: CUDA error: operation not supported", "test-failed", "lacks a feature"},
	{"CUDA error 302", "library-missing", "libcudart"},
	// Words of an application's own.
	{"AcmeError: Device API gpu is not enabled. Please install the cuda version of acme.", "cpu-only-build", "CPU-only"},
	{"Failed to initialize NVML: could not load NVML library.", "driver-library-missing", "driver"},
	{"Error: no compatible CUDA devices were found.", "fell-back", "no GPU"},
	{"step 1\nRuntimeError: Could not find the cuDNN library, please install it\nexit 1", "library-missing", "cudnn"},
	{"error: barriers are only supported for sm_70 and up", "gpu-too-old", "too old"},
	{"ValueError: this model needs an Ampere GPU", "gpu-too-old", "too old"},
	{"OSError: the CUDA toolkit is not installed", "package-part-missing", "toolkit"},
	{"panic: unable to find a suitable Vulkan device", "icd-missing", "Vulkan"},
	{"Acme was not built with CUDA.", "cpu-only-build", "CPU-only"},
	{"Please update your NVIDIA graphics driver", "driver-too-old", "too old"},
	{"WARNING: NCCL not found\n" + traceback + "KeyError: 1", "harmless-message", "another reason"},
	{"VkResult: ERROR_INITIALIZATION_FAILED", "icd-missing", "-3"},
	{"NVRTCError: NVRTC_ERROR unknown (7)", "library-missing", "builtins"},
	// NCCL, containers, builds and the kernel.
	{"NCCL WARN Error while creating shared memory segment /dev/shm/nccl-a (size 9)\nncclSystemError", "shared-memory-small", "/dev/shm"},
	{"NCCL WARN Duplicate GPU detected : rank 0 and rank 1", "program-fault", "same GPU"},
	{`exec: "nvidia-container-runtime-hook": executable file not found in $PATH`, "container-without-gpu", "runtime"},
	{`failed to get sandbox runtime: no runtime for "nvidia" is configured`, "container-without-gpu", "Kubernetes"},
	{"nvidia-container-cli: mount error: file creation failed: /a/libnvidia-ml.so.1: file exists", "driver-in-image", "own copy"},
	{`unsatisfied condition: cuda\u003e=12.6, please update`, "driver-too-old", "560"},
	{"#error -- unsupported GNU version! gcc versions later than 12 are not supported!", "compiler-unfit", "compiler"},
	{"No CMAKE_CUDA_COMPILER could be found.", "package-part-missing", "nvcc"},
	{"a.cc:1:10: fatal error: cudnn.h: No such file or directory", "package-part-missing", "cuDNN"},
	{"nvcc fatal : Unsupported gpu architecture 'compute_'", "no-gpu", "sees none"},
	{"nvcc fatal : Unsupported gpu architecture 'compute_native'", "compiler-unfit", "as if"},
	{"Cannot use GPU because you have installed CPU version Acme.", "cpu-only-build", "CPU-only"},
	{"NVRM: Xid (PCI:0000:01:00): 48, pid=1, An uncorrectable double bit error", "hardware-fault", "Xid 48"},
	{"NVRM: Xid (PCI:0000:01:00): 31, pid=1, MMU Fault", "program-fault", "Xid 31"},
	{"Unable to determine the device handle for GPU0000:01:00.0: Unknown Error", "hardware-fault", "bus"},
}

func TestTheFirstReadingHasTheCause(t *testing.T) {
	for _, c := range firstCauses {
		log := read(t, c.text)
		if len(log.Readings) == 0 {
			t.Errorf("%q is not read", c.text)
		} else if r := log.Readings[0]; r.Codes[0] != c.cause || !regexp.MustCompile(c.message).MatchString(r.Message) {
			t.Errorf("%q: want %s and /%s/, got %s: %s", c.text, c.cause, c.message, r.Codes[0], r.Message)
		}
		for _, r := range log.Readings {
			wellFormed(t, r)
		}
	}
}

func TestLookalikesAreNotRead(t *testing.T) {
	for _, text := range []string{
		"runc: bpf_prog_query(BPF_CGROUP_DEVICE) failed: invalid argument",
		"Number of platforms      2",
		`while adding custom device "/dev/net/tun": no such file or directory`,
		"the version tag does not match the release",
		"Command '['git', 'pull']' returned non-zero exit status 1.",
		"mailer: unhandled system error",
		"Installed CPU version of acme.",
		"TLS compatibility mode is unavailable",
		"changing the GPU requires restart",
		"WARNING: Detected an X9, which may not yet be supported in this version of the container",
	} {
		if log := read(t, text); len(log.Readings) > 0 {
			t.Errorf("%q is read as %q", text, causes(log))
		}
	}
}

// Capitals would hide what only the letter case of these names tells.
func TestADriverFunctionIsKnownByItsName(t *testing.T) {
	for symbol, message := range map[string]string{
		"nvmlDeviceGetGpuFabricInfoV": "driver is too old", "cuSomethingNew": "driver is too old",
		"cuGetErrorName": "not linked", "curl_easy_init": "no loaded library", "cublasCreate_v2": "no loaded library",
	} {
		if got := read(t, "a.so: undefined symbol: "+symbol).Readings[0].Message; !regexp.MustCompile(message).MatchString(got) {
			t.Errorf("%s: %s", symbol, got)
		}
	}
}

func TestAHintIsNoReadingAndHidesNoFailure(t *testing.T) {
	log := read(t, "Unable to register cuFFT factory\n  File \"/v/site-packages/cupy_backends/a.py\", line 3, in <module>\nBus error")
	if len(log.Readings) != 1 || len(log.Hints) != 2 || log.Hints[0].About != "cupy" || len(log.Failures) != 2 {
		t.Errorf("readings %q, hints %v, failures %v", causes(log), log.Hints, log.Failures)
	}
}
