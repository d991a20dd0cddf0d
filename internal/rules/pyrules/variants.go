package pyrules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/choose"
	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/installer"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/report"
)

func capabilities(gpus []*system.GPU) (sms []int) {
	for _, gpu := range gpus {
		if gpu.SM != 0 {
			sms = append(sms, gpu.SM)
		}
	}
	return sms
}

// needsOf returns what a build for some GPUs must suit, which includes the others that were named.
func needsOf(c packageCase, gpus []*system.GPU, driver compat.Version) choose.Needs {
	models := lists.Map(gpus, func(gpu *system.GPU) compat.GPU { return gpu.GPU })
	on := choose.PlatformOf(c.System, c.Package.Env)
	if libraries := c.Libraries(); on.Arch == "" && len(libraries) > 0 { // the machine shows no loader
		on.Arch = libraries[0].File.Arch
	}
	return choose.Needs{Platform: on, GPUs: append(models, c.System.AlsoNamed...), Driver: driver}
}

// needsHere is needsOf for all of the machine's NVIDIA GPUs.
func needsHere(c packageCase) choose.Needs {
	return needsOf(c, c.System.Own(compat.NVIDIA), c.System.Module.Version)
}

// hasVariant reports whether the package's framework has a build for a major that this Python can install, as far as
// the table tells.
func hasVariant(c packageCase, major int) bool {
	builds := c.Framework.Builds
	_, found := choose.Variant(builds, major, needsHere(c))
	return found || builds.Variants == nil || installerOf(c, c.Package.Package).IsConda()
}

func fittingMajors(c *rules.Case, gpus []*system.GPU, driver compat.Version) []int {
	return compat.MajorsFor(toServe(c, gpus), driver)
}

// toServe returns the capabilities that a build for some GPUs must serve, which include those of the others that were
// named.
func toServe(c *rules.Case, gpus []*system.GPU) []int {
	sms := capabilities(gpus)
	for _, other := range c.System.AlsoNamed {
		if other.SM != 0 {
			sms = append(sms, other.SM)
		}
	}
	return sms
}

func hasRuntime(c packageCase, major int) bool {
	name := c.Package.Env.CUDAName("cudart", major)
	return name != "" && len(c.Copies(name)) > 0
}

// variantOnMachine is variantFor, if that major suits this machine's GPUs and driver.
func variantOnMachine(c packageCase, major int) []rules.Fix {
	k := c.Stack(report.CUDA)
	// Its cuDNN would be wanting all the same.
	if cudnn := gpulib.Of("libcudnn.so.9").Wheel(c.CUDAMajor()); c.Package.Env.Package(cudnn) != nil &&
		c.Framework.Traits.Preload != nil {
		return nil
	}
	// It must stay of one major with a suite that compiles through it.
	named := len(suiteUsers(c)) > 0
	byConda := installerOf(c, c.Package.Package).IsConda() // whose packages use no toolkit of the machine's
	if k == nil || named || byConda || major == c.CUDAMajor() ||
		!slices.Contains(fittingMajors(c.Case, rules.WouldUse(k), k.Driver), major) {
		return nil
	}
	return variantFor(c, major)
}

// variantFor replaces a package with its build for a major of CUDA, where it has one by a name that we know.
func variantFor(c packageCase, major int) []rules.Fix {
	p, builds := c.Package.Package, c.Framework.Builds
	tool := installerOf(c, p)
	switch {
	case c.OnWindows() && builds.NoneForWindows:
		return rules.Advise("run it in WSL 2: its current releases have no CUDA build for Windows")
	case tool.IsConda():
		return condaBuildFor(c, tool, major, p.Name)
	case builds.Source != nil:
		options := builds.Source.ForCUDA(toServe(c.Case, gpusFor(c.Case, report.CUDA)))
		compile := tool.Replace("--no-cache-dir", "--no-binary", p.Name, p.Name)
		return rules.AdviseCommand(fmt.Sprintf("build it for this GPU, with a toolkit for CUDA %d", major),
			tool.With(builds.Source.Variable, options, compile))
	}
	variant, found := choose.Variant(builds, major, needsHere(c))
	if !found || variant.OnlyForCPUBuild && p.BuiltFor.API != report.CPU {
		return rules.Advise(lists.NonEmpty([]string{builds.Advice})...)
	}
	old := []*python.Package{p}
	// An older release may lack the extra, and an installer would leave that release as it is.
	if variant.Upgrades {
		tool.Always = []string{"--upgrade"}
	}
	switch {
	case builds.Suite != "":
		isRight := func(o *python.Package) bool { return o.BuiltFor.CUDA() == major }
		return []rules.Fix{replaceSuite(c, slices.DeleteFunc(slices.Concat(suiteByMajor(c)...), isRight), major)}
	case variant.Adds:
		old = nil
	case variant.Replaces != "":
		stays := func(o *python.Package) bool { return !strings.HasPrefix(o.Name, variant.Replaces) }
		old = lists.Without(c.Package.Env.Packages, stays)
	}
	wanted := variant.For(p.Family, major)
	bringsCuDNN := variant.BringsCuDNN || strings.Contains(variant.Extras, "cudnn")
	if variant.Extras != "" && (bringsCuDNN || !hasRuntime(c, major)) {
		r, _ := pypi.ParseRequirement(wanted) // a test parses each
		r.Extras = strings.Split(variant.Extras, ",")
		wanted = r.String()
	}
	all := []string{wanted}
	if bringsCuDNN {
		displaced := otherCuDNN(c, major)
		if users := otherCUDAUsers(c, old); len(displaced) > 0 && len(users) > 0 {
			return rules.Advise(fmt.Sprintf("install %s in an environment of its own: its cuDNN would replace %s, "+
				"which %s may need", wanted, displaced[0], rules.Some(packageNames(users))))
		}
		old = slices.Concat(old, displaced)
		for _, limit := range choose.Limits(major, needsHere(c)) {
			all = append(all, limit.String())
		}
	}
	fix := swap(tool, packageNames(append(old, ofLaterMajor(c, major)...)), all, major)
	if variant.OnlyForCPUBuild { // which major it is for is not ours to choose
		fix.Text = "install " + wanted + ", for CUDA, in its place"
	}
	return []rules.Fix{fix}
}

