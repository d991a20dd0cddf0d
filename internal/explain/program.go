package explain

import "github.com/gpuready/gpuready/report"

const (
	findKernel = "find the kernel: run with CUDA_LAUNCH_BLOCKING=1 (ROCm: AMD_SERIALIZE_KERNEL=3), or under " +
		"compute-sanitizer"
	useSpawn = "start worker processes with spawn, not fork"
)

// The errors that are the program's own, or may be.
var (
	// OutOfMemory is for any allocator's failure.
	OutOfMemory = Sense{
		Kind: report.ProgramError, Depth: Numbered,
		Says:   "the program ran out of memory, which is no fault of the setup",
		Means:  "It asked for more than was free. Other processes on the GPU count too.",
		Causes: []string{"out-of-memory"},
		Fixes:  []string{"use a smaller batch, model or context, or end the other processes on the GPU"},
	}
	kernelFault = &Sense{
		Kind: report.ProgramError,
		Says: "a kernel of the program's own went wrong, which is no fault of the setup",
		Means: "It used a bad address or failed an assertion, as with an index or a label out of range. " +
			"Kernels run asynchronously, so the call that reports it is a later one.",
		Causes: []string{"program-fault"}, Fixes: []string{findKernel},
	}
	launchFailed = &Sense{
		Kind: report.ProgramError, Depth: Aftermath,
		Says: "a kernel of the program's own was stopped",
		Means: "It trapped, used a bad address or needed more than the GPU has. " +
			"If all programs fail so, suspect the hardware.",
		Causes: []string{"program-fault", "hardware-fault"},
		Fixes:  []string{findKernel, readKernelLog},
	}
	badCall = &Sense{
		Kind: report.ProgramError, Depth: Aftermath,
		Says: "the program made a call that the API does not accept",
		Means: "An argument, the size of a launch or the order of calls is wrong. " +
			"That is the program's own doing, unless an earlier error led to it.",
		Causes: []string{"program-fault"},
		Fixes:  []string{"look for an earlier error, then check the arguments of the call that failed"},
	}
	watchdog = &Sense{
		Kind:   report.ProgramError,
		Says:   "a kernel of the program's own ran for too long",
		Means:  "A GPU that drives a display ends kernels after a few seconds.",
		Causes: []string{"program-fault"},
		Fixes:  []string{"split the work into shorter kernels, or use a GPU that drives no display"},
	}
	deviceLost = &Sense{
		Kind: report.ProgramError,
		Says: "the driver reset the GPU under the program",
		Means: "A shader ran for too long or used a bad address. If all programs fail so, suspect the " +
			"driver or the hardware.",
		Causes: []string{"program-fault", "hardware-fault"},
		Fixes:  []string{"use smaller batches, and update the GPU's driver", readKernelLog},
	}
	kernelSource = &Sense{
		Kind: report.ProgramError, Depth: Aftermath,
		Says: "a kernel did not compile at run time",
		Means: "The compiler's log has the reason: a mistake in the program's own kernel, or headers that are " +
			"missing or of another release.",
		Causes: []string{"program-fault", "package-part-missing", "toolkit-other-major", "compiler-unfit"},
		Fixes:  []string{"read the compiler's log beside this error"},
	}
	libraryFailed = &Sense{
		Depth: Aftermath,
		Says:  "the library could not start or finish its work",
		Means: "That follows from an earlier error more often than not: no free GPU memory, a failed kernel, no " +
			"code for this GPU, or libraries of different releases in one process.",
		Causes: []string{
			"test-failed", "out-of-memory", "program-fault", "no-device-code", "gpu-too-old", "driver-too-old",
			"cudnn-mixed", "library-shadowed",
		},
		Fixes: []string{
			"look for an earlier error, and check that the GPU has free memory",
			"take other CUDA folders out of LD_LIBRARY_PATH",
		},
	}
	shuttingDown = &Sense{
		Kind:   report.Harmless,
		Says:   "harmless, as the process was already ending",
		Means:  "A destructor called the API after it had shut down. The work before that is not affected.",
		Causes: []string{"harmless-message"},
	}
)

// ProgramMistake is for an exception that the program's own code has caused. Its wording says which.
var ProgramMistake = Sense{
	Kind: report.ProgramError, Says: "the program made a mistake of its own",
	Means: "The driver and the libraries worked.", Causes: []string{"program-fault"},
	Fixes: []string{"mend the last line of the program's own code in the traceback"},
}

// Forked is for a child process that uses its parent's CUDA.
var Forked = Sense{
	Kind: report.ProgramError, API: report.CUDA,
	Says:   "the program forked after it had started CUDA",
	Means:  "CUDA does not survive a fork. That is the program's own doing.",
	Causes: []string{"program-fault"},
	Fixes:  []string{useSpawn},
}

func noteWorker(p *Passage) *Reading {
	p.inWorker = true
	return nil
}

// maybeForked is for CUDA's error 3 where the text does not show that CUDA was only just starting.
var maybeForked = &Sense{
	Kind: report.ProgramError,
	Says: "most often, the program forked after it had started CUDA",
	Means: "CUDA does not survive a fork, and its driver says the same if cuInit was never called. If even the " +
		"first call of every program fails so, the driver did not start.",
	Causes: []string{"program-fault", "uvm-missing", "device-denied", "driver-mismatch"},
	Fixes: []string{
		useSpawn,
		"if every program fails so, run gpuready doctor there: it tests the driver",
	},
}

// senseOfUninitialised tells who is to blame for CUDA's error 3. A driver that cannot start fails the first call,
// which is one that programs name. In any other call it has started once, and in another process.
func (p *Passage) senseOfUninitialised() *Sense {
	switch {
	case p.inWorker:
		return &Forked
	case p.Has("cuinit", "getdevicecount", "devicegetcount", "init failure", "initialize cuda",
		"initialization fail"):
		return driverDidNotStart
	}
	return maybeForked
}

func programWordings() []Wording {
	return []Wording{
		when("in dataloader worker process").lookingAround().readBy(noteWorker),
		when("cuda out of memory", "hip out of memory", "xpu out of memory", "mps backend out of memory",
			"out_of_memory: cuda error", "kiogpucommandbuffercallbackerroroutofmemory",
			"unable to allocate cuda0 buffer",
			"model requires more system memory", "cudnn_status_alloc_failed", "hipblas_status_alloc_failed").
			means(&OutOfMemory),
		when("device memory allocation of size").with("failed").means(&OutOfMemory),
		when("memory access fault by gpu").means(kernelFault),
		when("illegal memory access").unless("access was encountered").means(kernelFault),
		when("device-side assert").unless("assert triggered").means(kernelFault),
		when("] assertion ").with("thread: [").means(kernelFault).
			saying("an assertion failed in one of the program's kernels, which is no fault of the setup"),
	}
}
