package pyrules

import (
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/installer"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
)

func installerOf(c packageCase, p *python.Package) installer.Tool {
	return installerIn(c.Case, c.Package.Env, p.Installer)
}

func installerIn(c *rules.Case, env *python.Environment, recorded string) installer.Tool {
	return installer.Of(c.Machine, env, recorded)
}

// InstallCommand installs some requirements with the tool that manages a package, or the environment's own.
func InstallCommand(c *rules.Case, like *python.Package, requirements ...string) string {
	return installIn(c, asPackage(c).Package.Env, like, requirements...)
}

// installIn is InstallCommand for any case. The requirements have PyPI's names, and options may stand among them.
func installIn(c *rules.Case, env *python.Environment, like *python.Package, requirements ...string) string {
	tool := installerIn(c, env, like.Installer)
	if !tool.IsConda() {
		return tool.Add(requirements...)
	}
	unmet := env.Unmet(like)
	return tool.Add(lists.Map(requirements, func(requirement string) string {
		end := strings.IndexAny(requirement+"=", "=<>!~")
		return condaName(env, unmet, requirement[:end]) + requirement[end:]
	})...)
}

// condaName returns what conda calls a distribution, such as pytorch for torch. Unlike pip, it tells "-" from "_".
func condaName(env *python.Environment, unmet []string, name string) string {
	if p := env.Package(name); p != nil && p.Conda.Name != "" {
		return p.Conda.Name
	} else if specs := framework.Of(name).Builds.Conda; specs != nil {
		return strings.Fields(specs[0])[0]
	}
	if other := strings.ReplaceAll(name, "-", "_"); env.Conda(other) != nil || slices.Contains(unmet, other) {
		return other
	}
	return name
}

// ReinstallPackage advises installing the same release of a package again.
func ReinstallPackage(c *rules.Case, p *python.Package, why string) []rules.Fix {
	return reinstallIn(c, asPackage(c).Package.Env, []*python.Package{p}, why)
}
