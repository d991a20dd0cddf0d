package explain

import (
	"fmt"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/report"
)

var (
	noContainerToolkit = &Sense{
		API:    report.CUDA,
		Says:   "the container runtime cannot pass in a GPU",
		Means:  "NVIDIA's container toolkit is not installed on the host, or the runtime has not been told of it.",
		Causes: []string{"container-without-gpu"},
		Fixes: []string{"on the host, install nvidia-container-toolkit, run sudo nvidia-ctk runtime configure " +
			"--runtime=docker (for CDI: nvidia-ctk cdi generate), and restart Docker"},
	}
	noRuntimeClass = &Sense{
		API:    report.CUDA,
		Says:   "Kubernetes does not start the pod with NVIDIA's container runtime",
		Means:  "containerd has not been told of that runtime, or the pod does not ask for it.",
		Causes: []string{"container-without-gpu"},
		Fixes: []string{"on the node, run sudo nvidia-ctk runtime configure --runtime=containerd and restart it; " +
			"then create the RuntimeClass nvidia, and give the pod runtimeClassName: nvidia"},
	}
	imageNeedsDriver = &Sense{
		API:    report.CUDA,
		Says:   "the container image asks for a newer driver than the host's",
		Means:  "NVIDIA's container tools compare the two before the program starts.",
		Causes: []string{"driver-too-old", "image-requirement"},
		Fixes: []string{"use an image for the CUDA that nvidia-smi shows; within one major, -e " +
			"NVIDIA_DISABLE_REQUIRE=1 often works"},
	}
)

