package doctor

import (
	"context"
	"slices"

	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/report"
)

// A Forecast is what the doctor would say of an environment that does not exist yet.
type Forecast struct {
	Env      *python.Environment
	Findings []rules.Finding
	Matrix   []report.Outlook
	Packages []report.Package
}

// Foresee judges the environment at a prefix from its files. Of the findings about the machine alone, it keeps those
// that would stop a package.
func Foresee(t engine.Target, prefix string, require []report.API) (*Forecast, error) {
	env, err := python.Find(t.Machine, prefix, framework.All.Specs())
	if err != nil {
		return nil, err
	}
	env.Active = true // so that no command names its folder
	d, f := &doctor{Request: Request{Require: require}, python: env}, &Forecast{Env: env}
	f.Findings, f.Matrix, f.Packages, err = d.outcome(context.Background(), t, func() (*rules.Exam, *judge.Trial) {
		return d.examine(EnvironmentSystem(t))
	})
	f.Findings = lists.Where(f.Findings, func(finding rules.Finding) bool {
		isCause := func(p report.Package) bool { return p.Cause == string(finding.Rule.Code) }
		isRequired := finding.Blocks() && len(require) > 0
		return PackageOf(finding) != nil || slices.ContainsFunc(f.Packages, isCause) || isRequired
	})
	return f, err
}

// PackageOf returns the package that a finding is about, or nil.
func PackageOf(f rules.Finding) *python.Package {
	if len(f.Packages) > 0 {
		return f.Packages[0]
	} else if f.Case == nil || pyimport.PackageOf(f.Case.Workload) == nil {
		return nil
	}
	return pyimport.PackageOf(f.Case.Workload).Package
}
