package pyrules

import (
	"github.com/gpuready/gpuready/internal/installer"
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
	return installerOf(asPackage(c), like).Add(requirements...)
}

// ReinstallPackage advises installing the same release of a package again.
func ReinstallPackage(c *rules.Case, p *python.Package, why string) []rules.Fix {
	return reinstallIn(c, asPackage(c).Package.Env, []*python.Package{p}, why)
}
