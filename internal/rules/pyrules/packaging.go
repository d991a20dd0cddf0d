package pyrules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/advice"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/workload"
	"github.com/gpuready/gpuready/report"
)

// NewCase is rules.NewCase for a workload that may be a package. Its fixes then speak of pip, uv or conda.
func NewCase(s *system.System, w *workload.Workload) *rules.Case {
	c := rules.NewCase(s, w)
	if p := pyimport.PackageOf(w); p != nil {
		c.Packaging = packageCase{c, p, framework.Of(p.Family)}
	}
	return c
}

// A packageCase is the case of a package in a Python environment. It is that case's Packaging.
type packageCase struct {
	*rules.Case
	Package   *pyimport.Package
	Framework *framework.Framework
}

// asPackage takes a case that NewCase made of a package.
func asPackage(c *rules.Case) packageCase {
	own, _ := c.Packaging.(packageCase)
	return own
}

// Amend completes a finding about a package's build with what chose that build, and how to get another.
func (c packageCase) Amend(f *rules.Finding) {
	p := c.Package
	doubtAbsence(c, f)
	blameCuDNN(c, f)
	adviseFloor(c, f)
	if c.Framework.Traits.OpenCLUnasked && f.API == report.OpenCL && c.Opens() {
		f.Severity, f.Unusable = report.Note, true
	}
	if f.Is(cause.WindowsRuntime) {
		f.Fixes = append(withoutForgottenDLL(c), f.Fixes...)
	}
	if !f.Is(cause.NoDeviceCode, cause.PTXTooNew, cause.GPUTooOld, cause.DriverTooOld, cause.CPUOnlyBuild,
		cause.ExtensionMismatch, cause.LibraryMissing, cause.SymbolMissing, cause.PackagePartMissing,
		cause.ExecutableStack) {
		return
	}
	if since := c.Framework.Traits.NoExecStackSince; since != "" && f.Is(cause.ExecutableStack) {
		f.Fixes = slices.Insert(f.Fixes, 0, upgrade(c, ">="+since, "a release that does not ask for one"))
	}
	if variable := c.Framework.Traits.LibraryVariable; variable != "" {
		if value := c.Machine.Getenv(variable); value != "" {
			blame(f, fmt.Sprintf("%s=%s chose that library", variable, value), advice.UnsetInstead(variable))
		}
	}
	if p.Hides != nil {
		blameHiding(c, f, p.Package)
	} else if p.ExtendsHost && p.Host.Hides != nil {
		blameHiding(c, f, p.Host.Package)
	}
}

// Causes lists what explains a library or symbol that a package lacks, besides the rule's own causes.
func (c packageCase) Causes() []cause.Code {
	causes := []cause.Code{cause.ExtensionMismatch, cause.WheelsSkewed, cause.CuDNNMixed}
	if len(c.Package.Losses) > 0 {
		causes = append(causes, cause.PackageIncomplete)
	}
	if c.Package.GPUOnly {
		causes = append(causes, cause.NoGPU)
	}
	if len(overlaps(c)) > 0 {
		causes = append(causes, cause.PackagesOverlap)
	}
	if len(suiteByMajor(c)) > 1 {
		causes = append(causes, cause.MajorsMixed)
	}
	if len(outOfStep(c)) > 0 {
		causes = append(causes, cause.ReleasesMixed)
	}
	// Libraries that this driver could not run anyway are not worth installing.
	k := c.Stack(report.CUDA)
	if k != nil && c.CUDAMajor() != 0 && !slices.Contains(compat.MajorsFor(nil, k.Driver), c.CUDAMajor()) {
		causes = append(causes, cause.DriverTooOld)
	}
	return causes
}

// Update advises a newer release of conda's package that holds a library.
func (c packageCase) Update(file string) []rules.Fix {
	for _, p := range installersOf(c, file) {
		if tool := installerOf(c, p); tool.IsLikeConda() {
			return rules.AdviseCommand("update "+p.String()+", which holds that copy",
				tool.Command("update", "-c", "conda-forge", p.Name))
		}
	}
	return nil
}

// BuildForMac says how to get a package for a processor of the Mac's.
func (c packageCase) BuildForMac(arch string) rules.Fix {
	setting := "-DCMAKE_OSX_ARCHITECTURES=" + rules.AppleArch(arch)
	p, tool := c.Package, installerOf(c, c.Package.Package)
	fix := rules.Fix{Text: "install it again, for " + rules.AppleArch(arch)}
	if tool.IsConda() { // which would take the same build for installed, as an environment is for one processor
		fix.Text += ", with pip or in a new conda environment for that processor"
		return fix
	}
	// The installer's cache holds the wheel that it built wrongly.
	fix.Command = tool.Replace("--no-deps", "--no-cache-dir", held(p.Package))
	if source := c.Framework.Builds.Source; source != nil {
		if arch == "aarch64" {
			setting += " " + source.ForMetal
		}
		fix.Command = tool.With(source.Variable, setting, fix.Command)
	}
	return fix
}