// otherCuDNN returns the installed wheels of cuDNN whose files cuDNN 9 for a major of CUDA would overwrite.
func otherCuDNN(c packageCase, major int) []*python.Package {
	wanted := gpulib.Of("libcudnn.so.9").Wheel(major)
	return lists.Where(c.Package.Env.Packages, func(p *python.Package) bool {
		return p.Family == python.FamilyOf(wanted) && (p.Name != wanted || p.Release().Major() != 9)
	})
}

// otherCUDAUsers returns the frameworks for CUDA that would stay beside a package's new build.
func otherCUDAUsers(c packageCase, replaced []*python.Package) []*python.Package {
	return lists.Where(c.Package.Env.Packages, func(p *python.Package) bool {
		return p.IsFramework() && p.BuiltFor.CUDA() != 0 && p != c.Package.Package && !slices.Contains(replaced, p)
	})
}

// condaBuildFor advises conda's builds of some installed packages for a major of CUDA.
func condaBuildFor(c packageCase, tool installer.Tool, major int, names ...string) []rules.Fix {
	p, needs := c.Package, needsHere(c)
	var specs []choose.Spec
	for _, name := range names {
		installed := p.Env.Package(name)
		own := choose.ForConda(pypi.Requirement{Name: installed.Family}, true, needs)
		if name := installed.Conda.Name; name != "" && own[0].Build == "" && len(own) == 1 || installed.Standalone {
			own = []choose.Spec{{Name: cmp.Or(name, own[0].Name), Build: cudaBuilds(installed)}}
		}
		// A build that is for the CPU all the same would meet the pattern as it is.
		inNameOnly := installed.BuiltFor.API != report.CUDA && strings.Contains(installed.Conda.Build, "cuda")
		if inNameOnly && len(own) == 1 {
			own[0].Versions = ">" + installed.Conda.Version
		}
		specs = append(specs, own...)
	}
	cuda := condaCUDA(c, major)
	text := fmt.Sprintf("install the build of %s for CUDA %s", rules.Some(names), cuda.Versions[1:])
	// Not every package has a build for the newest major.
	if p.Package.BuiltFor.CUDA() == 0 && c.Framework.Builds.Source == nil {
		cuda.Versions = fmt.Sprint("<", major+1)
		text = "install a build of " + p.Env.Package(names[0]).Family + " for CUDA"
	}
	specs = append(specs, cuda)
	if p.Env.Conda("cudnn") != nil || p.Package.BuiltFor.API != report.CUDA && c.Framework.Builds.APIs != nil {
		specs = append(specs, choose.CondaLimits(needs)...)
	}
	return rules.AdviseCommand(text, tool.Add(lists.Map(specs, choose.Spec.String)...))
}

// condaCUDA keeps conda to a major of CUDA, and to what the driver can compile if the package hands it PTX.
func condaCUDA(c packageCase, major int) choose.Spec {
	var driver compat.Version
	if k := c.Stack(report.CUDA); k != nil {
		driver = k.Driver
	}
	return choose.CondaCUDA(major, driver, c.Package.Compiler.PTX)
}

// cudaBuilds matches conda's builds for CUDA that have the installed one's MPI, since another has other programs.
// It is "" for a package whose builds for CUDA do not say so, as CuPy's.
func cudaBuilds(installed *python.Package) string {
	switch words := strings.Split(installed.Conda.Build, "_"); {
	case installed.BuiltFor.API == report.CUDA && !strings.Contains(installed.Conda.Build, "cuda"):
		return ""
	case words[0] == "nompi":
		return "nompi*cuda*"
	case words[0] == "mpi" && len(words) > 1:
		return "mpi_" + words[1] + "*cuda*"
	}
	return "*cuda*"
}

// replaceSuite swaps some packages of the case's suite for their builds for one major.
func replaceSuite(c packageCase, old []*python.Package, major int) rules.Fix {
	variant := c.Framework.Builds.Variants[0]
	wanted := lists.Distinct(old, func(o *python.Package) string { return variant.For(o.Family, major) })
	// The new ones bring their own build of a package such as CuPy, which would overwrite this one's files.
	required := func(o *python.Package) []*python.Package { return c.Package.Env.Required(o) }
	brought := lists.Where(lists.FlatMap(old, required), func(o *python.Package) bool {
		return framework.Of(o.Family).Builds.NeedsVariant && o.BuiltFor.CUDA() != major
	})
	return swap(installerOf(c, c.Package.Package), packageNames(slices.Concat(old, brought)), wanted, major)
}

func swap(tool installer.Tool, old, wanted []string, major int) rules.Fix {
	command := tool.Add(wanted...)
	if len(old) > 0 {
		command = tool.Then(tool.Remove(old...), command)
	}
	return rules.Fix{
		Text:    fmt.Sprintf("install %s, for CUDA %d, in its place", rules.Some(wanted), major),
		Command: command,
	}
}
