package run

import (
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/words"
)

// maxScript is how much of a script is searched for imports. A longer one may import anything.
const maxScript = 1 << 20

var (
	// runsOthers are the standard modules that run code which a script does not name.
	runsOthers = []string{
		"importlib", "runpy", "subprocess", "unittest", "doctest", "pdb", "cProfile", "profile", "timeit", "trace",
		"pickle", "code",
	}
	// usesNoGPU are common packages that import no GPU package.
	usesNoGPU = []string{
		"pip", "setuptools", "numpy", "scipy", "pandas", "matplotlib", "PIL", "yaml", "tqdm", "requests",
	}
)

// A pythonUse is what the interpreter's arguments show.
type pythonUse struct {
	// imports are the top-level modules that the code names, sorted.
	imports []string
	// opaque means that it may import anything else too.
	opaque bool
	// noVariables is set by -E and -I, and noUserSite by -s and -I.
	noVariables, noUserSite bool
}

// ignored returns the changes of variables that have the effect of the interpreter's options.
func (u pythonUse) ignored() map[string]*string {
	env := map[string]*string{}
	if u.noVariables {
		env["PYTHONPATH"], env["PYTHONNOUSERSITE"], env[python.HomeVariable] = nil, nil, nil
	}
	if u.noUserSite {
		env["PYTHONNOUSERSITE"] = new("1")
	}
	return env
}

func readPythonUse(m *machine.Machine, args []string) (u pythonUse) {
	for ; len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-'; args = args[min(1, len(args)):] {
		flags, option, value := args[0][1:], byte(0), ""
		if flags[0] == '-' {
			continue
		}
		if at := strings.IndexAny(flags, "cmWX"); at >= 0 {
			flags, option, value = flags[:at], flags[at], flags[at+1:]
			if value == "" && len(args) > 1 {
				args, value = args[1:], args[1]
			}
		}
		u.noVariables = u.noVariables || strings.ContainsAny(flags, "EI")
		u.noUserSite = u.noUserSite || strings.ContainsAny(flags, "sI")
		u.opaque = u.opaque || strings.Contains(flags, "i")
		switch option {
		case 'c':
			return u.reading(m, value, ".")
		case 'm':
			return u.reading(m, "import "+value, ".")
		}
	}
	// Only a regular file is read: anything else may be the command's input.
	if len(args) == 0 || args[0] == "-" || machine.Within(m.Abs(args[0]), "/dev") ||
		machine.Within(m.Abs(args[0]), "/proc") {
		u.opaque = true
		return u
	}
	source, err := m.Head(args[0], maxScript)
	u.opaque = u.opaque || len(source) == maxScript || err != nil && m.Exists(args[0]) ||
		strings.ContainsRune(string(source), 0)
	script, _ := m.Resolve(args[0])
	return u.reading(m, string(words.Decode(source)), path.Dir(script))
}

// reading adds the imports of some code, which has its own modules in dir.
func (u pythonUse) reading(m *machine.Machine, source, dir string) pythonUse {
	u.opaque = u.opaque || words.ContainsAny(source, "__import__", "exec(")
	for _, statement := range words.SplitAny(source, "\r\n;:") {
		keyword, names, _ := strings.Cut(strings.ReplaceAll(strings.TrimSpace(statement), "\t", " "), " ")
		if from, _, ok := strings.Cut(names, " import"); keyword == "from" && ok {
			names = from
		} else if keyword != "import" {
			continue
		}
		for name := range strings.SplitSeq(names, ",") {
			name = strings.TrimSpace(name) + " "
			u.imports = append(u.imports, name[:strings.IndexAny(name, ". #\\/")])
		}
	}
	u.imports = lists.SortedSet(u.imports)
	u.opaque = u.opaque || slices.ContainsFunc(u.imports, func(name string) bool {
		return name == "" || slices.Contains(runsOthers, name) || hasModule(m, dir, name)
	})
	return u
}

func hasModule(m *machine.Machine, dir, name string) bool {
	return m.Exists(path.Join(dir, name+".py")) || m.IsDir(path.Join(dir, name))
}

// provides reports whether a case is the package that an import of module gets.
func provides(c *rules.Case, module string) bool {
	p := pyimport.PackageOf(c.Workload)
	return p != nil && strings.HasPrefix(strings.ReplaceAll(p.Family, "-", "_")+"_", module+"_")
}

// imported returns the packages that the command names, with those that they need.
func (r *runner) imported(t *judge.Trial) []*rules.Case {
	named := lists.Where(t.Cases, func(c *rules.Case) bool {
		return slices.ContainsFunc(r.command.imports, func(module string) bool { return provides(c, module) })
	})
	return lists.Where(t.Cases, func(c *rules.Case) bool {
		return c.Package != nil && slices.ContainsFunc(named, func(user *rules.Case) bool {
			return user == c || pyimport.PackageOf(user.Workload).Needs(c.Package.Project)
		})
	})
}

// mayUse leaves out of a trial's cases the packages that the command plainly does not import.
func (r *runner) mayUse(t *judge.Trial) []*rules.Case {
	mayImportOthers := func(module string) bool {
		if slices.Contains(usesNoGPU, module) ||
			slices.ContainsFunc(t.Cases, func(c *rules.Case) bool { return provides(c, module) }) {
			return false
		}
		return r.python.Package(python.NormalName(module)) != nil ||
			slices.ContainsFunc(r.python.Path, func(dir string) bool {
				return hasModule(t.System.Machine, dir, module)
			})
	}
	if r.python == nil || r.command.opaque || slices.ContainsFunc(r.command.imports, mayImportOthers) {
		return t.Cases
	}
	return append(r.imported(t), t.Cases[0])
}
