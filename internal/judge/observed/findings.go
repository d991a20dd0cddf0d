package observed

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/deep"
	"github.com/gpuready/gpuready/internal/explain"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/driver"
	"github.com/gpuready/gpuready/internal/rules/proof"
	"github.com/gpuready/gpuready/internal/rules/pyrules"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/report"
)

func (v *event) installed() *pyimport.Package { return pyimport.PackageOf(v.c.Workload) }

// happened says what the package did, such as "torch 2.9.1 crashed with SIGSEGV while it was imported".
func (v *event) happened() string {
	what := "failed"
	switch v.Kind {
	case wire.NotStarted, deep.NotRun:
		return "Python did not start"
	case deep.FellBack:
		if v.device == nil {
			return v.c.Name + " sees no GPU"
		}
		return v.c.Name + " was asked for " + v.device.Name + " and used the CPU"
	case wire.Crashed:
		what = "crashed with " + v.Error
	case wire.Exited:
		what = fmt.Sprint("ended the process with status ", v.Status)
	case wire.Garbled:
		what = "wrote to a file descriptor that it does not own"
	case wire.TimedOut:
		what = "gave " + v.Error
	case wire.WrongNumbers:
		what = "gave wrong numbers"
	}
	return v.c.Name + " " + what + " " + v.where()
}

// nameOf names a package in a sentence that began with the one that was run.
func (v *event) nameOf(p *python.Package) string {
	if p == v.installed().Package {
		return "it"
	}
	return p.String()
}

// finding makes the cause of an event that nothing predicted.
func (v *event) finding() rules.Finding {
	switch {
	case v.inconclusive():
		return v.doubt()
	case v.Kind == wire.NotStarted:
		return rules.Finding{
			Rule:    ruleOf(cause.PythonBroken),
			Message: fmt.Sprintf("%s does not start: %s", v.installed().Env.Interpreter, v.said()),
			Fixes: rules.Advise("fix what Python runs at start-up (a .pth file, sitecustomize, or a module on " +
				"PYTHONPATH that has the name of a standard one), or create the environment again"),
		}
	case v.numpyTrouble() != "":
		return v.numpyClash()
	case v.Missing != "":
		return v.missingModule()
	case v.wantsGPU() && !v.c.Package.OnGPU:
		return rules.Finding{
			Rule:    driver.NoGPU,
			Message: fmt.Sprintf("%s: it needs a GPU for %s, and this machine has none", v.happened(), v.api().Title()),
			Fixes:   rules.Advise("run it on a machine with such a GPU; to judge it for one from here, use --gpu"),
		}
	}
	f := v.unexplained()
	f.Evidence = v.run.mapped.surprises(v.c)
	known := lists.Without(v.readings, func(r *explain.Reading) bool {
		return r.Kind != report.SetupError || r.Depth >= explain.Aftermath ||
			!v.c.Package.OnGPU && slices.Contains(r.Codes, string(cause.NoGPU))
	})
	if len(known) > 0 {
		v.tell(&f, known[0])
	}
	return f
}

func (v *event) api() report.API {
	if built := v.installed().BuiltFor.API; built != "" && built != report.CPU {
		return built
	}
	return report.CUDA
}

// doubt is for an event that says nothing against the package.
func (v *event) doubt() rules.Finding {
	f := rules.Finding{Rule: proof.TimedOut, Unsure: true, Message: v.happened(), Fixes: rules.Advise(rules.AllowTime)}
	switch {
	case v.Kind == deep.NotRun:
		f.Rule, f.Message = ruleOf(cause.ProbeUnavailable), "the packages were not run: "+v.Error
		f.Fixes = rules.Advise("leave out --deep to get a prediction from the files instead")
	case v.killed(), strings.HasPrefix(v.Error, "MemoryError"):
		f.Rule, f.Fixes = ruleOf("out-of-memory"), rules.Advise("try again with more memory, such as in a larger job")
		f.Message = fmt.Sprintf("%s was stopped %s, as happens when the machine's memory runs out", v.c.Name, v.where())
	case v.lacksRoom():
		f.Rule, f.Key, f.Fixes = proof.DeviceBusy, "packages", rules.Advise(rules.FreeDevice)
		f.Message = v.c.Name + " found the GPU busy or full " + v.where()
	}
	return f
}

