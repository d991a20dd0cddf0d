package pyrules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/loading"
	"github.com/gpuready/gpuready/report"
)

var extensionMismatch = &rules.Rule{
	Code: cause.ExtensionMismatch,
	Explanation: "A compiled extension of torch works only with the release, the C++ ABI and the major of CUDA that " +
		"it was built against. " +
		"The version number alone does not settle the ABI: torch 2.6 has both.",
	Judge: func(general *rules.Case) []rules.Finding {
		c := asPackage(general)
		p := c.Package
		if !p.ExtendsHost {
			return nil
		}
		f := cmp.Or(otherHostVariant(c), otherHostSymbols(c), otherHostRelease(c))
		if f == nil {
			return nil
		}
		f.Key, f.Subject, f.Local, f.Fixes = p.Name, append(f.Subject, p.Host.Name), true, matchHost(c)
		return []rules.Finding{*f}
	},
}

func otherHostVariant(c packageCase) *rules.Finding {
	p := c.Package
	own, host := p.BuiltFor, p.Host.BuiltFor
	differs := own.API != host.API || own.CUDA() != 0 && host.CUDA() != 0 && own.CUDA() != host.CUDA()
	if own.API == report.CPU || !differs && !refusesMinor(c) {
		return nil
	}
	f := &rules.Finding{
		Message: fmt.Sprintf("%s is built for %s, but %s for %s",
			c.Name, own, p.Host, strings.Replace(host.String(), "CPU", "the CPU only", 1)),
	}
	if len(c.Missing()) == 0 && !c.Framework.Builds.PinsHost {
		if len(loading.AllMissingSymbols.Of(c.Case)) > 0 {
			return nil
		}
		f.Severity = report.Note // two runtimes can share a process
	}
	return f
}

// refusesMinor reports whether the package insists on its host's very release of CUDA, and is known to have another.
func refusesMinor(c packageCase) bool {
	p, since := c.Package, c.Framework.Traits.AnyCUDAMinorSince
	own, host := p.BuiltFor.Release, p.Host.BuiltFor.Release
	return since != "" && p.Before(since) && p.BuiltFor.CUDA() != 0 && own.Minor() != host.Minor() &&
		strings.Contains(own.String(), ".") && strings.Contains(host.String(), ".")
}

func otherHostSymbols(c packageCase) *rules.Finding {
	p := c.Package
	ofHost := func(problem loader.Problem) bool { return p.Env.Host.OwnsSymbol(problem.Name) }
	for _, s := range loading.AllMissingSymbols.Of(c.Case) {
		lacked, found := lists.Find(s.Problems, ofHost)
		if !found {
			continue
		}
		how := "another release of " + p.Host.Name
		isNew := usesNewStrings(p.Host.Workload.Process.Find(p.Env.LibraryName(p.Env.Host.Core)))
		ofOtherABI := func(problem loader.Problem) bool {
			return isNew && strings.HasSuffix(problem.Name, "Ss") || !isNew && strings.Contains(problem.Name, "__cxx11")
		}
		if slices.ContainsFunc(s.Problems, ofOtherABI) {
			flag := strings.ToUpper(fmt.Sprint(!isNew))
			how = fmt.Sprintf("a %s with the other C++ string ABI (cxx11abi %s)", p.Host.Name, flag)
		}
		symbols := s.Finding()
		return &rules.Finding{
			Message: fmt.Sprintf("%s was built for %s: %s lacks the symbol %s", c.Name, how, p.Host, lacked.Name),
			Subject: symbols.Subject, Chain: symbols.Chain, Evidence: symbols.Evidence,
		}
	}
	return nil
}

func usesNewStrings(core *loader.Library) bool {
	if core != nil {
		for symbol := range core.File.Exported() {
			if strings.Contains(symbol.Name, "__cxx11") {
				return true
			}
		}
	}
	return false
}

