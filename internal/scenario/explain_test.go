package scenario_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/report"
)

func explanation(t *testing.T, m gpuready.Machine, text string) *report.Explanation {
	t.Helper()
	answer, err := ask(t, gpuready.Explain, gpuready.ExplainOptions{Text: strings.NewReader(text), Machine: m})
	testkit.Must(t, err)
	return answer
}

func explained(text string, setUp func(*testkit.Root)) func(*testing.T, *testkit.Root) []report.Finding {
	return func(t *testing.T, r *testkit.Root) []report.Finding {
		setUp(r)
		return explanation(t, machineOf(r), text).Findings
	}
}

func TestExplainNamesTheCauseThatHolds(t *testing.T) {
	const unconfirmed, trap = "not confirmed", "mmq.cuh:9: ERROR: CUDA kernel mul_mat_q has no device code compatible with CUDA arch 520. ggml-cuda.cu was compiled for: 520\n"
	healthy := func(r *testkit.Root) { r.NVIDIA("550.54.14", testkit.RTX3090) }
	run(t, []scenario{
		{"35 with no GPU", explained("CUDA error 35", func(*testkit.Root) {}), []want{{code: "no-gpu", evidence: all("error 35")}}},
		{"35 with no libcuda", explained("CUDA error 35", func(r *testkit.Root) {
			healthy(r)
			r.Remove(testkit.SystemLib + "/libcuda.so*")
		}), []want{{code: "driver-library-missing"}}},
		{"35 on a healthy machine", explained("CUDA error 35", healthy), []want{{code: "driver-too-old", message: all("no driver"), evidence: all(unconfirmed)}}},
		{"100 with hidden GPUs", explained("no CUDA-capable device is detected", func(r *testkit.Root) {
			healthy(r)
			r.Env["CUDA_VISIBLE_DEVICES"] = ""
		}), []want{{code: "gpus-hidden"}}},
		{"a warning of docker build", explained("No CUDA runtime is found", func(*testkit.Root) {}),
			[]want{{code: "fell-back", severity: report.Note}}},
		{"that warning with hidden GPUs", explained("No CUDA runtime is found", func(r *testkit.Root) {
			healthy(r)
			r.Env["CUDA_VISIBLE_DEVICES"] = ""
		}), []want{{code: "gpus-hidden"}}},
		{"a fault that is no cause", explained("CUDA error 802", func(r *testkit.Root) {
			healthy(r)
			r.Env["CUDA_VISIBLE_DEVICES"] = ""
		}), []want{{code: "fabric-manager", evidence: all(unconfirmed)}}},
		{"a library off the path", explained("libcublas.so.12: cannot open shared object file\nlibcudart.so.12 => not found", func(r *testkit.Root) {
			healthy(r)
			r.CUDARuntime("/usr/local/cuda-12.4/lib64", 12)
		}), []want{{code: "library-missing", message: all("cuda-12.4/lib64"), evidence: all("libcudart"), fix: all(verified)}}},
		{"a named file", explained("/app/libuser.so: undefined symbol: __nvJitLinkAddData_12_1", func(r *testkit.Root) {
			const name, symbol = "libnvJitLink.so.12", "__nvJitLinkAddData_12_1"
			healthy(r)
			r.Place("/old/"+name, testkit.ELF{Soname: name})
			r.Place("/app/"+name, testkit.ELF{Soname: name, Exports: all(symbol)})
			r.Place("/app/libuser.so", testkit.ELF{Needs: all(name), Imports: all(symbol), RunPath: "$ORIGIN"})
			r.Env["LD_LIBRARY_PATH"] = "/old"
		}), []want{{code: "library-shadowed", message: all("/old"), fix: all(verified)}}},
		{"PTX against the driver", explained("Unsupported .version 8.7", healthy), []want{{code: "ptx-too-new", evidence: all("550.54.14 is older than 570"), fix: all("driver to 570")}}},
		{"no driver for a dropped GPU", explained("Unsupported .version 8.7", func(r *testkit.Root) { r.NVIDIA("470.256.02", testkit.GT710) }),
			[]want{{code: "ptx-too-new", never: all("upgrade")}}},
		{"ggml on this GPU", explained(trap+"CUDA error: unspecified launch failure", healthy),
			[]want{{code: "no-device-code", message: all("mul_mat_q", "mmq.cuh:9", "sm_52"), evidence: all("no code for .*3090", "719"), fix: all("ARCHITECTURES=86")}}},
		{"ggml on the log's GPU", explained("Device 0: NVIDIA L4, compute capability 8.9, VMM: yes\n"+trap, healthy), []want{{code: "no-device-code", fix: all("ARCHITECTURES=89"), never: all("=86")}}},
		{"a code that holds", explained("error[gpus-hidden]", func(r *testkit.Root) {
			healthy(r)
			r.Env["CUDA_VISIBLE_DEVICES"] = "7"
		}), []want{{code: "gpus-hidden"}}},
	})
}