// unexplained returns what can be said of an event by its kind alone.
func (v *event) unexplained() rules.Finding {
	culprit := v.culprit()
	f := rules.Finding{
		Rule: proof.TestFailed, Message: v.happened(),
		Fixes: pyrules.ReinstallPackage(v.c, culprit, "in case its files are damaged"),
	}
	if v.Kind == deep.Raised || v.Kind == deep.FellBack && v.Error != "" {
		f.Message += v.quoted()
	} else if v.Kind == wire.WrongNumbers {
		f.Message += ": " + v.said()
	}
	switch v.Kind {
	case deep.Raised:
		if v.atImport {
			f.Rule = raised.ImportFailed
		}
		if other := v.lacksName(); other != nil {
			f.Fixes = []rules.Fix{together(culprit, other)}
		} else if own := v.installed().Package; culprit != own {
			f.Offer(together(own, culprit))
		}
		f.Fixes = append(v.unmet(culprit), f.Fixes...)
		// A compiled module may hide which import it missed, as jaxlib's does without NumPy.
		if wanted := spelt(lists.Without(v.absent(culprit), mayBeSystems)); v.atImport && len(wanted) > 0 {
			f.Fixes = append(rules.AdviseCommand("install "+rules.Some(wanted)+", which it requires",
				pyrules.InstallCommand(v.c, culprit, wanted...)), f.Fixes...)
		}
	case deep.FellBack:
		f.Rule = raised.StayedOnCPU
		f.Fixes = append(rules.Advise("unset any environment variable that tells it to use the CPU"), f.Fixes...)
	case wire.WrongNumbers:
		f.Rule = proof.WrongNumbers
	default:
		f.Rule = proof.Crashed
		if v.Error == "SIGILL" {
			f.Fixes = rules.Advise("install a build for this CPU, which lacks an instruction that this one uses; " +
				"a virtual machine may hide AVX")
		}
	}
	if v.onGPU() && v.Kind != deep.Raised {
		f.Advise("update the GPU's driver, and undo any overclock or architecture override")
	}
	return f
}

func together(a, b *python.Package) rules.Fix {
	return rules.Fix{Text: fmt.Sprintf("install releases of %s and %s that go together: these are %s and %s",
		a.Name, b.Name, a.Version, b.Version)}
}

// tell puts in a finding what explain has read. A text that names its cause gives the finding that cause's code.
func (v *event) tell(f *rules.Finding, r *explain.Reading) {
	f.Message, f.API = v.happened()+": "+r.Message, r.API
	var fixes []rules.Fix
	ofBuild := []cause.Code{cause.NoDeviceCode, cause.PTXTooNew, cause.DriverTooOld, cause.GPUTooOld}
	if k := v.c.Stack(v.api()); k != nil && slices.Contains(ofBuild, cause.Code(r.Codes[0])) {
		fixes = v.c.Packaging.OtherBuild(rules.WouldUse(k), k.Driver)
	}
	// A command that holds on any machine would install into whichever environment is active.
	for _, remedy := range r.Remedies() {
		fixes = append(fixes, rules.Fix{Text: remedy})
	}
	if len(fixes) > 0 {
		f.Fixes = fixes
	}
	if rule := ruleOf(cause.Code(r.Codes[0])); r.Depth == explain.Named && !slices.Contains(cause.NoWayIn, rule.Code) {
		f.Rule, f.Key, f.Severity = rule, r.Message, report.Error
	}
}

// culprit returns the package in whose code the exception was raised, or else the one that was run.
func (v *event) culprit() *python.Package {
	p := v.installed()
	for _, file := range slices.Backward(v.Files) {
		if owner := ownerOf(p, v.c.Machine.Tidy(file)); owner != nil {
			return owner
		}
	}
	return p.Package
}

// lacksName returns the other package from which an import wanted a name that it does not have, or nil.
func (v *event) lacksName() *python.Package {
	for _, phrase := range [...]string{"' from '", "AttributeError: module '"} {
		if _, rest, found := strings.Cut(v.Error, phrase); found {
			module, _, _ := strings.Cut(rest, "'")
			if other := packageOf(v.installed().Env, module); other != v.culprit() {
				return other
			}
		}
	}
	return nil
}

// ownerOf goes by the top-level folder of a source file.
func ownerOf(p *pyimport.Package, file string) *python.Package {
	for _, site := range p.Env.Path {
		if below, found := strings.CutPrefix(file, site+"/"); found {
			top, _, _ := strings.Cut(below, "/")
			return packageOf(p.Env, strings.TrimSuffix(top, path.Ext(top)))
		}
	}
	return nil
}

func ruleOf(code cause.Code) *rules.Rule {
	rule, _ := judge.RuleOf(pyrules.Family, code)
	return rule
}
