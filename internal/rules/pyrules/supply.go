package pyrules

import (
	"cmp"
	"path"
	"strings"

	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/advice"
	"github.com/gpuready/gpuready/report"
)

func pinned(packages []*python.Package) []string {
	return lists.Distinct(packages, func(p *python.Package) string {
		if p.Conda.Name != "" {
			return p.Conda.Name + "==" + p.Conda.Version
		}
		return p.Name + "==" + p.Version
	})
}

// ownRemedy returns what a package's makers offer: an extra that brings all that it needs, or a release that needs
// less.
func ownRemedy(c packageCase, names []string) []rules.Fix {
	p, builds, since := c.Package, c.Framework.Builds, c.Framework.Traits.NoCuDNNSince
	tool := installerOf(c, p.Package)
	inWheels := func(name string) bool { return len(p.Env.InWheels(c.Machine, name)) > 0 }
	onlyCuDNN := lists.All(names, func(name string) bool { return strings.Contains(name, "cudnn") })
	switch {
	case tool.IsConda():
	case since != "" && onlyCuDNN:
		return []rules.Fix{upgrade(c, ">="+since, "a release that needs no cuDNN")}
	case !p.FindsWheels:
	case builds.VariantBringsCUDA && c.CUDAMajor() == 0:
		return c.OtherBuild(gpusFor(c.Case, report.CUDA), c.System.Module.Version)
	case builds.Extra != "" && !lists.All(names, inWheels):
		wanted := []string{p.Name + "[" + builds.Extra + "]==" + p.Version}
		for _, name := range names {
			if known := gpulib.Of(name); known.Stem == "cudnn" && cudnnLimit(c, known) != "" {
				wanted = append(wanted, withLimit(c, known, known.Wheel(c.CUDAMajor())))
			}
		}
		command := tool.Add(wanted...)
		return rules.AdviseCommand("install it with all of NVIDIA's wheels that it needs", command)
	}
	return nil
}

// upgrade advises a newer release of the package, within versions if that is not "".
func upgrade(c packageCase, versions, to string) rules.Fix {
	p := c.Package
	tool, args := installerOf(c, p.Package), []string{"--upgrade", p.Name + versions}
	if p.ExtendsHost && !tool.IsConda() { // the newest release may ask for another host
		args = []string{p.Name + cmp.Or(versions, ">"+p.Release().String()), held(p.Host.Package)}
	}
	return rules.Fix{Text: "upgrade " + p.Name + " to " + to, Command: InstallCommand(c.Case, p.Package, args...)}
}

// installLibraries advises NVIDIA's own packages, unless the wheels are there already or would replace those of another
// package.
func installLibraries(c packageCase, names []string) []rules.Fix {
	p, major := c.Package, c.CUDAMajor()
	tool := installerOf(c, p.Package)
	if !tool.IsConda() && !wheelsSuit(c) {
		return nil
	}
	var wanted []string
	for _, name := range names {
		known := gpulib.Of(name)
		spec := known.PackagesFor(major, toServe(c.Case, gpusFor(c.Case, report.CUDA))).Conda
		if tool.IsConda() && path.Ext(name) == ".so" { // such a link is in a package of its own
			holdsLink := func(unmet string) bool { return strings.HasSuffix(unmet, known.Stem+"-dev") }
			spec = cmp.Or(lists.First(p.Env.Unmet(p.Package), holdsLink), spec)
		} else if have := p.Env.Conda(spec); tool.IsConda() && have != nil && known.Product == gpulib.CUDAToolkit {
			spec += "!=" + have.Version // which is of another major, and would be left
		} else if !tool.IsConda() {
			wheel := known.Wheel(major)
			if len(p.Env.InWheels(c.Machine, name)) > 0 {
				continue
			}
			have := p.Env.Package(wheel)
			if isNVIDIAWheel(have) && len(p.Env.Requiring(have)) > 0 && pinOf(c, wheel).Name == "" && !p.Needs(wheel) {
				return nil
			}
			spec = withLimit(c, known, wheelToInstall(c, known))
		}
		if spec == "" {
			return nil
		}
		wanted = lists.AppendNew(wanted, spec)
	}
	if len(wanted) == 0 {
		return nil
	}
	fix := rules.Fix{Text: "install NVIDIA's libraries in the environment", Command: tool.Add(wanted...)}
	switch {
	case tool.IsConda():
		fix.Command = tool.Add(append(wanted, condaCUDA(c, major).String())...)
	case p.FindsWheels:
	case wantsToolkit(c):
		return nil
	case p.Env.OS == machine.Windows && !searchesPath(c.Case):
		return nil
	default:
		fix.Text += ", and put their folders in " + advice.LibraryPath(c.Case)
		fix.Command = tool.Then(fix.Command, exportWheels(c))
	}
	return []rules.Fix{fix}
}

// wheelsSuit reports whether NVIDIA's wheels can be advised. Before CUDA 13, those for Arm are for servers and do not
// run on a Jetson.
func wheelsSuit(c packageCase) bool {
	p, k := c.Package, c.Stack(report.CUDA)
	onJetson := k != nil && rules.OnJetson(k) && c.CUDAMajor() < 13
	return !onJetson && !p.OnSystemCUDA && (!p.ExtendsHost || !p.Host.OnSystemCUDA)
}

// easeByOrder makes a warning of libraries that a package misses, if a line of Python before it would load them all.
func easeByOrder(c packageCase, f *rules.Finding, names []string) {
	p := c.Package
	inHost := func(name string) bool { return p.Host.Workload.Process.Find(name) != nil }
	var where, fix string
	switch preload, core := c.Framework.Traits.Preload, p.Env.LibraryName(p.Env.Host.Core); {
	case p.Host != nil && p.Host.Workload.Opens() && c.Before.Find(core) == nil && lists.All(names, inHost):
		where, fix = p.Host.Name+" is imported", "import "+p.Host.Name+" before "+p.Name
	case preload != nil && p.WorksPreloaded:
		where, fix = preload.Call+" is called", "call "+preload.Call+" before "+preload.Before
	default:
		return
	}
	f.Severity, f.Message = report.Warning, f.Message+"; it works only where "+where+" first"
	f.Fixes = append(rules.Advise(fix), f.Fixes...)
}
