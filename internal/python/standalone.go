package python

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/parallel"
	"github.com/gpuready/gpuready/report"
)

// addStandalone adds conda's GPU packages that Python does not import, such as programs. One that another GPU package
// requires is judged only where that loads it.
func (e *Environment) addStandalone(m *machine.Machine) {
	if e.OS == machine.MacOS { // conda has no runtime there whose name would tell
		return
	}
	served := map[string]bool{}
	for _, p := range e.Packages {
		if name := cmp.Or(p.Conda.Name, p.Name); p.Installer == "conda" && p.mayUseGPU() {
			served[name] = true
			e.markRequired(name, served)
		}
	}
	isWanted := func(p *Package) bool { return !served[p.Name] || e.specs.of(p.Name).Standalone }
	candidates := lists.Where(e.forGPU, func(c condaPackage) bool { return isWanted(c.Package) })
	found := parallel.Map(candidates, func(c condaPackage) *Package { return e.standalone(m, c) })
	found = lists.Except(found, []*Package{nil})
	for _, p := range found {
		e.markRequired(p.Name, served)
	}
	for _, p := range lists.Where(found, isWanted) {
		e.Packages, e.named[p.Name] = append(e.Packages, p), cmp.Or(e.named[p.Name], p)
	}
}

// markRequired marks all that one of conda's packages requires, directly or not.
func (e *Environment) markRequired(name string, marked map[string]bool) {
	if p := e.conda[name]; p != nil {
		for _, r := range p.Requires {
			if !marked[r.Name] {
				marked[r.Name] = true
				e.markRequired(r.Name, marked)
			}
		}
	}
}

// standalone reads a package's files, and returns nil unless it is declared or they show that it computes on a GPU.
func (e *Environment) standalone(m *machine.Machine, c condaPackage) *Package {
	p := &Package{
		Name: c.Name, Version: c.Version, Family: c.Name, Spec: e.specs.of(c.Name), Site: e.condaPrefix,
		Installer: "conda", Conda: c.Conda, Standalone: true, info: c.info,
	}
	if !p.Spec.Standalone {
		p.Spec = &Spec{}
	}
	p.layout = p.Spec
	for _, l := range e.inPrefix(c.files.Libraries) {
		if l.File, l.err = m.Object(l.Path); l.File != nil && gpulib.Of(l.Path).Product == 0 {
			l.API = apiOfFile(l.File)
		}
		p.Libraries = append(p.Libraries, l)
	}
	chosen := true
	for _, other := range e.conda {
		chosen = chosen && !other.Needs(c.Name)
	}
	program := e.programOf(m, p, c.files.Programs)
	if program.File != nil {
		p.Libraries = append(p.Libraries, program)
	}
	if !p.Spec.Standalone && !slices.ContainsFunc(p.Libraries, func(l Library) bool { return e.computes(l, chosen) }) {
		return nil
	}
	if p.BuiltFor = p.findBuild(m, e); program.API != "" || p.Spec.Standalone {
		p.Program = program.Path
	}
	return p
}

// computes tells the GPU code that a package is there for from the plug-ins and probes that MPI, hwloc and their like
// carry for other programs. Chosen means that no package requires it.
func (e *Environment) computes(l Library, chosen bool) bool {
	if l.API == "" || l.API == report.Vulkan {
		return false
	}
	hasCode := gpuapi.OfCode(l.File) != ""
	atTop := path.Dir(path.Dir(l.Path)) == e.CondaRoot(e.condaPrefix)
	if l.File.Kind == object.Program {
		return chosen || hasCode
	}
	return hasCode && (atTop || chosen) || atTop && chosen && l.API != report.OpenCL
}

// programOf returns the program that stands for a package, with the API that it or the libraries that it links show.
// That is one which uses a GPU, and of those the one with the package's name.
func (e *Environment) programOf(m *machine.Machine, p *Package, files []string) (best Library) {
	rank := func(l Library) int {
		switch {
		case l.File == nil:
			return 0
		case l.API == "":
			return 1
		case strings.TrimSuffix(path.Base(l.Path), ".exe") != p.Name:
			return 2
		}
		return 3
	}
	for _, name := range files {
		file, err := m.Object(path.Join(e.condaPrefix, name))
		if err != nil || file.Kind != object.Program {
			continue
		}
		program := Library{Path: path.Join(e.condaPrefix, name), File: file, API: apiOfFile(file)}
		for _, l := range p.Libraries {
			if slices.Contains(file.Needs, path.Base(l.Path)) {
				program.API = cmp.Or(program.API, l.API)
			}
		}
		if rank(program) > rank(best) {
			best = program
		}
	}
	return best
}
