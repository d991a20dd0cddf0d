package pyrules

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/advice"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/loading"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

var compilerPartMissing = &rules.Rule{
	Code: cause.PackagePartMissing,
	Explanation: "A package needs a file that no binary names, and fails at its first kernel, not at import: " +
		"libdevice for XLA and numba; CUDA's headers for CuPy; " +
		"a C compiler, Python.h, ptxas and libcuda.so for Triton; nvcc and a C++ compiler for FlashInfer and " +
		"DeepSpeed; the library for torch's release of CUDA for bitsandbytes; " +
		"torch itself for its extensions.",
	Hides:    []cause.Code{cause.ToolkitIncomplete},
	HiddenBy: []cause.Code{cause.NoGPU, cause.OtherVendor, cause.GPUTooOld, cause.DriverTooOld},
	Judge: func(general *rules.Case) (findings []rules.Finding) {
		c := asPackage(general)
		p := c.Package
		for _, lack := range p.Lacks {
			f := lacking(c, lack)
			f.Key, f.Subject, f.API = lack.Name, append(f.Subject, lack.Name), report.CUDA
			if len(lack.Tried) > 0 {
				f.Evidence = []string{words.LookedIn + strings.Join(lack.Tried, ", ")}
			}
			findings = append(findings, f)
		}
		return findings
	},
}

func lacking(c packageCase, lack pyimport.Lack) rules.Finding {
	p := c.Package
	f := rules.Finding{
		Message: fmt.Sprintf("%s needs %s to compile its kernels, and does not find it", c.Name, lack.Name),
	}
	switch lack.Kind {
	case pyimport.Libdevice:
		if blameAstray(c, &f); p.Compiler.Astray.Dir == "" {
			for _, t := range toolkitsFor(c.Case, p.BuiltFor.CUDA()) {
				f.Offer(pointAt(c, t.Home))
			}
		}
		nameDependants(c, &f)
		if installerOf(c, p.Package).IsConda() && c.Framework.Traits.ToolkitOption != "" {
			f.Offer(compilerForConda(c)...)
		} else if tool := installerOf(c, p.Package); tool.IsConda() && c.CUDAMajor() >= 12 {
			f.AdviseCommand("install it", tool.Add("cuda-nvvm-tools", condaCUDA(c, c.CUDAMajor()).String()))
		} else {
			f.Offer(loading.HowToInstall(c.Case, []string{p.Env.NVVMName()})...)
		}
		if len(c.Missing()) > 0 { // the toolkit as a whole is what is missing
			f.HiddenBy = []cause.Code{cause.LibraryMissing}
		}
	case pyimport.Headers:
		lackingHeaders(c, &f)
	case pyimport.Requirement:
		f.Message = fmt.Sprintf("%s reaches CUDA through %s, which is not installed", c.Name, lack.Name)
		f.AdviseCommand("install it", installerOf(c, p.Package).Add(lack.Name+requirementOf(c, lack.Name)))
	case pyimport.ToolkitPtxas:
		f.Fixes = supplyPtxas(c)
	case pyimport.Ptxas:
		f.Fixes = restorePtxas(c, cmp.Or(p.Env.Family(strings.ToLower(lack.Through)), p.Package))
	case pyimport.DriverLink:
		link := path.Join(path.Dir(lack.Name), "libcuda.so")
		f.Subject = append(f.Subject, path.Base(link))
		f.Message = fmt.Sprintf("%s links its launcher with -lcuda, which needs libcuda.so, and there is only %s",
			subjectOf(c, lack.Use), lack.Name)
		f.Fixes = []rules.Fix{{Text: "make the link " + link, Link: &rules.Link{Name: link, Target: gpulib.Libcuda}}}
	case pyimport.Plugin:
		f.Message = fmt.Sprintf("%s does not find %s, and so has no GPU", c.Name, lack.Name)
	case pyimport.Collective:
		f.Severity, f.Fixes = report.Warning, append(c.Restore(lack.Name), installLibraries(c, []string{lack.Name})...)
		f.Message = fmt.Sprintf("%s needs %s to work on several GPUs together, and cannot load it; one GPU works",
			c.Name, lack.Name)
	case pyimport.Host:
		f.Message = fmt.Sprintf("%s is an extension of %s, and %[2]s is not installed", c.Name, lack.Name)
		command := InstallCommand(c.Case, p.Package, lack.Name+pinOf(c, lack.Name).Versions)
		f.Fixes = rules.AdviseCommand("install the "+lack.Name+" that it was built for", command)
	case pyimport.Variant:
		f.Subject = append(f.Subject, p.Host.Name)
		f.Message = fmt.Sprintf("%s has no %s, the library that it looks for here; %s is for %s",
			c.Name, lack.Name, p.Host, p.Host.BuiltFor)
		f.Fixes = []rules.Fix{upgrade(c, "", "a release that has a library for that CUDA")}
	default:
		lackingTool(c, &f, lack)
	}
	if lack.Optional {
		f.Severity = report.Warning
	}
	f.Fixes = withWaysRound(f.Fixes, lack.Use)
	return f
}

