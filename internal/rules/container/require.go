package container

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/advice"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/shell"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

const disableRequire = "NVIDIA_DISABLE_REQUIRE"

// refuses begins a message. It makes an exception for CDI, since no file of the host shows which
// way a container will be started.
const refuses = "NVIDIA's container runtime, unless it uses CDI, refuses"

// An imageDemand is a requirement with the variable that makes it.
type imageDemand struct{ variable, text string }

// headline returns the first alternative, which is all that the runtime's error shows.
func (d imageDemand) headline() string {
	const longest = 80
	first, _, _ := strings.Cut(strings.TrimSpace(d.text), " ")
	return words.Clip(first, longest)
}

// release returns the CUDA that the first alternative asks for, or zero.
func (d imageDemand) release() compat.Version {
	first, _, _ := strings.Cut(d.headline(), ",")
	version, _ := compat.ParseVersion(strings.TrimPrefix(first, "cuda>="))
	return version
}

func imageDemands(s *system.System) (demands []imageDemand) {
	m := s.Machine
	off, _ := strconv.ParseBool(m.Getenv(disableRequire))
	enroot := s.Image.Runtime == system.Enroot // whose hook is a script of its own
	if off || !s.Image.Runtime.UsesHook() || enroot && m.Getenv(disableRequire) != "" {
		return nil
	}
	for name, value := range m.Variables("NVIDIA_REQUIRE_") {
		if !strings.HasPrefix(name, "NVIDIA_REQUIRE_JETPACK") && strings.TrimSpace(value) != "" {
			demands = append(demands, imageDemand{name, value})
		}
	}
	if v, ok := compat.ParseVersion(m.Getenv("CUDA_VERSION")); ok && system.IsLegacyImage(m) && !enroot {
		demands = append(demands, imageDemand{"CUDA_VERSION", fmt.Sprintf("cuda>=%d.%d", v.Major(), v.Minor())})
	}
	return demands
}

var imageRequirement = aboutImage(rules.Rule{
	Code: "image-requirement",
	Explanation: "NVIDIA's container runtime refuses to start an image whose NVIDIA_REQUIRE_* variables the host " +
		`does not meet, with "unsatisfied condition". They compare the driver's CUDA release and version, ` +
		"and each GPU's architecture and brand. They can be stricter than the software is. It also refuses a name in " +
		"NVIDIA_DRIVER_CAPABILITIES that it does not know. " +
		"A host that gives containers their GPUs through CDI checks neither.",
	HiddenBy: slices.Concat(cause.NoWayIn, []cause.Code{cause.ImageProcessor}),
	Hides:    []cause.Code{cause.DriverTooOld, cause.ToolkitTooNew, cause.CompatUnusable},
}, func(c *rules.Case) (findings []rules.Finding) {
	findings = unknownCapabilities(c)
	demands := imageDemands(c.System)
	if len(demands) == 0 {
		return findings
	}
	k := c.System.Stack(report.CUDA, c.System.Finds(gpulib.Libcuda))
	for _, d := range demands {
		if f := unmet(c, k, d); f != nil {
			f.Key, f.Evidence = d.variable, []string{words.Clip(d.variable+"="+d.text, 200)}
			if f.Severity != report.Note {
				f.Evidence = append(f.Evidence,
					"a host that uses CDI skips this check; if yours does, run gpuready again with "+
						"--env "+disableRequire+"=1")
			}
			findings = append(findings, *f)
			if len(findings) >= rules.ListLimit {
				break
			}
		}
	}
	return findings
})

