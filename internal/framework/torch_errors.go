package framework

import (
	"github.com/gpuready/gpuready/internal/explain"
	"github.com/gpuready/gpuready/report"
)

var torchWordings = []explain.Wording{
	{
		Phrases: []string{
			"is not compatible with", "isn't compatible with", "is incompatible with", "not supported by",
			"unsupported by",
		},
		With: []string{"current pytorch", "this pytorch", "installed pytorch"},
		Back: 2, Read: readTorchTargets,
	},
	{Phrases: []string{"which is of cuda capability", "which is of compute capability"}, Read: readTorchRange},
	{
		Phrases: []string{
			"not compiled with cuda enabled", "not linked with support for cuda", "cuda without aten_cuda library",
		},
		Unless: []string{explain.Guess}, Sense: &torchCPUOnly,
	},
	{
		Phrases: []string{"doesn't have nccl built in"},
		Sense: &explain.Sense{
			About:  "nccl",
			Says:   "this build of torch has no NCCL",
			Means:  "Its builds for Windows, macOS and the CPU leave NCCL out.",
			Causes: []string{"cpu-only-build"},
			Fixes:  []string{"use the gloo backend; on Linux with NVIDIA GPUs, install torch's CUDA build"},
		},
	},
	{
		Phrases: []string{
			"only supported with gpus, no gpus found", "cannot access accelerator device when none",
			"cannot find any torch accelerator",
		},
		About: "torch", Sense: &explain.NoUsableGPU,
	},
	{
		Phrases: []string{"but torch.cuda.device_count() is", "assertionerror: invalid device id"},
		Sense: &explain.Sense{
			API: report.CUDA, Depth: explain.Numbered,
			Says: "the program asked torch for a GPU that it cannot see",
			Means: "GPUs are numbered from 0 among those that CUDA_VISIBLE_DEVICES leaves, and a " +
				"checkpoint keeps its GPU's number.",
			Causes: []string{"visible-list-cut", "gpus-hidden", "mig-several"},
			Fixes: []string{"use a lower device number, or for a checkpoint pass map_location to " +
				"torch.load"},
		},
	},
	{
		Phrases: []string{
			"no longer supports this gpu because it is too old",
			"is not compatible with devices with sm <",
		},
		About: "torch", Sense: &explain.OldGPU,
	},
	{
		Phrases: []string{"cuda device does not support bfloat16"},
		Sense:   &explain.GPULacksFeature,
	},
	{
		Phrases: []string{
			"no module named 'flash_attn_2_cuda'", "couldn't load custom c++ ops", "failed to load custom c++ ops",
			"implementation for device cuda:0 not found",
		},
		Says:  "an extension's CUDA code is missing, or was built for another torch",
		Sense: torchExtension,
	},
	{
		Phrases: []string{"thc/thc.h: no such file"},
		Sense: &explain.Sense{
			Says:   "the extension's source is for a torch before 1.11",
			Means:  "It includes THC.h, which torch has removed.",
			Causes: []string{"extension-mismatch"},
			Fixes:  []string{"use a later release of the extension, or the torch that it was written for"},
		},
	},
	{
		Phrases: []string{"ninja is required to load c++ extensions"},
		Sense: &explain.Sense{
			About: "ninja",
			Says:  "torch builds extensions with ninja, and found none on PATH",
			Means: "It is a package of its own, and an environment that is not activated does not have " +
				"it on PATH.",
			Causes: []string{"package-part-missing"},
			Fixes:  []string{"install ninja in the environment, and activate that"},
		},
	},
	{
		Phrases: []string{"no working c++ compiler found", "compiler: cl is not found"},
		About:   "c++", Sense: &explain.NoHostCompiler,
	},
	{
		Phrases: []string{
			"than the maximum required version by cuda", "than the minimum required version by cuda",
		},
		Sense: &explain.UnfitHostCompiler,
	},
	{
		Phrases: []string{"arch_list[-1] += '+ptx'"},
		Sense:   &explain.NoGPUToBuildFor,
	},
	{
		Phrases: []string{"flashattention is only supported on cuda 11"},
		Sense:   &explain.OldToolkit,
	},
	{
		Phrases: []string{
			"insufficient shared memory (shm)", "workers are out of shared memory",
			"unable to write to file </torch_",
		},
		Sense: &explain.SmallSharedMemory,
	},
	{
		Phrases: []string{"runtimeerror: numpy is not available"},
		Sense: &explain.Sense{
			Says:   "torch cannot use the installed NumPy",
			Means:  "Releases before 2.3 were built for NumPy 1.",
			Causes: []string{"built-for-numpy-1", "requirement-refused"},
			Fixes:  []string{"install 'numpy<2', or a later torch"},
		},
	},
	{
		Phrases: []string{"expected all tensors to be on the same device"},
		Says: "the program mixed tensors that are on different devices, which is no fault of the " +
			"setup",
		Sense: &explain.ProgramMistake,
	},
	{
		Phrases: []string{"and weight type (torch."},
		Says: "the program's input and model differ in device or type, which is no fault of the " +
			"setup",
		Sense: &explain.ProgramMistake,
	},
	{
		Phrases: []string{"device type tensor to numpy"},
		Says:    "the program gave NumPy a tensor that is on the GPU, which is no fault of the setup",
		Sense:   &explain.ProgramMistake,
	},
	{
		Phrases: []string{"failed to load image python extension"},
		Says: "torchvision could not load its image decoders, which is harmless unless the program " +
			"uses torchvision.io",
		OwnsLine: true, Sense: &explain.Noise,
	},
	{
		Phrases:  []string{"plan failed with a cudnnexception"},
		Says:     "one of cuDNN's plans failed and torch took the next, which is harmless",
		OwnsLine: true, Sense: &explain.Noise,
	},
	{
		Phrases: []string{"applied workaround for cudnn issue"},
		Says:    "torch worked round a missing NVRTC for cuDNN, which is harmless",
		Sense:   &explain.Noise,
	},
	{
		Phrases: []string{"torch was not compiled with flash attention"},
		Says:    "torch uses another attention kernel than FlashAttention, which is harmless",
		Sense:   &explain.Noise,
	},
	{
		Phrases: []string{"torch_cuda_arch_list is not set"},
		Says:    "torch builds the extension for the GPUs that it sees, which is harmless",
		Sense:   &explain.Noise,
	},
	{
		Phrases: []string{"but there was no current cuda context"},
		Says:    "torch made a CUDA context for a new thread, which is harmless",
		Sense:   &explain.Noise,
	},
	{
		Phrases: []string{"expandable_segments not supported on this platform"},
		Says:    "torch ignores an option of its allocator here, which is harmless",
		Sense:   &explain.Noise,
	},
	{
		Phrases: []string{"hipblaslt on an unsupported architecture"},
		Unless:  []string{"runtimeerror"},
		Says:    "torch uses hipBLAS in place of hipBLASLt on this GPU, which is harmless",
		Sense:   &explain.Noise,
	},
	{
		Phrases: []string{
			"destroy_process_group() was not called", "process group has not been destroyed",
		},
		Says:  "the program ended without closing its process group, which is harmless",
		Sense: &explain.Noise,
	},
	{
		Phrases: []string{"a matching triton is not available"},
		Says:    "xformers does without Triton's kernels, which is harmless",
		Sense:   &explain.Noise,
	},
	{
		Phrases: []string{
			"torch is not able to use gpu", "torch.cuda.is_available() is false",
			"torch.cuda.is_available() should be true",
		},
		About: "torch", Sense: &explain.NoUsableGPU,
	},
	{
		Phrases: []string{"no cuda runtime is found"},
		Read: func(*explain.Passage) *explain.Reading {
			r := explain.NoUsableGPU.Saying("torch sees no GPU and goes on, which is harmless if it is only to " +
				"compile, as in docker build")
			r.Kind, r.Depth, r.About = report.Doubtful, explain.Passing, "torch"
			return r
		},
	},
	{Phrases: []string{"cudnn version incompatibility"}, Sense: &explain.MixedCuDNN},
	{Phrases: []string{"with arguments from the 'cuda' backend"}, Back: 1, Read: readOperator},
	{
		Phrases: []string{"torchvision::nms does not exist", "compiled with different cuda"},
		With:    []string{"torch"},
		Read: func(*explain.Passage) *explain.Reading {
			return torchExtension.Saying("torchvision or torchaudio was built for another torch or another CUDA")
		},
	},
	{Phrases: []string{"xformers can't load c++/cuda extensions"}, LooksAround: true, Read: readXformers},
	{
		Phrases: []string{"xformers wasn't build with cuda support"},
		Says: "xformers has no CUDA kernels for this torch: it was built for another, or for the " +
			"CPU",
		About: "xformers", Sense: torchExtension,
	},
	{Phrases: []string{"cuda_home environment variable is not set", "cuda_home does not exist"}, Sense: &explain.Sense{
		API:    report.CUDA,
		Says:   "building the extension needs a CUDA toolkit, and none was found",
		Means:  "torch's wheels bring the libraries, and no compiler.",
		Causes: []string{"package-part-missing", "toolkit-gone"},
		Fixes:  []string{"install a toolkit of torch's CUDA major, and name it in CUDA_HOME"},
	}},
	{Phrases: []string{"detected cuda version"}, With: []string{"mismatch"}, Read: readToolkitMismatch},
	{
		Phrases: []string{"being compiled with a version of cuda that does not match"},
		Sense: &explain.Sense{
			API:    report.CUDA,
			Says:   "the toolkit that builds the extension is of another CUDA than torch's",
			Means:  "Apex insists on the very minor version.",
			Causes: []string{"toolkit-other-major", "toolkits-differ"},
			Fixes:  []string{"install a toolkit of the release in torch.version.cuda, and name it in CUDA_HOME"},
		},
	},
	{
		Phrases: []string{"cuda extension not installed"},
		Sense: &explain.Sense{
			Depth: explain.Passing, About: "extension",
			Says:   "an extension of torch is installed without its CUDA kernels",
			Means:  "It was built where no toolkit was found, or its kernels are for another torch.",
			Causes: []string{"extension-mismatch", "package-incomplete"},
			Fixes:  []string{"install its wheel for this torch and CUDA, or build it again with CUDA_HOME set"},
		},
	},
	{
		Phrases: []string{"'_opnamespace' '"}, With: []string{"object has no attribute"}, Unless: []string{"'aten'",
			"'_c'"},
		Sense: &explain.Sense{
			Depth:  explain.Aftermath,
			Says:   "an extension did not give torch one of its operators",
			Means:  "Its compiled part did not load, is for the CPU, or is of another release.",
			Causes: []string{"extension-mismatch", "package-incomplete"},
			Fixes:  []string{"install the extension's build for this torch and CUDA"},
		},
	},
	{Phrases: []string{"device < num_gpus"}, Sense: &explain.Sense{
		API:  report.CUDA,
		Says: "torch counted more GPUs than CUDA gives it",
		Means: "Before driver 570, a process can use only one MIG instance while NVML counts them all. " +
			"Changing CUDA_VISIBLE_DEVICES after torch has counted does the same.",
		Causes: []string{"mig-several", "visible-list-cut"},
		Fixes:  []string{"set CUDA_VISIBLE_DEVICES before Python starts; with MIG, to one instance"},
	}},
	{Phrases: []string{"cannot re-initialize cuda in forked subprocess"}, Sense: &explain.Forked},
	{Phrases: []string{"mps backend is supported on macos"}, Sense: &explain.Sense{
		Foreign: true, Mac: true,
		Says:   "this torch cannot use the Mac's GPU, as macOS is too old for it",
		Means:  "Some releases need a later macOS than their message names. A Mac with no fit GPU gets it too.",
		Causes: []string{"macos-too-old"},
		Fixes:  []string{"update macOS, or install an earlier torch"},
	}},
	{Phrases: []string{"not linked with support for mps"}, Sense: &explain.Sense{
		About:  "torch",
		Says:   "the program asked for Apple's GPU (mps), which this build of torch does not have",
		Means:  "Only its builds for macOS have it.",
		Causes: []string{"cpu-only-build"},
		Fixes:  []string{"on a Mac, install a current torch in an arm64 Python; elsewhere, choose another device"},
	}},
	{Phrases: []string{"not compiled with xpu enabled"}, Sense: &explain.Sense{
		About:  "torch",
		Says:   "the program asked for an Intel GPU (xpu), which this build of torch does not have",
		Means:  "That is a build of its own, and not the one on PyPI.",
		Causes: []string{"cpu-only-build"},
		Fixes:  []string{"install torch from the index download.pytorch.org/whl/xpu, or choose another device"},
	}},
	{
		Phrases: []string{"not currently implemented for the mps device", "mps framework doesn't support float64"},
		Sense: &explain.Sense{
			Kind:   report.ProgramError,
			Says:   "the program uses an operator or a type that torch lacks on Apple's GPU",
			Means:  "That is a limit of torch or of Metal, and no fault of the setup.",
			Causes: []string{"program-fault"},
			Fixes:  []string{"use float32 for float64; for an operator, set PYTORCH_ENABLE_MPS_FALLBACK=1"},
		},
	},
	{
		Phrases: []string{"mps backend and will fall back to run on the cpu"},
		Says:    "torch runs one operator on the CPU in place of Apple's GPU, which is harmless but slower",
		Sense:   &explain.Noise,
	},
	{
		Phrases: []string{"flashattention2 has been toggled on"},
		With:    []string{"seems to be not installed", "doesn't seem to be installed"},
		Sense: &explain.Sense{
			About:  "flash",
			Says:   "the model was told to use FlashAttention, and flash-attn is not installed",
			Means:  "It is a package of its own, which is built for one torch and one CUDA.",
			Causes: []string{"package-part-missing"},
			Fixes:  []string{`install flash-attn's wheel for this torch, or pass attn_implementation="sdpa"`},
		},
	},
	{Phrases: []string{"can't initialize nvml"}, Sense: &explain.Sense{
		API: report.CUDA, Depth: explain.Aftermath, Says: "torch could not start NVML",
		Means: "It counts GPUs with NVML before it tries CUDA, which most often fails for the same reason.",
		Causes: []string{
			"driver-mismatch", explain.NoHardware, explain.NoModule, "driver-library-missing", "container-capability",
		},
		Fixes: []string{"run nvidia-smi there, which prints NVML's reason"},
	}},
}
