package diagnose

import (
	"fmt"
	"slices"

	"github.com/gpuready/gpuready/internal/explain"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/devicecode"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/report"
)

// report adds an inquiry's findings, and returns its readings with what the machine says of them.
func (e *explainer) report(q *inquiry) []report.Reading {
	findings, here := e.findingsOf(q)
	readings := []report.Reading{public(q.Reading, here, q.holding)}
	for _, r := range q.consequences {
		r.FollowsFrom = q.Message
		findings[0].Evidence = append(slices.Clip(findings[0].Evidence), fmt.Sprintf("also, at line %d: %s", r.Line,
			r.Message))
		readings = append(readings, public(r, nil, nil))
	}
	e.findings = append(e.findings, findings...)
	return readings
}

func public(r *explain.Reading, here, holding []string) report.Reading {
	reading := r.Reading
	reading.Here = append([]string{}, here...)
	for _, code := range r.Codes {
		reading.Causes = append(reading.Causes,
			report.Cause{Code: code, Explanation: ruleOf(code).Explanation, Holds: slices.Contains(holding, code)})
	}
	return reading
}

// findingsOf returns the machine's own findings for an inquiry, or else one made from the text.
func (e *explainer) findingsOf(q *inquiry) (findings []rules.Finding, here []string) {
	own := judge.Demanded(rules.Finding{Rule: ruleOf(q.Codes[0]), Key: q.Message, API: q.API, Message: q.Message})
	own.Evidence = []string{fmt.Sprintf("line %d: %s", q.Line, q.Text)}
	own.Fixes, here = e.fixesFor(q), q.facts
	for _, f := range q.found {
		// What was only a warning has now bitten.
		f = judge.Demanded(f)
		f.Evidence = slices.Concat(f.Evidence, []string{fmt.Sprintf("it accounts for line %d: %s", q.Line, q.Message)})
		f.Fixes = withAdvice(f, own.Fixes)
		findings, here = append(findings, f), append(here, "this machine has the cause: "+string(f.Rule.Code))
	}
	switch system := e.otherSystem(q.Reading); {
	case findings != nil:
		return findings, slices.Compact(here)
	case q.Kind == report.Harmless:
		own, here = note(own), nil
	case system != "":
		here = []string{"not judged: the text is from " + system + ", and this machine is not"}
	case q.confirmed:
		own.Evidence, q.holding = append(own.Evidence, here...), q.Codes[:1]
		here = append(here, "this machine has the cause: "+q.Codes[0])
		if fixes := e.loadOrder(q.Particulars); fixes != nil {
			own.Fixes = fixes
		}
	case q.Kind == report.Doubtful && len(q.Particulars.Compiled) > 0 && len(here) > 0:
		own, here = note(own), append(here, "it is harmless here, as that build has code that the GPU runs")
	case q.Kind == report.Doubtful && e.packageRuns(q.About):
		own, here = note(own), append(here, "it is harmless here, as the installed "+q.About+" has code "+
			"that the GPU runs")
	case q.Kind == report.Doubtful:
		own = judge.Aside(own)
		if own.Unsure = true; own.Is(cause.NoDeviceCode) {
			own.Rule = devicecode.Uncertain
		}
		here = append(here, "this machine has no "+q.About+" with a GPU to check that against")
	case q.Kind == report.ProgramError:
		here = append(here, "nothing in the setup is to blame")
	case q.standing == contradicted:
		here = append(here, "this machine's files show no such fault; the program may have run elsewhere or "+
			"with other settings")
		own.Evidence = append(own.Evidence, "not confirmed: this machine's files show otherwise")
	default:
		here = append(here, "gpuready could not confirm this on this machine")
		own.Evidence = append(own.Evidence, "not confirmed on this machine: this is the usual cause of that text")
	}
	return []rules.Finding{own}, here
}

// note makes a finding say that its text is harmless.
func note(f rules.Finding) rules.Finding {
	f.Rule, f.Fixes = raised.Harmless, nil
	return judge.Aside(f)
}
