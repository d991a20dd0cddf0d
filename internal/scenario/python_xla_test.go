package scenario_test

import (
	"testing"

	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/report"
)

// jaxOf installs a release of JAX's plug-in that asks for some cuDNN, and holds some texts.
func (v venv) jaxOf(version, cudnn string, texts ...string) {
	plugin := v.kernels("60 70 80 90")
	plugin.Sections[".rodata"] = rodata(texts...)
	v.Package("jax-cuda12-pjrt", version, libraries{"jax_plugins/xla_cuda12/xla_cuda_plugin.so": plugin})
	v.Package("jax-cuda12-plugin", version, nil, "nvidia-cudnn-cu12<10.0,>="+cudnn+`; extra == "with-cuda"`)
}

func rodata(texts ...string) (data []byte) {
	for _, text := range texts {
		data = append(data, "\x00"+text+"\x00"...)
	}
	return data
}

// cudnnIn lays out a cuDNN 9 whose release shows only inside it.
func (v venv) cudnnIn(dir, release, cubins string) {
	for _, part := range all("", "_graph", "_ops", "_cnn", "_heuristic", "_engines_precompiled", "_engines_runtime_compiled") {
		file := testkit.ELF{Sections: map[string][]byte{".rodata": rodata("cudnn_version_" + release + "_0_")}}
		if part == "_ops" {
			file = v.kernels(cubins)
		}
		file.Soname = "libcudnn" + part + ".so.9"
		v.Place(dir+"/"+file.Soname, file)
	}
}

func (v venv) mathWithoutCuDNN() {
	v.Wheel("nvidia-math-cu12", "12.4.1", "math/lib", "libcudart.so.12", "libcublas.so.12", "libcublasLt.so.12", "libcusparse.so.12", "libcusolver.so.11", "libcufft.so.11")
	v.nvvmWheel("12.9.86")
}

func TestLibrariesThatAFrameworkRefuses(t *testing.T) {
	t.Parallel()
	onCuDNN := func(card testkit.Card, release, cubins string) asking {
		return inVenv(d550, card, func(v venv) {
			v.mathWithoutCuDNN()
			v.jaxOf("0.6.2", "9.8")
			if release != "" {
				v.cudnnIn(testkit.SystemLib, release, cubins)
			}
		})
	}
	onRuntime := func(jax, skip string) asking {
		return inVenv(d550, testkit.A100, func(v venv) {
			v.Wheel("nvidia-math-cu12", "12.4.1", "math/lib", "libcublas.so.12", "libcublasLt.so.12", "libcusparse.so.12", "libcusolver.so.11", "libcufft.so.11")
			v.cudnn()
			v.nvvmWheel("12.9.86")
			v.Place(testkit.SystemLib+"/libcudart.so.12.0.146", testkit.ELF{Soname: "libcudart.so.12"})
			v.Link(testkit.SystemLib+"/libcudart.so.12", "libcudart.so.12.0.146")
			v.jaxOf(jax, "9.1")
			v.Env["JAX_SKIP_CUDA_CONSTRAINTS_CHECK"] = skip
		})
	}
	run(t, []scenario{
		{"an older cuDNN of the system's", onCuDNN(testkit.A100, "9_5_1", "80"),
			[]want{{code: "library-refused", message: all(`cuDNN 9\.5\.1`, `9\.8 or later`), fix: all(`nvidia-cudnn-cu12\S+9\.8`)}}},
		{name: "one of its own minor version", ask: onCuDNN(testkit.A100, "9_8_0", "80")},
		{"a cuDNN that has dropped the GPU", onCuDNN(testkit.GTX1080, "9_11_0", "75 80"),
			[]want{{code: "no-device-code", message: all(`cuDNN 9\.11\.0`, "before Turing"), fix: all(`before 9\.11`)}}},
		{name: "the last that has it", ask: onCuDNN(testkit.GTX1080, "9_10_2", "50 60 70 80")},
		{"none, for that GPU", onCuDNN(testkit.GTX1080, "", ""),
			[]want{{code: "library-missing", fix: all(`with-cuda\]==0\.6\.2' 'nvidia-cudnn-cu12\S+9\.11`)}}},
		{"none, for a newer one", onCuDNN(testkit.T4, "", ""), []want{{code: "library-missing", never: all(`9\.1[01]`)}}},
		{"the runtime of CUDA 12.0", onRuntime("0.6.2", ""),
			[]want{{code: "library-refused", message: all(`12\.0\.146`, `12\.1 or later`), fix: all("nvidia-cuda-runtime-cu12")}}},
		{name: "before the plug-in checked", ask: onRuntime("0.6.1", "")},
		{name: "with the check turned off", ask: onRuntime("0.6.2", "1")},
	})
}

