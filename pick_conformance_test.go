//go:build conformance && linux

package gpuready_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/backend"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/probe"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/report"
)

// realScores returns the CPU variants in a folder, with the score that each gives this CPU.
func realScores(t *testing.T, dir string) map[*backend.Candidate]int {
	m := machine.Live(nil)
	defer m.Close()
	shipment, err := backend.Find(t.Context(), system.Read(m), backend.Query{Dirs: []string{dir}})
	testkit.Must(t, err)
	host, err := probe.Self()
	testkit.Must(t, err)
	scores := map[*backend.Candidate]int{}
	for _, c := range shipment.Candidates {
		if c.Scored {
			outcome := host.Run(t.Context(), wire.Request{Task: wire.GGMLScore, Libraries: []string{c.Path}}, probe.Options{})
			scores[c] = outcome.Scores[c.Path]
		}
	}
	return scores
}

func bestVariant(t *testing.T, dir string) string {
	best, highest := "", 0
	for c, score := range realScores(t, dir) {
		if score > highest {
			best, highest = c.Path, score
		}
	}
	return best
}

func TestPredictedScoresAreGGMLs(t *testing.T) {
	dir := testkit.Specimen(t, "ggml-cpu")
	predicted, err := gpuready.Pick(t.Context(), gpuready.PickOptions{Dirs: []string{dir}, Probing: gpuready.Probing{Off: true}})
	testkit.Must(t, err)
	scores := realScores(t, dir)
	if len(scores) != 14 || predicted.Selected.Path != bestVariant(t, dir) {
		t.Errorf("predicted %s of %d variants", predicted.Selected.Path, len(scores))
	}
	for c, score := range scores {
		entry := predicted.Candidates[slices.IndexFunc(predicted.Candidates, func(other report.Candidate) bool { return other.Path == c.Path })]
		if (entry.Verdict == report.OK) != (score > 0) || score > 0 && c.PredictedScore() != score {
			t.Errorf("%s scores %d, but the prediction is %d and %s", c.Name, score, c.PredictedScore(), entry.Verdict)
		}
	}
}

// The reasons are those of a machine without a GPU.
func TestPickOnRealBuilds(t *testing.T) {
	t.Setenv("GPUREADY_CACHE", t.TempDir())
	testkit.Specimen(t, "drivers")
	stub := t.TempDir()
	testkit.Must(t, os.Symlink(testkit.Specimen(t, "driver-stub")+"/targets/x86_64-linux/lib/stubs/libcuda.so", stub+"/libcuda.so.1"))
	drivers := []struct{ name, folder, reason string }{
		{"no driver", "", `libcuda.so.1 is not found`},
		{"stub", stub, `stub`},
		{"driver595", testkit.Specimen(t, "driver595") + "/cuda-compat", `cuInit.*CUDA_ERROR_NO_DEVICE`},
	}
	for _, build := range []struct {
		name, cpu, missing string
		gpus               int
	}{
		{name: "ggml-cpu"},
		{name: "ggml-vulkan", gpus: 1},
		{name: "ggml-cuda13", gpus: 1, missing: "libcudart.so.13"},
		{name: "ggml-cuda12", gpus: 1, missing: "libcudart.so.12"},
		{name: "llama-cuda12", gpus: 1, cpu: "/lib/libggml-cpu.so"},
		{name: "ollama", gpus: 1},
	} {
		dir := testkit.Specimen(t, build.name)
		cpu := build.cpu + bestVariant(t, dir)
		for _, driver := range drivers {
			t.Run(build.name+"/"+driver.name, func(t *testing.T) {
				answer := pickAsApplication(t, dir, "LD_LIBRARY_PATH="+driver.folder)
				// That build links the driver, and does not load without one.
				if cpu != "" && (build.name != "llama-cuda12" || driver.folder != "") {
					wantComputed(t, answer, cpu)
				} else if answer.Selected != nil || answer.Verdict != report.Fails || len(answer.Findings) != 1 {
					t.Errorf("want one error and no plan: %s", show(answer))
				}
				gpus := slices.DeleteFunc(answer.Candidates, func(c report.Candidate) bool { return c.API == report.CPU })
				if len(gpus) != build.gpus {
					t.Fatalf("got %s", show(gpus))
				}
				for _, c := range gpus {
					wantRefusal(t, c, driver.reason, build.missing)
				}
			})
		}
	}
}

func wantRefusal(t *testing.T, c report.Candidate, driverReason, missing string) {
	t.Helper()
	if c.API == report.Vulkan {
		driverReason = "llvmpipe.*software"
	}
	wantFinding(t, c.Findings, `error\[no-gpu\].*`+driverReason)
	if missing != "" {
		wantFinding(t, c.Findings, `error\[library-missing\].*`+missing)
	} else if len(c.Findings) != 1 {
		t.Errorf("want one reason: %s", show(c))
	}
}

func TestPickComputesOnLavapipeByName(t *testing.T) {
	t.Setenv("GPUREADY_CACHE", t.TempDir())
	testkit.Specimen(t, "drivers")
	dir := testkit.Specimen(t, "ggml-vulkan")
	cpu := bestVariant(t, dir)
	answer := pickAsApplication(t, dir, "GPUREADY_BACKEND=vulkan", "GGML_VK_VISIBLE_DEVICES=0")
	wantComputed(t, answer, "libggml-vulkan.so")
	if answer.Selected.Devices[0].Type != report.Software || answer.Selected.CPU != cpu {
		t.Errorf("got %s", show(answer.Selected))
	}
	wantComputed(t, pickAsApplication(t, dir, "GGML_VK_VISIBLE_DEVICES=0"), cpu)
	if answer := pickAsApplication(t, dir, "GPUREADY_BACKEND=vulkan"); answer.Selected != nil || answer.Verdict != report.Fails {
		t.Errorf("ggml lists no software device unasked, but got %s", show(answer))
	}
}

func TestPickRefusesARealBuildForAnotherProcessor(t *testing.T) {
	answer, err := gpuready.Pick(t.Context(), gpuready.PickOptions{Dirs: []string{testkit.Specimen(t, "ggml-arm64")}, NoCache: true})
	testkit.Must(t, err)
	wantFinding(t, answer.Findings, `error\[wrong-processor\].*aarch64`)
	for _, c := range answer.Candidates {
		if len(c.Findings) != 1 || c.Findings[0].Code != "wrong-processor" || "libggml-"+c.Name+".so" != filepath.Base(c.Path) {
			t.Errorf("got %s", show(c))
		}
	}
}

func TestPickProvesWhisper(t *testing.T) {
	answer, err := gpuready.Pick(t.Context(), gpuready.PickOptions{Dirs: []string{testkit.Specimen(t, "whisper")}, NoCache: true})
	testkit.Must(t, err)
	wantComputed(t, answer, "/lib/libggml-cpu.so")
	if len(answer.Candidates) != 1 {
		t.Errorf("got %s", show(answer.Candidates))
	}
}
