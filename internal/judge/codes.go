package judge

import (
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
)

// RuleOf returns the rule that has a code, with its family, or nil. It is given the rules for packages, as Families is.
func RuleOf(ofPackages rules.Family, code cause.Code) (*rules.Rule, rules.Family) {
	for _, family := range Families(ofPackages) {
		for _, rule := range family.Rules {
			if rule.Code == code {
				return rule, family
			}
		}
	}
	return nil, rules.Family{}
}