// OnlyForHost reports whether a package only came along with a host that seldom needs it, as Triton does with torch.
func OnlyForHost(general *rules.Case) bool {
	c := asPackage(general)
	p := c.Package
	isOther := func(other *python.Package) bool { return other.Name != p.Host.Name }
	return c.Framework.Traits.OptionalToHost && p.Host != nil &&
		!slices.ContainsFunc(p.Env.Requiring(p.Package), isOther)
}

var compilerUnfit = &rules.Rule{
	Code: cause.CompilerUnfit,
	Explanation: "A package that compiles while it runs gets a compiler that cannot build for this GPU, or that " +
		"writes PTX which this driver is too old to read (error 222). " +
		"Compatibility between minor versions of CUDA covers machine code only.",
	Hides: []cause.Code{cause.ToolkitTooNew, cause.ToolkitDropsGPU},
	HiddenBy: []cause.Code{
		cause.GPUTooOld, cause.DriverTooOld, cause.DriverMismatch, cause.DriverLacksGPU, cause.ToolkitOtherMajor,
		cause.BelowRAPIDSFloor, cause.BelowFloor,
	},
	Judge: func(general *rules.Case) []rules.Finding {
		c := asPackage(general)
		p := c.Package
		k := c.Stack(report.CUDA)
		if k == nil || len(k.Present) == 0 {
			return nil
		}
		if findings := unfitLinker(c, k); findings != nil {
			return findings
		}
		name, file, release := compilerOf(c, p.Compiler)
		if release.MaxSM == 0 {
			return nil
		}
		isTool := name == "ptxas" || name == "nvcc"
		f := rules.Finding{
			Key:      file,
			Subject:  []string{name, path.Base(file)},
			API:      report.CUDA,
			Evidence: []string{"it is " + file},
		}
		if OnlyForHost(general) || name == "nvcc" && p.Compiler.Use.Optional {
			f.Severity = report.Warning
		}
		// NVRTC and NVVM write PTX for a GPU that is newer than they are. ptxas cannot.
		beyond := lists.Without(rules.WouldUse(k), func(g *system.GPU) bool {
			return g.SM == 0 || g.SM >= release.MinSM && (!isTool || knowsGPU(release, g))
		})
		knows, _ := compat.ReleaseOfDriver(k.Driver)
		least, _ := compat.DriverForCUDA(release.Version.Major())
		switch {
		case len(beyond) > 0:
			f.GPUs, f.Message = beyond, fmt.Sprintf("%s compiles with %s %s, which cannot build for %s",
				subjectOf(c, p.Compiler.Use), name, release.Version, rules.TheGPUs)
			archs := words.List(lists.Distinct(beyond, (*system.GPU).Arch))
			other := rules.Fix{Text: "install a release of it whose " + name + " supports " + archs}
			if name == "nvcc" {
				first, _, _ := compat.ReleasesFor(beyond[0].SM)
				other.Text = fmt.Sprintf("install a toolkit that supports %s (the first is CUDA %s), and name it in "+
					"CUDA_HOME", archs, first)
			}
			f.Fixes = slices.Concat(otherTools(c, name), c.OtherBuild(beyond, k.Driver), []rules.Fix{other})
		case name == "ptxas" && p.Compiler.PtxasBelow != 0 && release.Version.Major() >= p.Compiler.PtxasBelow:
			f.Message = fmt.Sprintf("%s is given the ptxas of CUDA %s, and refuses any of CUDA %d or later",
				subjectOf(c, p.Compiler.Use), release.Version, p.Compiler.PtxasBelow)
			f.Fixes = otherTools(c, name)
		case k.Driver.IsZero() || rules.OnJetson(k):
			return nil
		case isTool && k.Driver.Less(least):
			f.Message = fmt.Sprintf("%s compiles with %s %s, whose code driver %s cannot load: it runs only CUDA %d "+
				"and older", subjectOf(c, p.Compiler.Use), name, release.Version, k.Driver, knows.Version.Major())
			f.Fixes = append(otherTools(c, name), advice.UpgradeDriver(rules.WouldUse(k), least)...)
		case name == "NVVM" && k.Driver.Less(least):
			f.Message = fmt.Sprintf("%s compiles with the NVVM of CUDA %s%s, but driver %s runs only "+
				"CUDA %d and older", c.Name, release.Version, ledBy(p.Compiler.Home), k.Driver, knows.Version.Major())
			for _, t := range toolkitsFor(c.Case, knows.Version.Major()) {
				f.Offer(pointAt(c, t.Home))
			}
			f.Offer(olderCompiler(c, name, knows.Version))
			f.Offer(advice.UpgradeDriver(rules.WouldUse(k), least)...)
		case p.Compiler.PTX && k.Driver.Less(release.Driver) && release.ISA > knows.ISA:
			f.Message = fmt.Sprintf("%s compiles with %s %s and hands the driver PTX %s, but driver %s knows only "+
				"PTX %s (CUDA %s)",
				c.Name, name, release.Version, compat.Dotted(release.ISA),
				k.Driver, compat.Dotted(knows.ISA), knows.Version)
			f.Offer(addLinker(c, release.Version)...)
			f.Offer(olderCompiler(c, name, knows.Version))
			f.Offer(advice.UpgradeDriver(rules.WouldUse(k), release.Driver)...)
		default:
			return nil
		}
		return []rules.Finding{f}
	},
}

