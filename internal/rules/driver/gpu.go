package driver

import (
	"fmt"
	"path"
	"slices"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/advice"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// GPUs are the rules about which GPUs there are for the software.
var GPUs = rules.Family{
	Title: "GPUs",
	Rules: []*rules.Rule{NoGPU, otherVendor, GPUUnseen, gpusHidden, visibleListCut, igpuFirst},
}

func aGPU(k *system.Stack) string {
	if vendor := gpuapi.Of(k.API).Vendor; vendor != 0 {
		return vendor.String() + " GPU"
	}
	return "GPU"
}

// whoNeeds begins a message with who wants the API, as in "CUDA is required".
func whoNeeds(c *rules.Case, k *system.Stack) string {
	if c.Required {
		return k.API.Title() + " is required"
	}
	return c.Name + " needs " + k.API.Title()
}

// NoGPU is also raised by the doctor, for a machine as a whole.
var NoGPU = &rules.Rule{
	Code: cause.NoGPU,
	For:  rules.OnReal,
	Explanation: "The software needs a GPU and the machine has none. " +
		"CUDA's runtime reports a missing driver as error 35, \"driver version is insufficient\", which misleads.",
	Judge: rules.EachStack(func(c *rules.Case, k *system.Stack) []rules.Finding {
		if !c.NoneFound(k) || c.MayBeUnseen(k) || len(c.System.Own(0)) > 0 || c.System.WSL {
			return nil
		}
		f := rules.Finding{
			Message: fmt.Sprintf("%s, and this machine has no %s", whoNeeds(c, k), aGPU(k)),
			Fixes:   rules.Advise("run it on a machine with a GPU, or use a build for the CPU"),
		}
		addDriverState(c, k, &f)
		for _, gpu := range c.System.GPUs {
			f.Evidence = append(f.Evidence,
				fmt.Sprintf("%s at %s is bound to %s, for a virtual machine", gpu.Title(), gpu.PCI, gpu.Bound))
		}
		s := c.System
		switch jobs, cluster := s.Jobs(), s.Scheduler(); {
		case len(jobs) > 0:
			f.Message += "; it runs " + jobs[0].String()
			fixes := advice.AskScheduler(s, 1)
			if cluster != nil && cluster.Stranded != "" {
				fixes = append(fixes, rules.Fix{Text: cluster.Stranded})
			}
			f.Fixes = append(fixes, f.Fixes...)
		case cluster != nil:
			f.Message += "; it looks like " + words.WithArticle(cluster.Name) + " login node"
			f.Fixes = advice.LeaveLoginNode(cluster)
		case s.Container && s.Image == nil: // an image was given all that its host has
			f.Advise("if the host has a GPU, " + advice.GiveGPU(c, k, "").Text)
		}
		return []rules.Finding{f}
	}),
}

// addDriverState adds what the driver's side looks like, since that is what the user's error text was about.
func addDriverState(c *rules.Case, k *system.Stack, f *rules.Finding) {
	switch {
	case k.API == report.CUDA && k.Library == nil:
		f.Subject = []string{c.System.Platform().CUDADriver}
		f.Message += " and no driver for one (" + c.System.Platform().CUDADriver + " is not found)"
	case k.Libcuda.Stub:
		f.Subject = []string{k.Library.Path}
		f.Message += "; " + k.Library.Path + " is only the toolkit's stub, not a driver"
	case k.Answer == nil && c.System.SoftwareAtBest(k) && slices.ContainsFunc(c.System.RegistryOf(k).ICDs, isLavapipe):
		f.Message += "; the only device is llvmpipe, which is software that runs on the CPU"
	case k.Answer == nil:
	case !rules.Settled(k.Answer):
		f.Message += "; the driver gave no answer (" + rules.FailureText(k.Answer.Failure) + ")"
	case k.Answer.Failure != nil:
		f.Message += "; the driver finds no device (" + rules.FailureText(k.Answer.Failure) + ")"
	case len(k.Answer.Devices) > 0:
		f.Message += "; the only device is " + k.Answer.Devices[0].Name + ", which is software that runs on the CPU"
	default:
		f.Message += "; the driver lists no device"
	}
}

func isLavapipe(d system.ICD) bool { return path.Base(d.Library) == "libvulkan_lvp.so" }

var otherVendor = &rules.Rule{
	Code: cause.OtherVendor,
	Explanation: "CUDA runs only on NVIDIA's GPUs, ROCm on AMD's and SYCL builds on Intel's. " +
		"Such a library may load without one, and then finds no device.",
	Judge: rules.EachStack(func(c *rules.Case, k *system.Stack) []rules.Finding {
		others := c.System.Own(0)
		if !c.NoneFound(k) || c.MayBeUnseen(k) || len(others) == 0 {
			return nil
		}
		suited := c.OrVulkan("Vulkan", "the CPU")
		for _, api := range gpuapi.All {
			if api.Backend && api.Vendor != 0 && len(c.System.Own(api.Vendor)) > 0 {
				suited = api.Name.Title() + c.OrVulkan(" or Vulkan", ", if it has one, or for the CPU")
				break
			}
		}
		if len(c.System.Own(compat.Apple)) > 0 {
			suited = "Metal, on macOS"
		}
		return []rules.Finding{{
			Named:   others,
			Message: fmt.Sprintf("%s, and this machine has no %s, only %s", whoNeeds(c, k), aGPU(k), rules.TheGPUs),
			Fixes:   rules.Advise("use a build for " + suited),
		}}
	}),
}

// GPUUnseen is also raised by the doctor, for a machine as a whole.
var GPUUnseen = &rules.Rule{
	Code: cause.GPUUnseen,
	Explanation: "WSL, Intel Macs and some sandboxes hide the GPUs from the files, " +
		"so only the driver can say which there are, and it was not asked or gave no answer.",
	HiddenBy: []cause.Code{
		cause.DriverLibraryMissing, cause.DriverStub, cause.WSLDriverShadowed, cause.WSLLibraryMissing,
		cause.WSLNativeHSA, cause.DriverFailed, cause.TimedOut, cause.DeviceBusy, cause.ProbeUnavailable,
	},
	Vague: true,
	Judge: rules.EachStack(func(c *rules.Case, k *system.Stack) []rules.Finding {
		if !c.NoneFound(k) || !c.MayBeUnseen(k) {
			return nil
		}
		f := rules.Finding{
			Unsure: true,
			Message: fmt.Sprintf("this machine's files do not show whether it has a GPU for %s, or which",
				k.API.Title()),
			Fixes: rules.Advise("name the GPU with --gpu, or run pick or doctor, which ask the driver"),
		}
		if k.Answer != nil {
			addDriverState(c, k, &f)
			f.Fixes[0].Text = "name the GPU with --gpu, or make sure that the probe can start and has enough " +
				"time (--timeout)"
		}
		return []rules.Finding{f}
	}),
}

// OnlyUnseen reports whether all that speaks against a workload is that no GPU
// shows, with no driver having said so. Running it may then still find one.
// With software set, a driver that has only a software device has not said so.
func OnlyUnseen(c *rules.Case, findings []rules.Finding, software bool) bool {
	denies := func(k *system.Stack) bool {
		if !rules.Settled(k.Answer) {
			return k.Libcuda.Stub
		}
		return (!software || len(k.Answer.Devices) == 0) &&
			(k.Answer.Failure == nil || k.Answer.Failure.Kind != wire.NoEntry)
	}
	return c.Opens() && !slices.ContainsFunc(c.Stacks, denies) &&
		!slices.ContainsFunc(findings, func(f rules.Finding) bool {
			return f.Severity == report.Error &&
				!f.Is(cause.NoGPU, cause.OtherVendor, cause.DriverLibraryMissing, cause.DriverFailed)
		})
}

// NoneReached is the finding for a requirement that is not met, where no rule knows why.
func NoneReached() rules.Finding {
	return rules.Finding{
		Rule: NoGPU, Severity: report.Error, Message: "no GPU can be used through the required API",
		Fixes: rules.AdviseCommand("look at the whole machine", "gpuready doctor"),
	}
}