func TestATensorFlowThatDoesNotNameItsCUDA(t *testing.T) {
	t.Parallel()
	tensorflow := func(forGPU bool) asking {
		return inVenv(d550, testkit.A100, func(v venv) {
			var library testkit.ELF
			if forGPU {
				library = v.kernels("80")
			}
			v.Package("tensorflow", "2.22.1", libraries{"tensorflow/libtensorflow_cc.so.2": library},
				`nvidia-cudnn-cu12<10.0,>=9.10.2.21; extra == "and-cuda"`)
		})
	}
	run(t, []scenario{
		{"without its wheels", tensorflow(true), []want{{code: "library-missing", message: all("CUDA 12"), fix: all("and-cuda")}}},
		{"built for the CPU", tensorflow(false), []want{{code: "cpu-only-build", severity: report.Warning}}},
	})
}

func TestJAXForROCmLoadsItsCompilerToo(t *testing.T) {
	t.Parallel()
	ask := func(t *testing.T, r *testkit.Root) []report.Finding {
		r.AMD(testkit.RX7900)
		v := venv{r.Venv(), t}
		v.Package("jax-rocm7-pjrt", "0.10.2", libraries{"jax_plugins/xla_rocm7/xla_rocm_plugin.so": {Needs: all("librccl.so.1")}})
		v.Package("jax-rocm7-plugin", "0.10.2", nil)
		return doctor(t, r).Findings
	}
	run(t, []scenario{{"without ROCm", ask, []want{{code: "library-missing", message: all("librccl")}}}})
}

func TestWhereXLALooksForItsCompiler(t *testing.T) {
	t.Parallel()
	const libdevice = "/nvvm/libdevice/libdevice.10.bc"
	jax := func(card testkit.Card, change func(venv), texts ...string) asking {
		return inVenv(d580, card, func(v venv) {
			v.mathWheels()
			v.jaxOf("0.6.2", "9.1", texts...)
			change(v)
		})
	}
	aside := func(v venv) { v.toolkit("12.4"); v.Remove("/usr/local/cuda") }
	inPrefix := func(v venv) {
		v.Write(v.Site+"/../../.."+libdevice, "BC")
		v.Place(v.Site+"/../../../bin/ptxas", testkit.ELF{})
	}
	noPtxas := func(v venv) {
		v.Write(v.Site+"/nvidia/cuda_nvcc"+libdevice, "BC")
		v.Wheel("nvidia-nvjitlink-cu12", "12.9.86", "nvjitlink/lib", "libnvJitLink.so.12")
		v.Place(v.Site+"/nvidia/math/lib/libcusparse.so.12", testkit.ELF{
			Soname: "libcusparse.so.12", Needs: all("libnvJitLink.so.12"), RunPath: "$ORIGIN/../../nvjitlink/lib",
		})
	}
	missing := func(name string, fix ...string) []want {
		return []want{{code: "package-part-missing", message: all(name), fix: fix}}
	}
	run(t, []scenario{
		{"a toolkit that nothing leads to", jax(testkit.A100, aside), missing("libdevice", "XLA_FLAGS", verified)},
		{"jax overrides XLA_FLAGS beside the compiler's wheel", jax(testkit.A100, func(v venv) {
			aside(v)
			v.Write(v.Site+"/nvidia/cuda_nvcc/__init__.py", "")
		}), missing("libdevice", "CUDA_ROOT", verified)},
		{"a build that does not look in the prefix", jax(testkit.A100, inPrefix), missing("libdevice")},
		{name: "one that does", ask: jax(testkit.A100, inPrefix, "../../../../..")},
		{"no ptxas", jax(testkit.A100, noPtxas), missing("ptxas", "nvidia-cuda-nvcc-cu12")},
		{name: "a build that takes nvJitLink for it", ask: jax(testkit.A100, noPtxas, "__nvJitLinkCreate_12_9")},
		{"a ptxas that does not know the GPU", inVenv(d580, testkit.H100, func(v venv) {
			v.mathWheels()
			v.jaxOf("0.6.2", "9.1")
			v.Write(v.Site+"/nvidia/cuda_nvcc"+libdevice, "BC")
			v.Place(v.Site+"/nvidia/cuda_nvcc/bin/ptxas", testkit.ELF{
				Sections: map[string][]byte{".rodata": rodata("Cuda compilation tools, release 11.7, V11.7.99")},
			})
		}), []want{{code: "compiler-unfit", message: all(`ptxas 11\.7`)}}},
	})
}

