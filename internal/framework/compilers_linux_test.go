package framework_test

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/explain"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/report"
)

type files = map[string]testkit.ELF

// A kernelVenv is an environment for the packages that compile their kernels while they run.
type kernelVenv struct{ *testkit.Python }

func (v kernelVenv) toolkit(release string) string {
	home, major := "/usr/local/cuda-"+release, release[:2]
	for _, file := range []string{
		"lib64/libcudart.so." + major, "lib64/libnvrtc.so." + major, "lib64/libnvrtc-builtins.so." + release,
		"lib64/libcublas.so." + major, "lib64/libcurand.so.10", "nvvm/lib64/libnvvm.so.4",
	} {
		v.Place(home+"/"+file, testkit.ELF{Soname: path.Base(file)})
	}
	v.Write(home+"/nvvm/libdevice/libdevice.10.bc", "BC")
	v.Write(home+"/include/cuda_runtime_api.h", "")
	v.Write(home+"/version.json", `{"cuda": {"version": "`+release+`.1"}}`)
	v.Link("/usr/local/cuda", home)
	v.Env["LD_LIBRARY_PATH"] = home + "/lib64"
	return home
}

func (v kernelVenv) cupy(version string, requires ...string) {
	v.Package("cupy-cuda12x", version, files{
		"cupy_backends/cuda/libs/cublas" + testkit.PythonModule: {Needs: []string{"libcublas.so.12"}},
		"cupy_backends/cuda/libs/curand" + testkit.PythonModule: {Needs: []string{"libcurand.so.10"}},
	}, requires...)
	v.Write(v.Site+"/cupy/_core/include/cupy/carray.cuh", "")
}

func (v kernelVenv) runtimeWheel(release string) {
	v.Wheel("nvidia-cuda-runtime-cu12", release+".1", "cuda_runtime/lib", "libcudart.so.12")
	v.Write(v.Site+"/nvidia/cuda_runtime/include/cuda_runtime_api.h", "")
}

// numba installs a present numba-cuda on a toolkit, with the wheel of an nvJitLink unless its release is "".
func (v kernelVenv) numba(linker string) {
	v.toolkit("12.8")
	v.Package("cuda-pathfinder", "1.10.2", nil)
	v.Package("cuda-bindings", "12.9.1", nil)
	v.Package("numba-cuda", "0.30.4", nil, "cuda-pathfinder>=1.4", "cuda-bindings<14,>=12.9.1")
	if linker != "" {
		v.Package("nvidia-nvjitlink-cu12", linker+".1", files{
			"nvidia/nvjitlink/lib/libnvJitLink.so.12": {Soname: "libnvJitLink.so.12"},
		})
	}
}

func (v kernelVenv) cudf(rmm string) {
	v.Package("cuda-pathfinder", "1.10.2", nil)
	v.Package("libcudf-cu12", "26.10.0", files{"libcudf/lib64/libcudf.so": {Soname: "libcudf.so"}})
	v.Write(v.Site+"/libcudf/load.py", `load_nvidia_dynamic_lib("nvrtc")`)
	v.Package("rmm-cu12", rmm, nil)
	v.Package("cudf-cu12", "26.10.2", nil, "libcudf-cu12==26.10.*", "rmm-cu12==26.10.*")
}

func (v kernelVenv) warp(version string) {
	v.Package("warp-lang", version, files{"warp/bin/warp.so": {Needs: []string{"libcuda.so.1"}}})
}

func (v kernelVenv) plainStub() {
	v.Place("/opt/stubs/libcuda.so", testkit.ELF{Soname: "libcuda.so.1"})
	v.Env["LD_LIBRARY_PATH"] = "/opt/stubs:" + v.Env["LD_LIBRARY_PATH"]
}

