package pyimport

import (
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/input"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/internal/workload"
	"github.com/gpuready/gpuready/report"
)

// An Importer loads one package. Its methods are the steps that a Recipe's Load is written in.
type Importer struct {
	*workload.Workload
	Package *Package
	Env     *python.Environment
	System  *system.System
	Machine *machine.Machine

	interpreter *Interpreter
	recipe      *Recipe
	// watched is the machine, for looking at the package's own files.
	watched *machine.Machine
}

// importerOf also returns a function that lists the package's files which could not be read.
func (in *Interpreter) importerOf(installed *python.Package) (Importer, func() []machine.Failure) {
	m, recipe := in.System.Machine, in.recipes.of(installed)
	watched, unread := m.Watched()
	w := workload.New(in.System, installed.String(), in.process)
	p := &Package{Package: installed, Env: in.Env, Workload: w, Host: in.host, DLLSearch: loader.SearchDefaultDirs}
	i := Importer{w, p, in.Env, in.System, m, in, recipe, watched}

	linksDriver := recipe.GPUOnlyIfLinked && i.Links(in.System.Platform().CUDADriver)
	p.PackageFacts = workload.PackageFacts{
		Self: p, Project: p.Name, Interpreter: in.Env.Interpreter, HasVulkanBuild: recipe.HasVulkanBuild,
		GPUOnly: recipe.GPUOnly && installed.BuiltFor.API != report.CPU || linksDriver,
	}
	i.Use(installed.BuiltFor)
	p.Dependencies, p.Imports = in.Env.Dependencies(installed), installed.ImportLibraries()
	if other := in.Env.Family(recipe.ImportsOf); other != nil && recipe.ImportsOf != "" {
		p.Imports = other.ImportLibraries()
	}
	p.LinksHost = i.linksHost() && !i.shipsHost()
	p.FindsWheels = recipe.WheelsSince != "" && !p.Before(recipe.WheelsSince)
	w.Package, w.HostSupplies = &p.PackageFacts, i.pythonSupplies
	w.Folders = []string{path.Join(p.Site, strings.ReplaceAll(p.Family, "-", "_"))}
	w.Loads = []workload.Load{{Load: in.start, Name: in.Env.Interpreter}}
	i.AddFolders(in.Env.DLLFolders(m)...)
	i.PutOnPath(p.DLLFolders...) // as activating the environment does
	return i, unread
}

// Links reports whether one of the package's libraries needs a name that begins with one of some prefixes.
func (i Importer) Links(prefixes ...string) bool {
	prefixes = lists.Map(prefixes, i.Machine.Fold)
	matches := func(need string) bool { return words.HasAnyPrefix(i.Machine.Fold(need), prefixes...) }
	return slices.ContainsFunc(i.Package.Libraries, func(l python.Library) bool {
		return l.File != nil && slices.ContainsFunc(l.File.Needs, matches)
	})
}

// pythonSupplies counts what the interpreter exports, and what another of the package's libraries does, which its code
// may have loaded globally. One whose place another copy has taken does not count.
func (i Importer) pythonSupplies(symbol string) bool {
	defines := func(l python.Library) bool {
		spare := l.File != nil && i.Process.Find(l.Path) == nil && i.Process.Find(l.File.Soname) == nil
		return spare && l.File.Defines(object.Default(symbol))
	}
	ofPython := words.HasAnyPrefix(symbol, "Py", "_Py")
	return ofPython || !i.OnWindows() && slices.ContainsFunc(i.Package.Libraries, defines)
}

// InSite returns the files that match some patterns below the package's site.
func (i Importer) InSite(patterns ...string) []string {
	return lists.FlatMap(patterns, func(pattern string) []string { return i.watched.Below(i.Package.Site, pattern) })
}

// A Source is some of a package's Python files.
type Source struct {
	machine *machine.Machine
	files   []string
}

// Source returns the files that match some patterns below the package's site.
func (i Importer) Source(patterns ...string) Source {
	return Source{i.Machine, i.InSite(patterns...)}
}

// Mentions reports whether one of the files holds one of the phrases.
func (s Source) Mentions(phrases ...string) bool {
	return slices.ContainsFunc(s.files, func(file string) bool {
		return input.PythonSource.Read(s.machine, file, phrases...)
	})
}