// Install returns the ways to do without some missing libraries, or to get them without root.
func (c packageCase) Install(names []string) []rules.Fix {
	if slices.ContainsFunc(names, func(name string) bool { return gpulib.APIOf(name) != report.CUDA }) {
		if fixes := absentRequirement(c, names); fixes != nil {
			return fixes
		}
		return append(installUnmet(c.Case, c.Package.Env, c.Package.Package), withoutZlib(names[0])...)
	}
	var fixes []rules.Fix
	known := gpulib.Of(names[0])
	if known.Product == gpulib.CUDAToolkit && len(toolkitsFor(c.Case, c.CUDAMajor())) == 0 {
		majorOf := func(t *system.Toolkit) int { return t.Version.Major() }
		for _, t := range lists.GroupBy(toolkitsFor(c.Case, 0), majorOf) {
			fixes = append(fixes, variantOnMachine(c, t[0].Version.Major())...)
		}
	}
	supply := slices.Concat(ownRemedy(c, names), installLibraries(c, withHeaders(c, names)))
	if c.Framework.Builds.Suite != "" { // a library is less to change than all of its packages
		return append(supply, fixes...)
	}
	return append(fixes, supply...)
}

// OtherBuild returns the command for the variant of a package that fits the
// GPUs and the driver. It returns nothing if none is known to fit.
func (c packageCase) OtherBuild(gpus []*system.GPU, driver compat.Version) []rules.Fix {
	p, builds := c.Package, c.Framework.Builds
	unserved := func(g *system.GPU) bool { return g.Tegra || c.Framework.Recipe.Floor.Excludes(p.Package, g) }
	ofOtherVendor := func(other compat.GPU) bool { return other.Vendor != gpus[0].Vendor }
	pinned := builds.PinsHost && p.Host != nil
	switch {
	case len(gpus) == 0 || slices.ContainsFunc(gpus, unserved):
		return nil
	case slices.ContainsFunc(c.System.AlsoNamed, ofOtherVendor):
		return nil // no build is for two vendors
	case builds.Index != nil && !builds.PinsHost:
		return otherWheel(c, p.Package, gpus, driver)
	case pinned && (p.BuiltFor.API != report.CPU || !p.Host.OnGPU):
		return otherWheel(c, p.Host.Package, gpus, driver)
	case pinned || p.ExtendsHost:
		return matchHost(c)
	case gpus[0].Vendor != compat.NVIDIA:
		return nil
	}
	majors := slices.DeleteFunc(fittingMajors(c.Case, gpus, driver), func(major int) bool {
		return major == p.BuiltFor.CUDA() && builds.Source == nil // compiling it again may help
	})
	if published := lists.Where(majors, func(major int) bool { return hasVariant(c, major) }); len(published) > 0 {
		majors = published
	}
	if len(majors) == 0 {
		return nil
	} else if installerOf(c, p.Package).IsConda() && p.BuiltFor.API != report.CUDA {
		return variantFor(c, majors[0]) // which is then only the limit
	}
	// A major that the other packages use keeps their wheels whole. One whose libraries are here is the shortest way.
	used := lists.Map(otherCUDAUsers(c, nil), func(other *python.Package) int { return other.BuiltFor.CUDA() })
	shared := lists.First(majors, func(major int) bool { return slices.Contains(used, major) })
	atHand := lists.First(majors, func(major int) bool { return hasRuntime(c, major) })
	return variantFor(c, cmp.Or(shared, atHand, majors[0]))
}

func (c packageCase) Reinstall(file string) []rules.Fix {
	return reinstallIn(c.Case, c.Package.Env, installersOf(c, file), "which holds it")
}

func (c packageCase) Restore(libraries ...string) []rules.Fix {
	return reinstallIn(c.Case, c.Package.Env, emptied(c, libraries...), "whose files are gone")
}

func (c packageCase) AmendMissing(f *rules.Finding, missing []loader.Problem) {
	addDLLFolder(c, f, missing[0])
	names := rules.NamesOf(missing)
	if f.API == report.CUDA {
		easeByFeature(c, f, names)
		if wantsToolkit(c) {
			blameAstray(c, f)
		}
		if f.Severity != report.Warning {
			nameDependants(c, f)
		}
	}
	easeByOrder(c, f, names)
}

func (packageCase) Family() rules.Family { return Family }
