// Package doctor says whether a machine and its Python environment are in order.
package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/judge/observed"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/option"
	"github.com/gpuready/gpuready/internal/parallel"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/pyrules"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/workload"
	"github.com/gpuready/gpuready/report"
)

// A Request asks whether a machine is in order.
type Request struct {
	// Require lists the APIs that must work.
	Require []report.API
	// Python is the interpreter or environment to judge, or "" for the active one.
	Python string
	// Loaded lists the libraries that a running interpreter holds.
	Loaded []string
	// Software also runs the tests that need no GPU.
	Software bool
	// Deep also runs each package in Python.
	Deep bool
	// ExpectGPUs is how many GPUs must be usable.
	ExpectGPUs int
	// DriversOnly leaves out Python, toolkits and the APIs that are not required.
	DriversOnly bool
	Probing     engine.Probing
}

// Answer judges a machine with its Python environment.
// It never uses the cache: a driver can break with no change in any file.
func Answer(ctx context.Context, t engine.Target, request Request) (*report.Doctor, error) {
	d := &doctor{Request: request, prober: engine.NewProber(t, request.Probing)}
	answer, err := d.answer(ctx, t)
	if err != nil {
		return nil, err
	}
	answer.Personal = system.Personal(t.Machine)
	return answer, nil
}

// A doctor is the state of one Doctor.
type doctor struct {
	Request
	prober *engine.Prober      // nil if nothing may be run
	python *python.Environment // nil if there is none

	// contents is nil unless a container is judged as a whole.
	contents *contents

	jobs      []*engine.Job // that were run
	compilers []rules.Compilation
	runs      observed.Runs // nil unless the packages were run
}

// subjects is what a doctor looks at: each API in a plain program, and each package in Python.
type subjects struct{ routes, packages []*workload.Workload }

// outOfTurn returns the libraries that the packages get only because they were loaded earlier. A fix
// means a restart, after which the same imports would load these again, and the loader would find the rest anew.
func (s subjects) outOfTurn() (files []string) {
	for _, library := range lists.FlatMap(s.packages, (*workload.Workload).Libraries) {
		if library.Via == loader.ViaResident {
			files = append(files, library.Path)
		}
	}
	return files
}

func (d *doctor) answer(ctx context.Context, t engine.Target) (_ *report.Doctor, err error) {
	switch {
	case d.DriversOnly:
	case t.Start != nil && d.Python == "":
		d.contents = contentsOf(t, nil)
		d.python = d.contents.main
	default:
		if d.python, err = FindPython(t, d.Python); t.Start != nil && d.python != nil {
			d.contents = contentsOf(t, d.python)
		}
	}
	doubts, err := engine.DoubtsOf(err)
	if err != nil {
		return nil, err
	}
	if d.Deep && (d.python == nil || d.python.Interpreter == "") {
		return nil, fmt.Errorf("a deep check runs Python, and there is no interpreter: name one with %w", option.Python)
	}
	for _, file := range d.Loaded {
		if _, err := t.Machine.Object(file); err != nil {
			return nil, fmt.Errorf("%s cannot have been loaded: %w", file, machine.Cause(err))
		}
	}
	s := EnvironmentSystem(t)
	loaded := d.load(s)
	if d.prober != nil {
		loaded = d.prove(ctx, s, loaded)
	} else if t.Saved != nil && t.Image == nil && s.KnowsHardware() {
		d.recall(t.Saved, s, loaded)
	}
	d.Loaded = loaded.outOfTurn()
	if d.Deep {
		if err := d.runPackages(ctx, s, loaded); err != nil {
			return nil, err
		}
		loaded = d.follow(loaded)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	exam := d.exam(s, loaded)
	exam.Compilers = d.compilers
	judged := d.judge(exam)
	if d.Deep {
		d.runs.Add(exam)
		judged.Findings = exam.Findings
	}
	findings, matrix, packages, err := d.outcome(ctx, t, func() (*rules.Exam, *judge.Trial) { return exam, judged })
	if err != nil {
		return nil, err
	}
	answer := d.report(exam, slices.Concat(findings, doubts, d.Probing.Unavailable(t, d.Software)), packages)
	answer.Matrix = matrix
	if d.contents != nil {
		answer.Container = d.contents.describe()
	}
	return answer, nil
}

// follow adds to the packages what their runs show them to open.
func (d *doctor) follow(loaded subjects) subjects {
	for _, w := range loaded.packages {
		d.runs.Follow(w)
	}
	return loaded
}

func (d *doctor) load(s *system.System) subjects {
	loaded := subjects{packages: pyimport.Workloads(s, d.python, framework.All.Recipes(), d.Loaded...)}
	for _, api := range gpuapi.Routes() {
		if route := d.route(s, api, loaded.packages); route != nil {
			loaded.routes = append(loaded.routes, route)
		}
	}
	return d.follow(loaded)
}

func (d *doctor) exam(s *system.System, loaded subjects) *rules.Exam {
	e := &rules.Exam{
		Case: rules.NewCase(s, workload.New(s, "this machine", s.Bare())), Require: d.Require, ExpectGPUs: d.ExpectGPUs,
		DriversOnly: d.DriversOnly,
	}
	if !d.DriversOnly {
		e.Toolkits = s.Toolkits()
	}
	if d.python != nil {
		e.Python = d.python.On(s.Machine)
	}
	for _, w := range loaded.routes {
		e.Routes = append(e.Routes, rules.NewCase(s, w))
	}
	for _, w := range loaded.packages {
		e.Packages = append(e.Packages, pyrules.NewCase(s, w))
		e.SpillsToRAM = e.SpillsToRAM || framework.Of(pyimport.PackageOf(w).Family).Traits.SpillsToRAM
	}
	return e
}

// judge applies the rules. Packages go first, so that a cause which they share with a plain program is
// told in their terms.
func (d *doctor) judge(e *rules.Exam) *judge.Trial {
	cases := slices.Concat(e.Packages, e.Routes)
	// A disproved finding must go before it can hide another, or count as the reason why no GPU is reached.
	disproved := func(f rules.Finding) bool { return d.runs.Disproves(e, f) }
	findings := slices.DeleteFunc(slices.Concat(parallel.Map(cases, judge.Case)...), disproved)
	findings = slices.DeleteFunc(judge.Examine(e, pyrules.Family, findings), disproved)
	trial := judge.NewTrial(e.System, append(cases, e.Case), findings, d.predict)
	e.Findings = trial.Findings
	return trial
}

// predict judges a system from its files, and from what its drivers have said so far.
func (d *doctor) predict(s *system.System) *judge.Trial {
	_, judged := d.examine(s)
	return judged
}

// Predict is the doctor's judgement of a system and an environment, with one API required. Either may be empty.
func Predict(s *system.System, environment *python.Environment, required report.API) *judge.Trial {
	d := &doctor{python: environment}
	if required != "" {
		d.Require = []report.API{required}
	}
	return d.predict(s)
}
