package doctor

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/internal/snapshot"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/report"
)

// Record asks all that the doctor may later ask of a snapshot, and returns what its children found.
func Record(ctx context.Context, t engine.Target, request Request) (probes []snapshot.Probe, err error) {
	d := &doctor{Request: request, prober: engine.NewProber(t, request.Probing)}
	var others sync.WaitGroup
	defer others.Wait()
	others.Go(func() { askOfOtherGPUs(t, request.Python) })
	if _, err := d.answer(ctx, t); err != nil {
		return nil, err
	}
	for _, j := range d.jobs {
		p := snapshot.Probe{Task: j.Request.Task, Library: j.Request.Library, Outcome: j.Outcome}
		if j.Stack != nil {
			p.API = j.Stack.API
		}
		probes = append(probes, p)
	}
	return probes, nil
}

// Replay answers as a snapshot will: with the recorded probes, and running nothing.
func Replay(ctx context.Context, t engine.Target, request Request) (*report.Doctor, error) {
	return (&doctor{Request: request}).answer(ctx, t)
}

// recall is prove for a snapshot, whose drivers the system has already heard.
func (d *doctor) recall(saved *snapshot.Snapshot, s *system.System, loaded subjects) {
	for i, j := range d.nvidiaJobs(s, loaded) {
		at := slices.IndexFunc(saved.Probes, func(p snapshot.Probe) bool {
			return p.Task == j.Request.Task && p.Library == j.Request.Library
		})
		if at >= 0 && j.Request.Task != wire.NVML {
			d.compilers[i].Outcome = saved.Probes[at].Outcome
		}
	}
	d.compilers = slices.DeleteFunc(d.compilers, func(c rules.Compilation) bool { return c.Outcome == nil })
}

// FindPython returns the environment of that name, or for "" the active one.
// A snapshot has only the one that it was taken with.
func FindPython(t engine.Target, name string) (*python.Environment, error) {
	if !t.Replays() {
		return python.Find(t.Machine, name, framework.All.Specs())
	} else if name == "" {
		return python.Find(t.Machine, t.Saved.Python, framework.All.Specs())
	}
	named, err := python.Find(t.Machine, t.Saved.Renamed(name), framework.All.Specs())
	if err != nil && !errors.Is(err, machine.ErrUnrecorded) && !t.Machine.Unrecorded(name) {
		return nil, err
	}
	if own, _ := python.Find(t.Machine, t.Saved.Python, framework.All.Specs()); named == nil || own == nil ||
		own.Prefix != named.Prefix {
		return nil, engine.Unrecorded{Finding: raised.PythonNotRecorded(name)}
	}
	return named, nil
}
