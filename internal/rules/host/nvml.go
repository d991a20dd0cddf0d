package host

import (
	"fmt"

	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/shell"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// eachNVMLDevice makes an Examine of a function that looks at one GPU as NVML describes it.
func eachNVMLDevice(examine func(e *rules.Exam, d wire.Device, name string) *rules.Finding) rules.Examine {
	return func(e *rules.Exam) (findings []rules.Finding) {
		if e.System.NVML == nil {
			return nil
		}
		for _, d := range e.System.NVML.Devices {
			if f := examine(e, d, d.Name+" at "+d.PCI); f != nil {
				f.API, f.Key, f.Observed = report.CUDA, d.Handle, true
				if gpu := e.System.GPUOf(d); gpu != nil {
					f.GPUs = []*system.GPU{gpu}
				}
				findings = append(findings, *f)
			}
		}
		return findings
	}
}

var linksDown = &rules.Rule{
	Code:        "nvlink-down",
	Explanation: "Some of a GPU's NVLinks are up and others are down. Work on several GPUs is then slow, or hangs.",
	Examine: eachNVMLDevice(func(e *rules.Exam, d wire.Device, name string) *rules.Finding {
		if d.LinksDown == 0 || len(e.System.NVML.Devices) < 2 {
			return nil
		}
		return &rules.Finding{
			Severity: report.Warning,
			Message: fmt.Sprintf("%d of the %d NVLinks of %s %s down",
				d.LinksDown, d.LinksDown+d.LinksUp, name, words.Is(d.LinksDown)),
			Fixes: rules.AdviseCommand("see which links are down, then restart Fabric Manager or reseat the bridge",
				"nvidia-smi nvlink --status"),
		}
	}),
}

var memoryRatio = &rules.Rule{
	Code: cause.MemoryRatio,
	Explanation: "RAPIDS spills from GPU memory to RAM, and wants about twice as much RAM as its GPUs have memory. " +
		"Other software seldom minds.",
	Examine: func(e *rules.Exam) []rules.Finding {
		const leastRatio = 1.8
		k := e.Stack(report.CUDA)
		if k == nil {
			return nil
		}
		var total uint64
		for _, gpu := range rules.DiscreteOnly(k.Visible) {
			total += gpu.Memory
		}
		ram := e.System.RAM()
		if ram == 0 || float64(ram) >= leastRatio*float64(total) {
			return nil
		}
		f := rules.Finding{
			Severity: report.Note,
			Message: fmt.Sprintf("%s of RAM is less than %.1f times the %s of GPU memory, which limits spilling to RAM",
				words.Bytes(ram), leastRatio, words.Bytes(total)),
		}
		if e.SpillsToRAM {
			f.Severity = report.Warning
			f.Fixes = rules.Advise("for RAPIDS, use a machine with twice as much RAM as GPU memory, " +
				"or keep the data small enough for GPU memory")
		}
		return []rules.Finding{f}
	},
}

var migEnabled = &rules.Rule{
	Code: cause.MIGEnabled,
	Explanation: "A GPU in MIG mode is split into instances. " +
		"A program sees one instance, with its share of the memory, and never the whole GPU.",
	Examine: eachNVMLDevice(func(_ *rules.Exam, d wire.Device, name string) *rules.Finding {
		if !d.MIG {
			return nil
		}
		f := &rules.Finding{
			Severity: report.Note,
			Message:  fmt.Sprintf("%s is in MIG mode, with %s", name, words.Count(d.MIGInstances, "instance")),
		}
		if d.MIGInstances == 0 {
			f.Severity, f.Message = report.Warning, name+" is in MIG mode with no instance, so CUDA cannot use it"
			f.Fixes = rules.AdviseCommand("turn MIG off, or create an instance with nvidia-smi mig",
				"sudo nvidia-smi -i "+shell.Quote(d.PCI)+" -mig 0")
		}
		return f
	}),
}
