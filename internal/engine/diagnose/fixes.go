package diagnose

import (
	"cmp"
	"path"
	"slices"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/explain"
	"github.com/gpuready/gpuready/internal/gpuname"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/advice"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/devicecode"
	"github.com/gpuready/gpuready/internal/rules/loading"
	"github.com/gpuready/gpuready/report"
)

// gpusOf returns the GPU that the text names, or else those of the machine.
func (e *explainer) gpusOf(r *explain.Reading) (gpus []compat.GPU) {
	if gpu, err := gpuname.Parse(r.Particulars.GPU); r.Particulars.GPU != "" && err == nil {
		return []compat.GPU{gpu}
	}
	for _, gpu := range e.system.Stack(cmp.Or(r.API, report.CUDA), nil).Present {
		gpus = append(gpus, gpu.GPU)
	}
	return gpus
}

// loadOrder returns the fixes for a file of the environment that got an older library than the environment's own.
// As the doctor finds no fault in its package, something had loaded that library before it.
func (e *explainer) loadOrder(p report.Particulars) []rules.Fix {
	if p.Version == "" || p.File == "" || e.python() == nil || !e.python().Holds(p.File) {
		return nil
	}
	own := path.Join(e.python().Prefix, "lib", p.Library)
	if len(loading.Suppliers(e.system.Machine, []string{own}, lacking(p))) == 0 {
		return nil
	}
	return []rules.Fix{
		{Text: "restart Python, and import the package that failed before whatever loads the older " + p.Library},
		{Text: "or preload the environment's copy", Env: rules.Set(loader.ViaPreload, own)},
	}
}

// withAdvice adds a text's fixes to a finding that has none, and the wheel to one about a plain
// program's missing library.
func withAdvice(f rules.Finding, advice []rules.Fix) []rules.Fix {
	if len(f.Fixes) == 0 {
		return advice
	}
	mended := slices.ContainsFunc(f.Fixes, func(fix rules.Fix) bool { return fix.Verified })
	if !f.Is(cause.LibraryMissing) || f.Case.Package != nil || mended {
		return f.Fixes
	}
	commands := lists.Without(advice, func(fix rules.Fix) bool { return fix.Command == "" })
	return append(commands, f.Fixes...)
}

// fixesFor returns a reading's fixes, with those that depend on the GPU.
func (e *explainer) fixesFor(q *inquiry) []rules.Fix {
	r, p := q.Reading, q.Particulars
	var fixes []rules.Fix
	if q.standing == contradicted && q.facts != nil {
		fixes = rules.AdviseCommand("check the place where it failed, with the program's own user and variables",
			"gpuready doctor")
	}
	own := r.Fixes
	if cause.Code(r.Codes[0]) == cause.NoDeviceCode && !r.Prebuilt && r.Kind == report.SetupError {
		for _, gpu := range e.gpusOf(r) {
			if gpu.Arch() != p.Ran && gpu.Arch() != "" {
				fixes, own = append(fixes, devicecode.RebuildFor(gpu)), r.FixesBesidesRebuilding()
			}
		}
	}
	for _, fix := range own {
		fixes = append(fixes, rules.Fix{Text: fix.Text, Command: fix.Command})
	}
	if least, ok := compat.ParseVersion(p.LeastDriver); ok && q.standing != contradicted {
		fixes = append(fixes, advice.UpgradeDriver(e.system.Own(compat.NVIDIA), least)...)
	}
	return slices.CompactFunc(fixes, func(a, b rules.Fix) bool { return a.Text == b.Text })
}
