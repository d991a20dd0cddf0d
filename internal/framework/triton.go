package framework

import (
	"cmp"
	"path"
	"slices"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/explain"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/report"
)

var triton = Framework{
	Spec: python.Spec{
		Families: []string{"triton"},
		Module:   "triton",
		Imports:  []string{"triton/_C/libtriton.*"},
		API:      report.CUDA, // of the vendors that it serves, only NVIDIA needs more than the package
	},
	Sketch: &compilesAsItRuns,
	Recipe: pyimport.Recipe{Load: loadTriton},
	// torch.compile alone needs it.
	Traits: Traits{
		AnyVendor: true, UsesHostTensors: true, OptionalToHost: true, WithoutGPU: DoesNothing, NoNumPy: true,
	},
	Errors: explain.Dialect{
		GPUWords: []string{"triton"},
		Wordings: []explain.Wording{
			{
				Phrases: []string{": 0 active drivers", "0 active drivers ([])", "0 active driver(s) found"},
				About:   "triton", Sense: &explain.NoUsableGPU,
			},
			{Phrases: []string{"cannot import name"}, With: []string{"from 'triton."}, Sense: &otherTriton},
			{Phrases: []string{"dot() got an unexpected keyword argument"}, With: []string{"'trans_"},
				Sense: &otherTriton},
			{Phrases: []string{"cannot find ptxas"}, Sense: &explain.NoCompilerPart},
			{
				Phrases: []string{
					"not supported in this architecture. the supported fp8", "is not supported on cuda arch <",
				},
				Sense: &explain.GPULacksFeature,
			},
			{
				Phrases: []string{"cannot find a working triton installation"},
				Sense: &explain.Sense{
					About:  "triton",
					Says:   "torch.compile needs Triton, and found none that works",
					Means:  "It is not installed or is too old, and torch brings none for Windows.",
					Causes: []string{"package-part-missing", "package-incomplete"},
					Fixes: []string{"install the Triton that this torch requires (on Windows, triton-windows), " +
						"or do not compile"},
				},
			},
			{
				Phrases: []string{"out of resource: shared memory"},
				Says: "a Triton kernel asks for more shared memory than this GPU has; it needs smaller " +
					"blocks or fewer stages",
				Sense: &explain.ProgramMistake,
			},
			{
				Phrases: []string{"failed to find c compiler"},
				Sense: &explain.Sense{
					API: report.CUDA, About: "triton",
					Says: "Triton found no C compiler",
					Means: "It builds a small module when it first runs a kernel, as under torch.compile and " +
						"vLLM.",
					Causes: []string{"package-part-missing"},
					Fixes:  []string{"install gcc and Python's headers (Debian: build-essential and python3-dev)"},
				},
			},
			{
				Phrases: []string{"returned non-zero exit status"},
				With:    []string{"cuda_utils.", "__triton_launcher."},
				Sense: &explain.Sense{
					API: report.CUDA, Depth: explain.Aftermath, About: "triton",
					Says: "Triton could not compile the C module through which it reaches the driver",
					Means: "The compiler's own message comes earlier. Most often it lacks Python's headers or " +
						"libraries, or libcuda.so.",
					Causes: []string{"package-part-missing", "driver-library-missing"},
					Fixes:  []string{"install the headers of this very Python, and check that libcuda.so exists"},
				},
			},
			{
				Phrases: []string{"fatal error: python.h: no such file"},
				Sense: &explain.Sense{
					About:  "triton",
					Says:   "Python's headers are not installed, so the compiler found no Python.h",
					Means:  "Extensions need them, and so does Triton when it first runs a kernel.",
					Causes: []string{"package-part-missing"},
					Fixes: []string{"install the headers of this very Python (Debian: python3-dev, or such as " +
						"python3.12-dev)"},
				},
			},
			{Phrases: []string{"triton only support cuda 10.0 or higher"}, Sense: &explain.Sense{
				API: report.CUDA, About: "triton",
				Says:   "Triton was given the ptxas of a CUDA that is newer than it knows",
				Means:  "Before 3.5 it refuses that of CUDA 13, whatever its words say.",
				Causes: []string{"compiler-unfit"},
				Fixes:  []string{"unset TRITON_PTXAS_PATH, or upgrade torch and with it Triton"},
			}},
		},
	},
}