func TestRequirementsWhoseVersionMatters(t *testing.T) {
	t.Parallel()
	const forNumPy1, forNumPy2 = "numpy.core._multiarray_umath", "numpy._core._multiarray_umath"
	module := func(texts ...string) testkit.ELF {
		return testkit.ELF{Imports: all("PyCapsule_GetPointer"), Sections: map[string][]byte{".rodata": rodata(texts...)}}
	}
	jaxlib := func(numpy string, texts ...string) func(venv) {
		return func(v venv) {
			v.Package("jaxlib", "0.4.25", libraries{"jaxlib/xla_extension.so": module(texts...)})
			v.Package("numpy", numpy, nil)
		}
	}
	jax := func(name, version, source string) func(venv) {
		return func(v venv) {
			v.Package("jax", "0.12.2", nil, "ml_dtypes>=0.7.0", "numpy>=2.2")
			v.Write(v.Site+"/jax/_src/dtypes.py", source)
			v.Package(name, version, nil)
		}
	}
	plugin := func(jaxlib string) asking {
		return inVenv(d550, testkit.A100, func(v venv) {
			v.mathWheels()
			v.nvvmWheel("12.9.86")
			v.jaxOf("0.6.2", "9.1")
			v.Package("jax", jaxlib, nil, "jaxlib=="+jaxlib)
			v.Package("jaxlib", jaxlib, libraries{"jaxlib/_jax.so": {}})
		})
	}
	const refusal = `raise ValueError("JAX requires ml_dtypes version 0.7 or newer")`
	run(t, []scenario{
		withoutGPU("built for NumPy 1", jaxlib("2.0.0", forNumPy1), want{code: "built-for-numpy-1", fix: all(`numpy\S+2`)}),
		withoutGPU("on NumPy 1", jaxlib("1.26.4", forNumPy1)),
		withoutGPU("built for both", jaxlib("2.0.0", forNumPy2, forNumPy1)),
		withoutGPU("torch does without NumPy", func(v venv) {
			v.Package("torch", "2.2.2", libraries{"torch/_C" + pyModule: module(forNumPy1)})
			v.Package("numpy", "2.0.0", nil)
		}, want{code: "built-for-numpy-1", severity: report.Warning}),
		withoutGPU("an ml_dtypes that it refuses", jax("ml-dtypes", "0.5.1", refusal), want{code: "requirement-refused"}),
		withoutGPU("one that it only asks for", jax("ml-dtypes", "0.5.1", "")),
		withoutGPU("one that needs a newer NumPy", func(v venv) {
			v.Package("jax", "0.4.30", nil, "ml_dtypes>=0.2.0", "numpy>=1.22")
			v.Package("ml-dtypes", "0.7.0", nil, "numpy>=2.0.0")
			v.Package("numpy", "1.26.4", nil)
		}, want{code: "requirement-refused", fix: all(`ml-dtypes!=0\.7\.0`, `numpy==1\.26\.4`)}),
		withoutGPU("two frameworks that load it", func(v venv) {
			v.Package("jax", "0.4.30", nil, "ml_dtypes>=0.2.0", "numpy>=1.22")
			v.Package("tensorflow-cpu", "2.18.0", libraries{"tensorflow/python/_pywrap_tfe.so": {}}, "ml_dtypes>=0.4.0")
			v.Package("ml-dtypes", "0.7.0", nil, "numpy>=2.0.0")
			v.Package("numpy", "1.26.4", nil)
		}, want{code: "requirement-refused", message: all("^jax")}, want{code: "requirement-refused", message: all("^tensorflow")}),
		withoutGPU("NumPy of an older major", jax("numpy", "1.26.4", ""), want{code: "requirement-refused"}),
		withoutGPU("of an older minor", jax("numpy", "2.1.3", "")),
		{"a plug-in of another release", plugin("0.7.0"),
			[]want{{code: "jaxlib-mismatch", message: all(`0\.7\.0`, `0\.6\.2`), fix: all(`jax\[cuda12\]==0\.7\.0`)}}},
		{"a newer plug-in", plugin("0.4.28"), []want{{code: "jaxlib-mismatch"}}},
		{name: "of its own", ask: plugin("0.6.2")},
	})
}
