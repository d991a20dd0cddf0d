package pyrules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/choose"
	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/advice"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/loading"
	"github.com/gpuready/gpuready/report"
)

// lackingHeaders completes the finding about a package that includes CUDA's headers in its kernels.
func lackingHeaders(c packageCase, f *rules.Finding) {
	p, tool, major := c.Package, installerOf(c, c.Package.Package), c.CUDAMajor()
	f.Message = c.Name + " needs CUDA's headers to compile its kernels, and does not find them"
	if len(c.Missing()) > 0 || !hasRuntime(c, major) { // more than the headers is missing
		f.HiddenBy = []cause.Code{cause.LibraryMissing}
	}
	blameAstray(c, f)
	if p.Compiler.Astray.Dir == "" {
		for _, t := range toolkitsFor(c.Case, major) {
			f.Offer(pointAt(c, t.Home))
		}
	}
	// They must be of NVRTC's own release.
	runtime, release := gpulib.Of("libcudart.so").Wheel(major), ""
	var version compat.Version
	if nvrtc := p.Compiler.NVRTC; nvrtc != nil {
		version = releaseOfTool(c, nvrtc.Path)
	} else if wheel := p.Env.Package(gpulib.Of("libnvrtc.so").Wheel(major)); wheel != nil {
		version = wheel.Release()
	}
	if !version.IsZero() {
		release = fmt.Sprintf("==%d.%d.*", version.Major(), version.Minor())
	}
	switch {
	case tool.IsConda():
		f.AdviseCommand("install them in the environment", tool.Add("cuda-cudart-dev"))
	case p.Compiler.HeadersInWheel && p.Env.Package(runtime) != nil:
		f.AdviseCommand("reinstall the wheel that holds them", tool.Replace("--no-deps", runtime+release))
	case p.Compiler.HeadersInWheel:
		f.AdviseCommand("install the wheel that holds them", tool.Add(runtime+release))
	default:
		f.Advise(fmt.Sprintf("install a toolkit for CUDA %d with its headers, and point %s at it",
			major, c.Framework.Traits.ToolkitVariable))
	}
	nameDependants(c, f)
}

// withHeaders adds the runtime to some missing libraries if the package also lacks the headers, which its wheel holds.
func withHeaders(c packageCase, names []string) []string {
	if p := c.Package; p.Compiler.HeadersInWheel && lacksHeaders(c) {
		return lists.AppendNew(slices.Clone(names), p.Env.CUDAName("cudart", c.CUDAMajor()))
	}
	return names
}

func lacksHeaders(c packageCase) bool {
	return slices.ContainsFunc(c.Package.Lacks, func(lack pyimport.Lack) bool { return lack.Kind == pyimport.Headers })
}

// wantsToolkit reports whether the package sought its compiler in a toolkit's folder, which wheels on the loader's path
// cannot stand in for.
func wantsToolkit(c packageCase) bool { return c.Package.Compiler.Astray.Dir != "" && !lacksHeaders(c) }

// blameAstray names the variable or link that led a package to a folder without the part that it sought, and leads it
// to a toolkit instead.
func blameAstray(c packageCase, f *rules.Finding) {
	home, m := c.Package.Compiler.Astray, c.Machine
	if home.Dir == "" {
		return
	}
	var fixes []rules.Fix
	_, err := m.Lstat(home.Dir)
	dangles := err == nil && !m.Exists(home.Dir)
	for _, t := range toolkitsFor(c.Case, c.CUDAMajor()) {
		if m.SameFile(t.Home, home.Dir) && m.IsDir(home.Dir) {
			continue
		}
		fixes = append(fixes, pointAt(c, t.Home))
		if home.By == gpuapi.CUDALink && dangles {
			fixes = append(fixes, pointLink(t.Home))
		}
	}
	switch {
	case dangles:
		f.Add("; it falls back on the default toolkit, but ")
		loading.AddBrokenLink(m, f, home.Dir)
	case home.By == gpuapi.CUDALink:
	case !m.IsDir(home.Dir):
		f.Add(fmt.Sprintf("; %s sends it to %s, which is gone", home.By, home.Dir), home.By, home.Dir)
		fixes = append(fixes, advice.UnsetInstead(home.By))
	default:
		f.Add(fmt.Sprintf("; %s sends it to %s", home.By, home.Dir), home.By, home.Dir)
	}
	f.Fixes = append(fixes, f.Fixes...)
}