func loadTriton(i pyimport.Importer) {
	i.Package.Compiler.Use.Optional = true // torch has it for torch.compile alone
	needTritonsTools(i, i.Package.Package)
}

// needTritonsTools builds a helper against Python and the driver with a C compiler, and assembles with ptxas.
func needTritonsTools(i pyimport.Importer, installed *python.Package) {
	if i.OnWindows() { // where its builds bring a C compiler
		return
	}
	i.NeedCToolchain("gcc", "clang")
	findTritonsPtxas(i, installed)
	needDriverLink(i, installed)
}

// findTritonsPtxas takes the one that a variable names, if that is there, and else its own.
func findTritonsPtxas(i pyimport.Importer, installed *python.Package) {
	m, compiler, sm := i.Machine, &i.Package.Compiler, 0
	for _, gpu := range i.System.Own(compat.NVIDIA) {
		sm = max(sm, gpu.SM)
	}
	bin := path.Join(installed.Site, "triton/backends/nvidia/bin")
	name, variable := "ptxas", "TRITON_PTXAS_PATH"
	// Some releases have a second one, which from 3.9 serves Hopper too.
	if m.Exists(bin+"/ptxas-blackwell") && (sm >= 100 || sm >= 90 && !installed.Before("3.9")) {
		name, variable = "ptxas-blackwell", "TRITON_PTXAS_BLACKWELL_PATH"
	}
	// For Blackwell, 3.3 reads a variable that no shell can set, and earlier ones cannot write the PTX.
	if installed.Before("3.4") && sm >= 100 {
		if name != "ptxas" {
			variable = "TRITON_PTXAS-BLACKWELL_PATH"
		}
	} else if compiler.PtxasVariable = variable; installed.Before("3.5") {
		compiler.PtxasBelow = 13
	}
	places := []string{
		m.Getenv(variable), path.Join(bin, name), path.Join(installed.Site, "triton/third_party/cuda/bin/ptxas"),
		path.Join(i.Env.Prefix, "bin/ptxas"),
	}
	if installed.Installer == "conda" { // whose builds bring none, and are patched to search PATH
		places = append(places, m.LookPath("ptxas"))
	}
	compiler.Ptxas = lists.First(lists.NonEmpty(places), m.Exists)
	if compiler.Ptxas == "" && m.Exists(path.Dir(bin)) {
		i.Lack(pyimport.Ptxas, "ptxas", bin)
	}
}

// needDriverLink looks for the name by which releases before 3.6 link the driver.
func needDriverLink(i pyimport.Importer, installed *python.Package) {
	m := i.Machine
	source := i.Source("triton/backends/nvidia/driver.py")
	if source.Mentions("libraries = ['libcuda.so.1']") {
		return
	} else if !source.Mentions("libraries = ['cuda']") && !installed.Before("3.6") {
		return
	}
	driver := i.Process.Clone().Open(gpulib.Libcuda, loader.OpenOptions{}).Root
	if driver == nil {
		return
	}
	dirs := []string{cmp.Or(m.Getenv("TRITON_LIBCUDA_PATH"), path.Dir(driver.Path))}
	for _, cached := range i.System.Loader.Cached(gpulib.Libcuda) {
		dirs = append(dirs, path.Dir(cached))
	}
	linkPath := lists.NonEmpty(m.SplitList(m.Getenv("LIBRARY_PATH")))
	dirs = slices.Concat(dirs, linkPath, i.System.Loader.DefaultFolders())
	if !slices.ContainsFunc(dirs, func(dir string) bool { return m.Exists(path.Join(dir, "libcuda.so")) }) {
		i.Lack(pyimport.DriverLink, driver.Path, m.Distinct(dirs)...)
	}
}

var otherTriton = explain.Sense{
	About:  "triton",
	Says:   "the code was written for another release of Triton than the one that is installed",
	Means:  "Triton's interfaces change with each release, and each torch requires its own.",
	Causes: []string{"import-failed", "extension-mismatch", "packages-overlap"},
	Fixes:  []string{"install the Triton that the failing package requires; pip check lists it"},
}