// containerWordings are those of NVIDIA's container tools and images, and of what starts them.
func containerWordings() []Wording {
	return []Wording{
		when("could not select device driver", "unknown or invalid runtime name: nvidia", "unresolvable cdi devices",
			"failed to discover gpu vendor from cdi", "unknown runtime specified nvidia").with("gpu", "nvidia").
			means(noContainerToolkit),
		when("nvidia-container-runtime", "nvidia-container-toolkit", "binary nvidia-container-cli").
			with("executable file not found", "runtime: no such file", "hook: no such file").
			means(noContainerToolkit),
		when(`no runtime for "nvidia" is configured`, `no runtime for \"nvidia\" is configured`,
			`runtimeclass "nvidia" not found`, "did you configure the nvidia container toolkit",
			"did you set the docker default runtime", "incompatible strategy detected",
			"detected non-nvml platform").owningLine().means(noRuntimeClass),
		when("stat nvidia.com/gpu=").means(&Sense{
			API:    report.CUDA,
			Says:   "the container runtime took the GPU's CDI name for a file",
			Means:  "It is too old for CDI, as Podman 3 is, or the host has no CDI file that it can read.",
			Causes: []string{"container-without-gpu"},
			Fixes: []string{"use Podman 4.1 or later, and run sudo nvidia-ctk cdi generate " +
				"--output=/etc/cdi/nvidia.yaml"},
		}),
		when("while adding custom device").with("/dev/nvidia").means(&Sense{
			API:    report.CUDA,
			Says:   "the host lacks a device file of NVIDIA's that the container was to be given",
			Means:  "The module is not loaded, or nothing has used the GPU since the last boot and so made the file.",
			Causes: []string{"uvm-missing", NoModule, NoHardware},
			Fixes:  []string{"on the host, run nvidia-smi and sudo nvidia-modprobe -u -c=0, or use --gpus all"},
		}),
		when("nvidia-container-cli: initialization error: cannot open shared",
			"nvidia-container-cli: initialization error: load library failed").owningLine().means(&Sense{
			API:  report.CUDA,
			Says: "NVIDIA's container toolkit did not find the driver's libraries on the host",
			Means: "The driver is not installed, or Docker cannot see it, as with Docker Desktop on " +
				"Linux and the snap.",
			Causes: []string{"driver-library-missing", NoHardware, NoModule},
			Fixes:  []string{"make nvidia-smi work on the host, and on Linux use Docker Engine from Docker's packages"},
		}),
		when("insufficient nvidia.com/gpu", "insufficient amd.com/gpu").means(&Sense{
			Says:   "no Kubernetes node has a free GPU to give the pod",
			Means:  "Other pods hold them all, or the vendor's device plug-in is not running and so offers none.",
			Causes: []string{"gpus-withheld", "driver-installing"},
			Fixes:  []string{"see what kubectl describe node lists as allocatable; if no GPU, read the plug-in's log"},
		}),
		when("invoking the nvidia container runtime hook directly").means(&Sense{
			API:    report.CUDA,
			Says:   "this host passes in GPUs only through NVIDIA's runtime, and not through --gpus alone",
			Means:  "Its container toolkit is in csv or cdi mode, as on a Jetson.",
			Causes: []string{"container-without-gpu"},
			Fixes:  []string{"start the container with --runtime=nvidia"},
		}),
		when("failed to stat cdi host device", "failed to inject cdi devices").unless("unresolvable").means(&Sense{
			API:    report.CUDA,
			Says:   "the host's CDI file lists a device or a library that is not there",
			Means:  "It was written for an earlier driver, or nvidia-uvm has not been loaded since the last boot.",
			Causes: []string{"container-without-gpu", "uvm-missing"},
			Fixes: []string{"on the host, run nvidia-smi, then sudo nvidia-ctk cdi generate " +
				"--output=/etc/cdi/nvidia.yaml"},
		}),
		when("unsatisfied condition: cuda").readBy(readImageCondition),
		when("unsatisfied condition: brand", "unsatisfied condition: driver",
			"detected and compatibility mode is unavailable").means(imageNeedsDriver),
		when("no supported gpu(s) detected to run this container", "supported in this version of the container").
			unless("may not yet be").means(&Sense{
			API:    report.CUDA,
			Says:   "this release of the NGC image does not support the GPU",
			Means:  "Each release is built for the GPUs of its time.",
			Causes: []string{"no-device-code", "gpu-too-old"},
			Fixes:  []string{"use a later release of the image for a new GPU, and an earlier one for an old GPU"},
		}),
		when("unsatisfied condition: arch").means(&OldGPU).
			saying("the container image asks for a GPU of another architecture"),
		when("nvidia-container-cli: detection error: open failed").with("no such file").owningLine().means(&Sense{
			API:    report.CUDA,
			Says:   "the host's loader cache lists a library of NVIDIA's driver that is gone",
			Means:  "The driver was upgraded or removed in part, and the container toolkit goes by that cache.",
			Causes: []string{"driver-library-missing", "driver-mismatch"},
			Fixes:  []string{"on the host, run sudo ldconfig; if that is not enough, install the driver again"},
		}),
		when("nvidia-container-cli: device error").means(badOrdinal).
			saying("the container was asked to have a GPU that the host does not have"),
		when("mount error: file creation failed").with("file exists").means(&Sense{
			API:    report.CUDA,
			Says:   "the image holds its own copy of a file of NVIDIA's driver, where the host's must go",
			Means:  "It was built or committed with the GPU passed in, or installs the driver. That fails under WSL.",
			Causes: []string{"driver-in-image"},
			Fixes:  []string{"build the image again without libnvidia-* and libcuda.so* in its system folders"},
		}),
		// runc fails in bpf_prog_query too, with no GPU in play, so the call's name is no sign.
		when("failed to add device rules", "cgroup subsystem devices not found").owningLine().means(&Sense{
			API:    report.CUDA,
			Says:   "NVIDIA's container toolkit could not change the container's device cgroup",
			Means:  "It may not under rootless Docker or inside LXC, and releases before 1.8 do not know cgroup v2.",
			Causes: []string{"gpus-withheld"},
			Fixes: []string{"update the toolkit; if rootless or in LXC, set no-cgroups = true in " +
				"/etc/nvidia-container-runtime/config.toml"},
		}),
		when("nvidia-container-cli: ldcache error").means(&Sense{
			API:    report.CUDA,
			Says:   "NVIDIA's container toolkit could not run ldconfig for the container",
			Means:  "Its setting names an ldconfig that the host does not have, or that a sandbox stops.",
			Causes: []string{"container-without-gpu"},
			Fixes: []string{"update the toolkit, and in /etc/nvidia-container-runtime/config.toml set ldconfig to " +
				"the host's, such as @/sbin/ldconfig"},
		}),
		when("driver rpc error", "driver error: failed to process request", "driver error: timed out").
			with("nvidia-container").means(&Sense{
			API:    report.CUDA,
			Says:   "NVIDIA's container toolkit got no answer from the host's driver",
			Means:  "The driver is not installed or not loaded, or takes too long to start the GPUs.",
			Causes: []string{NoModule, "driver-mismatch", "driver-library-missing", NoHardware},
			Fixes:  []string{"make nvidia-smi work on the host; if it is only slow, run sudo nvidia-smi -pm 1"},
		}),
		when("/run/nvidia-persistenced/socket").with("no such file", "no such device").means(&Sense{
			API:    report.CUDA,
			Says:   "the container is to be given the socket of nvidia-persistenced, which is not running",
			Means:  "The host's CDI file was written while it ran.",
			Causes: []string{"container-without-gpu"},
			Fixes: []string{"on the host, run sudo systemctl start nvidia-persistenced, or generate the " +
				"CDI file again"},
		}),
		when("unsupported capabilities found in", "unknown driver capability").means(&Sense{
			API:    report.CUDA,
			Says:   "NVIDIA_DRIVER_CAPABILITIES names a capability that the container toolkit does not allow",
			Means:  "The usual ones are compute, utility, graphics, video and display.",
			Causes: []string{"container-capability"},
			Fixes:  []string{"set NVIDIA_DRIVER_CAPABILITIES=compute,utility, or to all"},
		}),
		when("could not find any nv files on this host", "could not find any nv libraries on this host").
			means(noDriverLibrary).saying("Apptainer's --nv found no NVIDIA driver on the host"),
		when("wsl environment detected but no adapters").means(&Sense{
			API: report.CUDA, Says: "Windows gives WSL no GPU",
			Means:  "Windows has no NVIDIA GPU, or its driver there is too old for WSL.",
			Causes: []string{"no-gpu", "driver-library-missing"},
			Fixes:  []string{"install NVIDIA's current driver in Windows, not inside WSL, and run wsl --shutdown"},
		}),
		when("shmem allocation limit is set to the default").
			harmless("the image notes that /dev/shm has 64 MiB, which is harmless until processes share much memory"),
	}
}

func readImageCondition(p *Passage) *Reading {
	version, ok := compat.ParseVersion(p.Find(`^(?:>|\\+u003e)=(\d+\.\d+)`, p.Rest()))
	if !ok {
		return imageNeedsDriver.Reading()
	}
	r := imageNeedsDriver.Saying("the container image asks for a driver that knows CUDA %s, and the host's is older",
		version)
	if release, known := compat.ReleaseOf(version); known {
		r.Message += fmt.Sprintf(" than %s", release.Driver)
		r.Particulars.LeastDriver = release.Driver.String()
	}
	return r
}
