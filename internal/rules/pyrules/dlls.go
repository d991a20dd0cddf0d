package pyrules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/advice"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/loading"
)

var dllFolderMissing = &rules.Rule{
	Code: cause.DLLFolderMissing,
	Explanation: "On Windows some packages give the toolkit that CUDA_PATH or HIP_PATH names to " +
		"os.add_dll_directory without looking first. " +
		"If that toolkit was removed, the import fails, even that of a CPU build.",
	Hides: []cause.Code{cause.ToolkitGone},
	Judge: func(general *rules.Case) []rules.Finding {
		c := asPackage(general)
		p := c.Package
		m, variable := c.Machine, p.Stale.Variable
		if variable == "" {
			return nil
		}
		f := rules.Finding{
			Key: variable, Subject: []string{p.Stale.Dir},
			Message: fmt.Sprintf("%s cannot be imported: %s makes it look for DLLs in "+
				"%s, which is not there", c.Name, variable, m.Native(p.Stale.Dir)),
		}
		if variable == "CUDA_PATH" {
			for _, t := range toolkitsFor(c.Case, p.BuiltFor.CUDA()) {
				f.Offer(pointVariable(c.Case, variable, t.Home))
			}
		}
		f.Offer(advice.UnsetInstead(variable),
			rules.Fix{
				Text:    fmt.Sprintf("install a toolkit for %s, and point %s at it", p.BuiltFor, variable),
				Instead: true,
			})
		return []rules.Finding{f}
	},
}

// addDLLFolder completes a finding about a DLL that is on the machine, in a folder that Python does not search.
func addDLLFolder(c packageCase, f *rules.Finding, missing loader.Problem) {
	m, folder := c.Machine, loading.FolderOf(c.Case, missing)
	if m.OS != machine.Windows || folder == "" {
		return
	}
	for _, t := range toolkitsFor(c.Case, 0) {
		if machine.Within(m.Fold(folder), m.Fold(t.Home)) {
			f.Fixes = append([]rules.Fix{pointVariable(c.Case, "CUDA_PATH", t.Home)}, f.Fixes...)
		}
	}
	if searchesPath(c.Case) {
		return
	}
	if slices.ContainsFunc(advice.SearchPath(c.Case), func(dir string) bool { return m.Fold(dir) == m.Fold(folder) }) {
		f.Message += "; that folder is on PATH, which Python does not search for DLLs"
	}
	f.Advise(fmt.Sprintf(`call os.add_dll_directory(r"%s") before importing %s`, m.Native(folder), c.Package.Name))
}

// searchesPath reports whether each missing DLL was looked for in an order that goes on past System32.
func searchesPath(c *rules.Case) bool {
	return !slices.ContainsFunc(c.Missing(), func(p loader.Problem) bool {
		return len(p.Tried) > 0 && p.Tried[len(p.Tried)-1].Via == loader.ViaSystem32
	})
}

// withoutZlib advises on the zlib that most releases of cuDNN 8 for Windows need, and that nothing installs.
func withoutZlib(missing string) []rules.Fix {
	if !strings.EqualFold(missing, "zlibwapi.dll") {
		return nil
	}
	return rules.Advise("install the last release of cuDNN 8.9, which needs no zlibwapi.dll")
}

// withoutForgottenDLL advises a release after the one that left a DLL out. It keeps to the package's index, as the
// default one may have only CPU builds.
func withoutForgottenDLL(c packageCase) []rules.Fix {
	p := c.Package.Package
	forgotten := framework.Of(p.Name).Traits.ForgottenDLL
	isForgotten := func(missing loader.Problem) bool { return strings.HasPrefix(missing.Name, forgotten) }
	if forgotten == "" || !slices.ContainsFunc(c.Missing(), isForgotten) {
		return nil
	}
	args := append([]string{"--upgrade", p.Name + ">" + p.Release().String()}, companionsOf(c, p)...)
	if !installerOf(c, p).IsConda() {
		args = append(args, sameBuild(p)...)
	}
	return rules.AdviseCommand("upgrade "+p.Name+" to a release that does without it", InstallCommand(c.Case, p, args...))
}

// exportWheels returns the command that puts the folders of NVIDIA's wheels on the search path.
func exportWheels(c packageCase) string {
	wheels, quote := path.Join(c.Package.Site, "nvidia"), c.System.Platform().Command
	if m := c.Machine; m.OS == machine.Windows {
		return fmt.Sprintf(`$env:PATH = (((%s).DirectoryName | Get-Unique) -join ';') + ';' + $env:PATH`,
			quote("Get-ChildItem", m.Native(wheels), "-Recurse", "-Filter", "*.dll"))
	}
	return fmt.Sprintf(`export %[1]s="$(set -- %[2]s/*/lib; IFS=:; printf %%s "$*")${%[1]s:+:$%[1]s}"`,
		advice.LibraryPath(c.Case), quote(wheels))
}
