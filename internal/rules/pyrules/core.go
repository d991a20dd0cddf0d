package pyrules

import (
	"fmt"
	"slices"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/report"
)

var coreMismatch = &rules.Rule{
	Code: "jaxlib-mismatch",
	Explanation: "jax is written in Python, and refuses to be imported if jaxlib is missing, older than jax " +
		"requires, or newer than jax. With a plug-in of another release than jaxlib, it refuses the GPU or " +
		"crashes.",
	Examine: func(e *rules.Exam) (findings []rules.Finding) {
		for _, p := range e.Python.Packages {
			if core := framework.Of(p.Name).Builds.Core; core != nil {
				findings = append(findings, unfitCore(e, p, core)...)
			}
		}
		return findings
	},
}

func unfitCore(e *rules.Exam, p *python.Package, declared *framework.Core) []rules.Finding {
	env, name := e.Python, declared.Family
	standsIn := func(s python.Stray) bool { return s.Name == name && s.Module != "" }
	if p.Twice || slices.ContainsFunc(env.Strays, standsIn) {
		return nil
	}
	core := env.Family(name)
	needed, known := coreFor(p, name)
	// It compares only the numbers, so that a nightly build counts as its release.
	if !known || core != nil && core.Release().IsZero() {
		return nil
	} else if core != nil && needed.Accepts(core.Release().String()) {
		return unfitPlugin(e, p, core, declared)
	}
	tool, wanted, have := installerIn(e.Case, env, p.Installer), name+needed.Versions, "none"
	fix := rules.Fix{Text: "install the " + name + " that it needs", Command: tool.Add(wanted)}
	if core != nil {
		have = core.Version
	}
	if plugin := env.Family(declared.Plugin); plugin != nil && plugin.BuiltFor.CUDA() != 0 && !tool.IsConda() {
		fix.Command = tool.Add(withPlugin(p, plugin))
	}
	return []rules.Finding{{
		Key: name, Subject: []string{p.Name, name}, Packages: []*python.Package{{Name: name}},
		Message: fmt.Sprintf("%s cannot be imported: it needs %s, and %s is installed", p, wanted, have),
		Fixes:   []rules.Fix{fix},
	}}
}

// unfitPlugin is for a plug-in of another release than the core, where there is a GPU for it.
func unfitPlugin(e *rules.Exam, p, core *python.Package, declared *framework.Core) []rules.Finding {
	plugin := e.Python.Family(declared.Plugin)
	if plugin == nil || plugin.Twice || core.Twice || plugin.BuiltFor.CUDA() == 0 ||
		len(e.System.Own(compat.NVIDIA)) == 0 {
		return nil
	}
	if order := plugin.Release().Compare(core.Release()); order == 0 ||
		order < 0 && core.Before(declared.PluginCheckedSince) {
		return nil
	}
	tool := installerIn(e.Case, e.Python, plugin.Installer)
	wanted := plugin.Name + "==" + core.Release().String()
	if !tool.IsConda() {
		wanted = withPlugin(p, plugin)
	}
	return []rules.Finding{{
		Key: plugin.Name, API: report.CUDA, Subject: []string{core.Name, plugin.Name},
		Packages: []*python.Package{plugin},
		Message: fmt.Sprintf("%s cannot use the GPU through %s: the two must be from the same "+
			"release", core, plugin),
		Fixes: rules.AdviseCommand("install them all from one release", tool.Add(wanted)),
	}}
}

// withPlugin is the requirement for a package's own release with the extra that pins its core and its plug-in.
func withPlugin(p, plugin *python.Package) string {
	return framework.Of(plugin.Family).Builds.Variants[0].For(plugin.Family, plugin.BuiltFor.CUDA()) + "==" + p.Version
}

// coreFor returns the releases of its core that a package can be imported with. An older jax asks for jaxlib
// only through its extras, of which one, for its own tests, names the oldest.
func coreFor(p *python.Package, core string) (needed python.Requirement, known bool) {
	var oldest compat.Version
	for _, r := range p.Requires {
		if r.Name != core {
			continue
		} else if !r.Optional {
			return r, true
		}
		if floor := r.Floor(); !floor.IsZero() && (oldest.IsZero() || floor.Compare(oldest) < 0) {
			oldest = floor
		}
	}
	return python.Requirement{Name: core, Versions: fmt.Sprintf("<=%s,>=%s", p.Release(), oldest)}, !oldest.IsZero()
}
