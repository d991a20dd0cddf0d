package explain

import (
	"strconv"

	"github.com/gpuready/gpuready/report"
)

// kernelWordings are about the GPU's kernel module, from the kernel's log and from the tools that load or ask it.
func kernelWordings() []Wording {
	return []Wording{
		when("communicate with the nvidia driver", "communicate with the driver", "nvidia kernel module missing",
			"module nvidia not found", "module nvidia-current not found",
			"kernel driver does not appear to be running", "nvidia driver is not loaded",
			"failed to load the nvidia kernel module").with("nvidia").means(moduleNotLoaded),
		when("could not insert 'nvidia'", "could not insert 'nvidia_current'",
			"could not insert 'nvidia_current_open'", "error inserting nvidia", "error inserting nvidia_current").
			unless("key was rejected", "key not available").means(moduleNotLoaded),
		when("could not insert 'nvidia_uvm'").unless("key was rejected", "key not available").means(driverDidNotStart),
		when("probe routine was not called").with("nvidia").means(&Sense{
			API:    report.CUDA,
			Says:   "another kernel driver holds the NVIDIA GPU",
			Means:  "nouveau or vfio-pci took the card before NVIDIA's module was loaded.",
			Causes: []string{"nouveau-bound"},
			Fixes:  []string{"see which with lspci -k; blacklist it, build the initramfs again and reboot"},
		}),
		when("in this system is not supported by the", "supported through the nvidia").with("nvrm").means(&Sense{
			API:    report.CUDA,
			Says:   "this release of NVIDIA's driver does not support the GPU",
			Means:  "The GPU is newer than the driver, or so old that only a legacy branch serves it.",
			Causes: []string{"driver-lacks-gpu"},
			Fixes:  []string{"install the legacy branch if the message names one, and otherwise a current driver"},
		}),
		when("no devices were found").unless("bluetooth", "usb", "adb:", "audio", "camera").means(cardNotStarted),
		when("rminitadapter failed", "rm_init_adapter failed", "nvidia probe routine failed").means(cardNotStarted),
		when("api mismatch").with("nvrm").means(driverMismatch),
		when("does not match dso version", "nvml/rm version mismatch").means(driverMismatch),
		when("fallen off the bus").means(brokenHardware),
		when("gpu requires restart").with("nvml", "nvidia").means(brokenHardware),
		when("unsigned module is rejected", "module with unavailable key is rejected",
			"unsigned module loading is restricted").means(unsignedModule),
		when("key was rejected by service", "required key not available").with("nvidia", "amdgpu").
			means(unsignedModule),
		when("requires use of the nvidia open kernel modules").means(&Sense{
			API:    report.CUDA,
			Says:   "the GPU needs NVIDIA's open kernel module",
			Means:  "Blackwell and Grace Hopper do not work with the proprietary one.",
			Causes: []string{"module-flavour"},
			Fixes:  []string{"install the open flavour of the driver, such as nvidia-open, and reboot"},
		}),
		when("in this system is not supported by open").with("nvrm").means(&Sense{
			API:    report.CUDA,
			Says:   "NVIDIA's open kernel module cannot drive the GPU",
			Means:  "It needs Turing or later. Older GPUs have no processor for its firmware (GSP).",
			Causes: []string{"module-flavour"},
			Fixes:  []string{"install the proprietary flavour of a driver that still supports the GPU, and reboot"},
		}),
		when("nouveau kernel driver is currently in use").means(&Sense{
			API:    report.CUDA,
			Says:   "nouveau holds the NVIDIA GPU",
			Means:  "NVIDIA's module cannot take a card that the kernel's own driver has.",
			Causes: []string{"nouveau-bound"},
			Fixes:  []string{"blacklist nouveau, build the initramfs again and reboot"},
		}),
		when("bad return status for module build", "your kernel headers for kernel",
			"unable to find the kernel source tree", "building kernel modules failed").means(&Sense{
			Says:   "a kernel module, such as the GPU's, was not built for this kernel",
			Means:  "The kernel's headers are missing, or the kernel or its compiler is newer than the driver knows.",
			Causes: []string{"module-not-built"},
			Fixes:  []string{"install the kernel's headers and a current driver; DKMS's make.log has the reason"},
		}),
		when("pci i/o region assigned to your nvidia device is invalid").means(cardNotStarted),
		when("unable to determine the device handle for").with("unknown error").owningLine().means(brokenHardware).
			saying("a GPU has stopped answering its driver, as when it falls off the PCI bus"),
		when("driver interface version").with("fabric manager", "fabricmanager").means(fabricNotReady).
			saying("Fabric Manager is not of the driver's version, and so does not start"),
		when("nvrm: xid").readBy(readXid),
		when("hw exception by gpu node", "amdgpu: gpu reset begin", "amdgpu_job_timedout").means(deviceLost),
	}
}

// readXid follows NVIDIA's catalogue of these numbers.
func readXid(p *Passage) *Reading {
	number, _ := strconv.Atoi(p.Find(`^ \([^)]*\): (\d+)`, p.Rest()))
	sense := senseAmong(number, nil, map[*Sense][]int{
		kernelFault:    {13, 31, 43},
		brokenHardware: {48, 62, 64, 74, 79, 95, 119, 120, 140},
	})
	if sense == nil {
		return nil
	}
	return sense.Saying("Xid %d: %s", number, sense.Says)
}
