package framework

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuready/gpuready/internal/explain"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/report"
)

var jax = Framework{
	Spec: python.Spec{
		Families: []string{"jax"}, Module: "jax", Files: []string{"jax/version.py", "jax/_src/core.py"},
	},
	Recipe: pyimport.Recipe{JudgedByFiles: true},
	Builds: Builds{
		Variants: jaxPluginVariants, ForROCm: "jax[rocm7-local]", Conda: []string{"jax", "jaxlib cuda*"},
		NoneForWindows: true, Core: &Core{Family: "jaxlib", Plugin: "jax-plugin", PluginCheckedSince: "0.5.3"},
	},
	Traits: Traits{RequirementChecks: []RequirementCheck{
		{Name: "numpy"},
		{Name: "ml-dtypes", File: "jax/_src/dtypes.py", Phrase: "requires ml_dtypes version {least}", OnNumPy: true},
	}},
	Parts:  []*Framework{&jaxlib, &jaxPJRT, &jaxPlugin, &jaxNamesakes},
	Errors: explain.Dialect{NeutralWords: []string{"jax"}, Wordings: jaxWordings},
}

var jaxlib = Framework{
	Spec: python.Spec{
		Families: []string{"jaxlib"}, Module: "jaxlib",
		Imports: []string{
			"jaxlib/cpu_feature_guard.*", "jaxlib/utils.*", "jaxlib/_jax.*", "jaxlib/xla_extension.*",
			"jaxlib/cpu/_lapack.*", "jaxlib/mlir/_mlir_libs/_mlir.*",
		},
		Plugins: []string{"jax-plugin", "jax-rocm*"},
	},
	Sketch: &compilesAsItRuns,
	Recipe: pyimport.Recipe{JudgedByFiles: true},
	Builds: Builds{
		APIs: []report.API{report.CUDA, report.ROCm},
		Variants: []Variant{
			{Since: 13, Requirement: "jax[cuda{major}]", Python: "3.11", Adds: true, Upgrades: true},
			{Since: 12, Requirement: "jax[cuda{major}]", Adds: true, BringsCuDNN: true},
		},
		NoneForWindows: true,
	},
	Traits: Traits{ExpectsGPU: IfChosenAndGPUFree, Frontend: "jax"},
}

var jaxPJRT = Framework{
	Spec:   python.Spec{Families: []string{"jax-pjrt"}, ForGPU: []string{"jax_plugins/*/xla_*_plugin.so"}},
	Sketch: &compilesAsItRuns,
	Recipe: pyimport.Recipe{
		JudgedWith: "jax-plugin", Opens: jaxOpens, Optional: []string{"mosaic"}, WheelsSince: "0", Load: loadJAX,
	},
	Builds: Builds{Variants: jaxPluginVariants, NoneForWindows: true},
	Traits: Traits{ToolkitVariable: xlaVariable, ToolkitOption: xlaOption, WithoutGPU: FallsBack},
}

var jaxPlugin = Framework{
	Spec:   python.Spec{Families: []string{"jax-plugin"}, ForGPU: []string{"jax_*_plugin/*.so"}},
	Sketch: &compilesAsItRuns,
	Recipe: pyimport.Recipe{
		ImportsOf: "jaxlib", Opens: jaxOpens, Optional: []string{"mosaic"}, WheelsSince: "0", Load: loadJAX,
	},
	Builds: Builds{
		APIs:           []report.API{report.CUDA, report.ROCm},
		Variants:       jaxPluginVariants,
		NoneForWindows: true,
		Extra:          "with-cuda",
	},
	Traits: Traits{
		WithoutGPU: FallsBack,
		ExpectsGPU: IfChosenAndGPUFree, Frontend: "jax", RefusesOlderCuDNN: true,
		ToolkitVariable: xlaVariable, ToolkitOption: xlaOption,
		FeatureLibraries: []string{"cusolver"},
		// Its checks of cuDNN, cuFFT and CUPTI pass any copy that has the right name. XLA's of cuDNN does not, and
		// 0.4.30 asks for an older one than it was built with.
		LibraryChecks: []LibraryCheck{
			{Stem: "cudnn", Least: "9.1", Since: "0.4.30"},
			{Stem: "cudart", Least: "12.1", Since: "0.6.2", Unless: jaxSkipChecks},
			{Stem: "cublas", Least: "12.1", Since: "0.6.2", Unless: jaxSkipChecks},
			{Stem: "cusparse", Least: "12.1", Since: "0.6.2", Unless: jaxSkipChecks},
		},
	},
}

