// Package python reads a Python environment without running it: where it
// imports from, what is installed, and what each package was built for. It judges nothing.
package python

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/input"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
)

// A Kind is the tool that manages an environment.
type Kind string

// The kinds of environment.
const (
	Venv   Kind = "venv"
	UV     Kind = "uv"
	Conda  Kind = "conda"
	Pixi   Kind = "pixi"
	Pyenv  Kind = "pyenv"
	System Kind = "system"
)

// An Environment is an interpreter with all that it can import.
type Environment struct {
	OS machine.OS
	// Base is the prefix of the interpreter that a virtual environment was made from, or else Prefix.
	Prefix, Base string
	// Interpreter is "" for a folder of packages that has none.
	Interpreter string
	Version     string // such as "3.12"
	Kind        Kind
	// CondaProgram is the one that last changed a conda environment: "conda", "mamba" or "micromamba".
	CondaProgram string
	// Active means that the shell's "python" is this one.
	Active bool
	// Path is the part of sys.path that holds packages, in order.
	Path []string
	// Packages holds the one that an import gets of each name.
	Packages []*Package
	Overlaps []Overlap
	// Host is the framework that others extend, whether or not it is installed.
	Host Host

	// These are zero for an environment that is whole, and was read whole.
	Fault    Fault
	Gaps     []Gap
	Strays   []Stray
	Stranded *Stranded
	// SeesBase means that a virtual environment also imports from the installation that it was made from.
	SeesBase bool

	// Overrides are the changes of variables that stand for the interpreter's options, such as -E. On keeps them.
	Overrides map[string]*string

	specs Specs
	// named holds the first of Packages that has each name.
	named map[string]*Package
	// sites are the folders of Path in which cuda-pathfinder looks, in its order.
	sites []string
	// extra is PYTHONPATH as it was read, and user the user site, if that is on.
	extra, user []string
	// home is PYTHONHOME as it was read.
	home string
	// condaPrefix is where conda's packages are: Prefix, a Base whose packages it sees, or an active conda environment
	// that has no Python of its own.
	condaPrefix string
	// forGPU lists those of conda's packages that are declared or were built against a GPU's runtime.
	forGPU []condaPackage
	// conda holds conda's packages, which need not be Python's, by name.
	conda map[string]*Package
	// condaPackages returns those packages with their libraries, which it reads when first called.
	condaPackages func() []*Package
}

// Find returns the environment of an interpreter, a command or a folder, or
// for "" the active one. It returns nil if none is active.
func Find(m *machine.Machine, name string, specs Specs) (*Environment, error) {
	active := activePlace(m)
	at := active
	if name != "" {
		at = named(m, name)
		if at.prefix == "" {
			if _, err := m.Stat(name); errors.Is(err, fs.ErrPermission) {
				return nil, fmt.Errorf("%s cannot be read: %w", name, machine.Cause(err))
			}
			return nil, fmt.Errorf("%s is neither a Python interpreter nor the folder of an environment", name)
		}
	}
	if at.prefix == "" {
		at = registered(m, "")
	}
	if at.prefix == "" {
		return nil, nil
	}
	return read(m, at, m.Fold(at.prefix) == m.Fold(active.prefix), specs), nil
}

// On returns the environment as it is on a machine whose variables may differ.
func (e *Environment) On(m *machine.Machine) *Environment {
	if len(e.Overrides) > 0 {
		m = m.WithEnv(e.Overrides)
	}
	if slices.Equal(e.extra, pythonPath(m)) && slices.Equal(e.user, e.userSite(m)) && e.home == m.Getenv(HomeVariable) {
		return e
	}
	again := read(m, place{e.Prefix, e.Interpreter}, e.Active, e.specs)
	again.Overrides = e.Overrides
	return again
}

func read(m *machine.Machine, at place, active bool, specs Specs) *Environment {
	watched, failures := m.Watched()
	config := venvConfig(watched, at.prefix)
	e := &Environment{
		OS: m.OS, Prefix: at.prefix, Interpreter: at.interpreter, Active: active, Host: specs.Host(), specs: specs,
		Base: baseOf(m, at.prefix, config), Kind: kindOf(m, at.prefix, config),
	}
	e.Version = cmp.Or(versionOf(watched, at, config), versionOfDLL(m, e.Base))
	e.home = m.Getenv(HomeVariable)
	e.Fault = e.findFault(m, config)
	e.findPath(m, watched, config)
	e.readConda(m, watched)
	e.readPackages(m, watched)
	e.addStandalone(m)
	e.gatherGaps(failures())
	e.findOverlaps(m)
	e.findStrays(m)
	e.Stranded = e.findStranded(m)
	return e
}

