package scenario_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/report"
)

const appends = "OrtSessionOptionsAppendExecutionProvider_"

// onnxRuntime ships the runtime as its GPU package has it, and returns its path.
func (s shipper) onnxRuntime(dir string, code testkit.Fatbin) string {
	s.CUDARuntime(dir, 12)
	s.Place(dir+"/libonnxruntime_providers_shared.so", testkit.ELF{Exports: all("Provider_GetHost")})
	provider := testkit.ELF{Needs: all("libcudart.so.12"), RunPath: "$ORIGIN", Exports: all("GetProvider"), Imports: all("Provider_GetHost")}
	tensorRT := provider
	tensorRT.Needs, provider.Sections = all("libnvinfer.so.10"), map[string][]byte{".nv_fatbin": code.Bytes(s.T)}
	s.Place(dir+"/libonnxruntime_providers_cuda.so", provider)
	s.Place(dir+"/libonnxruntime_providers_tensorrt.so", tensorRT)
	return s.Place(dir+"/libonnxruntime.so.1.28.0", testkit.ELF{Exports: all("OrtGetApiBase", appends+"CUDA", appends+"Tensorrt")})
}

func (s shipper) cuDNN(dir string) {
	for _, name := range append(gpulib.CuDNNParts("linux", 9), "libcudnn.so.9") {
		s.Place(dir+"/"+name, testkit.ELF{Soname: name, RunPath: "$ORIGIN"})
	}
}

func provides(names string, preload ...string) func(*testing.T, *report.Plan) {
	return func(t *testing.T, plan *report.Plan) {
		t.Helper()
		got := lists.Map(plan.Providers, func(p report.Provider) string { return strings.TrimSuffix(p.Name, "ExecutionProvider") })
		if strings.Join(got, " ") != names || !slices.Equal(plan.Preload, preload) {
			t.Errorf("want %s after %q: %s", names, preload, asJSON(t, plan))
		}
	}
}

func TestPickOrdersONNXRuntimesProviders(t *testing.T) {
	const cuda, cudnn = "/app/ort/libonnxruntime_providers_cuda.so", "/app/cudnn/libcudnn.so.9"
	onAmpere := func(more func(s shipper)) func(shipper) string {
		return func(s shipper) string {
			s.NVIDIA("550.54.14", testkit.RTX3090)
			runtime := s.onnxRuntime("/app/ort", cubinsFor("86"))
			s.cuDNN("/app/cudnn")
			more(s)
			return runtime
		}
	}
	choose(t, []choice{
		{name: "no GPU", ship: func(s shipper) string { s.cuDNN("/app"); return s.onnxRuntime("/app/ort", cubinsFor("86")) },
			others: map[string][]want{cuda: {{code: "no-gpu"}}}, plan: provides("CPU")},
		{name: "CUDA", ship: onAmpere(func(shipper) {}), plan: provides("CUDA CPU", cudnn)},
		{name: "TensorRT", ship: onAmpere(func(s shipper) {
			s.Place(testkit.SystemLib+"/libnvinfer.so.10", testkit.ELF{Soname: "libnvinfer.so.10"})
		}),
			plan: provides("Tensorrt CUDA CPU", cudnn)},
		{name: "no cuDNN", ship: onAmpere(func(s shipper) { s.Remove("/app/cudnn/*") }), wants: fellBack("libcudnn.so.9"), plan: provides("CPU")},
		{name: "no code", ship: onAmpere(func(s shipper) { s.onnxRuntime("/app/ort", cubinsFor("90")) }), wants: fellBack("sm_86"), plan: provides("CPU")},
		{name: "the CPU package's runtime over the GPU's", ship: onAmpere(func(s shipper) {
			s.Place("/app/ort/libonnxruntime.so.1.28.0", testkit.ELF{Exports: all("OrtGetApiBase")})
		}), wants: fellBack("built without it"), plan: provides("CPU")},
		{name: "a plug-in", ship: func(s shipper) string {
			s.AMD(testkit.RX7900)
			s.ROCm("/app/ep", "gfx1100")
			s.Place("/app/ep/libacme_ep.so", testkit.ELF{Needs: all("libamdhip64.so.6"), RunPath: "$ORIGIN", Exports: all("CreateEpFactories")})
			return s.Place("/app/libonnxruntime.so", testkit.ELF{Exports: all("OrtGetApiBase")})
		}, plan: provides("acme_ep CPU")},
	})
}

// Intel's wheel has its plug-in under three names, and it serves the CPU as well as GPUs.
func TestOpenVINOsPlugInIsOfferedOnceForEachKindOfDevice(t *testing.T) {
	s := shipper{testkit.NewRoot(t)}
	s.Place("/app/libonnxruntime.so", testkit.ELF{Exports: all("OrtGetApiBase")})
	const plugIn = "/app/ep/libonnxruntime_providers_openvino_plugin.so"
	for _, version := range all("", ".1", ".1.8.1") {
		s.Place(plugIn+version, testkit.ELF{Exports: all("CreateEpFactories")})
	}
	answer := s.pick(gpuready.PickOptions{})
	names := lists.SortedSet(lists.Map(answer.Candidates, func(c report.Candidate) string { return c.Name }))
	if len(answer.Candidates) != 3 || !slices.Equal(names, all("cpu", "openvino-cpu", "openvino-gpu")) || answer.Selected == nil {
		t.Fatal(asJSON(t, answer))
	}
	provides("OpenVINO CPU")(t, answer.Selected)
	if first := answer.Selected.Providers[0]; first.Library != plugIn || first.Options["device_type"] != "CPU" {
		t.Errorf("got %+v", first)
	}
}

func TestCheckKnowsAProvidersHost(t *testing.T) {
	s := shipper{testkit.NewRoot(t)}
	s.NVIDIA("550.54.14", testkit.RTX3090)
	s.onnxRuntime("/app", cubinsFor("86"))
	s.cuDNN("/app")
	expect(t, check(t, s.Root, "/app/libonnxruntime_providers_cuda.so").Findings)
	expect(t, check(t, s.Root, "/app").Findings, note("plug-in-unused", "instead of libonnxruntime_providers_tensorrt.so"))
}

func TestPickPredictsDirectML(t *testing.T) {
	r := testkit.NewRoot(t)
	r.PlacePE("/app/onnxruntime.dll", testkit.PE{Exports: all("OrtGetApiBase", appends+"DML")})
	r.PlacePE("/app/DirectML.dll", testkit.PE{})
	answer := shipper{r}.pick(gpuready.PickOptions{Backend: "directml", Machine: gpuready.Machine{GPUs: all("RX 7900 XTX")}})
	if answer.Selected == nil {
		t.Fatal(asJSON(t, answer))
	}
	provides("Dml CPU", "/app/DirectML.dll")(t, answer.Selected)
}

func TestAPlanForTheCPUHidesTheGPUFromALinkedBackend(t *testing.T) {
	s := shipper{testkit.NewRoot(t)}
	s.NVIDIA("550.54.14", testkit.T4)
	s.cuda("/app", 12, cubinsFor("86"))
	s.cpu("/app", "haswell")
	s.Place("/app/libggml.so", linkingCUDA)
	if plan := s.pick(gpuready.PickOptions{}).Selected; plan == nil || plan.API != report.CPU || plan.Env["CUDA_VISIBLE_DEVICES"] != "-1" {
		t.Errorf("got %s", asJSON(t, plan))
	}
}