func otherHostRelease(c packageCase) *rules.Finding {
	p := c.Package
	host := p.Host
	for _, r := range p.Requires {
		pin, pinned := strings.CutPrefix(r.Versions, "==")
		series := fmt.Sprintf("%d.%d.", host.Release().Major(), host.Release().Minor())
		fits := r.Accepts(host.Version) || strings.HasPrefix(pin+".", series)
		if r.Name != host.Name || r.Optional || !pinned || fits {
			continue
		}
		f := &rules.Finding{
			Message: fmt.Sprintf("%s was built for %s %s, but %s is installed", c.Name, host.Name, pin, host),
		}
		if !c.Framework.Builds.PinsHost {
			f.Severity = report.Warning // every symbol is there, but their layouts may differ
		}
		return f
	}
	return nil
}

// matchHost advises how to get the build of an extension for the installed host.
func matchHost(c packageCase) []rules.Fix {
	p, host := c.Package, c.Package.Host
	tool, built := installerOf(c, p.Package), host.BuiltFor
	if gpus := gpusFor(c.Case, p.BuiltFor.API); len(gpus) > 0 && !host.OnGPU {
		return asPackage(NewCase(c.System, host.Workload)).OtherBuild(gpus, c.System.Module.Version)
	}
	text := fmt.Sprintf("install the build of %s for %s and %s", p.Name, host, built)
	switch {
	case tool.IsConda():
		return rules.AdviseCommand(text, InstallCommand(c.Case, p.Package, p.Name))
	case c.Framework.Builds.PinsHost && !host.OnSystemCUDA:
		// Removing it first leaves the host alone, which installing both again would download once more.
		args := []string{held(host.Package), forHost(p.Package, host.Release())}
		if !isFromPyPI(c, host.Package) {
			args = append(args, sameBuild(host.Package)...)
		}
		return rules.AdviseCommand(text, tool.Then(tool.Remove(p.Name), tool.Add(args...)))
	}
	var fixes []rules.Fix
	if pin := pinOf(c, host.Name); !pin.Accepts(host.Version) && isFromPyPI(c, host.Package) && !p.Direct {
		// Another host may break the others that use it.
		others := lists.Where(p.Env.Packages, func(o *python.Package) bool {
			return o != p.Package && o.NeedsHost && o.BuiltFor.API != "" && !framework.Of(o.Family).Builds.PinsHost
		})
		if len(others) > 0 && strings.HasPrefix(pin.Versions, "==") {
			fixes = rules.AdviseCommand("install the release of "+p.Name+" that was built for "+host.String(),
				tool.Add(p.Name+"!="+p.PublicVersion(), held(host.Package)))
		} else {
			args := []string{held(p.Package), host.Name + pin.Versions}
			fixes = rules.AdviseCommand("install the "+host.Name+" that "+p.Name+" was built for",
				tool.Add(append(args, companionsFor(c, host.Package, pin.Floor())...)...))
		}
	}
	return append(fixes, rules.Fix{Text: text + ", if its makers publish one"}, rules.Fix{
		Text:    fmt.Sprintf("build %s against the installed %s, with a toolkit for %s", p.Name, host.Name, built),
		Command: tool.Replace("--no-deps", "--no-build-isolation", "--no-cache-dir", "--no-binary", p.Name, p.Name),
	})
}

// held is the requirement that keeps an installer from changing a package's release.
func held(p *python.Package) string { return p.Name + "==" + p.PublicVersion() }

// isFromPyPI reports whether a host is the build for CUDA that a plain install gets, which has no label and brings
// NVIDIA's wheels.
func isFromPyPI(c packageCase, host *python.Package) bool {
	isWheel := func(r python.Requirement) bool { return !r.Optional && isNVIDIAWheel(c.Package.Env.Package(r.Name)) }
	return !strings.Contains(host.Version, "+") && host.Installer != "conda" &&
		slices.ContainsFunc(host.Requires, isWheel)
}

// forHost is the requirement for the release of a package that goes with one of its host.
func forHost(p *python.Package, host compat.Version) string {
	if versions := framework.Of(p.Family).Builds.ForHost; versions != nil {
		return p.Name + versions(host)
	}
	return p.Name
}

// companionsFor is companionsOf, as requirements for another release of the host.
func companionsFor(c packageCase, host *python.Package, release compat.Version) []string {
	return lists.Map(companionsOf(c, host), func(name string) string {
		return forHost(c.Package.Env.Package(name), release)
	})
}
