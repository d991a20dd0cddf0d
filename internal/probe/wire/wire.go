// Package wire is what the probe's parent and child say to each other.
package wire

import (
	"strings"

	"github.com/gpuready/gpuready/report"
)

// A Task is one kind of probe.
type Task string

// The tasks.
const (
	// GGMLScore opens each of Libraries and calls its ggml_backend_score.
	GGMLScore Task = "ggml-score"
	// GGML opens Library, lists its devices and computes on each.
	GGML Task = "ggml"
	// ArrayFire does the same for one of ArrayFire's backends.
	ArrayFire Task = "arrayfire"
	// ONNXRuntime opens Library, and runs a small model with Provider on each of Devices.
	ONNXRuntime Task = "onnxruntime"
	// Declared opens Library, and counts and tests its devices by Calls.
	Declared Task = "declared"

	// The driver tasks open Library, list its devices and, with Compute, run a kernel on each.
	CUDA      Task = "cuda"
	HIP       Task = "hip"
	Vulkan    Task = "vulkan"
	OpenCL    Task = "opencl"
	LevelZero Task = "level-zero"
	// Metal lists devices. Their Memory is the recommended working set, and those with unified memory are integrated.
	Metal Task = "metal"
	// NVML lists devices with their health, links and MIG state.
	NVML Task = "nvml"

	// NVRTC and NVVM compile a kernel with Library and, with Compute, launch it through Driver.
	NVRTC Task = "nvrtc"
	NVVM  Task = "nvvm"
)

// A Request is the one job of one child.
type Request struct {
	Task Task `json:"task"`
	// Lent names the symbols that the library takes from its host. They get stand-ins, so that it loads without one.
	Lent []string `json:"lent,omitempty"`
	// Preload is opened first, in order.
	Preload   []string `json:"preload,omitempty"`
	Library   string   `json:"library,omitempty"`
	Libraries []string `json:"libraries,omitempty"`
	// Entry is the function that returns a ggml backend's registry.
	Entry string `json:"entry,omitempty"`
	// CPU and Then are the plan's.
	CPU  string   `json:"cpu,omitempty"`
	Then []string `json:"then,omitempty"`
	// Threads, unless it is 0, asks for each device's speed, with that many threads on the CPU.
	Threads int `json:"threads,omitempty"`
	// Provider numbers its Devices as the driver does.
	Provider report.Provider `json:"provider,omitzero"`
	Devices  int             `json:"devices,omitempty"`
	Calls    Calls           `json:"calls,omitzero"`
	// Skip names, by Handle, the devices to leave alone. Those of ggml are listed without Memory and PCI.
	Skip []string `json:"skip,omitempty"`
	// Compute asks for a computation with a checked result on each real device.
	Compute bool `json:"compute,omitempty"`
	// Software extends Compute to devices that are emulated on the CPU.
	Software bool `json:"software,omitempty"`
	// Driver is the libcuda that launches a compiled kernel.
	Driver string `json:"driver,omitempty"`
	// Libdevice is the bitcode that NVVM links with.
	Libdevice string `json:"libdevice,omitempty"`
	// Compilers are for HIP. The host fills them in.
	Compilers Compilers `json:"compilers,omitempty"`
	// SM is the architecture to compile for when nothing is launched.
	SM int `json:"sm,omitempty"`
}

