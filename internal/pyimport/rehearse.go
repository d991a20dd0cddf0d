package pyimport

import (
	"slices"

	"github.com/gpuready/gpuready/internal/loader"
)

// Rehearse takes some steps in a copy of the package and its process, and returns what would go wrong. That includes
// what the loaded libraries open by name.
func (i Importer) Rehearse(steps func(Importer)) []loader.Problem {
	w, p := *i.Workload, *i.Package
	w.Process, w.Loads, w.Package = w.Process.Clone(), slices.Clone(w.Loads), &p.PackageFacts
	p.Workload, p.Self = &w, &p
	i.Workload, i.Package = &w, &p
	steps(i)
	return slices.Collect(w.Finish(p.BuiltFor.API).Problems())
}