// jaxNamesakes are other people's packages for it, such as jax-finufft, which have no GPU on Windows either.
var jaxNamesakes = Framework{
	Spec:   python.Spec{Families: []string{"jax*"}},
	Recipe: pyimport.Recipe{JudgedByFiles: true},
	Builds: Builds{NoneForWindows: true},
}

const jaxSkipChecks = "JAX_SKIP_CUDA_CONSTRAINTS_CHECK"

var (
	jaxOpens          = []string{"cudart", "cublas", "cusparse", "cusolver", "cufft"}
	jaxPluginVariants = []Variant{
		{Since: 13, Requirement: "jax[cuda{major}]", Python: "3.11", Replaces: "jax-cuda", Upgrades: true},
		{Since: 12, Requirement: "jax[cuda{major}]", Replaces: "jax-cuda", BringsCuDNN: true, Upgrades: true},
	}
)

// loadJAX refuses the GPU if a library is missing. From 0.6.2 it loads NVIDIA's wheels first; before, only its search
// path leads there.
func loadJAX(i pyimport.Importer) {
	major := i.Package.BuiltFor.CUDA()
	if major == 0 {
		for _, file := range i.InSite("jax_plugins/xla_rocm*/xla_rocm_plugin.so") {
			i.Open(file, loader.OpenOptions{})
		}
		i.OpenParts()
		return
	}
	i.ImportStandard("zlib")
	names := append(i.ByName(), i.CuDNN("0.4.29"))
	if i.Source("jax_plugins/xla_cuda*/__init__.py").Mentions("cupti") {
		names = append(names, i.CUDAName("cupti"))
	}
	compiler := i.InSite(fmt.Sprintf("jax_plugins/xla_cuda%d/xla_cuda_plugin.so", major))
	plugins := slices.Clip(compiler)
	preloads := !i.Package.Before("0.6.2") || !slices.ContainsFunc(plugins, i.LeadsToWheels)
	if preloads {
		i.PreloadWheels(names)
	} else {
		// Each is opened at its first use, by the plug-in or by a module with a search path of its own. Most programs
		// get cuSPARSE only as a need of cuSOLVER, whose search differs.
		plugins = append(plugins, i.InSite(fmt.Sprintf("jax_cuda%d_plugin/_versions.so", major))...)
		sparse := i.CUDAName("cusparse")
		names = append(lists.Except(names, []string{sparse}), sparse)
	}
	for _, file := range plugins {
		i.Open(file, loader.OpenOptions{})
	}
	if !preloads {
		i.OpenBy(plugins, names)
	}
	i.OpenParts()
	names = slices.DeleteFunc(names, i.Misses)
	i.OpenAll(names)
	// Conda's builds leave the number off all names but the runtime's, and so require the packages with those links.
	if i.Env.CondaRequires(i.Package.Package, "libcublas-dev") {
		for _, name := range lists.Without(lists.Except(names, []string{"", i.CUDAName("cudart")}), i.Misses) {
			i.OpenLate("lib" + gpulib.Of(name).Stem + ".so")
		}
	}
	compileWithXLA(i, xlaBuild{
		files: compiler, dataDir: jaxDataDir(i), modern: !i.Package.Before("0.4.38"), mayUseLinker: true,
	})
}

// jaxDataDir returns the toolkit that jax hands to XLA, whatever XLA_FLAGS says, or "" if it leaves that to XLA.
func jaxDataDir(i pyimport.Importer) string {
	const variable = "CUDA_ROOT"
	p := i.Package
	dirs := i.InSite("nvidia/cuda_nvcc")
	if !p.Before("0.7.2") {
		dirs = append(i.InSite("nvidia/cu13"), dirs...)
	} else if p.Before("0.4.31") {
		dirs = append(dirs, i.InSite("jaxlib/cuda")...)
	}
	if !p.Before("0.4.35") {
		if dirs = lists.NonEmpty(append([]string{i.Machine.Getenv(variable)}, dirs...)); len(dirs) > 0 {
			p.Compiler.HomeVariable = variable
		}
	}
	return cmp.Or(dirs...)
}
