package rules

import (
	"cmp"
	"slices"

	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/probe"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/report"
)

// An Exam is what the doctor knows of a whole machine.
type Exam struct {
	// Case is the machine itself, which loads nothing.
	*Case
	// Routes has a case for each API that is installed or required. Each has that one stack.
	Routes []*Case
	// Python is the environment, or nil, and Packages has a case for each of its packages that is judged.
	Python   *python.Environment
	Packages []*Case
	Require  []report.API
	Toolkits []*system.Toolkit
	// ExpectGPUs is how many must be usable.
	ExpectGPUs int
	// DriversOnly leaves out all but the drivers and devices.
	DriversOnly bool
	// SpillsToRAM means that an installed package moves GPU data to RAM when the GPU is full.
	SpillsToRAM bool
	// Compilers are what their probes saw, if they were run.
	Compilers []Compilation

	// Findings holds what has been found so far.
	Findings []Finding
	// Reachable holds the GPUs that nothing keeps each case from, once the exam is concluded.
	Reachable map[*Case][]*system.GPU
}

// Add notes a finding of a rule. Unless it names a case, it is about the machine.
func (e *Exam) Add(rule *Rule, f Finding) {
	f.Case = cmp.Or(f.Case, e.Case)
	e.Findings = append(e.Findings, cmp.Or(f.Rule, rule).Raise(f))
}

// Unasked reports whether a case is an API that is merely installed.
func (c *Case) Unasked() bool {
	return c.Route && !c.Required
}

// Optional reports whether the machine is in order without a case's API. CUDA is what an NVIDIA GPU is for,
// unless its driver is absent and another API does the work.
// Nobody installs ROCm for the graphics in a CPU beside another maker's card.
func (e *Exam) Optional(c *Case) bool {
	if !c.Unasked() {
		return false
	}
	k := c.Stacks[0]
	switch k.API {
	case report.CUDA:
		return k.Library == nil && slices.ContainsFunc(e.Routes, e.isWanted)
	case report.ROCm:
		return len(DiscreteOnly(k.Present)) == 0 && len(DiscreteOnly(e.System.Own(0))) > 0
	}
	return gpuapi.Of(k.API).HasRegistry()
}

// isWanted reports whether an API works and is plainly the one that is wanted: it is required, or it is ROCm on a card.
func (e *Exam) isWanted(route *Case) bool {
	reached := e.Reachable[route]
	return route.Required && len(reached) > 0 || route.Stacks[0].API == report.ROCm && len(DiscreteOnly(reached)) > 0
}

// Stack returns a plain program's stack for an API, or nil if that is not installed.
func (e *Exam) Stack(api report.API) *system.Stack {
	for _, route := range e.Routes {
		if k := route.Stack(api); k != nil {
			return k
		}
	}
	return nil
}

// A Compilation is a run-time compiler, as some packages get it, put to the test.
type Compilation struct {
	// Name is NVRTC or NVVM.
	Name    string
	Library *loader.Library
	// Users are the names of the packages.
	Users []string
	// HandsPTX means that some of them give the driver PTX, and not machine code.
	HandsPTX bool
	Outcome  *probe.Outcome
}

// Has reports whether any of the findings so far passes a test.
func (e *Exam) Has(test func(Finding) bool) bool { return slices.ContainsFunc(e.Findings, test) }

// Found reports whether a cause is among the findings so far.
func (e *Exam) Found(code cause.Code) bool { return e.Has(func(f Finding) bool { return f.Is(code) }) }
