// Package check says whether some files will load and run, without running them.
package check

import (
	"context"
	"slices"

	"github.com/gpuready/gpuready/internal/backend"
	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/engine/inputs"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/loading"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/report"
)

// A Request asks whether some files will load and run.
type Request struct {
	Paths []string
	// Program, if it is set, is the host that opens the libraries.
	Program string
	// Progress may be nil.
	Progress func(step string)
}

// Answer judges files without running anything.
func Answer(ctx context.Context, t engine.Target, request Request) (*report.Check, error) {
	t, request, err := withChecked(ctx, t, request)
	if doubts, err := engine.DoubtsOf(err); err != nil {
		return nil, err
	} else if doubts != nil {
		return &report.Check{
			Summary: rules.Summarise(doubts), Machine: engine.Describe(t.System()), Files: []string{},
			APIs: []report.API{}, Libraries: []report.Library{},
		}, nil
	}
	answer := &report.Check{APIs: []report.API{}}
	each, err := t.Each()
	if err != nil {
		return nil, err
	}
	var findings []rules.Finding
	var needy []*rules.Case
	var c checker
	for i, alone := range each {
		if i == 0 || t.Image != nil { // each GPU has a container of its own
			if c, err = newChecker(ctx, alone.Machine, request); err != nil {
				return nil, err
			}
		}
		alone.Machine = c.Machine
		s := alone.System()
		if i == 0 {
			t.Machine = c.Machine
			findings = c.PassOver(t.System())
		}
		own, trials := c.conclude(ctx, s)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, trial := range trials {
			if slices.ContainsFunc(trial.Findings, isRequirement) {
				needy = append(needy, trial.Cases...)
			}
		}
		cases := casesOf(trials)
		findings, answer.Libraries = append(findings, own...), engine.Closure(cases)
		answer.APIs = lists.AppendNew(answer.APIs, APIsOf(cases)...) // each GPU leaves other plug-ins unused
		if len(t.GPUs) > 0 {
			answer.Matrix = append(answer.Matrix, report.Outlook{GPU: s.GPUs[0].Device(), Verdict: rules.Verdict(own)})
		}
	}
	answer.Machine, answer.Files = engine.Describe(t.System()), c.Names()
	answer.Summary = c.Summarise(append(findings, loading.Requirements(needy...)...))
	return answer, nil
}

// Judge returns the findings about some files on one system, and the cases that they are of.
func Judge(ctx context.Context, s *system.System, paths []string) ([]rules.Finding, []*rules.Case, error) {
	c, err := newChecker(ctx, s.Machine, Request{Paths: paths})
	if err != nil {
		return nil, nil, err
	}
	findings, trials := c.conclude(ctx, s)
	return findings, casesOf(trials), ctx.Err()
}

func newChecker(ctx context.Context, m *machine.Machine, request Request) (c checker, err error) {
	if c.Set, err = inputs.Gather(ctx, m, request.Paths, request.Progress); err != nil {
		return c, err
	}
	if request.Program != "" {
		c.program, err = inputs.FindProgram(m, request.Program)
	}
	c.labels, c.whole = engine.LabelsOf(c.Names()), c.holdsApplication(c.Machine)
	return c, err
}

// conclude leaves out what is left to the machine, which is said once for all files and GPUs.
func (c checker) conclude(ctx context.Context, s *system.System) ([]rules.Finding, []*judge.Trial) {
	trials, remarks := c.judge(ctx, s)
	findings := lists.Without(judge.Conclude(trials...), isRequirement)
	return slices.Concat(findings, rules.Merge(remarks), c.withoutCPU(s.Machine)), trials
}

func isRequirement(f rules.Finding) bool { return f.Is(cause.Requires) }

func casesOf(trials []*judge.Trial) []*rules.Case {
	return lists.FlatMap(trials, func(t *judge.Trial) []*rules.Case { return t.Cases })
}

// holdsApplication looks beside the files too, since one that is named may have lost its neighbour.
func (c checker) holdsApplication(m *machine.Machine) bool {
	return slices.ContainsFunc(c.Shelf.Folders, func(dir string) bool {
		entries, _ := m.List(dir) // a folder that cannot be listed has been reported
		return slices.ContainsFunc(entries, func(e machine.Entry) bool {
			return object.IsLibraryName(e.Name) && backend.IsApplication(e.Name)
		})
	})
}

// withoutCPU finds a folder in which libggml loads, and no model will.
func (c checker) withoutCPU(m *machine.Machine) []rules.Finding {
	if !c.whole || slices.ContainsFunc(c.Files, func(file inputs.File) bool { return file.Named }) {
		return nil
	}
	registry := backend.LacksCPU(m, c.Names())
	if registry == "" {
		return nil
	}
	return []rules.Finding{judge.Demanded(raised.NoCPUBackend.Raise(rules.Finding{
		Subject: []string{registry},
		Message: c.labels[registry] + " has no CPU backend to open, and no model loads without one, even on a GPU",
		Fixes:   rules.Advise("ship the build's libggml-cpu libraries too, or add the folder that holds them"),
	}))}
}

// withChecked is Target.WithBuild for a check, whose host program may be local too.
func withChecked(ctx context.Context, t engine.Target, request Request) (_ engine.Target, _ Request, err error) {
	if !t.Replays() || request.Program == "" || !t.Local.Exists(request.Program) {
		t, request.Paths, err = t.WithBuild(ctx, request.Paths, request.Progress)
		return t, request, err
	}
	t, names, err := t.WithBuild(ctx, append([]string{request.Program}, request.Paths...), request.Progress)
	if err == nil {
		request.Program, request.Paths = names[0], names[1:]
	}
	return t, request, err
}

// APIsOf lists the GPU APIs that the cases compute with.
func APIsOf(cases []*rules.Case) []report.API {
	apis := []report.API{}
	for _, c := range cases {
		for _, k := range c.Stacks {
			if k.API != report.CPU {
				apis = lists.AppendNew(apis, k.API)
			}
		}
	}
	return apis
}
