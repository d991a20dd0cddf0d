// Package run works out the variables under which a command finds its libraries. Package launch starts it.
package run

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/parallel"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/pyrules"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/workload"
	"github.com/gpuready/gpuready/report"
)

// A Request asks how to start a command.
type Request struct {
	Command []string
	// Require lists the APIs that must work.
	Require []report.API
	Probing engine.Probing
	NoCache bool
}

// Answer works out the variables that a command needs. It starts only probes, and those only for a required API.
func Answer(ctx context.Context, t engine.Target, request Request) (*report.Run, error) {
	// The command is read anew each time and left out of the trail, so that editing a script keeps the answer.
	r := &runner{
		Request: request, command: readCommand(t.Machine.Fixed(), request.Command), withheld: map[rules.ID][]string{},
	}
	if len(request.Require) > 0 {
		r.prober = engine.NewProber(t, request.Probing)
	}
	// A prediction is worth keeping, since it is made at every start.
	// What a driver says is not: it can break at any time.
	var keeper *engine.Prober
	if r.prober == nil && t.Machine.IsLive() {
		keeper = engine.WithoutProbes(t.Machine)
	}
	question := []string{
		"run", fmt.Sprintf("%#v %q %q %t", r.command, request.Require, t.DriverRoot, request.Probing.Off),
	}
	answer, stored, err := engine.Cached(keeper, request.NoCache, question, func() (*report.Run, error) {
		return r.answer(ctx, t), ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	answer.Cached = stored
	return answer, nil
}

// A runner is the state of one Run.
type runner struct {
	Request
	command command
	prober  *engine.Prober      // nil if nothing is to be run
	python  *python.Environment // nil for another program
	// withheld holds why fixes were not applied, for each cause.
	withheld map[rules.ID][]string
}

func (r *runner) answer(ctx context.Context, t engine.Target) *report.Run {
	r.identify(t.Machine)
	judged, changes := r.repair(r.judge(t.System()), true)
	answer := &report.Run{
		Program: r.command.program, Env: combined(changes), Changes: append([]report.Change{}, changes...),
	}
	answer.Script = append([]string{}, judged.System.Platform().Exports(answer.Env)...)

	var causes, notes []rules.Finding
	if len(r.Require) > 0 {
		judged, causes = r.require(ctx, judged)
		answer.Refused, notes = len(causes) > 0, r.Probing.Unavailable(t, false)
	}
	findings := judge.Conclude(judged)
	if !answer.Refused {
		causes = errorsOf(findings, judged, r.mayUse(judged))
	}
	findings = rules.Merge(slices.Concat(causes, findings, notes))
	answer.Summary, answer.Causes = r.summarise(findings), r.summarise(causes).Findings
	if answer.Program == "" && answer.Verdict == report.OK && len(r.Require) == 0 {
		answer.Verdict = report.Unknown
	}
	return answer
}

func (r *runner) summarise(findings []rules.Finding) report.Summary {
	summary := rules.Summarise(findings)
	for i, f := range findings {
		summary.Findings[i].Evidence = append(summary.Findings[i].Evidence, r.withheld[f.ID()]...)
	}
	return summary
}

// identify finds Python's environment, and forgets a program whose libraries no variable can change.
func (r *runner) identify(m *machine.Machine) {
	c := &r.command
	if c.isPython {
		r.python, _ = python.Find(m.WithEnv(c.ignored()), c.program, framework.All.Specs())
		if r.python != nil { // without one it is a plain program
			c.program, r.python.Overrides = r.python.Interpreter, c.ignored()
		}
	}
	file, err := m.Object(c.program)
	if info, _ := m.Stat(c.program); err != nil || file.Kind != object.Program ||
		file.Format == object.ELF && file.Interpreter == "" || info.Mode&setID != 0 {
		c.program, r.python = "", nil
	}
}

// judge returns the trial of the program.
// For Python, the cases of its packages follow, and last one for the rest of its environment.
func (r *runner) judge(s *system.System) *judge.Trial {
	cases := lists.Map(r.load(s), func(w *workload.Workload) *rules.Case { return pyrules.NewCase(s, w) })
	t := judge.NewTrial(s, cases, slices.Concat(parallel.Map(cases, judge.Case)...), r.judge)
	if r.python != nil {
		rest := rules.NewCase(s, workload.New(s, "the Python environment", s.Bare()))
		t.Findings = pyrules.WithEnvironment(t.Findings, r.python.On(s.Machine), rest, t.Cases[1:])
		t.Cases = append(t.Cases, rest)
	}
	return t
}

// load returns the program, and then for Python its packages.
func (r *runner) load(s *system.System) []*workload.Workload {
	if r.command.program == "" {
		return nil
	}
	w := workload.Start(s, path.Base(r.command.program), r.command.program)
	home, _ := s.Machine.Resolve(r.command.program)
	w.Folders = []string{path.Dir(home)}
	packages := lists.Without(pyimport.Workloads(s, r.python, framework.All.Recipes()),
		func(w *workload.Workload) bool { return pyimport.PackageOf(w).Standalone })
	return append([]*workload.Workload{w.Finish()}, packages...)
}

// errorsOf returns those of a trial's concluded errors that some of its cases have.
func errorsOf(concluded []rules.Finding, t *judge.Trial, cases []*rules.Case) []rules.Finding {
	return lists.Without(concluded, func(f rules.Finding) bool {
		return f.Severity != report.Error || !slices.ContainsFunc(t.Findings, func(own rules.Finding) bool {
			return own.Same(f) && slices.Contains(cases, own.Case)
		})
	})
}

func combined(changes []report.Change) map[string]*string {
	env := map[string]*string{}
	for _, change := range changes {
		maps.Copy(env, change.Fix.Env)
	}
	return env
}
