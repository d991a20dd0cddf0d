// Package judge is the one judgement behind every command. It applies the rules, settles the severity of their
// findings, and tries each fix on the model of the machine.
package judge

import (
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/driver"
	"github.com/gpuready/gpuready/internal/rules/loading"
	"github.com/gpuready/gpuready/report"
)

// Case applies every rule to a case. Symptoms are still among the findings: see Conclude.
func Case(c *rules.Case) (findings []rules.Finding) {
	families := Families(c.Packaging.Family())
	if loading.ForAnotherSystem(c) { // its needs are no question for this one
		families = []rules.Family{loading.Files}
	}
	for rule := range applying(families, c.System) {
		if rule.Judge == nil {
			continue
		}
		for _, f := range rule.Judge(c) {
			f = rule.Raise(f)
			f.Case = c
			c.Packaging.Amend(&f)
			findings = append(findings, f)
		}
	}
	// One unusable GPU among usable ones is not the end.
	for _, k := range c.Stacks {
		usable := len(rules.Usable(k, findings)) > 0
		for i, f := range findings {
			switch {
			case f.API != k.API || f.GPUs == nil || f.Severity != report.Error:
			case usable:
				findings[i].Severity, findings[i].Unusable = report.Warning, true
			case !f.Observed:
				findings[i].Fixes = driver.WithHiddenGPUs(c, k, f.Fixes)
			}
		}
	}
	for i, f := range findings {
		findings[i].Root = f.CauseForEach(findings)
	}
	return findings
}