// The real packages behaved so in internal/environments.
func TestPackagesThatCompileTheirKernels(t *testing.T) {
	noHeaders := func(v kernelVenv, release string) { v.Remove(v.toolkit(release) + "/include") }
	for _, test := range []struct {
		name   string
		card   testkit.Card
		change func(kernelVenv)
		// want matches all errors and warnings, each as "severity code: message fixes", or is "" if there are none.
		want string
	}{
		{"CuPy 13 on a toolkit", testkit.A100, func(v kernelVenv) { v.toolkit("12.4"); v.cupy("13.6.0") }, ""},
		{"CuPy 13 without headers", testkit.A100, func(v kernelVenv) { noHeaders(v, "12.4"); v.cupy("13.6.0") },
			`^error package-part-missing: .*headers.*nvidia-cuda-runtime-cu12==12\.4\.\*`},
		{"CuPy 13 ships those for an old NVRTC", testkit.A100,
			func(v kernelVenv) { noHeaders(v, "12.1"); v.cupy("13.6.0") }, ""},
		{"CuPy 13 with the headers' wheel", testkit.A100,
			func(v kernelVenv) { noHeaders(v, "12.4"); v.runtimeWheel("12.4"); v.cupy("13.6.0") }, ""},
		{"CuPy 13 with the wheel of another release", testkit.A100,
			func(v kernelVenv) { noHeaders(v, "12.4"); v.runtimeWheel("12.6"); v.cupy("13.6.0") }, "headers"},
		{"CuPy 13 with wheels of one release that are off the path", testkit.A100, func(v kernelVenv) {
			v.Wheel("nvidia-cuda-nvrtc-cu12", "12.5.82", "cuda_nvrtc/lib", "libnvrtc.so.12", "libnvrtc-builtins.so.12.5")
			v.runtimeWheel("12.5")
			v.Remove(v.toolkit("12.5") + "/include")
			v.Remove("/usr/local/cuda-12.5/lib64/libnvrtc*")
			v.cupy("13.3.0")
		}, `^error library-missing: [^\n]*libnvrtc\.so\.12[^\n]*LD_LIBRARY_PATH=[^\n]*cuda_nvrtc/lib[^\n]*\n?$`},
		{"CuPy 14 takes the headers of any release", testkit.A100, func(v kernelVenv) {
			noHeaders(v, "12.4")
			v.runtimeWheel("12.6")
			v.Package("cuda-pathfinder", "1.10.2", nil)
			v.cupy("14.2.0", "cuda-pathfinder")
		}, ""},
		{"CuPy 14 without cuda-pathfinder", testkit.A100,
			func(v kernelVenv) { v.toolkit("12.4"); v.cupy("14.2.0", "cuda-pathfinder>=1.3") },
			`^error package-part-missing: .*pip install 'cuda-pathfinder>=1.3'`},
		{"CuPy behind a stale link", testkit.A100, func(v kernelVenv) {
			v.toolkit("12.4")
			v.Link("/usr/local/cuda", "cuda-12.0")
			v.cupy("13.6.0")
		}, `error package-part-missing: .*headers.*link to .*cuda-12\.0.*CUDA_PATH=/usr/local/cuda-12\.4`},
		{"CuPy without cuRAND", testkit.A100,
			func(v kernelVenv) { v.Remove(v.toolkit("12.4") + "/lib64/libcurand*"); v.cupy("13.6.0") },
			`^warning library-missing: .*cuRAND`},
		{"an NVRTC from before the GPU", testkit.RTX5090, func(v kernelVenv) { v.toolkit("12.4"); v.cupy("13.6.0") },
			`^error compiler-unfit: .*NVRTC 12\.4.*12\.8 or newer`},
		{"an NVRTC that knows it", testkit.RTX5090, func(v kernelVenv) { v.toolkit("12.8"); v.cupy("13.6.0") }, ""},

		{"numba-cuda with its linker", testkit.A100, func(v kernelVenv) { v.numba("12.9") }, ""},
		{"a linker that is older than NVVM", testkit.A100, func(v kernelVenv) { v.numba("12.4") },
			`^error compiler-unfit: .*NVVM 12\.8.*nvJitLink 12\.4.*nvidia-nvjitlink-cu12>=12\.8,<13`},
		{"numba-cuda opens the stub", testkit.A100, func(v kernelVenv) { v.numba("12.9"); v.plainStub() },
			`^error driver-stub: libcuda\.so, the name by which numba-cuda`},
		{"CuPy does not", testkit.A100, func(v kernelVenv) { v.toolkit("12.4"); v.cupy("13.6.0"); v.plainStub() }, ""},
		{"CUDA_HOME hides the link from numba", testkit.A100, func(v kernelVenv) {
			v.toolkit("12.4")
			v.Env["CUDA_HOME"] = "/opt/gone"
			v.Package("numba-cuda", "0.2.0", nil)
		}, `error library-missing: .*libnvvm.*CUDA_HOME sends it to /opt/gone.*CUDA_HOME=/usr/local/cuda-12\.4`},
		{"an old numba-cuda on a newer toolkit than the driver runs", testkit.A100, func(v kernelVenv) {
			v.toolkit("13.0")
			v.Package("cuda-python", "12.8.0", nil)
			v.Package("numba-cuda", "0.2.0", nil)
		}, `^error toolkit-other-major`},

		{"RAPIDS of one release", testkit.A100, func(v kernelVenv) { v.toolkit("12.4"); v.cudf("26.10.0") }, ""},
		{"RAPIDS of two", testkit.A100, func(v kernelVenv) { v.toolkit("12.4"); v.cudf("26.8.0") },
			`^error releases-mixed: .*rmm-cu12 of 26\.8.*'rmm-cu12==26\.10\.\*'`},
		{"load_library finds no NVRTC", testkit.A100, func(v kernelVenv) { v.cudf("26.10.0") },
			`^error library-missing: cudf-cu12 .*libnvrtc\.so\.12`},

		{"Warp for CUDA 12", testkit.A100, func(v kernelVenv) { v.warp("1.17.0") }, ""},
		{"Warp for CUDA 13", testkit.A100, func(v kernelVenv) { v.warp("1.18.0") },
			`^error driver-too-old: warp-lang .*'warp-lang<1\.18'`},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := testkit.NewRoot(t)
			r.NVIDIA("575.57.08", test.card)
			v := kernelVenv{r.Venv()}
			test.change(v)
			own := gpuready.Machine{Root: v.Dir, Env: v.Environ()}
			for _, on := range []gpuready.Machine{own, snapshotOf(t, own)} {
				answer, err := gpuready.Doctor(t.Context(), gpuready.DoctorOptions{Machine: on})
				testkit.Must(t, err)
				var said string
				for _, f := range answer.Findings {
					if f.Severity != report.Note {
						said += fmt.Sprintf("%s %s: %s %v\n", f.Severity, f.Code, f.Message, f.Fixes)
					}
				}
				if (said == "") != (test.want == "") || !regexp.MustCompile(test.want).MatchString(said) {
					t.Errorf("on %+v: want %q, got\n%s", on, test.want, said)
				}
			}
		})
	}
}

