package pyrules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/input"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/report"
)

var requirementRefused = &rules.Rule{
	Code: "requirement-refused",
	Explanation: "A framework cannot be imported with the installed version of a package that it requires: JAX with " +
		"an older ml_dtypes or with NumPy 1, or TensorFlow with an older protobuf. " +
		"Other versions that are not as required raise nothing, since they mostly work.",
	Examine: func(e *rules.Exam) (findings []rules.Finding) {
		for _, p := range e.Python.Packages {
			findings = append(append(findings, clashes(e, p)...), refusedBy(e, p)...)
		}
		return findings
	},
}

// refusedBy returns a finding for each of a package's own checks of its requirements that fails.
func refusedBy(e *rules.Exam, p *python.Package) (findings []rules.Finding) {
	for _, check := range framework.Of(p.Family).Traits.RequirementChecks {
		have, wanted := e.Python.Package(check.Name), named(alwaysRequired(e.Python, p), check.Name)
		switch requirement := wanted.Name + wanted.Versions; {
		case have == nil || p.Twice || have.Twice:
		case failsCheck(e, p, have, wanted, check):
			findings = append(findings, rules.Finding{
				Key: p.Name + " " + have.Name, Subject: []string{p.Name, have.Name}, Packages: withCore(p),
				Message: fmt.Sprintf("%s cannot be imported: it needs %s, and %s is installed",
					p, requirement, have.Version),
				Fixes: rules.AdviseCommand("install the "+have.Name+" that it needs",
					installIn(e.Case, e.Python, have, requirement)),
			})
		case check.OnNumPy && findings == nil: // an earlier fix may well change NumPy
			findings = unfitForNumPy(e, p, have, wanted)
		}
	}
	return findings
}

// unfitForNumPy is for a compiled requirement of p that cannot be imported with the installed major of NumPy.
func unfitForNumPy(e *rules.Exam, p, have *python.Package, wanted python.Requirement) []rules.Finding {
	numpy := e.Python.Package("numpy")
	if numpy == nil || numpy.Twice || numpy.Release().IsZero() {
		return nil
	}
	f := rules.Finding{
		Key: p.Name + " " + have.Name, Subject: []string{p.Name, have.Name, numpy.Name}, Packages: withCore(p),
	}
	isOld := func(l python.Library) bool { return l.File != nil && asksForNumPy1(l.File) }
	needs := named(alwaysRequired(e.Python, have), numpy.Name)
	switch {
	case numpy.Release().Major() < needs.Floor().Major():
		f.Message = fmt.Sprintf("%s cannot be imported: it loads %s, which needs numpy%s, and %s is installed",
			p, have, needs.Versions, numpy.Version)
	case !numpy.Before("2") && slices.ContainsFunc(have.Libraries, isOld) &&
		!slices.ContainsFunc(p.ImportLibraries(), isOld): // then it is the package itself that is at fault
		f.Message = fmt.Sprintf("%s cannot be imported: it loads %s, which was built for NumPy 1, and NumPy is %s",
			p, have, numpy.Version)
	default:
		return nil
	}
	other := strings.TrimSuffix(have.Name+"!="+have.Version+","+wanted.Versions, ",")
	f.AdviseCommand("install a release of "+have.Name+" for that NumPy",
		installIn(e.Case, e.Python, have, other, "numpy=="+numpy.Version))
	return []rules.Finding{f}
}

// withCore returns a package with the compiled ones that are of no use without it.
func withCore(p *python.Package) []*python.Package {
	if core := framework.Of(p.Family).Builds.Core; core != nil {
		return []*python.Package{p, {Name: core.Family}, {Name: core.Plugin}}
	}
	return []*python.Package{p}
}