// CondaPrefix returns the environment in which conda has its packages.
func (e *Environment) CondaPrefix() string { return cmp.Or(e.condaPrefix, e.Prefix) }

// Package returns the installed package of that name, or nil.
func (e *Environment) Package(name string) *Package { return e.named[name] }

// Family returns an installed package of that family, or nil.
func (e *Environment) Family(family string) *Package {
	return lists.First(e.Packages, func(p *Package) bool { return p.Family == family })
}

// Owner returns the package that installed a library, or nil.
func (e *Environment) Owner(library string) *Package {
	return lists.First(e.Packages, func(p *Package) bool {
		return slices.ContainsFunc(p.Libraries, func(l Library) bool {
			return l.Path == library || e.OS == machine.Windows && strings.EqualFold(l.Path, library)
		})
	})
}

// Holds reports whether a file is part of the environment, and not of the system around it.
func (e *Environment) Holds(file string) bool {
	within := func(dir string) bool {
		return machine.Within(path.Clean(file), dir) ||
			e.OS == machine.Windows && machine.Within(strings.ToLower(file), strings.ToLower(dir))
	}
	inConda := e.condaPrefix != e.Prefix && e.condaPrefix != "" && within(e.condaPrefix)
	return e.Kind != System && within(e.Prefix) || inConda || slices.ContainsFunc(e.Path, within)
}

func kindOf(m *machine.Machine, prefix string, config map[string]string) Kind {
	switch {
	case config["uv"] != "":
		return UV
	case config != nil, m.OS != machine.Windows && wasVenv(m, prefix):
		return Venv
	case strings.Contains(prefix, "/.pixi/envs/") || m.Exists(path.Join(prefix, "conda-meta/pixi")):
		return Pixi
	case m.IsDir(path.Join(prefix, "conda-meta")):
		return Conda
	case path.Base(path.Dir(prefix)) == "versions":
		return Pyenv
	}
	return System
}

func baseOf(m *machine.Machine, prefix string, config map[string]string) string {
	switch home := config["home"]; {
	case home == "":
		return prefix
	case m.OS == machine.Windows:
		return m.Abs(home)
	default:
		return path.Dir(path.Clean(home))
	}
}

// venvFile returns a prefix's pyvenv.cfg, which may also lie beside the interpreter, or "".
func venvFile(m *machine.Machine, prefix string) string {
	return lists.First([]string{path.Join(prefix, "pyvenv.cfg"), path.Join(prefix, "bin/pyvenv.cfg")}, m.Exists)
}

// venvConfig returns the settings of a virtual environment, or nil if prefix is none.
func venvConfig(m *machine.Machine, prefix string) map[string]string {
	file := venvFile(m, prefix)
	if file == "" {
		return nil
	}
	return input.VenvConfig.Read(m, file)
}

// abiFlags end the names of some interpreters and modules, and not those of the folders: python3.7m, python3.12d.
const abiFlags = "dm"

// freeThreaded adds the "t" of such a build, which its folders have and its interpreter's name may lack.
func freeThreaded(m *machine.Machine, prefix, version string) string {
	if !m.IsDir(path.Join(prefix, "lib/python"+version+"t")) {
		return version
	}
	plain, _ := m.Stat(path.Join(prefix, "bin/python"+version))
	marked, err := m.Stat(path.Join(prefix, "bin/python"+version+"t"))
	if err == nil && plain.ID == marked.ID || !m.IsDir(path.Join(prefix, "lib/python"+version)) {
		return version + "t"
	}
	return version
}

// versionOf returns the version as the environment's folders spell it.
func versionOf(m *machine.Machine, at place, config map[string]string) string {
	file, _ := m.Resolve(at.interpreter)
	version := strings.TrimPrefix(path.Base(file), "python")
	if at.interpreter != "" && strings.HasPrefix(version, "3.") && m.OS != machine.Windows {
		return freeThreaded(m, at.prefix, strings.TrimRight(version, abiFlags))
	}
	if numbers := strings.Split(cmp.Or(config["version"], config["version_info"]), "."); len(numbers) >= 2 {
		return freeThreaded(m, at.prefix, numbers[0]+"."+numbers[1])
	}
	// Conda has links such as python3.1 beside the real folder.
	for _, dir := range m.Below(at.prefix, "lib/python3.*") {
		if info, err := m.Lstat(dir); err == nil && !info.IsLink() {
			return strings.TrimPrefix(path.Base(dir), "python")
		}
	}
	return ""
}