func TestNumbaOpensTheLinuxDriverUnderWSL(t *testing.T) {
	for _, foreign := range []bool{false, true} {
		v := kernelVenv{testkit.NewRoot(t).Venv()}
		v.numba("12.9")
		v.Place("/usr/lib/wsl/lib/libcuda.so.1", testkit.ELF{Soname: "libcuda.so.1"})
		v.Env["LD_LIBRARY_PATH"] += ":/usr/lib/wsl/lib"
		if foreign {
			v.Place(testkit.SystemLib+"/libcuda.so.525.147.05", testkit.ELF{Soname: "libcuda.so.1"})
			v.Link(testkit.SystemLib+"/libcuda.so", "libcuda.so.525.147.05")
		}
		on := gpuready.Machine{Root: v.Dir, Env: v.Environ(), GPUs: []string{"RTX 3090"}}
		answer, err := gpuready.Doctor(t.Context(), gpuready.DoctorOptions{Machine: on})
		testkit.Must(t, err)
		isThat := func(f report.Finding) bool { return f.Code == "wsl-driver-shadowed" }
		if slices.ContainsFunc(answer.Findings, isThat) != foreign {
			t.Errorf("with a Linux driver %t, got %+v", foreign, answer.Findings)
		}
	}
}

// These are the words of the real packages.
func TestTheirErrorsAreRead(t *testing.T) {
	for text, code := range map[string]string{
		`cuda_fp16.h(129): catastrophic error: cannot open source file "vector_types.h"`: "package-part-missing",
		"RuntimeError: Failed to find CUDA headers. Please install CUDA toolkit headers": "package-part-missing",
		"cuda_fp8.hpp(1460): error: this declaration has no storage class or type":       "toolkit-other-major",
		"cuda.bindings.nvjitlink.nvJitLinkError: ERROR_OUTDATED_LIBRARY (14)":            "compiler-unfit",
		"FunctionNotFoundError: function cuInit is not found":                            "driver-stub",
		"No such file or directory: '/usr/local/cuda/nvvm/libdevice/libdevice.10.bc'":    "package-part-missing",
		"NvvmSupportError: No supported GPU compute capabilities found.":                 "library-missing",
		"ImportError: _memory.abi3.so: undefined symbol: _ZTIN3rmm9_RMM_26_89bad_allocE": "releases-mixed",
		"ImportError: libcuml.so: cannot open shared object file: No such file":          "majors-mixed",
		"Warp CUDA error: Warp requires CUDA driver 12.0 or higher, but the current":     "driver-too-old",
	} {
		log, err := explain.Read(t.Context(), strings.NewReader(text), framework.All.Dialects())
		testkit.Must(t, err)
		if len(log.Readings) != 1 || !slices.Contains(log.Readings[0].Codes, code) {
			t.Errorf("%s: want %s, got %+v", text, code, log.Readings)
		}
	}
}

func TestNamedGPUsGetOnlyWhatCanServeThem(t *testing.T) {
	cupy11 := func(v kernelVenv) {
		v.Package("cupy-cuda11x", "13.6.0", files{"cupy/_core/core" + testkit.PythonModule: {}})
	}
	jaxForCPU := func(v kernelVenv) { v.Package("jaxlib", "0.6.2", files{"jaxlib/_jax.so": {}}) }
	for _, test := range []struct {
		gpu     string
		install func(kernelVenv)
		text    string
		says    bool
	}{
		{"RTX 5090", cupy11, "NVRTC 11.8, which does not know", true},
		{"RTX 4090", cupy11, "does not know", false},
		{"GTX 1080", jaxForCPU, "'jax[cuda12]' 'nvidia-cudnn-cu12<9.11'", true},
		{"RTX 4090", jaxForCPU, "cudnn", false},
	} {
		v := kernelVenv{testkit.NewRoot(t).Venv()}
		test.install(v)
		on := gpuready.Machine{Root: v.Dir, Env: v.Environ(), GPUs: []string{test.gpu}, Driver: "570"}
		answer, err := gpuready.Doctor(t.Context(), gpuready.DoctorOptions{Machine: on})
		testkit.Must(t, err)
		if strings.Contains(fmt.Sprint(answer.Findings), test.text) != test.says {
			t.Errorf("%s: want %q to be said: %t, got %+v", test.gpu, test.text, test.says, answer.Findings)
		}
	}
}