func failsCheck(e *rules.Exam, p, have *python.Package, r python.Requirement, check framework.RequirementCheck) bool {
	floor := r.Floor()
	if have.Release().IsZero() || !isOlderMinor(have, r) {
		return false
	} else if check.File == "" {
		return have.Release().Major() < floor.Major()
	}
	return input.PythonSource.Read(e.Machine, path.Join(p.Site, check.File), check.PhraseFor(floor))
}

var builtForNumPy1 = &rules.Rule{
	Code: "built-for-numpy-1",
	Explanation: "A module that was compiled with NumPy 1 cannot use NumPy 2, which says \"_ARRAY_API not found\". " +
		"Most packages then cannot be imported. torch can, and fails where a tensor meets an array.",
	Judge: func(general *rules.Case) []rules.Finding {
		c := asPackage(general)
		if c.Framework.Traits.NoNumPy {
			return nil
		}
		p := c.Package
		numpy := p.Env.Package("numpy")
		if numpy == nil || numpy.Twice || numpy.Before("2") {
			return nil
		}
		old := lists.First(p.Libraries, func(l python.Library) bool {
			return l.File != nil && loadsFile(c, l.Path) && asksForNumPy1(l.File)
		})
		if old.File == nil {
			return nil
		}
		f := rules.Finding{
			Key: p.Name, Local: true, Subject: []string{numpy.Name, path.Base(old.Path)},
			Message: fmt.Sprintf("%s was built for NumPy 1, and cannot be imported with NumPy %s",
				c.Name, numpy.Version),
			Evidence: []string{old.Path + " knows only the C interface of NumPy 1"},
		}
		if c.Framework.Traits.NumPyOptional || p.ExtendsHost && !p.Needs(numpy.Name) {
			f.Severity = report.Warning
			f.Message = fmt.Sprintf("%s was built for NumPy 1, and cannot exchange arrays with NumPy %s",
				c.Name, numpy.Version)
		}
		needsNew := func(other *python.Package) bool {
			return named(alwaysRequired(p.Env, other), numpy.Name).Floor().Major() >= 2
		}
		// An installer would not look at those that the command does not name, and would leave them broken.
		text, others := "go back to NumPy 1", packageNames(lists.Where(p.Env.Packages, needsNew))
		if len(others) > 0 {
			text += ", with releases of " + rules.Some(others) + " that allow it"
		}
		f.AdviseCommand(text, InstallCommand(general, numpy, append([]string{"numpy<2"}, others...)...))
		f.Advise("or install a release of " + p.Name + " that was built for NumPy 2")
		return []rules.Finding{f}
	},
}

// asksForNumPy1 goes by the module that NumPy's headers import. Those of NumPy 2 try its new name first.
func asksForNumPy1(file *object.File) bool {
	usesCapsules := false
	for symbol := range file.Imports() {
		usesCapsules = usesCapsules || symbol.Name == "PyCapsule_GetPointer"
	}
	if !usesCapsules { // which saves searching the libraries that know nothing of Python
		return false
	}
	const module = "core._multiarray_umath"
	names := slices.Concat(file.Strings(".rodata", module), file.Strings(".rdata", module))
	return slices.Contains(names, "numpy."+module) && !slices.Contains(names, "numpy._"+module)
}

func clashes(e *rules.Exam, p *python.Package) (findings []rules.Finding) {
	for _, clash := range framework.Of(p.Family).Traits.Clashes {
		if have := e.Python.Package(clash.Name); have != nil && !have.Before(clash.Since) && p.Before(clash.Mended) {
			args := []string{p.Name + ">=" + clash.Mended}
			if host := e.Python.Package(e.Python.Host.Name); host != nil {
				args = append(args, held(host))
			}
			findings = append(findings, rules.Finding{
				Key: p.Name + " " + have.Name, Subject: []string{p.Name, have.Name}, Packages: withCore(p),
				Message: fmt.Sprintf("%s cannot be imported beside %s", p, have),
				Fixes:   rules.AdviseCommand("upgrade it", installIn(e.Case, e.Python, p, args...)),
			})
		}
	}
	return findings
}
