package pyrules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/advice"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/workload"
	"github.com/gpuready/gpuready/report"
)

var toolkitOtherMajor = &rules.Rule{
	Code: cause.ToolkitOtherMajor,
	Explanation: "A package that compiles while it runs takes headers or a compiler from the toolkit that " +
		"CUDA_HOME, CUDA_PATH, nvcc or /usr/local/cuda leads to. " +
		"That must be of its own major of CUDA. Packages that bring their own do not care.",
	HiddenBy: []cause.Code{cause.NoGPU, cause.OtherVendor, cause.GPUTooOld, cause.DriverTooOld},
	Judge: func(general *rules.Case) []rules.Finding {
		c := asPackage(general)
		p := c.Package
		home, major := p.Compiler.Home, p.BuiltFor.CUDA()
		got := otherToolkit(c.Case, home.Dir, major)
		if got == nil || len(c.Missing()) > 0 {
			return nil
		}
		f := rules.Finding{
			Key:     home.By,
			Subject: []string{home.By, got.Home},
			API:     report.CUDA,
			Message: fmt.Sprintf("%s is built for CUDA %d, but %s "+
				"gives it %s to compile with", c.Name, major, home.By, got),
		}
		if driverLinks(c, got) {
			f.Severity = report.Warning
			f.Add(", which works only while this driver is able to link the result")
		}
		for _, t := range toolkitsFor(c.Case, major) {
			f.Offer(pointAt(c, t.Home))
			if home.By == gpuapi.CUDALink {
				f.Offer(pointLink(t.Home))
			}
		}
		if home.By != gpuapi.CUDALink && home.By != system.ByNVCC {
			f.Offer(advice.UnsetInstead(home.By))
		}
		f.Offer(variantOnMachine(c, got.Version.Major())...)
		by := home.By
		if by == system.ByNVCC {
			by = c.Framework.Traits.ToolkitVariable
		}
		f.Advise(fmt.Sprintf("install a toolkit for CUDA %d, and point %s at it", major, by))
		return []rules.Finding{f}
	},
}

// driverLinks reports whether what a toolkit's NVVM writes for the package goes to a driver and GPUs that take it.
func driverLinks(c packageCase, t *system.Toolkit) bool {
	k := c.Stack(report.CUDA)
	if k == nil || !c.Package.Compiler.DriverMayLink {
		return false
	}
	release, _ := compat.ReleaseOf(t.Version)
	knows, _ := compat.ReleaseOfDriver(k.Driver)
	return release.ISA != 0 && release.ISA <= knows.ISA &&
		lists.All(capabilities(rules.WouldUse(k)), func(sm int) bool { return sm >= release.MinSM })
}

var homeOtherMajor = &rules.Rule{
	Code: "home-other-major",
	Explanation: "A package runs on the system's CUDA libraries, and CUDA_HOME or CUDA_PATH names a toolkit of " +
		"another major. " +
		"The package does not read that variable, but whatever is built or compiled beside it will.",
	HiddenBy: []cause.Code{cause.ToolkitOtherMajor, cause.LibraryMissing, cause.DriverTooOld, cause.GPUTooOld},
	Judge: func(general *rules.Case) (findings []rules.Finding) {
		c := asPackage(general)
		p := c.Package
		major := p.BuiltFor.CUDA()
		ofSystem := func(library *loader.Library) bool { return fromSystemToolkit(c, library) }
		if major == 0 || !p.OnGPU || !slices.ContainsFunc(c.Libraries(), ofSystem) {
			return nil
		}
		for _, variable := range [...]string{"CUDA_HOME", "CUDA_PATH"} {
			got := otherToolkit(c.Case, c.Machine.Getenv(variable), major)
			if got == nil {
				continue
			}
			f := rules.Finding{Key: variable, API: report.CUDA, Severity: report.Warning}
			f.Subject = append(f.Subject, got.Home)
			f.Message = fmt.Sprintf("%s names %s, but %s runs on the system's CUDA %d: anything compiled for it "+
				"will use the wrong major version", variable, got, c.Name, major)
			for _, t := range toolkitsFor(c.Case, major) {
				f.Offer(pointVariable(c.Case, variable, t.Home))
			}
			f.Offer(advice.UnsetInstead(variable))
			findings = append(findings, f)
		}
		return findings
	},
}

func fromSystemToolkit(c packageCase, library *loader.Library) bool {
	return gpulib.Of(workload.NameOf(library)).Product == gpulib.CUDAToolkit && !c.Package.Env.Holds(library.Path)
}

// otherToolkit returns the toolkit in a folder, if it is known to be of another major.
func otherToolkit(c *rules.Case, dir string, major int) *system.Toolkit {
	if dir == "" || major == 0 {
		return nil
	}
	if t := c.System.ToolkitAt(report.CUDA, dir); t != nil && !t.Version.IsZero() && t.Version.Major() != major {
		return t
	}
	return nil
}

// toolkitsFor returns the toolkits of one major of CUDA, or for 0 all.
func toolkitsFor(c *rules.Case, major int) []*system.Toolkit {
	return lists.Where(c.System.Toolkits(), func(t *system.Toolkit) bool {
		return t.API == report.CUDA && (major == 0 || t.Version.Major() == major)
	})
}

// pointVariable is one of several ways, which sets a variable to a folder.
func pointVariable(c *rules.Case, variable, dir string) rules.Fix {
	dir = c.Machine.Native(dir)
	return rules.Fix{Text: "point " + variable + " at " + dir, Env: rules.Set(variable, dir), Instead: true}
}

// pointLink is another, which makes a toolkit the default one.
func pointLink(home string) rules.Fix {
	link := &rules.Link{Name: gpuapi.CUDALink, Target: home}
	return rules.Fix{Text: "point " + link.Name + " at " + home, Link: link, Instead: true}
}

// pointAt makes the package take a toolkit, by the variable that it reads.
func pointAt(c packageCase, home string) rules.Fix {
	variable, option := c.Framework.Traits.ToolkitVariable, c.Framework.Traits.ToolkitOption
	if own := c.Package.Compiler.HomeVariable; own != "" {
		return pointVariable(c.Case, own, home)
	}
	if by := c.Package.Compiler.Home.By; by == "CUDA_PATH" {
		return pointVariable(c.Case, by, home)
	}
	fix := pointVariable(c.Case, cmp.Or(variable, "CUDA_HOME"), home)
	if option != "" {
		isThat := func(flag string) bool { return strings.HasPrefix(flag, option) }
		others := slices.DeleteFunc(strings.Fields(c.Machine.Getenv(variable)), isThat)
		fix.Env[variable] = new(strings.Join(append(others, option+*fix.Env[variable]), " "))
	}
	return fix
}
