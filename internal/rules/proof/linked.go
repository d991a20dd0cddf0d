package proof

import (
	"path"
	"slices"

	"github.com/gpuready/gpuready/internal/backend"
	"github.com/gpuready/gpuready/internal/distro"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

var backendLinked = &rules.Rule{
	Code: "backend-linked",
	Explanation: "A ggml that was built without GGML_BACKEND_DL links every backend, and starts them all. If one of " +
		"them cannot load or start here, llama.cpp cannot either, even to run on the CPU.",
	Hides: []cause.Code{"crashed"},
	Judge: func(c *rules.Case) (findings []rules.Finding) {
		for _, linked := range c.Passengers() {
			f := rules.Finding{Key: linked.Library.Path, Local: true, Message: whoLinks(linked)}
			switch driver, missed := lists.Find(c.Missing(), c.IsSparedDriver); {
			case linked.API == report.CUDA && missed:
				f.Subject, f.Chain = []string{driver.Name}, rules.LoadChain(driver.NeededBy, driver.Name, "not found")
				f.Add(", which needs NVIDIA's driver (" + driver.Name +
					"), so without that nothing loads, not even for the CPU")
			case linked.AbortsWithoutDriver() && c.Opens() && lacksVulkanDriver(c):
				f.Add(", which aborts when there is no Vulkan driver, so nothing runs, not even on the CPU")
				f.Fixes = supplyVulkanDriver(c)
			case c.Proof != nil && c.Proof.Failure != nil && c.Proof.Failure.Step == wire.StepRegistry &&
				!rules.Inconclusive(c.Proof.Failure):
				f.Observed, f.Evidence = true, rules.LastWords(c.Proof.Output)
				f.Add(", and " + rules.FailureText(c.Proof.Failure))
			default:
				continue
			}
			f.Advise("use a build without " + linked.API.Title() + ", or one made with -DGGML_BACKEND_DL=ON")
			findings = append(findings, f)
		}
		return findings
	},
}

func whoLinks(linked backend.Linked) string {
	registry := path.Base(linked.Registry.Path)
	if linked.Library == linked.Registry {
		return registry + " has a " + linked.API.Title() + " backend built in"
	}
	return registry + " links " + path.Base(linked.Library.Path)
}

func lacksVulkanDriver(c *rules.Case) bool {
	named := func(icd system.ICD) bool { return icd.Library != "" }
	return c.System.KnowsSoftware() && !slices.ContainsFunc(c.System.Registry(report.Vulkan).ICDs, named)
}

// supplyVulkanDriver counts Mesa's software driver, which is enough to let ggml start.
func supplyVulkanDriver(c *rules.Case) []rules.Fix {
	if variables := c.System.Registry(report.Vulkan).Variables; len(variables) > 0 {
		text := "unset " + words.List(variables) + ", so that the loader finds its drivers"
		return []rules.Fix{{Text: text, Env: rules.Unset(variables...)}}
	}
	return []rules.Fix{{
		Text:    "install a Vulkan driver; Mesa's has one that needs no GPU",
		Command: c.System.Distribution().Install(distro.VulkanMesa),
	}}
}
