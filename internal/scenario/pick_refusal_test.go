package scenario_test

import (
	"os"
	"testing"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/report"
)

// retarget marks a file as built for aarch64.
func (s shipper) retarget(name string) {
	const machineField, aarch64 = 18, 183
	data, err := os.ReadFile(s.Dir + name)
	testkit.Must(s.T, err)
	data[machineField] = aarch64
	s.Write(name, string(data))
}

func TestPickRefusesWithoutLoading(t *testing.T) {
	const gpu = "/app/gpu/libggml-cuda.so"
	refusal := func(name string, card testkit.Card, driver string, ship func(shipper), reason want) []choice {
		setUp := func(s shipper) string {
			s.NVIDIA(driver, card)
			ship(s)
			return s.cpu("/app", "haswell")
		}
		return []choice{
			{name: name, ship: setUp, wants: fellBack(reason.message...), others: map[string][]want{gpu: {reason}}},
			{name: name + ", named", ship: func(s shipper) string { setUp(s); return "" }, options: gpuready.PickOptions{Exclude: []report.API{report.CPU}}, wants: []want{reason}},
		}
	}
	for _, choices := range [][]choice{
		refusal("no device code", testkit.T4, "550.54.14", func(s shipper) { s.cuda("/app/gpu", 12, cubinsFor("86 89")) },
			want{code: "no-device-code", message: all("T4", "sm_75", "86", "89")}),
		refusal("driver too old", testkit.RTX3090, "550.54.14", func(s shipper) { s.cuda("/app/gpu", 13, cubinsFor("86")) },
			want{code: "driver-too-old", message: all("550", "13")}),
		refusal("other vendor", testkit.RTX3090, "550.54.14", func(s shipper) { s.hip("/app/gpu", "gfx1100") },
			want{code: "other-vendor", message: all("AMD", "3090")}),
		refusal("missing dependency", testkit.RTX3090, "550.54.14", func(s shipper) { s.cuda("/app/gpu", 12, cubinsFor("86")); s.Remove("/app/gpu/libcublasLt*") },
			want{code: "library-missing", message: all("libcublasLt.so.12"), evidence: all(`libggml-cuda.so.*libcublas.so.12.*libcublasLt.so.12`)}),
		refusal("no entry point", testkit.RTX3090, "550.54.14", func(s shipper) { s.Place(gpu, testkit.ELF{}) },
			want{code: "entry-missing", message: all("ggml_backend_init", "ggml_backend_cuda_reg")}),
		refusal("wrong processor", testkit.RTX3090, "550.54.14", func(s shipper) { s.retarget(s.cuda("/app/gpu", 12, cubinsFor("86"))) },
			want{code: "wrong-processor", message: all("aarch64", "x86-64")}),
		refusal("not a library", testkit.RTX3090, "550.54.14", func(s shipper) { s.Write(gpu, "version https://git-lfs.github.com/spec/v1\n") },
			want{code: "wrong-format", message: all(gpu)}),
	} {
		choose(t, choices)
	}
}

// linkingCUDA is the libggml of a build without GGML_BACKEND_DL.
var linkingCUDA = testkit.ELF{Needs: all("libggml-cuda.so"), RunPath: "$ORIGIN", Exports: all("ggml_backend_reg_count")}

func TestPickGivesTheMostTellingRefusal(t *testing.T) {
	choose(t, []choice{
		{name: "no GPU is no alarm", ship: func(s shipper) string {
			s.cuda("/app", 12, cubinsFor("86"))
			return s.cpu("/app", "haswell")
		}, others: map[string][]want{"/app/libggml-cuda.so": {{code: "no-gpu"}}}},
		{name: "libggml links a backend that cannot load", ship: func(s shipper) string {
			s.backend("/app/libggml-cuda.so", "cuda", testkit.ELF{Needs: all("libcuda.so.1")})
			s.Place("/app/libggml.so.0", linkingCUDA)
			s.cpu("/app", "haswell")
			return ""
		}, wants: []want{{code: "backend-linked", message: all("libggml.so.0 links libggml-cuda.so", "libcuda.so.1"), fix: all("GGML_BACKEND_DL")}}},
		{name: "libggml links one that loads and finds no GPU", ship: func(s shipper) string {
			s.cuda("/app", 12, cubinsFor("86"))
			s.Place("/app/libggml.so.0", linkingCUDA)
			return s.cpu("/app", "haswell")
		}},
		{name: "the variant that suits the CPU", ship: func(s shipper) string {
			s.cuda("/app/cuda", 12, cubinsFor("86"))
			s.retarget(s.cpu("/app/arm", "zen4"))
			s.cpu("/app", "icelake")
			s.cpu("/app", "haswell")
			s.Remove("/app/*/libggml-base.so")
			s.Remove("/app/libggml-base.so")
			return ""
		}, wants: []want{{code: "library-missing", message: all("haswell", "libggml-base")}}},
		{name: "another processor is one cause", ship: func(s shipper) string { s.retarget(s.cpu("/app", "zen4")); return "" },
			wants: []want{{code: "wrong-processor"}}, others: map[string][]want{"/app/libggml-cpu-zen4.so": {{code: "wrong-processor"}}}},
		{name: "CPU features", ship: func(s shipper) string { s.cpu("/app", "skylakex"); return "" },
			wants: []want{{code: "cpu-feature-missing", message: all("avx512f", "Test CPU")}}},
		{name: "no backend", ship: func(s shipper) string { s.Place("/app/libggml-base.so", testkit.ELF{}); return "" },
			wants: []want{{code: "no-backend", message: all("/app")}}},
		{name: "only CPU backends beside a GPU", ship: func(s shipper) string { s.AMD(testkit.RX7900); return s.cpu("/app", "haswell") },
			wants: fellBack("no GPU backend")},
		{name: "the build whose CUDA supports the GPU", ship: func(s shipper) string {
			s.NVIDIA("580.95.05", testkit.GTX1080)
			s.cuda("/app/cuda12", 12, cubinsFor("86"))
			s.cuda("/app/cuda13", 13, cubinsFor("86"))
			return s.cpu("/app", "haswell")
		}, wants: fellBack("cuda12.*sm_61")},
		{name: "a GPU of a virtual machine", ship: func(s shipper) string {
			s.PCI(0x10de, testkit.RTX3090.Device, 0x030000, "vfio-pci")
			s.cuda("/app", 12, cubinsFor("86"))
			return s.cpu("/app", "haswell")
		}},
		{name: "another maker's API is not predicted on this GPU", ship: func(s shipper) string {
			s.NVIDIA("550.54.14", testkit.RTX3090)
			s.backend("/app/libggml-cann.so", "cann", testkit.ELF{})
			return s.cpu("/app", "haswell")
		}, wants: fellBack("no CANN device")},
	})
}
