package pyimport

import (
	"cmp"
	"slices"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/words"
)

// importPackage loads a package on Linux or Windows. Its GPU parts wait for a GPU, but what its import opens does not.
func (i Importer) importPackage() {
	switch p := i.Package; {
	case p.OnGPU || p.GPUOnly || i.recipe.LoadsAtImport:
		i.followRecipe()
	case i.recipe.JudgedByFiles && !p.IsFramework():
		i.openIfAllForGPU()
	}
	if i.Package.Stale.Dir == "" {
		i.openImports()
	}
}

func (i Importer) followRecipe() {
	gpus := i.System.Own(compat.NVIDIA)
	supported := func(gpu *system.GPU) bool { return !i.recipe.Floor.Excludes(i.Package.Package, gpu) }
	switch {
	case len(gpus) > 0 && !slices.ContainsFunc(gpus, supported):
		// Each of the framework's packages would only repeat that it has no code.
	case i.recipe.Load != nil:
		i.recipe.Load(i)
	default:
		if i.Package.FindsWheels {
			i.PreloadWheels(i.ByName())
		}
		i.OpenParts()
		if i.Package.OnGPU {
			i.OpenAll(i.ByName())
		}
	}
}

// openImports opens what a framework needs on any machine, where its recipe has not.
func (i Importer) openImports() {
	p := i.Package
	libraries := lists.Without(p.Imports, func(l python.Library) bool {
		return l.File == nil || !i.Env.Importable(l) || i.Process.Find(l.Path) != nil
	})
	// An extension is in its host's process by now, unless the host cannot work.
	if len(libraries) == 0 || p.Spec.Host == nil && i.linksHost() && !p.ExtendsHost {
		if len(libraries) > 0 && p.Host == nil && len(p.Lacks) == 0 {
			i.Lack(Host, i.Env.Host.Name)
		}
		return
	}
	// Python opens them, whichever way the package's own code searches.
	order, recipes := p.DLLSearch, slices.Clone(i.Loads[1:])
	p.DLLSearch, i.Loads = loader.SearchDefaultDirs, i.Loads[:1]
	for _, l := range libraries {
		i.Preload(i.suppliesFor(l.Path)...)
		i.OpenOwn(l.Path)
	}
	p.DLLSearch, i.Loads = order, append(i.Loads, recipes...)
}

// openIfAllForGPU loads an unknown package that has no module for the CPU alone, and so cannot do without its GPU
// parts. One that misses a library is passed over, since a node with a GPU may have it, unless that is the host's.
func (i Importer) openIfAllForGPU() {
	isModule, parts := python.Library.IsModule, i.Parts()
	if !slices.ContainsFunc(parts, isModule) || slices.ContainsFunc(i.ownLibraries(), func(l python.Library) bool {
		return isModule(l) && !slices.ContainsFunc(parts, func(part python.Library) bool { return part.Path == l.Path })
	}) {
		return
	}
	before, p := *i.Workload, *i.Package
	i.Process = i.Process.Clone()
	i.OpenParts()
	var missesHost, missesOther bool
	for problem := range i.Problems() {
		if problem.Kind == loader.Missing {
			missesHost, missesOther = missesHost || i.isOfHost(problem.Name), true
		}
	}
	if missesOther && !missesHost {
		*i.Workload, *i.Package = before, p
	}
}

// importOnMac opens the file that the package's import is known to open. Of any
// other package it opens one only if none of them has code for the interpreter's processor.
func (i Importer) importOnMac() {
	arch := i.System.Loader.Arch
	if interpreter := i.interpreter.start.Root; interpreter != nil {
		arch = interpreter.File.Arch
	} else if !i.Opens() {
		return // Python itself does not start
	}
	var entries []string
	for _, recipe := range i.interpreter.recipes { // a framework's files may be installed under another name
		entries = append(entries, recipe.MacEntries...)
	}
	own := i.ownLibraries()
	entry := slices.IndexFunc(own, func(l python.Library) bool { return words.ContainsAny(l.Path, entries...) })
	suits := func(l python.Library) bool { return l.File.For(cmp.Or(arch, l.File.Arch)) != nil }
	if entry < 0 && len(own) > 0 && !slices.ContainsFunc(own, suits) {
		entry = 0
	}
	if entry >= 0 {
		i.Open(own[entry].Path, loader.OpenOptions{})
	}
}
