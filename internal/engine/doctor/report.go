package doctor

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/judge/outlook"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/host"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/report"
)

func (d *doctor) report(e *rules.Exam, findings []rules.Finding, packages []report.Package) *report.Doctor {
	s := e.System
	answer := &report.Doctor{
		Summary: rules.Summarise(findings), Machine: engine.Describe(s), APIs: []report.Route{},
		Toolkits: []report.Toolkit{}, Libraries: d.libraries(e), Deep: d.Deep,
	}
	if env := d.python; env != nil {
		answer.Python = &report.Python{
			Prefix: env.Prefix, Version: env.Version, Kind: string(env.Kind),
			Packages: append([]report.Package{}, packages...),
		}
	}
	switch {
	case s.IsMac():
		answer.System = s.MacName()
	case s.Is(machine.Windows):
		answer.System = s.WindowsName()
	case s.Kernel != "":
		answer.System = strings.TrimPrefix(s.Distribution().Name+", Linux "+s.Kernel, ", ")
	}
	answer.UsableGPUs = len(host.UsableGPUs(e))
	for _, route := range e.Routes {
		answer.APIs = append(answer.APIs, describeRoute(s, route.Stacks[0], e.Reachable[route]))
	}
	for _, t := range e.Toolkits {
		answer.Toolkits = append(answer.Toolkits, describeToolkit(s, t))
	}
	return answer
}

// libraries lists each GPU library once: as a package's process had it, or else as it is predicted.
func (d *doctor) libraries(e *rules.Exam) []report.Library {
	all := []report.Library{}
	for _, c := range slices.Concat(e.Packages, e.Routes) {
		ofGPU := lists.Where(engine.Closure([]*rules.Case{c}), func(l report.Library) bool {
			return gpulib.APIOf(l.Name) != ""
		})
		for _, l := range d.runs.Libraries(c, ofGPU) {
			i := slices.IndexFunc(all, func(other report.Library) bool {
				sameName := path.Base(other.Name) == path.Base(l.Name)
				return sameName && other.Path == l.Path ||
					l.Loaded && other.Loaded && e.Machine.SameFile(l.Path, other.Path)
			})
			if i < 0 {
				all = append(all, l)
			} else if l.Loaded {
				all[i].Loaded = true
			}
		}
	}
	return all
}

func describeRoute(s *system.System, k *system.Stack, predicted []*system.GPU) report.Route {
	route := report.Route{API: k.API, Probed: k.Answer != nil, Devices: []report.TestedDevice{}}
	if k.Library != nil {
		route.Library = k.Library.Path
	}
	if k.Answer == nil {
		for _, gpu := range predicted {
			route.Devices = append(route.Devices, report.TestedDevice{Device: gpu.Device(), Test: report.NotRun})
		}
		return route
	}
	route.Version = k.Answer.Version
	for i, gpu := range s.GPUsOf(k.Answer.Devices) {
		d := k.Answer.Devices[i]
		device := report.Device{ID: cmp.Or(d.PCI, d.Handle), Name: d.Name, Type: d.Type, Memory: d.Memory, Arch: d.Arch}
		if gpu != nil {
			device.ID = gpu.Device().ID
		}
		route.Devices = append(route.Devices, report.TestedDevice{Device: device, Test: testOf(d)})
	}
	return route
}

func testOf(d wire.Device) report.Test {
	switch {
	case d.Computed:
		return report.Passed
	case d.Failure == nil || d.Failure.Kind == wire.TimedOut:
		return report.NotRun
	case d.Failure.Kind == wire.Busy:
		return report.Busy
	}
	return report.Failed
}

func describeToolkit(s *system.System, t *system.Toolkit) report.Toolkit {
	described := report.Toolkit{
		API: t.API, Home: t.Home, Version: t.Version.String(), SelectedBy: append([]string{}, t.SelectedBy...),
		Parts: map[string]string{},
	}
	if t.API == report.CUDA {
		described.Parts["libdevice"] = s.Libdevice(t)
	}
	for _, stem := range gpuapi.Of(t.API).Toolkit.Parts {
		described.Parts[stem] = cmp.Or(s.Parts(t, "lib"+stem+".so.*")...)
	}
	return described
}

func (d *doctor) describePackages(e *rules.Exam) []report.Package {
	merged := rules.Merge(e.Findings)
	return lists.Map(outlook.Lines(e, d.runs.Overrule), func(line outlook.Line) report.Package {
		own := line.Package
		p := report.Package{
			Name: own.Name, Version: own.Version, BuiltFor: own.BuiltFor.String(),
			RunsOn: line.RunsOn, Proof: line.Proof,
		}
		if line.Case != nil { // one with plug-ins for several APIs has chosen by now
			p.BuiltFor = pyimport.PackageOf(line.Case.Workload).BuiltFor.String()
		}
		if line.Cause != nil {
			if cause, found := lists.Find(merged, line.Cause.Same); found {
				p.Cause = string(rules.RootOf(cause, merged).Rule.Code)
			}
		}
		for _, compiler := range d.compilers {
			if slices.Contains(compiler.Users, own.String()) && len(compiler.Outcome.Compiled) > 0 {
				p.Compiled = append(p.Compiled, compiler.Name+" "+compiler.Outcome.Version)
			}
		}
		if run := d.runs[own.Name]; run != nil {
			p.Steps, p.ImportFailed = run.Steps, !run.Imported && p.Proof != report.PackagePredicted
		}
		return p
	})
}