func TestExplainVerdicts(t *testing.T) {
	const list = "sm_120 is not compatible with the current PyTorch installation. It supports CUDA capabilities sm_80 sm_90."
	const unnamed = "GPU not supported by this PyTorch build. Supported architectures: sm_80, sm_86"
	for _, c := range []struct {
		gpu, text string
		verdict   report.Verdict
		here      string
	}{
		{"RTX 5090", list, report.Fails, "has no code for .*5090"},
		{"RTX 4090", list, report.Fails, "has code for .*4090.*show no such fault"},
		{"RTX 4090", "sm_89 is not compatible with the current PyTorch installation", report.Unknown, "no torch"},
		{"RTX 4090", unnamed, report.OK, "has code for .*4090.*harmless"},
		{"RTX 5090", unnamed, report.Fails, "has no code for .*5090"},
		{"RTX 4090", "system not yet initialized", report.Fails, "802"},
		{"RTX 4090", "CUDA error: out of memory", report.Fails, "nothing in the setup"},
		{"RTX 4090", "No CUDA runtime is found", report.Unknown, "docker build"},
		{"RTX 4090", "No CUDA runtime is found\nCUDA error 802", report.Fails, "follows_from"},
		{"RTX 4090", "WinError 126", report.Fails, "not judged"},
		{"RTX 4090", "Unable to register cuBLAS factory", report.OK, "harmless"},
		{"RTX 4090", "Driver-Too-Old", report.OK, "does not show"},
		{"RTX 4090", "outranked", report.OK, "not judged.*pick"},
		{"RTX 4090", "constant-differs", report.OK, "not judged.*abi"},
		{"RTX 4090", "KeyError: 'cuda'", report.Unknown, `^\[\]$`},
	} {
		answer := explanation(t, gpuready.Machine{Root: testkit.NewRoot(t).Dir, GPUs: all(c.gpu)}, c.text)
		if readings := asJSON(t, answer.Readings); answer.Verdict != c.verdict || !regexp.MustCompile(c.here).MatchString(readings) {
			t.Errorf("%q on %s: %s, want %s and /%s/ in %s", c.text, c.gpu, answer.Verdict, c.verdict, c.here, readings)
		}
	}
}

// The finding's message lists four of the seven libraries that are missing, and this is not among them.
func TestExplainFindsALibraryThatAMessageOnlyCounts(t *testing.T) {
	r := testkit.NewRoot(t)
	r.NVIDIA("550.54.14", testkit.T4)
	v := r.Venv()
	v.Package("tensorflow", "2.18.0", nil)
	v.Write(v.Site+"/tensorflow/python/platform/build_info.py", "build_info = OrderedDict([('cuda_version', '12.5.1')])\n")
	answer := explanation(t, machineOf(r), "libcusparse.so.12: cannot open shared object file")
	expect(t, answer.Findings, want{code: "library-missing", message: all("^tensorflow 2.18.0 .* and 3 more")})
}

func TestExplainWeighsATextAgainstTheEnvironment(t *testing.T) {
	const (
		notInstalled = "An NVIDIA GPU may be present on this machine, but a CUDA-enabled jaxlib is not installed."
		importing    = "Traceback (most recent call last):\n  File \"/v/site-packages/torch/a.py\", line 3, in <module>\nOddError: x"
	)
	with := func(text string, install func(venv)) asking {
		return func(t *testing.T, r *testkit.Root) []report.Finding {
			r.NVIDIA("550.54.14", testkit.RTX3090)
			install(venv{r.Venv(), t})
			return explanation(t, machineOf(r), text).Findings
		}
	}
	jax := func(v venv) { v.mathWheels(); v.jaxOf("0.6.2", "9.1") }
	torch := func(v venv) { v.torch12() }
	shadowed := func(v venv) { v.torchOnJitLink(); v.Env["LD_LIBRARY_PATH"] = "/opt/old" }
	run(t, []scenario{
		{"a sound JAX", with(notInstalled, jax), []want{{code: "fell-back", message: all("installed here"), never: all("install ")}}},
		{"a JAX without its libraries", with(notInstalled, func(v venv) { v.jaxOf("0.6.2", "9.1") }), []want{{code: "library-missing"}}},
		{"a torch for CUDA", with("Torch not compiled with CUDA enabled", torch), []want{{code: "fell-back", never: all("uninstall")}}},
		{"another package for the CPU", with("Torch not compiled with CUDA enabled", func(v venv) { v.torch12(); v.cpuOnnxruntime() }),
			[]want{{code: "fell-back", message: all("torch")}}},
		{"a torch for the CPU", with("Torch not compiled with CUDA enabled", func(v venv) { v.torch("2.5.1", "", "") }), []want{{code: "cpu-only-build"}}},
		{"a failed import with a cause", with(importing, shadowed), []want{{code: "library-shadowed", fix: all(verified)}}},
		{"a failed import with none", with(importing, torch), nil},
		{"a GPU that is there", with("CUDA error 100\n"+importing, shadowed), []want{{code: "library-shadowed", evidence: all("error 100")}}},
		{"a driver that reads zstd", with("CUDA error 200", torch), []want{{code: "no-device-code", never: all("550")}}},
		{"a driver that is new enough", with("a.so: undefined symbol: cuTensorMapEncodeTiled", torch),
			[]want{{code: "driver-too-old", evidence: all("show otherwise"), never: all("driver to 525")}}},
	})
}
