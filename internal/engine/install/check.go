package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gpuready/gpuready/internal/choose"
	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/engine/doctor"
	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/lockfile"
	"github.com/gpuready/gpuready/internal/option"
	"github.com/gpuready/gpuready/internal/planned"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/resolve"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// A CheckRequest asks whether the packages of some files would run.
type CheckRequest struct {
	Settings
	Files   []string
	Choice  lockfile.Choice
	Require []report.API
}

// Check judges them as the doctor would judge a new environment that has only them.
func Check(ctx context.Context, t engine.Target, request CheckRequest) (*report.Check, error) {
	s, err := newSite(t, request.Settings)
	if err != nil {
		return nil, err
	} else if s.foreign && len(t.GPUs) == 0 {
		return nil, fmt.Errorf("this machine's GPUs say nothing about another platform: name a GPU "+
			"with %w", option.GPUs)
	}
	s.into = nil
	contents, err := s.readFiles(request)
	if err != nil {
		return nil, err
	}
	answer := &report.Check{
		Machine: engine.Describe(t.System()), Files: lists.Map(request.Files, fetch.Redact), APIs: []report.API{},
		Libraries: []report.Library{}, Planned: &report.Planned{Packages: []report.PlannedPackage{}},
	}
	set, err := s.complete(ctx, contents, request, answer.Planned)
	if len(contents.Ignored) > 0 {
		s.assume(words.List(contents.Ignored)+" has no effect on the line of a package: pip passes over it, "+
			"as is done here, and uv refuses it", "put it on a line of its own")
	}
	answer.Planned.Python, answer.Planned.Platform = s.platform.Python, s.describePlatform()
	if refusal, known := refusalOf(err); known {
		answer.Summary = rules.Summarise(append(s.assumed, refusal))
		return answer, nil
	} else if err != nil {
		return nil, err
	}
	r, err := s.read(ctx, set, planned.Options{AllNamed: true})
	if err != nil {
		return nil, err
	}
	f, err := s.foresee(r, t, request.Require)
	if err != nil {
		return nil, err
	}
	s.conclude(answer, r, f, contents.Unchosen, len(request.Require) > 0)
	return answer, nil
}

func refusalOf(err error) (_ rules.Finding, known bool) {
	switch {
	case errors.Is(err, resolve.ErrNoSolution):
		return raised.NotInstallable(err.Error(), "loosen the requirements, or name the Python that they are for"), true
	case resolve.IsOffline(err), errors.Is(err, fetch.ErrNotFound):
		return raised.IndexUnreachable(err.Error(), false), true
	}
	return rules.Finding{}, false
}

func (s *site) conclude(answer *report.Check, r reading, f *doctor.Forecast, unchosen []string, isRequired bool) {
	answer.Planned.Packages, answer.Matrix = r.describe(f), f.Matrix
	findings := lists.Without(f.Findings, r.mayMislead)
	for i, finding := range findings {
		// A gate must not pass because it ran where there is nothing to judge.
		if finding.Is(cause.NoGPU) && finding.Severity != report.Error {
			findings[i] = judge.Demanded(finding)
			findings[i].Fixes = rules.Advise("name the GPU that it is for with --gpu")
		}
		if p := doctor.PackageOf(finding); p != nil && finding.Severity == report.Error &&
			finding.Is(cause.NoDeviceCode, cause.DriverTooOld, cause.GPUTooOld, cause.CPUOnlyBuild) {
			findings[i].AdviseCommand("find the newest releases that fit", s.suggestCommand(f.Env, p))
		}
	}
	for _, p := range f.Env.Packages {
		if api := p.BuiltFor.API; api != "" && api != report.CPU {
			answer.APIs = lists.AppendNew(answer.APIs, api)
		}
	}
	if len(answer.APIs) == 0 && len(unchosen) > 0 {
		s.assume("none of the packages that it installs by default uses a GPU; it also offers "+rules.Some(unchosen),
			"choose among those with --extra or --group, or for pixi with --environment")
	}
	doubts := r.doubts()
	if len(answer.APIs) == 0 && isRequired && rules.Verdict(slices.Concat(findings, doubts)) == report.OK {
		doubts = append(doubts, raised.NoGPUPackage("a GPU is required, and none of the packages has code for one",
			"add the framework that they should run on", true))
	}
	answer.Summary = rules.Summarise(slices.Concat(findings, doubts, s.assumed))
	for i, row := range answer.Matrix {
		if verdict := rules.Verdict(doubts); verdict != report.OK && (row.Verdict == report.OK || !r.isWhole()) {
			answer.Matrix[i].Verdict = answer.Verdict
		}
	}
}

func (s *site) suggestCommand(env *python.Environment, p *python.Package) string {
	named := choose.Needs{GPUs: s.target.GPUs, Driver: s.target.Driver}
	args := slices.Concat([]string{"gpuready", "suggest"}, choose.Together(env, p),
		[]string{"--python", s.platform.Python}, named.Flags())
	if s.Platform != "" {
		args = append(args, "--platform", s.Platform)
	}
	if p.Installer == "conda" {
		args = append(args, "--installer", "conda")
	}
	return system.PlatformOf(s.target.Machine.OS).Command(args...)
}
