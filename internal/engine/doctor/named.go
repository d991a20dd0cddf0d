package doctor

import (
	"context"
	"slices"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/gpuname"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/report"
)

// EnvironmentSystem returns the system on which a Python environment is judged. Where the GPUs are only named, the
// environment keeps its variables, as it keeps its files. Those that choose among this machine's own GPUs go.
func EnvironmentSystem(t engine.Target) *system.System {
	s := t.System()
	if s.KnowsHardware() {
		return s
	}
	unset := rules.Unset("NVIDIA_VISIBLE_DEVICES")
	for _, api := range gpuapi.All {
		for _, variable := range api.Filters {
			unset[variable] = nil
		}
	}
	return s.On(t.Machine.WithEnv(unset))
}

// An examiner returns the target's exam, judged.
type examiner func() (*rules.Exam, *judge.Trial)

func (d *doctor) examine(s *system.System) (*rules.Exam, *judge.Trial) {
	exam := d.exam(s, d.load(s))
	return exam, d.judge(exam)
}

// outcome concludes the target's exam, or where several GPUs are named one for each of them.
func (d *doctor) outcome(
	ctx context.Context, t engine.Target, examine examiner,
) ([]rules.Finding, []report.Outlook, []report.Package, error) {
	if len(t.GPUs) > 0 {
		return d.onEachGPU(ctx, t, examine)
	}
	exam, judged := examine()
	findings, err := d.conclude(ctx, judged)
	return findings, nil, d.describePackages(exam), err
}

// onEachGPU judges each named GPU as a machine of its own, since the software must work on all of them.
// It also returns each package as it fares on the GPU that suits it least.
func (d *doctor) onEachGPU(
	ctx context.Context, t engine.Target, examine examiner,
) (findings []rules.Finding, matrix []report.Outlook, worst []report.Package, err error) {
	each, err := t.Each()
	for i, alone := range each {
		if len(each) > 1 {
			if d.contents != nil { // each GPU has a container of its own
				d.contents = contentsOf(alone, d.contents.named)
				d.python = d.contents.main
			}
			s := EnvironmentSystem(alone)
			s.AlsoNamed = slices.Delete(slices.Clone(t.GPUs), i, i+1)
			examine = func() (*rules.Exam, *judge.Trial) { return d.examine(s) }
		}
		exam, judged := examine()
		own, err := d.conclude(ctx, judged)
		if err != nil {
			return nil, nil, nil, err
		}
		findings = append(findings, own...)
		row := report.Outlook{GPU: exam.System.GPUs[0].Device(), Verdict: rules.Verdict(own)}
		for _, p := range d.describePackages(exam) {
			row.Packages = append(row.Packages, report.PackageOutlook{Name: p.Name, RunsOn: p.RunsOn, Cause: p.Cause})
			worst = WithWorst(worst, p)
		}
		matrix = append(matrix, row)
	}
	return rules.AcrossMachines(findings), matrix, worst, err
}

// WithWorst adds a package to some, unless it is among them and fares worse there.
func WithWorst(packages []report.Package, p report.Package) []report.Package {
	order := []report.RunsOn{report.RunsOnGPU, report.RunsOnUnknown, report.RunsOnCPU, report.RunsOnNothing}
	i := slices.IndexFunc(packages, func(other report.Package) bool { return other.Name == p.Name })
	if i < 0 {
		return append(packages, p)
	} else if slices.Index(order, p.RunsOn) > slices.Index(order, packages[i].RunsOn) {
		packages[i] = p
	}
	return packages
}

// askOfOtherGPUs reads what only a GPU would make of the packages, where the machine has none for them.
// A snapshot of a login node can then answer for a GPU that is named.
func askOfOtherGPUs(t engine.Target, named string) {
	env, _ := FindPython(t, named) // the doctor's own answer reports an error
	d, own := &doctor{python: env}, t.System()
	for api, arch := range map[report.API]string{report.CUDA: "sm_80", report.ROCm: "gfx942"} {
		builtFor := func(p *python.Package) bool { return p.BuiltFor.API == api }
		if d.python == nil || len(own.Own(gpuapi.Of(api).Vendor)) > 0 ||
			!slices.ContainsFunc(d.python.Packages, builtFor) {
			continue
		}
		gpu, _ := gpuname.Parse(arch) // every architecture is a name
		t.GPUs = []compat.GPU{gpu}
		d.predict(EnvironmentSystem(t))
	}
}
