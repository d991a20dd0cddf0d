package framework

import (
	"slices"

	"github.com/gpuready/gpuready/internal/explain"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/report"
)

var lightgbm = Framework{
	Spec: python.Spec{
		Families:       []string{"lightgbm"},
		Module:         "lightgbm",
		Imports:        []string{"lightgbm/*/lib_lightgbm.*", "lightgbm/lib_lightgbm.*", "lib_lightgbm.*"},
		CondaLibraries: "liblightgbm",
		ReadBuild:      lightgbmBuild,
		HasCPUBuild:    true,
	},
	Builds: Builds{
		Conda:  []string{"lightgbm cuda*"},
		Advice: "compile it for CUDA, with a toolkit at hand: " + compileLightGBM + "CUDA=ON",
	},
	Traits: Traits{OpenCLUnasked: true},
	Errors: explain.Dialect{
		Wordings: []explain.Wording{
			{
				Phrases: []string{"gpu tree learner was not enabled in this build"},
				Sense: &explain.Sense{
					API: report.OpenCL, About: "lightgbm",
					Says:   "this build of LightGBM lacks OpenCL, which device_type \"gpu\" needs",
					Means:  "It is a build for the CPU, or for CUDA, which is device_type \"cuda\".",
					Causes: []string{"cpu-only-build"},
					Fixes: []string{
						`with a build for CUDA, use device_type "cuda"`,
						"or compile it: " + compileLightGBM + "GPU=ON",
					},
				},
			},
			{
				Phrases: []string{"cuda tree learner was not enabled in this build"},
				Sense: &explain.Sense{
					API: report.CUDA, About: "lightgbm",
					Says: "this build of LightGBM lacks CUDA, which device_type \"cuda\" needs",
					Means: "The wheels on PyPI have none. Those for x86-64 Linux and Windows have OpenCL, which " +
						"is device_type \"gpu\".",
					Causes: []string{"cpu-only-build"},
					Fixes: []string{
						`with PyPI's wheel, use device_type "gpu", which is OpenCL`,
						"or install conda-forge's CUDA build, or compile it: " + compileLightGBM + "CUDA=ON",
					},
				},
			},
			{Phrases: []string{"no opencl device found"}, Sense: &noOpenCLDevice},
		},
	},
}

// lightgbmBuild goes by which of its two refusals the library holds, since the wheels have OpenCL's loader built in.
func lightgbmBuild(p *python.Package) python.Build {
	const refusal = " Tree Learner was not enabled in this build"
	if holdsText(p, "CUDA"+refusal) && !holdsText(p, "GPU"+refusal) {
		return python.Build{API: report.OpenCL}
	}
	return python.Build{}
}

// holdsText reports whether one of the libraries that a package's import opens has a text among its strings.
func holdsText(p *python.Package, text string) bool {
	return slices.ContainsFunc(p.ImportLibraries(), func(l python.Library) bool {
		return l.File != nil && len(l.File.Strings(".rodata", text))+len(l.File.Strings(".rdata", text)) > 0
	})
}

const compileLightGBM = "pip install --force-reinstall --no-deps --no-cache-dir --no-binary lightgbm lightgbm " +
	"-C cmake.define.USE_"
