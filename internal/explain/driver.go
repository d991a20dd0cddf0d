package explain

import (
	"fmt"
	"strconv"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/report"
)

func driverWordings() []Wording {
	return []Wording{
		when("driver on your system is too old", "driver too old", "driver is too old").with("nvidia", "cuda").
			readBy(readOldDriver),
		when("driver version insufficient", "driver is insufficient", "driver version is insufficient",
			"likely using older driver").with("cuda").unless("insufficient for cuda runtime version").
			means(oldOrNoDriver),
		when("requires cuda driver").with("error", "exception").unless("warp requires").means(callTooNew),
		when("driver missing function").means(callTooNew),
		when("forward compatibility was attempted", "forward compatibility attempted").unless("on non supported hw").
			means(compatOnGeForce),
		when("does not support the required nvenc api", "minimum required nvidia driver for nvenc").means(&Sense{
			API:    report.CUDA,
			Says:   "the NVIDIA driver is too old for the NVENC that FFmpeg was built with",
			Means:  "FFmpeg needs the driver of the nv-codec-headers that it was compiled against.",
			Causes: []string{"driver-too-old"},
			Fixes:  []string{"install the driver that the message names, or an older build of FFmpeg"},
		}),
		when("you should always run with libnvidia-ml.so").means(stubDriver),
		when("nvidia-smi: command not found", "nvidia-smi: not found", "command 'nvidia-smi' not found",
			"command not found: nvidia-smi", "'nvidia-smi' is not recognized",
			`"nvidia-smi": executable file not found`,
			"no such file or directory: 'nvidia-smi'").means(&Sense{
			API: report.CUDA, Depth: Numbered,
			Says:   "nvidia-smi is not installed",
			Means:  "It comes with NVIDIA's driver, or with a package of utilities beside it. CUDA works without it.",
			Causes: []string{"kernel-driver-missing", "driver-library-missing", "container-capability", NoHardware},
			Fixes:  []string{"install NVIDIA's driver with its utilities", passGPU},
		}),
		when("found no nvidia driver", "nvidia driver was not detected", "cuda driver library cannot be found",
			"find libnvidia-ml.so", "failed to load cuda driver", "nvidia driver not found").means(noDriverLibrary),
		when(`function "cuinit" not found`, `function "cudevicegetcount" not found`,
			`function "cudrivergetversion" not found`).readBy(readNoEntryPoint),
		when("no cuda gpus are available", "no cuda-capable device", "no cuda capable device", "no visible gpu devices",
			"no nvidia gpu detected", "no nvidia gpu found", "no cuda device found", "no cuda devices found",
			"no supported devices found for platform").
			unless("device is detected").back(8).readBy(readNoDevice),
		when("operating system has blocked the request").means(refusedBySystem),
		when("no hip gpus are available", "rock module is not loaded", "could not initialize tensile host: no devices",
			"no rocm-capable device").unless("device is detected").means(noAMDDevice),
		when("cuda unknown error", "cuda driver initialization failed", "driver is present, but cuda failed").
			means(driverDidNotStart),
		when("/dev/kfd", "/dev/dri/", "/dev/nvidiactl", "/dev/nvidia-uvm").
			with("permission denied", "operation not permitted").means(deviceDenied),
		// No program prints these: they are how people put it.
		when("only runs for root", "only works as root", "only runs as root", "only works for root").
			with("rocm", "gpu").means(deviceDenied),
		when(`is not member of "video" group`, `is not member of "render" group`, "permissions not set up properly").
			means(deviceDenied),
		when("err_nvgpuctrperm", "cupti_error_insufficient_privileges").means(&Sense{
			API: report.CUDA, About: "profiler",
			Says:   "the user may not read the GPU's performance counters",
			Means:  "NVIDIA's driver lets only root profile, unless it is told otherwise.",
			Causes: []string{"device-denied"},
			Fixes:  []string{"profile as root, or set NVreg_RestrictProfilingToAdminUsers=0 for the module and reboot"},
		}),
		when("/dev/kfd").with("no such file").means(noAMDDevice),
		when("associated with icd json", "via 'vk_icdgetinstanceprocaddr' for icd").means(&Sense{
			API:  report.Vulkan,
			Says: "Vulkan's loader could not load a driver (ICD)",
			Means: "The library that a manifest names is missing, or lacks one of its own, as NVIDIA's does libXext " +
				"and libEGL in a headless image.",
			Causes: []string{"icd-broken"},
			Fixes:  []string{"install what the driver's library needs; VK_LOADER_DEBUG=error names it"},
		}),
		when("found no drivers", "failed to detect any valid gpus", "ggml_vulkan: no devices found",
			"cannot create vulkan instance").unless("odbc", "jdbc").readBy(readNoVulkan),
		when("no opencl platform", "no opencl platforms", "no opencl device", "no opencl devices").readBy(readNoOpenCL),
		when("number of platforms").readBy(readPlatformCount),
		when("no device of requested type", "xpu device count is zero", "no xpu devices are available").
			readBy(readNoLevelZero), // SYCL's words
	}
}

// readNoDevice tells whose GPU is meant: software that was ported to ROCm keeps CUDA's words.
func readNoDevice(p *Passage) *Reading {
	if p.Has("rocm", "hip error", "amd gpu") {
		return noAMDDevice.Reading()
	}
	return noDevice.Reading()
}

func readNoVulkan(*Passage) *Reading    { return noDriverOf(report.Vulkan) }
func readNoOpenCL(*Passage) *Reading    { return noDriverOf(report.OpenCL) }
func readNoLevelZero(*Passage) *Reading { return noDriverOf(report.LevelZero) }

// readNoEntryPoint reads cuda-python's complaint about a function that every driver has.
func readNoEntryPoint(*Passage) *Reading {
	r := noDriverLibrary.Saying("cuda-python did not get a working libcuda, which comes with NVIDIA's driver")
	r.Codes, r.Depth = append(r.Codes, "driver-stub", "wsl-driver-shadowed", "driver-too-old"), Numbered
	return r
}

// readPlatformCount reads the first line of clinfo.
func readPlatformCount(p *Passage) *Reading {
	if p.Find(`^[\s:]+(0|error -1001)\s*$`, p.Rest()) == "" {
		return nil
	}
	return noDriverOf(report.OpenCL)
}

func noDriverOf(api report.API) *Reading {
	r := noICD.Saying("%s's loader found no driver that works", api.Title())
	r.API = api
	return r
}

// readOldDriver reads torch's "found version 12070", which is the driver's CUDA and not its own number.
func readOldDriver(p *Passage) *Reading {
	number, err := strconv.Atoi(p.Find(`found (?:version:? )?(\d{4,5})\b`, p.Rest()))
	if err != nil {
		return oldDriver.Reading()
	}
	major, minor := number/1000, number%1000/10
	r := oldDriver.Saying("the NVIDIA driver knows only CUDA %d.%d, and is too old for the software's CUDA",
		major, minor)
	r.Fixes = advise(fmt.Sprintf("install a build for CUDA %d; pip and uv replace an installed one only when "+
		"told to reinstall", major))
	const firstWithMinorCompatibility = 11
	if least, known := compat.DriverForCUDA(major + 1); known && major >= firstWithMinorCompatibility {
		r.Message += fmt.Sprintf(", which is %d or later and needs at least driver %s", major+1, least)
		r.Particulars.LeastDriver = least.String()
	}
	return r
}
