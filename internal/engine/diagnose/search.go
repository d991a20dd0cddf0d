package diagnose

import (
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/engine/check"
	"github.com/gpuready/gpuready/internal/engine/doctor"
	"github.com/gpuready/gpuready/internal/explain"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/judge/outlook"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/pyrules"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/workload"
	"github.com/gpuready/gpuready/report"
)

// accountsFor returns the test of whether a finding is a cause of a reading.
func accountsFor(r *explain.Reading) func(rules.Finding) bool {
	return func(f rules.Finding) bool {
		otherAPI := f.API != "" && r.API != "" && f.API != r.API
		// A CPU build is only worth a note until the program asks it for the GPU.
		wasAsked := r.About != "" && f.Is(cause.CPUOnlyBuild) && r.Codes[0] == string(f.Rule.Code)
		if f.Severity == report.Note && !wasAsked || f.Unsure || otherAPI || !mayBe(r, f.Rule.Code) {
			return false
		}
		// What is wrong with the driver is wrong for all software.
		ofDriver := f.Is(cause.DriverFaults...) && mayBe(r, cause.NoGPU) || f.Case.Route && !judge.StopsLoading(f)
		return ofDriver || f.Involves(r.About)
	}
}

// search returns the doctor's findings that account for a reading, and the codes of its causes that hold.
// The doctor loads Python's packages as Python does.
func (e *explainer) search(r *explain.Reading) (found []rules.Finding, holding []string) {
	accounts := accountsFor(r)
	// Reading Python's packages takes several times as long as all the rest, so it is spared where
	// they cannot be the cause.
	if !slices.ContainsFunc(r.Codes, func(code string) bool { return commandFor(code) == "" }) {
		return nil, nil
	}
	if len(engine.Describe(e.system).GPUs) == 0 && mayBe(r, cause.NoGPU) && !mayBe(r, cause.LibraryMissing) {
		found, holding = doctor.Predict(e.system, nil, r.API).CausesOf(accounts)
		if len(found) == 1 && found[0].Is(cause.NoGPU) {
			return found, holding
		}
	}
	exam := e.exam(r.API)
	return exam.CausesOf(func(f rules.Finding) bool {
		return accounts(f) && (r.Depth != explain.Hint || !mayBe(r, raised.ImportFailed.Code) || stopsAnImport(exam, f))
	})
}

func stopsAnImport(exam *judge.Trial, f rules.Finding) bool {
	if f.Is(cause.ReleasesMixed, cause.MajorsMixed) {
		return true
	}
	return f.Blocks() && slices.ContainsFunc(exam.Cases, func(c *rules.Case) bool {
		return c.Package != nil && (f.Case == c || f.Case.Package == nil && !f.Case.Route) && outlook.StopsImport(c, f)
	})
}

// tryNamed is search for the file or the library that a text names, as a plain program would load it.
func (e *explainer) tryNamed(r *explain.Reading) (found []rules.Finding, holding []string) {
	if !e.system.KnowsSoftware() {
		return nil, nil
	}
	if q := e.named(r); q != nil {
		return judge.Try(e.system, q).CausesOf(accountsFor(r))
	}
	return nil, nil
}

// named returns the question whether the file that a text names loads, or failing that, its library.
// It is nil if it names neither.
func (e *explainer) named(r *explain.Reading) judge.Question {
	m, file, library := e.system.Machine, r.Particulars.File, r.Particulars.Library
	if file != "" && m.Exists(file) {
		if q := check.QuestionOf(m, m.Tidy(file)); q != nil {
			return q
		}
	}
	// A file that is not on this machine cannot be judged by its name alone.
	if library == "" || strings.HasSuffix(file, library) || !mayBe(r, cause.LibraryMissing) {
		return nil
	}
	return func(s *system.System) *workload.Workload {
		w := workload.New(s, "the program", s.Bare())
		w.Open(library, loader.OpenOptions{})
		return w.Finish()
	}
}

// ruleOf returns the rule that has a code, or nil.
func ruleOf(code string) *rules.Rule {
	rule, _ := judge.RuleOf(pyrules.Family, cause.Code(code))
	return rule
}

// commandFor returns the command that must run to tell whether a code's rule holds, or "" if the files may show it.
func commandFor(code string) string {
	_, family := judge.RuleOf(pyrules.Family, cause.Code(code))
	return family.Takes
}

// mayBe reports whether a cause is among those that can give a reading's error.
func mayBe(r *explain.Reading, code cause.Code) bool { return slices.Contains(r.Codes, string(code)) }

// codeIn takes a code as it is, or as a report prints it: "error[library-missing]".
func codeIn(text string) string {
	return strings.TrimRight(text[strings.IndexByte(text, '[')+1:], "]:")
}

// lookUp says whether one rule holds for the doctor.
func (e *explainer) lookUp(rule *rules.Rule) report.Reading {
	e.findings, _ = e.exam("").CausesOf(func(f rules.Finding) bool { return f.Rule == rule })
	code := string(rule.Code)
	r := report.Reading{
		Kind: report.CodeLookup, Text: code, Line: 1, Count: 1, Message: code, Meaning: rule.Explanation,
		Causes: []report.Cause{{Code: code, Explanation: rule.Explanation, Holds: len(e.findings) > 0}},
		Fixes:  []report.Fix{}, Here: []string{"this machine has that fault"},
	}
	switch command := commandFor(code); {
	case len(e.findings) > 0:
	case command != "":
		r.Here = []string{"not judged: that takes " + command}
	default:
		r.Here = []string{"it does not show in the files of this machine or its Python environment"}
	}
	return r
}
