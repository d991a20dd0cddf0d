package pick

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// nearestToWorking returns the candidate, of some that were not selected, that came
// nearest to working: its refusal matters most. It returns nil if there is none.
func nearestToWorking(candidates []*candidate, reasons map[*candidate][]rules.Finding) *candidate {
	if len(candidates) == 0 {
		return nil
	}
	lacksDevice := func(c *candidate) bool {
		k := c.workload().Stack(c.API)
		return k != nil && len(k.Present) == 0 && !c.proved
	}
	// Compiling such a build again cannot help, whereas another may lack only its code for this GPU.
	unfitCUDA := func(c *candidate) bool {
		return slices.ContainsFunc(reasons[c], func(f rules.Finding) bool {
			return f.Is(cause.GPUTooOld, cause.DriverTooOld)
		})
	}
	errors := func(c *candidate) int {
		return len(lists.Where(reasons[c], func(f rules.Finding) bool { return f.Severity == report.Error }))
	}
	return slices.MinFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(
			falseFirst(lacksDevice(a), lacksDevice(b)),
			gpuapi.CompareRank(a.API, b.API),
			falseFirst(a.foreign, b.foreign),
			len(a.Shared)-len(b.Shared), // TensorRT's provider is no use without CUDA's
			falseFirst(!a.proved, !b.proved),
			len(b.devices)-len(a.devices),
			falseFirst(unfitCUDA(a), unfitCUDA(b)),
			errors(a)-errors(b),
		)
	})
}

// failure returns the one finding of a pick that selected nothing.
func (p *picker) failure(ranked []*candidate, reasons map[*candidate][]rules.Finding) rules.Finding {
	if len(ranked) == 0 {
		return p.nothingFound()
	}
	// While one backend may work, the answer is not that none does.
	unsure := lists.Where(ranked, func(c *candidate) bool { return rules.Verdict(reasons[c]) == report.Unknown })
	if len(unsure) > 0 {
		return doubt(reasons[unsure[0]])
	}
	findings := reasons[nearestToWorking(ranked, reasons)]
	f := findings[0]
	for _, other := range findings[1:] {
		if other.Severity == report.Error {
			f.Evidence = append(slices.Clip(f.Evidence), "and: "+other.Text())
		}
	}
	return f
}

// doubt returns the finding that makes a verdict unknown.
func doubt(findings []rules.Finding) rules.Finding {
	return lists.First(findings, func(f rules.Finding) bool { return f.Unsure })
}

func (p *picker) nothingFound() rules.Finding {
	places := words.List(slices.Concat(p.Dirs, p.shipment.Searched))
	f := raised.NoBackend.Raise(rules.Finding{
		Message: "there is no ggml backend in " + places + ", and no ArrayFire backend, ONNX Runtime library or " +
			"gpuready.toml either",
		Fixes: rules.Advise("give the folder that holds libggml-cpu.so, libonnxruntime.so or the like; " +
			"GPU backends are often a separate download"),
	})
	if family := p.shipment.Family; family != "" {
		f.Message = fmt.Sprintf("there is no %s backend for this machine in %s", family, places)
		f.Fixes[0].Text = "install one there, or give the folder that holds them"
	}
	if len(p.candidates) == 0 {
		return f
	}
	apis := lists.Map(p.candidates, func(c *candidate) string { return string(c.API) })
	wanted := "backend that is not excluded"
	if p.Policy.Backend != "" {
		wanted = p.Policy.Backend.Title() + " backend"
	}
	f.Message = fmt.Sprintf("there is no %s in %s, only %s", wanted, places, words.List(lists.SortedSet(apis)))
	f.Fixes[0].Text = "install one there, or ask for a different backend"
	return f
}

// caveats returns what the user must know about the choice.
func (p *picker) caveats(
	best *candidate, ranked []*candidate, reasons map[*candidate][]rules.Finding,
) (findings []rules.Finding) {
	warn := func(rule *rules.Rule, message string, fixes []rules.Fix) {
		findings = append(findings, rule.Raise(rules.Finding{Case: best.workload(), Message: message, Fixes: fixes}))
	}
	var told *candidate
	if gpus := p.system.Own(0); best.API == report.CPU && len(gpus) > 0 && !p.Policy.names(report.CPU) {
		titles := slices.Compact(lists.Map(gpus, (*system.GPU).Title))
		message := "the CPU is used although this machine has " + words.List(titles)
		told = nearestToWorking(lists.Without(ranked, func(c *candidate) bool { return c.API == report.CPU }), reasons)
		switch {
		case told != nil && told.slower: // the CPU was measured to be faster, which is what was asked
		case told != nil:
			warn(raised.FellBack, message+": "+reasons[told][0].Text(), reasons[told][0].Fixes)
		case len(ranked) == len(p.candidates):
			warn(raised.FellBack, message+": the folders hold no GPU backend", rules.Advise(
				"install the application's GPU backend, which is often a separate download"))
		}
	}
	for i, c := range ranked {
		// An inconclusive test loses its devices and so its rank, but it was tried for being ahead.
		ahead := c.proved && !p.Policy.Measure || c.API != report.CPU && i < slices.Index(ranked, best)
		if ahead && c != told && rules.Verdict(reasons[c]) == report.Unknown {
			f := doubt(reasons[c])
			warn(raised.FellBack, c.label+" was passed over, although it may work: "+f.Text(), f.Fixes)
		}
	}
	if best.tier == weak || best.tier == software && (best.speed == nil || p.Policy.names(best.API)) {
		warn(raised.TooWeak, weakness(best), nil)
	}
	// An imagined machine's CPU is not known, so no variant can be chosen or blamed.
	shipsCPU := slices.ContainsFunc(p.candidates, func(c *candidate) bool { return c.API == report.CPU })
	if best.WantsCPU && best.companion == nil && shipsCPU && p.system.KnowsHardware() {
		warn(raised.NoCPUBackend, "none of the CPU backends works beside "+best.label, rules.Advise(
			"install the CPU backends of the same release"))
	}
	if p.Policy.MinMemory > 1 && best.API != report.CPU && best.devices[0].Memory == 0 {
		warn(raised.MemoryUnknown,
			"the memory of "+best.devices[0].Name+" is not known, so --min-memory was not applied to it", nil)
	}
	return findings
}