// easeByFeature makes a warning of missing libraries that only some of a package's functions use.
func easeByFeature(c packageCase, f *rules.Finding, names []string) {
	traits := c.Framework.Traits
	optional := traits.FeatureLibraries
	if len(c.Package.Env.Requiring(c.Package.Package)) > 0 {
		optional = slices.Concat(optional, traits.UnusedByDependants)
	}
	if lists.All(names, func(name string) bool { return slices.Contains(optional, gpulib.Of(name).Stem) }) {
		f.Severity = report.Warning
		f.Add("; only the functions that call into " + rules.Some(lists.Distinct(names, componentOf)) + " will fail")
	}
}

func componentOf(library string) string { return gpulib.Of(library).Component }

// nameDependants says which packages of a suite compile through this one, since those are what their users know.
func nameDependants(c packageCase, f *rules.Finding) {
	if users := suiteUsers(c); len(users) > 0 {
		f.Add("; the kernels of "+rules.Some(users)+" are compiled through it", users...)
	}
}

func suiteUsers(c packageCase) []string {
	if c.Framework.Traits.ToolkitVariable == "" { // it compiles nothing
		return nil
	}
	ofSuite := func(p *python.Package) bool { return framework.Of(p.Family).Builds.Suite != "" }
	return packageNames(lists.Where(c.Package.Env.Requiring(c.Package.Package), ofSuite))
}

// requirementOf returns the versions of a package that the case's own asks for. NVIDIA numbers its bindings as CUDA, so
// a range that spans majors is narrowed to that of the libraries which are installed.
func requirementOf(c packageCase, name string) string {
	p := c.Package
	requires := func(user *python.Package) []python.Requirement { return user.Requires }
	all := lists.FlatMap(p.Env.Required(p.Package), requires)
	versions := lists.First(all, func(r python.Requirement) bool { return r.Name == name && !r.Optional }).Versions
	if slices.Contains(p.Spec.CUDAOf, name) {
		for _, major := range fittingMajors(c.Case, gpusFor(c.Case, report.CUDA), c.System.Module.Version) {
			if hasRuntime(c, major) {
				return strings.TrimPrefix(fmt.Sprintf("%s,==%d.*", versions, major), ",")
			}
		}
	}
	return versions
}

// ofLaterMajor returns the wheels that cuda-pathfinder would go on taking after the package was swapped for its build
// for an earlier major of CUDA, since it takes the newest that it finds.
func ofLaterMajor(c packageCase, major int) []*python.Package {
	p := c.Package
	if major >= p.BuiltFor.CUDA() || !p.Needs("cuda-pathfinder") && c.Framework.Builds.Extra == "" {
		return nil
	}
	// Another framework would no longer be imported without its own.
	needed := p.Env.Required(lists.Where(otherCUDAUsers(c, nil), func(other *python.Package) bool {
		return choose.Everyday(other.Family) != choose.Everyday(p.Family) &&
			framework.Of(other.Family).Builds.Suite == ""
	})...)
	folder := fmt.Sprintf("/nvidia/cu%d/", p.BuiltFor.CUDA())
	inFolder := func(l python.Library) bool { return strings.Contains(l.Path, folder) }
	return lists.Where(p.Env.Packages, func(wheel *python.Package) bool {
		return slices.ContainsFunc(wheel.Libraries, inFolder) && !slices.Contains(needed, wheel)
	})
}

// absentRequirement advises the wheels that the package or its dependencies require, that are not installed, and whose
// names show that they hold some missing libraries: nvidia-libnvcomp-cu12 has libnvcomp.so.5.
func absentRequirement(c packageCase, libraries []string) []rules.Fix {
	p, tool := c.Package, installerOf(c, c.Package.Package)
	var wanted []string
	for _, user := range p.WithDependencies() {
		for _, r := range user.Requires {
			holds := func(library string) bool {
				stem, _, _ := strings.Cut(library, ".so")
				parts := strings.Split(r.Name, "-")
				return slices.Contains(parts, stem) || slices.Contains(parts, strings.TrimPrefix(stem, "lib"))
			}
			if !r.Optional && !tool.IsConda() && p.Env.Package(r.Name) == nil && slices.ContainsFunc(libraries, holds) {
				wanted = lists.AppendNew(wanted, r.Name+r.Versions)
			}
		}
	}
	if wanted == nil {
		return nil
	}
	return rules.AdviseCommand("install what it requires", tool.Add(wanted...))
}
