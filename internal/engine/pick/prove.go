package pick

import (
	"cmp"
	"context"
	"path"
	"slices"
	"sync"

	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/parallel"
	"github.com/gpuready/gpuready/internal/probe"
	"github.com/gpuready/gpuready/internal/probe/wire"
)

// prove has a child load a candidate as the application will, and compute on each device.
func (p *picker) prove(ctx context.Context, c *candidate) {
	j := engine.Job{Label: c.label, Request: p.request(c)}
	for key, value := range c.variables() {
		j.Env = append(j.Env, key+"="+value)
	}
	if k := c.workload().Stack(c.API); k != nil {
		j.Hopeless = engine.Hopeless(p.system, k)
	}
	if c.jit {
		j.Timeout = engine.JitTimeout
	}
	c.proof, c.proved = p.prober.Run(ctx, j), true
	if c.proof.Failure == nil && len(c.proof.Devices) == 0 {
		c.proof.Scores = nil // with a score alone, it would pass for a backend that was only scored
	}
	p.judge(c)
}

// request returns a candidate's test, for the whole of its plan.
func (p *picker) request(c *candidate) wire.Request {
	r := c.Test
	r.Library, r.Then = cmp.Or(c.Runtime, c.Path), c.then
	if gpuapi.Of(c.API).Compute { // a provider for any other API chooses one device itself
		r.Devices = len(c.devices)
	}
	if p.Policy.Measure && c.beside == nil {
		r.Threads = p.threads()
	}
	if r.Calls.Unopened {
		return r
	}
	r.Preload, r.Lent = c.childPreload(), c.workload().FromHost()
	if c.companion != nil {
		r.CPU, r.Preload = c.companion.Path, lists.AppendNew(r.Preload, c.companion.ownPreload()...)
	}
	return r
}

// judgeCPUs judges the CPU backends, and has those that can say so asked how well they suit the CPU.
func (p *picker) judgeCPUs(ctx context.Context, cpus []*candidate) {
	parallel.Each(cpus, p.judge)
	if p.prober == nil {
		return
	}
	// Applications ship the same variants beside each GPU backend, and copies of a build score alike.
	var originals, copies, unscored []*candidate
	builds := map[string]*candidate{}
	for _, c := range cpus {
		switch {
		case !c.Scored || !c.workload().Opens():
		case c.BuildID != "" && builds[c.BuildID] != nil:
			copies = append(copies, c)
		default:
			originals, builds[c.BuildID] = append(originals, c), c
		}
	}
	p.scoreFolders(ctx, originals)
	for _, c := range copies {
		if original := builds[c.BuildID]; original.proof != nil && !original.proved {
			p.giveScore(c, original.score())
		} else {
			unscored = append(unscored, c) // the fault may lie in the original's folder
		}
	}
	p.scoreFolders(ctx, unscored)
}

func (p *picker) giveScore(c *candidate, score int) {
	c.proof = &probe.Outcome{Result: wire.Result{Scores: map[string]int{c.Path: score}}}
	p.judgeLoaded(c, c.workload().Workload) // a score changes nothing that is loaded
}

// scoreFolders has one child score each folder's variants, which share its libggml-base.
func (p *picker) scoreFolders(ctx context.Context, cpus []*candidate) {
	var children sync.WaitGroup
	for _, variants := range lists.GroupBy(cpus, func(c *candidate) string { return path.Dir(c.Path) }) {
		children.Go(func() {
			// Each of a child's steps repeats the scores so far, so thousands in one child would be slow.
			const mostInOne = 64
			for some := range slices.Chunk(variants, mostInOne) {
				p.score(ctx, some)
			}
		})
	}
	children.Wait()
}

func (p *picker) score(ctx context.Context, variants []*candidate) {
	for len(variants) > 0 && ctx.Err() == nil {
		request := wire.Request{Task: wire.GGMLScore, Preload: variants[0].childPreload()}
		for _, c := range variants {
			request.Libraries = append(request.Libraries, c.Path)
		}
		outcome := p.prober.Run(ctx, engine.Job{Label: "CPU", Request: request})
		done := len(variants)
		for i, c := range variants {
			if score, ok := outcome.Scores[c.Path]; ok {
				p.giveScore(c, score)
			} else if outcome.Failure.IsIn(c.Path) {
				c.proof, c.proved, done = outcome, true, i+1 // it ended the child, so the rest need another
				p.judge(c)
			}
		}
		variants = variants[done:]
	}
}
