// Package pick finds the backends in some folders, and proves the best one that works.
package pick

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gpuready/gpuready/internal/backend"
	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/parallel"
	"github.com/gpuready/gpuready/internal/probe"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/report"
)

// A Request asks which backend to load.
type Request struct {
	backend.Query
	Policy  Policy
	Probing engine.Probing
	NoCache bool
	// ForParent means that the process which started this one will load the backend.
	ForParent bool
}

// Answer chooses the best backend that works.
func Answer(ctx context.Context, t engine.Target, request Request) (*report.Pick, error) {
	t, dirs, err := t.WithBuild(ctx, request.Dirs, nil)
	if doubts, err := engine.DoubtsOf(err); err != nil {
		return nil, err
	} else if doubts != nil {
		answer := &report.Pick{
			Summary: rules.Summarise(doubts), Machine: engine.Describe(t.System()), Candidates: []report.Candidate{},
		}
		answer.Reasons = reasonsIn(answer)
		return answer, nil
	}
	request.Dirs = dirs
	// What is still in an archive cannot be run.
	unopened := t.Machine
	if t.Machine, err = engine.OpenArchives(ctx, unopened, dirs, request.Probing.Progress); err != nil {
		return nil, err
	}
	request.Probing.Off = request.Probing.Off || t.Machine != unopened
	return InFolders(ctx, t, request)
}

// InFolders is Answer for folders that are on the target already. It links no code for archives or snapshots.
func InFolders(ctx context.Context, t engine.Target, request Request) (*report.Pick, error) {
	p := &picker{Request: request, notes: request.Probing.Unavailable(t, false)}
	if t.IsHere() {
		environ, loaded := probe.Environ, probe.Loaded
		if request.ForParent {
			environ, loaded = probe.ParentsEnviron, probe.LoadedByParent
		}
		t.Machine, p.hostFiles = t.Machine.WithOnlyEnv(environ()), loaded()
	}
	if request.Manifest != nil {
		p.ManifestDir = t.Machine.Tidy(request.Dirs[0])
	}
	// Sorted, so that the answer does not depend on the order in which they were given.
	p.Dirs = lists.SortedSet(lists.Map(request.Dirs, t.Machine.Tidy))
	if p.prober = engine.NewProber(t, request.Probing); p.prober != nil && request.ForParent {
		p.prober.UseEnv(t.Machine.Environ())
	}
	question := []string{
		"pick", fmt.Sprintf("%q %v %q %s %#v %q", p.Dirs, p.Policy, p.hostFiles, p.Family, p.Manifest, p.ManifestDir),
	}
	answer, stored, err := engine.Cached(p.prober, request.NoCache, question, func() (*report.Pick, error) {
		p.system = t.System()
		return p.pick(ctx)
	})
	if err != nil {
		return nil, err
	}
	answer.Cached = stored
	return answer, nil
}

// Predict chooses from the files alone, with the default policy.
func Predict(ctx context.Context, s *system.System, dirs []string) (*report.Pick, error) {
	return (&picker{Request: Request{Query: backend.Query{Dirs: dirs}}, system: s}).pick(ctx)
}

// A picker is the state of one Pick.
type picker struct {
	Request
	prober *engine.Prober // nil if nothing may be run
	notes  []rules.Finding
	system *system.System
	// hostFiles is what the calling process has mapped: its program, and libraries that a backend must share.
	hostFiles  []string
	shipment   *backend.Shipment
	candidates []*candidate
	host       *loader.Process
	// cpus waits until the CPU backends are judged, and returns them.
	cpus func() []*candidate
}

func (p *picker) pick(ctx context.Context) (_ *report.Pick, err error) {
	if p.shipment, err = backend.Find(ctx, p.system, p.Query); err != nil {
		return nil, err
	}
	p.host = p.startHost(p.system)
	p.candidates = candidatesOf(p.shipment.Candidates)
	// A CPU backend is needed beside a GPU one, whatever the policy.
	cpus := lists.Where(p.candidates, func(c *candidate) bool { return c.API == report.CPU })
	gpus := lists.Where(p.candidates, func(c *candidate) bool { return c.API != report.CPU && p.Policy.allows(c.API) })

	onCPU := *p
	onCPU.system = p.system.Copy()
	// Where the CPU is excluded, they wait until there is a backend to accompany.
	p.cpus = sync.OnceValue(func() []*candidate {
		onCPU.judgeCPUs(ctx, cpus)
		if p.Policy.allows(report.CPU) && len(onCPU.system.GPUs) == 0 && !p.Policy.Measure {
			onCPU.best(ctx, slices.Clone(cpus)) // one of them will most likely be the answer
		}
		return cpus
	})
	// The drivers take longest, so the CPU backends are judged while they start.
	var scoring sync.WaitGroup
	if p.Policy.allows(report.CPU) {
		scoring.Go(func() { p.cpus() })
	}
	parallel.Each(gpus, p.judge)
	if stacks := lists.FlatMap(gpus, p.stacksToAsk); p.prober != nil && len(stacks) > 0 {
		p.prober.AskDrivers(ctx, p.system, stacks, wire.Request{})
		parallel.Each(gpus, p.judge)
	}
	scoring.Wait()

	allowed := lists.Where(p.candidates, func(c *candidate) bool { return p.Policy.allows(c.API) })
	if p.Policy.Measure {
		p.measure(ctx, allowed)
	}
	best := p.best(ctx, slices.Clone(allowed))
	var selected *report.Plan
	if best != nil {
		selected = p.plan(ctx, best, allowed)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return p.report(best, selected), nil
}

// best returns the first in the order that works, or nil. Until a candidate is
// proved its rank is the best that it could have, so the search can stop early.
func (p *picker) best(ctx context.Context, candidates []*candidate) *candidate {
	for ctx.Err() == nil {
		candidates = slices.DeleteFunc(candidates, func(c *candidate) bool { return !p.mayWin(c) })
		if len(candidates) == 0 {
			break
		}
		first := slices.MinFunc(candidates, p.Policy.compare)
		switch p.accompany(ctx, first); {
		case first.refusal != nil:
		case p.prober == nil || first.proved:
			return first
		default:
			p.prove(ctx, first)
		}
	}
	return nil
}