// Calls says how to ask a library that has no task of its own. Any may be left out.
type Calls struct {
	// Count is an int f(void). Without it there is one device.
	Count string `json:"count,omitempty"`
	// Describe is a void f(int device, char *name, size_t size).
	Describe string `json:"describe,omitempty"`
	// Test is an int f(int device) that returns 0 if the device computes rightly.
	Test string `json:"test,omitempty"`
	// Command is run in Dir for each device, in place of Test.
	Command []string `json:"command,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	// Unopened leaves the library and its preloads to the command.
	Unopened bool `json:"unopened,omitempty"`
}

// A Result is what a child has learnt. It is sent again as it grows, so a
// crash loses only the step that crashed.
type Result struct {
	// Version is the driver's or compiler's own, such as "12.4".
	Version string   `json:"version,omitempty"`
	Devices []Device `json:"devices,omitempty"`
	// Compiled lists what NVRTC or NVVM made: sm_86 for a cubin, compute_86 for PTX.
	Compiled []string `json:"compiled,omitempty"`
	// Scores has an entry for each library that was scored.
	Scores map[string]int `json:"scores,omitempty"`
	// Provider is the name that a plug-in of ONNX Runtime gave itself.
	Provider string `json:"provider,omitempty"`
	// Failure is what ended the job early. What went wrong on one device is in that Device.
	Failure *Failure `json:"failure,omitempty"`
	// Mapped lists the files that the child had mapped when it finished.
	Mapped []string `json:"mapped,omitempty"`
}

// A Device is one device as its driver or backend describes it.
type Device struct {
	Name string `json:"name"`
	// Handle is the backend's own name for it, such as CUDA0.
	Handle string            `json:"handle,omitempty"`
	Type   report.DeviceType `json:"type"`
	// PCI is the address as sysfs writes it: 0000:01:00.0.
	PCI    string `json:"pci,omitempty"`
	UUID   string `json:"uuid,omitempty"`
	Vendor uint32 `json:"vendor,omitempty"` // the PCI vendor ID
	// Arch is such as sm_86 or gfx90a:sramecc+:xnack-.
	Arch   string `json:"arch,omitempty"`
	Memory uint64 `json:"memory,omitempty"`
	// Computed means that the test ran and gave the right numbers.
	Computed bool          `json:"computed,omitempty"`
	Failure  *Failure      `json:"failure,omitempty"`
	Speed    *report.Speed `json:"speed,omitempty"`
	// Counted means that the backend lists it, and has no test to run on it.
	Counted bool `json:"counted,omitempty"`
	// Testing means that the test began and never ended: Result.Failure happened on this device.
	Testing bool `json:"testing,omitempty"`

	// Platform is the OpenCL platform's name.
	Platform string `json:"platform,omitempty"`

	// From NVML only. Links are down only on a GPU that has others up.
	MIG          bool   `json:"mig,omitempty"`
	MIGInstances int    `json:"migInstances,omitempty"`
	LinksUp      int    `json:"linksUp,omitempty"`
	LinksDown    int    `json:"linksDown,omitempty"`
	Health       Health `json:"health,omitzero"`
}

// Health is what NVML knows against giving a GPU jobs. It is zero for a sound one.
type Health struct {
	// Uncorrected counts the ECC errors since the last reset that could not be corrected.
	Uncorrected uint64 `json:"uncorrected,omitempty"`
	// RepairPending means that a bad row or page of memory stays in use until the next reset.
	RepairPending bool `json:"repairPending,omitempty"`
	// RepairFailed means that there was no spare row for a bad one.
	RepairFailed bool `json:"repairFailed,omitempty"`
	NeedsReset   bool `json:"needsReset,omitempty"`
	NeedsReboot  bool `json:"needsReboot,omitempty"`
	// AwaitsFabric means that the GPU is joined to NVSwitches, and has not been registered with them.
	AwaitsFabric bool `json:"awaitsFabric,omitempty"`
}

// A Kind sorts failures by what they mean.
type Kind string

// The kinds of failure. The child reports the first group and the parent the second.
const (
	LoadFailed   Kind = "load"          // the loader refused a library, as Detail and on Windows Code say
	NoEntry      Kind = "entry"         // a needed function is not exported; Detail names it
	Unsupported  Kind = "unsupported"   // the backend says that it cannot run on this CPU or device
	CallFailed   Kind = "call"          // a function returned the error in Code
	Busy         Kind = "busy"          // the device is taken or its memory is full
	WrongNumbers Kind = "wrong-numbers" // the computation ended with a wrong result

	Crashed    Kind = "crashed"     // Detail names the signal or exception in Code
	Exited     Kind = "exited"      // foreign code ended the process with the status in Code
	TimedOut   Kind = "timed-out"   // the deadline passed, or the caller gave up
	Garbled    Kind = "garbled"     // foreign code wrote on the probe's own channel
	NotStarted Kind = "not-started" // no handshake came, so the fault is not the backend's
)

// A Failure says what went wrong, and in which step.
type Failure struct {
	Kind Kind `json:"kind"`
	// Step completes "while ...": "loading the library", "calling cuInit".
	Step   string `json:"step"`
	Code   int    `json:"code,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Ended marks a child that was NotStarted because it died before it said hello.
	Ended bool `json:"ended,omitempty"`
}

// FileStep names a step that works on one file, such as "loading /app/libggml-cuda.so".
func FileStep(verb, file string) string { return verb + " " + file }

// IsIn reports whether there is a failure, and it came in a FileStep for that file.
func (f *Failure) IsIn(file string) bool {
	return f != nil && strings.HasSuffix(f.Step, FileStep("", file))
}

func (f *Failure) Error() string {
	text := string(f.Kind) + " while " + f.Step
	if f.Detail != "" {
		text += ": " + f.Detail
	}
	return text
}