// unmet returns a finding unless the runtime is sure to admit the image on every GPU.
func unmet(c *rules.Case, k *system.Stack, d imageDemand) *rules.Finding {
	name, driver := c.System.Image.Name, c.System.Module.Version
	if len(k.Granted) == 0 || rules.OnJetson(k) { // a Jetson's driver is numbered by its system's release
		return nil
	} else if driver.IsZero() {
		return &rules.Finding{
			Severity: report.Note,
			Message: fmt.Sprintf("NVIDIA's container runtime starts %s only if the host meets %s (%s), which "+
				"cannot be checked without the driver's version",
				name, d.variable, d.headline()),
		}
	}
	var refused, doubtful []*system.GPU
	for _, gpu := range k.Granted {
		outcomes := map[bool]bool{}
		for _, host := range compat.HostsOf(gpu.GPU, driver) {
			met, err := host.Meets(d.text)
			if err != nil {
				return &rules.Finding{
					Message: fmt.Sprintf("%s %s: in %s, %s", refuses, name, d.variable, words.Clip(err.Error(), 200)),
					Fixes: rules.Advise("correct " + d.variable + " in the image, or start it with -e " +
						disableRequire + "=1"),
				}
			}
			outcomes[met] = true
		}
		if !outcomes[true] {
			refused = append(refused, gpu)
		} else if outcomes[false] {
			doubtful = append(doubtful, gpu)
		}
	}
	release, _ := compat.ReleaseOfDriver(driver)
	asks := fmt.Sprintf("its %s asks for %s", d.variable, d.headline())
	if words.ContainsAny(d.text, "cuda", "driver") {
		asks += fmt.Sprintf(", and driver %s has CUDA %s", driver, release.Version)
	}
	switch {
	case len(refused) > 0:
		return &rules.Finding{
			Named:   refused,
			Message: fmt.Sprintf("%s %s on %s: %s", refuses, name, rules.TheGPUs, asks),
			Fixes:   admit(c, k, d, release.Version),
		}
	case len(doubtful) > 0:
		return &rules.Finding{
			Unsure: true, Severity: report.Warning, Fixes: admit(c, k, d, release.Version),
			Named: doubtful,
			Message: fmt.Sprintf("whether NVIDIA's container runtime admits %s on %s depends on the GPU's brand or "+
				"the driver's exact release, which are not known: %s",
				name, rules.TheGPUs, asks),
		}
	}
	return nil
}

// admit advises how to get past a requirement. Turning it off helps only if the driver can run the image's CUDA.
func admit(c *rules.Case, k *system.Stack, d imageDemand, has compat.Version) (fixes []rules.Fix) {
	wants := d.release()
	if wants.IsZero() || !has.Less(wants) {
		return rules.Advise("run it on a GPU and driver that meet " + d.variable + ", or use another image")
	}
	if major := c.CUDAMajor(); major > wants.Major() { // the software needs more than the image declares
		wants, _ = compat.ParseVersion(fmt.Sprint(major, ".0"))
	}
	least, known := compat.DriverForRelease(wants)
	forward := k.Libcuda.Compat && advice.RunsForward(c.System, k, k.Libcuda) && !k.Libcuda.Version.Less(least)
	if forward || known && !c.System.Module.Version.Less(least) {
		fix := rules.Fix{
			Text:    "start it with this check turned off, since this driver can run CUDA " + wants.String(),
			Env:     rules.Set(disableRequire, "1"),
			Command: "docker run --gpus all -e " + disableRequire + "=1",
		}
		if k.Libcuda.Compat && !forward {
			search := strings.TrimSuffix(c.System.Image.DriverFolder+":"+c.Machine.Getenv(loader.ViaLibraryPath), ":")
			fix.Text += ", and with the host's driver ahead of the image's compat driver"
			fix.Env[loader.ViaLibraryPath] = &search
			fix.Command += " -e " + shell.Command(loader.ViaLibraryPath+"="+search)
		}
		fix.Command += " IMAGE"
		enroot := c.System.Image.Runtime == system.Enroot
		if enroot {
			fix.Command = strings.Replace(fix.Command, "docker run --gpus all", "enroot start", 1)
		}
		fixes = append(fixes, fix)
		if !enroot && (forward || !k.Libcuda.Compat) {
			fixes = append(fixes, rules.Fix{
				Text:    "or give it the GPUs through CDI, if the host has that",
				Command: "docker run --device nvidia.com/gpu=all IMAGE",
			})
		}
	}
	fixes = append(fixes, rules.Fix{Text: fmt.Sprintf("use an image for CUDA %s or older", has)})
	dropped := func(g *system.GPU) bool { return compat.DroppedByCUDA(g.SM, wants.Major()) }
	if release, ok := compat.ReleaseOf(wants); ok && !slices.ContainsFunc(k.Granted, dropped) {
		fixes = append(fixes, advice.UpgradeDriver(k.Granted, release.Driver)...)
	}
	return fixes
}

func unknownCapabilities(c *rules.Case) []rules.Finding {
	image := c.System.Image
	if len(image.UnknownCapabilities) == 0 {
		return nil
	}
	return []rules.Finding{{
		Key: advice.DriverCapabilities,
		Message: fmt.Sprintf("%s %s: its %s has %q, which is not a capability",
			refuses, image.Name, advice.DriverCapabilities, words.Clip(image.UnknownCapabilities[0], 80)),
		Fixes: rules.Advise("set it to all, or to some of compute, utility, graphics, video, display " +
			"and compat32 with commas between them"),
	}}
}
