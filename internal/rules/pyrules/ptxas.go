package pyrules

import (
	"fmt"
	"path"
	"slices"

	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/shell"
	"github.com/gpuready/gpuready/internal/system"
)

// condaPtxas is conda-forge's package that holds ptxas and nvcc.
const condaPtxas = "cuda-nvcc-tools"

// supplyPtxas returns the ways to give a package the ptxas of its own major of CUDA, which it does not bring.
func supplyPtxas(c packageCase) (fixes []rules.Fix) {
	p, major := c.Package, c.Package.BuiltFor.CUDA()
	for _, t := range toolkitsFor(c.Case, major) {
		fixes = append(fixes, pointAt(c, t.Home))
	}
	tool, wheel := installerOf(c, p.Package), fmt.Sprint("nvidia-cuda-nvcc-cu", major)
	if major >= 13 {
		wheel = "nvidia-cuda-nvcc"
	}
	command := tool.Add(wheel + named(p.Requires, wheel).Versions)
	if have := p.Env.Package(wheel); have != nil {
		command = tool.Replace("--no-deps", wheel+"=="+have.Version)
	}
	if tool.IsConda() {
		return append(fixes, compilerForConda(c)...)
	}
	return append(fixes, rules.AdviseCommand("install NVIDIA's compiler in the environment", command)...)
}

// restorePtxas returns the way to get back the ptxas that a package is installed with. Conda has it in another package.
func restorePtxas(c packageCase, owner *python.Package) []rules.Fix {
	env := c.Package.Env
	if tool := installerOf(c, owner); tool.IsConda() {
		if owner = env.Conda(condaPtxas); owner == nil {
			return rules.AdviseCommand("install NVIDIA's compiler in the environment", tool.Add(condaPtxas))
		}
	}
	return reinstallIn(c.Case, env, []*python.Package{owner}, "which holds it")
}

// compilerForConda returns the ways to give libdevice and ptxas to a package of conda's, which may not look in the
// prefix. conda-forge has no compiler for CUDA 11, so there NVIDIA's wheel serves.
func compilerForConda(c packageCase) []rules.Fix {
	env, major := c.Package.Env, c.Package.BuiltFor.CUDA()
	tool, home := installerOf(c, c.Package.Package), env.Prefix
	command := tool.Add(condaPtxas, "cuda-nvvm-tools", fmt.Sprint("cuda-version=", major))
	if major < 12 {
		command = installerIn(c.Case, env, "pip").Add(fmt.Sprint("nvidia-cuda-nvcc-cu", major))
		home = path.Join(c.Package.Site, "nvidia/cuda_nvcc")
	}
	point := pointAt(c, home)
	if c.Machine.Exists(path.Join(home, pyimport.LibdeviceFile)) && c.Machine.Exists(path.Join(home, "bin/ptxas")) {
		if slices.ContainsFunc(toolkitsFor(c.Case, major), func(t *system.Toolkit) bool { return t.Home == home }) {
			return nil // it has been offered as a toolkit
		}
		return []rules.Fix{point}
	}
	for variable, value := range point.Env {
		command = tool.Then(command, "export "+variable+"="+shell.Quote(*value))
	}
	return rules.AdviseCommand("install NVIDIA's compiler in the environment, and "+point.Text, command)
}