func ledBy(home pyimport.Home) string {
	if home.By == "" {
		return ""
	}
	return ", which " + home.By + " leads to"
}

// compilerOf returns the part that writes a package's code, with its release if that shows.
func compilerOf(c packageCase, compiler pyimport.Compiler) (name, file string, release compat.Release) {
	switch {
	case compiler.Ptxas != "":
		name, file = "ptxas", compiler.Ptxas
	case compiler.NVCC != "":
		name, file = "nvcc", compiler.NVCC
	case compiler.NVVM != nil:
		name, file = "NVVM", compiler.NVVM.Path
	case compiler.NVRTC != nil:
		name, file = "NVRTC", compiler.NVRTC.Path
	default:
		return "", "", release
	}
	release, _ = compat.ReleaseOf(releaseOfTool(c, file))
	return name, file, release
}

// releaseOfTool asks a compiler's wheel or conda's package, then its toolkit, and last the file itself.
func releaseOfTool(c packageCase, file string) compat.Version {
	m := c.Machine
	owner := c.Package.Env.Owner(m.Tidy(file))
	if isNVIDIAWheel(owner) {
		return owner.Release()
	}
	file, _ = m.Resolve(file)
	inConda := c.Package.Env.Conda(cmp.Or(gpulib.Of(file).Packages(12).Conda, condaPtxas))
	if inConda != nil && c.Package.Env.Holds(file) && !strings.Contains(file, "-packages/") {
		return inConda.Release()
	}
	for _, t := range toolkitsFor(c.Case, 0) {
		if machine.Within(file, t.Home) && !strings.Contains(file, "-packages/") {
			return t.Version
		}
	}
	const banner = "Cuda compilation tools, release "
	if found, err := m.Object(file); err == nil {
		for _, text := range append(found.Strings(".rodata", banner), found.Strings(".rdata", banner)...) {
			_, after, _ := strings.Cut(text, banner)
			number, _, _ := strings.Cut(after, ",")
			if version, ok := compat.ParseVersion(number); ok {
				return version
			}
		}
	}
	return compat.Version{}
}

// olderCompiler advises a compiler of the driver's own release.
func olderCompiler(c packageCase, name string, release compat.Version) rules.Fix {
	fix := rules.Fix{Text: fmt.Sprintf("use the %s of CUDA %s or older", name, release)}
	known := gpulib.Of("lib" + strings.ToLower(name) + ".so")
	switch tool, packages := installerOf(c, c.Package.Package), known.Packages(release.Major()); {
	case tool.IsConda():
		fix.Command = tool.Add("cuda-version=" + release.String())
	case c.Package.FindsWheels && packages.Pip != "":
		wheel, _, _ := strings.Cut(packages.Pip, "==")
		fix.Command = tool.Add(fmt.Sprintf("%s<%d.%d", wheel, release.Major(), release.Minor()+1))
	}
	return fix
}
