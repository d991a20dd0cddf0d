package explain

import (
	"github.com/gpuready/gpuready/report"
)

const (
	runDoctor     = "run gpuready doctor where the error happened: it tests the driver and names the cause"
	passGPU       = "in a container, pass the GPU in: docker run --gpus all"
	readKernelLog = "read the kernel's log for the driver's reason: sudo dmesg | grep -iE 'nvrm|xid|amdgpu'"
)

var (
	oldOrNoDriver = &Sense{
		API:  report.CUDA,
		Says: "the driver is too old for this CUDA, or there is no driver at all",
		Means: "CUDA's runtime could not use libcuda.so.1. It says the same when the driver is older than the " +
			"software's major version of CUDA, when no driver is installed, when a container was started without the " +
			"GPU, and when it got a toolkit's stub.",
		Causes: []string{"driver-too-old", NoHardware, NoModule, noLibcuda},
		Fixes: []string{
			"if nvidia-smi works, use a build for the CUDA major that it shows, or a newer driver that still " +
				"supports the GPU",
			passGPU, "if there is no driver, install NVIDIA's",
		},
	}
	callTooNew = &Sense{
		API:  report.CUDA,
		Says: "the program called a function that is newer than the driver",
		Means: "A newer minor version of CUDA runs on an older driver only until it uses something " +
			"that the driver lacks.",
		Causes: []string{"driver-too-old", "driver-mismatch", "driver-stub"},
		Fixes:  []string{"use a newer driver, or a build for the CUDA release that nvidia-smi shows"},
	}
	noDevice = &Sense{
		API: report.CUDA, Depth: Numbered, Says: "CUDA found no GPU",
		Means: "There is none, CUDA_VISIBLE_DEVICES or a scheduler hides it, a container was not given it, or " +
			"NVIDIA's kernel module is not loaded or does not hold the card.",
		Causes: []string{"no-devices", NoGPU},
		Fixes: []string{
			"check that nvidia-smi lists the GPU, and that CUDA_VISIBLE_DEVICES is unset or names it",
			passGPU,
		},
	}
	noAMDDevice = &Sense{
		API: report.ROCm, Depth: Numbered, Says: "ROCm found no GPU",
		Means: "There is none, the user may not open /dev/kfd, a variable hides it, HSA_OVERRIDE_GFX_VERSION is " +
			"wrong, or under WSL the HSA runtime is the one for plain Linux.",
		Causes: []string{
			"no-devices", NoHardware, "kernel-driver-missing", "module-blacklisted", "radeon-bound", "kfd-missing",
			"device-denied", "gpus-hidden", "override-invalid", "override-stale", "wsl-native-hsa",
		},
		Fixes: []string{
			"check that rocminfo lists the GPU for this user",
			"in a container, pass --device /dev/kfd --device /dev/dri",
			"under WSL, use AMD's libhsa-runtime64 for WSL in place of the bundled one",
		},
	}
	noHSAResources = &Sense{
		Says: "ROCm's runtime could not get at the GPU, or ran out of its memory",
		Means: "At start-up, as in rocminfo, the user may not open /dev/kfd or a render node, or the kernel's " +
			"driver does not serve the GPU. Later in a run, the GPU has no memory left for a queue or a " +
			"kernel's scratch space.",
		Causes: []string{
			"device-denied", "kfd-missing", "override-invalid", "wsl-native-hsa", "out-of-memory", NoHardware,
		},
		Fixes: []string{
			"if rocminfo works as root, add the account to the groups render and video",
			"in the middle of a run, use a smaller batch or model", readKernelLog,
		},
	}
	driverDidNotStart = &Sense{
		API: report.CUDA, Depth: Numbered, Says: "the driver did not start",
		Means: "Most often the module nvidia-uvm is not loaded or is unusable, as after a suspend, although " +
			"nvidia-smi works. A toolkit's stub libcuda, and a fork after CUDA was started, end the same way.",
		Causes: []string{"uvm-missing", NoHardware, NoModule, noLibcuda, "device-denied", "driver-mismatch"},
		Fixes: []string{
			"load nvidia-uvm again (sudo modprobe -r nvidia_uvm; sudo nvidia-modprobe -u), or reboot",
			"if it fails from boot on, set uvm_disable_hmm=1 for nvidia_uvm in /etc/modprobe.d",
			useSpawn,
		},
	}
	stubDriver = &Sense{
		API:  report.CUDA,
		Says: "the program loaded a stub in place of the driver",
		Means: "A toolkit's stubs folder holds a libcuda that is only for linking. " +
			"It was found before the real one, or there is no real one.",
		Causes: []string{"driver-stub", NoHardware},
		Fixes:  []string{"take the stubs folder out of LD_LIBRARY_PATH and ld.so.conf"},
	}
	noDriverLibrary = &Sense{
		API:  report.CUDA,
		Says: "the libraries of NVIDIA's driver were not found",
		Means: "They come with the driver, not with a CUDA toolkit or a Python package. It is not installed, was " +
			"not passed into the container, or is off the loader's path, as under Nix and WSL.",
		Causes: []string{"driver-library-missing", "container-capability", NoHardware, NoModule},
		Fixes: []string{
			"install NVIDIA's driver, or put its folder in LD_LIBRARY_PATH (WSL: /usr/lib/wsl/lib; NixOS: " +
				"/run/opengl-driver/lib)",
			passGPU,
		},
	}
	moduleNotLoaded = &Sense{
		API: report.CUDA, Depth: Numbered,
		Says: "NVIDIA's kernel module is not loaded",
		Means: "It is not installed, was not built for the running kernel, was refused under Secure Boot, is " +
			"blacklisted, or nouveau holds the card.",
		Causes: []string{NoModule, NoHardware},
		Fixes: []string{
			"see why it does not load: sudo modprobe nvidia",
			"after a kernel upgrade, install that kernel's headers and build the module again",
			"with Secure Boot, enrol the module's key or use a signed module",
		},
	}
	cardNotStarted = &Sense{
		API: report.CUDA, Depth: Numbered,
		Says: "NVIDIA's driver started no GPU",
		Means: "The module could not initialise the card. Blackwell needs the open kernel module; other cards fail " +
			"for lack of address space (Above 4G Decoding, Resizable BAR) or power.",
		Causes: []string{"driver-failed", NoModule, NoHardware},
		Fixes: []string{
			readKernelLog,
			"for an RTX 50 or other Blackwell GPU, install the open kernel module",
			"turn on Above 4G Decoding and Resizable BAR in the firmware",
		},
	}
	driverMismatch = &Sense{
		API:  report.CUDA,
		Says: "the driver's libraries and its loaded kernel module are of different versions",
		Means: "An upgrade replaced the libraries while the old module stayed loaded, or a copy from a container " +
			"image or cuda-compat comes first.",
		Causes: []string{"driver-mismatch", "compat-unusable", "wsl-driver-shadowed"},
		Fixes: []string{
			"reboot, to load the module that was installed",
			"keep cuda-compat and other copies of the driver's libraries off the loader's path",
		},
	}
	compatOnGeForce = &Sense{
		API:  report.CUDA,
		Says: "a forward-compatibility libcuda was loaded on a GPU that does not support it",
		Means: "cuda-compat, which CUDA images hold, works only on data-centre GPUs. " +
			"A libcuda that is newer than the loaded module, as after an upgrade, says the same.",
		Causes: []string{"compat-unusable", "driver-mismatch"},
		Fixes: []string{
			"keep the compat folder off the loader's path, or remove cuda-compat",
			"update the host's driver to the image's CUDA, and reboot",
		},
	}
	fabricNotReady = &Sense{
		Says: "the NVSwitch fabric is not set up",
		Means: "On a board with NVSwitches, CUDA starts only once Fabric Manager, of exactly the driver's " +
			"version, is running.",
		Causes: []string{"fabric-manager"},
		Fixes:  []string{"on the host, install nvidia-fabricmanager of the driver's version, and start it"},
	}
	accessRevoked = &Sense{
		Says: "NVML cannot reach the GPU",
		Means: "In a container, the device cgroup denies the GPU: systemctl daemon-reload on the host revoked it, " +
			"or no-cgroups = true never granted it. On a host, the GPU may have left the bus.",
		Causes: []string{"gpus-withheld", "container-without-gpu", "device-denied", "hardware-fault"},
		Fixes: []string{
			"start the container again; to make that last, pass the /dev/nvidia* files with --device, or use CDI",
			"for containers that root runs, set no-cgroups = false in /etc/nvidia-container-runtime/config.toml",
			readKernelLog,
		},
	}
	refusedBySystem = &Sense{
		Says:   "the system refused access to the GPU",
		Means:  "The user may not open its device files, or a sandbox or a device cgroup forbids the call.",
		Causes: []string{"device-denied", "gpus-withheld", "container-without-gpu", "wsl-driver-shadowed"},
		Fixes:  []string{"add the user to the group that owns the GPU's files in /dev, or allow them in the sandbox"},
	}
	badOrdinal = &Sense{
		Says: "the program asked for a GPU that it cannot see",
		Means: "GPUs are numbered from 0 among those that the visibility variables leave, whatever their " +
			"numbers on the machine.",
		Causes: []string{"visible-list-cut", "gpus-hidden", "mig-several"},
		Fixes:  []string{"use a lower device number or fewer workers, or list more GPUs in the visibility variable"},
	}
	busy = &Sense{
		Says: "the GPU is not open to this process",
		Means: "Another process holds it in exclusive mode, its compute mode is prohibited, or the MPS daemon that " +
			"shares it is down or full.",
		Causes: []string{"device-busy"},
		Fixes: []string{"wait for the other process, or let processes share the GPU (sudo nvidia-smi -c DEFAULT); " +
			"with MPS, start its daemon again"},
	}
	unsupported = &Sense{
		Depth: Aftermath,
		Says:  "this GPU or its driver lacks a feature that the program asked for",
		Means: "Older GPUs, virtual GPUs, MIG instances and WSL each lack some data types, queries and " +
			"ways to allocate or share memory.",
		Causes: []string{"test-failed", "gpu-too-old", "no-device-code", "icd-missing", "icd-broken"},
		Fixes: []string{"turn that feature off in the program, such as cudaMallocAsync or a newer data type, or use " +
			"a GPU that has it"},
	}
	noRuntime = &Sense{
		About:  "cudart",
		Says:   "CUDA's runtime, libcudart, could not be loaded",
		Means:  "Software that opens it by name, as XLA does, answers so for each call when it is missing.",
		Causes: []string{"library-missing", "library-shadowed", "package-incomplete"},
		Fixes:  []string{"install the CUDA runtime of the software's major, and put its folder on the loader's path"},
	}
	emptyDriver = &Sense{
		API:    report.CUDA,
		Says:   "a library of NVIDIA's driver is an empty file",
		Means:  "An image that was built or committed with the GPU passed in keeps the empty mount points.",
		Causes: []string{"driver-in-image", "file-damaged", "container-without-gpu"},
		Fixes: []string{"in a container, start it with the GPU or delete the empty file from the image; on a host, " +
			"install the driver again"},
	}
	unlicensed = &Sense{
		Says:   "the virtual GPU has no licence",
		Means:  "A vGPU computes only while its guest holds a licence.",
		Causes: []string{"driver-failed"},
		Fixes:  []string{"check the licence in nvidia-smi -q, and that nvidia-gridd reaches its server"},
	}
	brokenHardware = &Sense{
		Says:   "the GPU reported a fault of its own",
		Means:  "Its memory, a link or its power failed, or it left the bus. Software does not cause this.",
		Causes: []string{"hardware-fault"},
		Fixes:  []string{readKernelLog, "reboot; if it comes back, check the card's power, seating and cooling"},
	}
	noICD = &Sense{
		Depth: Numbered,
		Says:  "the API's loader found no driver that works",
		Means: "The GPU's driver (ICD) is not installed, has no manifest, is left out by a variable, or cannot " +
			"load a library of its own, such as libXext or libEGL. The loader skips it without a word.",
		Causes: []string{
			"icd-missing", "icd-broken", "icd-hidden", "icd-unregistered", "gpu-unreachable", "device-denied",
			NoHardware,
		},
		Fixes: []string{
			"install the GPU's driver for this API, with the libraries that it needs",
			"in an NVIDIA container, set NVIDIA_DRIVER_CAPABILITIES=all and install libegl1 and libxext6",
		},
	}
	brokenLayer = &Sense{
		Says: "a Vulkan layer is missing or out of date",
		Means: "An old implicit layer can cut the list of devices short, and a layer that is asked " +
			"for must be installed.",
		Causes: []string{"layer-broken"},
		Fixes: []string{"try with VK_LOADER_LAYERS_DISABLE=~implicit~ (for AMD's: " +
			"DISABLE_LAYER_AMD_SWITCHABLE_GRAPHICS_1=1), then update or remove the layer"},
	}
	oldDriver = &Sense{
		API:  report.CUDA,
		Says: "the NVIDIA driver is too old for the software's CUDA",
		Means: "A driver runs its own major version of CUDA and older ones. " +
			"An upgrade or a dependency often brings in a build for the next.",
		Causes: []string{"driver-too-old"},
		Fixes:  []string{"install a build for the CUDA that nvidia-smi shows"},
	}
	unsignedModule = &Sense{
		Says:   "the kernel refused a module that is not signed with a key it trusts",
		Means:  "Secure Boot or lockdown is on, and the GPU's module was built on the machine.",
		Causes: []string{"module-refused"},
		Fixes: []string{"enrol the module's key with mokutil --import, install the distribution's signed module, " +
			"or turn Secure Boot off"},
	}
	deviceDenied = &Sense{
		Says: "the user has no permission to open the GPU's device file",
		Means: "/dev/kfd and /dev/dri belong to the group render or video. " +
			"A service's account needs the group as much as a person's.",
		Causes: []string{"device-denied", "gpus-withheld"},
		Fixes: []string{
			"add the account to the groups render and video, and log in again",
			"if the file belongs to root alone, add a udev rule that gives it mode 0660 and the group render",
		},
	}
)
