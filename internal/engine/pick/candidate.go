package pick

import (
	"maps"
	"slices"

	"github.com/gpuready/gpuready/internal/backend"
	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/probe"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/driver"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/workload"
	"github.com/gpuready/gpuready/report"
)

// A candidate is a backend, with all that a pick has learnt of it so far.
type candidate struct {
	*backend.Candidate
	// label is what messages call it.
	label string
	// beside lists the libraries that a GPU backend has already loaded, when this is judged as its CPU backend.
	beside []string

	// then is the application that the plan opens after it, and muted the variables that hide the devices of the other
	// backends which that links.
	then  []string
	muted map[string]string
	// companion is the CPU backend that it was proved with, or nil.
	companion *candidate

	// foreign means that it is not built for this machine's processor. Only an imagined machine might run it.
	foreign bool

	trial *judge.Trial // nil until it is judged
	// proof is what its last probe found. Until proved is set, that is only its score for this CPU.
	proof  *probe.Outcome
	proved bool
	// slower means that another was measured to be clearly faster.
	slower bool
	placement
}

func candidatesOf(found []*backend.Candidate) (all []*candidate) {
	// A manifest may name one file for several APIs.
	labels := engine.LabelsOf(lists.Distinct(found, func(c *backend.Candidate) string { return c.Path }))
	for _, c := range found {
		label := labels[c.Path]
		if c.Part != "" {
			label = c.Part + " in " + label
		}
		all = append(all, &candidate{Candidate: c, label: label})
	}
	return all
}

func (c *candidate) workload() *rules.Case { return c.trial.Cases[0] }

// preload returns what the plan opens before the backend. Files that have a place of their own in the plan are left
// out, unless a preload needs them.
func (c *candidate) preload() []string {
	placed := slices.Concat([]string{c.Path, c.Runtime}, c.Shared, c.then)
	files, needed := []string{}, map[*loader.Library]bool{}
	for _, load := range slices.Backward(c.workload().Loads) {
		if load.Late || slices.Contains(placed, load.Name) && !needed[load.Root] {
			continue
		}
		files = slices.Insert(files, 0, load.Name)
		for _, library := range load.Closure {
			needed[library] = true
		}
	}
	return files
}

// ownPreload is preload without what the GPU backend that it accompanies has loaded.
func (c *candidate) ownPreload() []string { return lists.Except(c.preload(), c.beside) }

func (c *candidate) base() *loader.Library { return baseOf(c.workload().Workload) }

// variables returns all that the plan sets.
func (c *candidate) variables() map[string]string {
	all := map[string]string{}
	maps.Copy(all, c.muted)
	maps.Copy(all, c.env)
	return all
}

// stacksToAsk returns the stacks whose driver could change the verdict.
func (p *picker) stacksToAsk(c *candidate) []*system.Stack {
	return lists.Without(c.workload().Stacks, func(k *system.Stack) bool {
		return len(k.Present) > 0 && !c.workload().Opens() || p.inVain(c, k)
	})
}

// inVain reports whether a stack could give a candidate only a software device, which nobody has asked for.
// Starting that loads all of LLVM, and would be half of a pick on a server with no GPU.
func (p *picker) inVain(c *candidate, k *system.Stack) bool {
	return !p.Policy.names(c.API) && !p.Policy.names(k.API) && !p.Policy.Measure && p.system.SoftwareAtBest(k)
}

// judge applies the rules to all that is known of a candidate so far.
func (p *picker) judge(c *candidate) { p.judgeLoaded(c, p.bestLoad(p.system, p.host, c)) }

// bestLoad prefers a candidate's own copies, which it was built with, but the system's will do if those fail.
func (p *picker) bestLoad(s *system.System, host *loader.Process, c *candidate) *workload.Workload {
	w := p.load(s, host, c, true)
	if !w.Opens() && len(w.Loads) > 1 {
		if plain := p.load(s, host, c, false); plain.Opens() {
			w = plain
		}
	}
	w.Backend, w.ChoosesGPUs = c.Candidate, true
	return w.Finish(c.API)
}

func (p *picker) judgeLoaded(c *candidate, loaded *workload.Workload) {
	c.trial = judge.Try(p.system, func(s *system.System) *workload.Workload {
		w := loaded
		if s != p.system { // a fix is being tried
			w = p.bestLoad(s, p.startHost(s), c)
		}
		w.Proof = c.proof
		return w
	})
	w := c.workload()
	if w.Whole {
		c.then = applicationOf(p.shipment, c.Candidate, w.Workload)
	}
	c.muted = map[string]string{}
	for _, linked := range w.Passengers() {
		maps.Copy(c.muted, linked.Mute(p.system))
	}
	file, err := p.system.Machine.Object(c.Path)
	_, arch := p.system.Native()
	c.foreign = err != nil || file.For(arch) == nil
	p.place(c)
}

// mayWin reports whether a candidate may yet be selected.
func (p *picker) mayWin(c *candidate) bool {
	verdict := rules.Verdict(c.findings())
	switch {
	case verdict == report.OK:
		return true
	case p.prober == nil || c.proved || c.refusal != nil:
		return false
	}
	// Its own count may find a GPU that nothing else shows. A provider has none, and is slow to fail.
	named := p.Policy.names(c.API)
	mayFind := !c.MayPassAnywhere() && (c.Runtime == "" || named) &&
		!slices.ContainsFunc(c.workload().Stacks, func(k *system.Stack) bool { return p.inVain(c, k) })
	return verdict == report.Unknown ||
		mayFind && driver.OnlyUnseen(c.workload(), c.trial.Findings, named || p.Policy.Measure)
}

func (c *candidate) findings() []rules.Finding {
	if c.refusal != nil {
		return append(slices.Clip(c.trial.Findings), *c.refusal)
	}
	return c.trial.Findings
}
