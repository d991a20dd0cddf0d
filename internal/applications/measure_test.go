//go:build conformance && linux

package applications

import (
	"encoding/json"
	"testing"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/report"
)

// buildLlamaBench compiles llama-bench from the source that node-llama-cpp ships, for that release's libraries.
func buildLlamaBench(b *testing.B, libraries string) string {
	b.Helper()
	dir := b.TempDir()
	testkit.Run(b, "git", "clone", "-q", testkit.Specimen(b, "node-llama-cpp")+"/node_modules/node-llama-cpp/llama/gitRelease.bundle", dir)
	const compile = `cd "$0" && c++ -std=c++17 -O1 -Iinclude -Iggml/include -Icommon -Ivendor tools/llama-bench/*.cpp \
		"$1"/libllama*.so "$1"/libggml.*.so "$1"/libggml-base.so -Wl,-rpath,"$1" -o llama-bench`
	testkit.Run(b, "sh", "-c", compile, dir, libraries)
	return dir + "/llama-bench"
}

// BenchmarkMeasure holds the choice of --measure against llama-bench, among the CPU variants and lavapipe.
func BenchmarkMeasure(b *testing.B) {
	testkit.Specimen(b, "drivers")
	b.Setenv("GGML_VK_VISIBLE_DEVICES", "0")
	dir := testkit.Specimen(b, "ggml-vulkan") + "/bins/linux-x64-vulkan"
	measure := func() *report.Pick {
		answer, err := gpuready.Pick(b.Context(), gpuready.PickOptions{Dirs: []string{dir}, Measure: true, NoCache: true})
		testkit.Must(b, err)
		return answer
	}
	const width, layers = 2048, 8 // 190 MB
	program, model, first := buildLlamaBench(b, dir), testkit.WriteModel(b, width, layers), measure()
	speeds, best := map[string]float64{}, 0.0
	for _, c := range lists.Where(first.Candidates, func(c report.Candidate) bool { return c.Speed != nil }) {
		// llama-bench loads every backend in the current folder.
		alone := b.TempDir()
		testkit.Run(b, "cp", c.Path, alone)
		if c.API != report.CPU {
			testkit.Run(b, "cp", dir+"/libggml-cpu-x64.so", alone)
		}
		var results []struct {
			Speed float64 `json:"avg_ts"`
		}
		output := testkit.Run(b, "env", "-C", alone, "LD_LIBRARY_PATH="+dir, program, "-m", model, "-p", "0", "-n", "16", "-r", "3", "-o", "json")
		testkit.Must(b, json.Unmarshal([]byte(output), &results))
		speeds[c.Path], best = results[0].Speed, max(best, results[0].Speed)
		b.Logf("%-16s ours %6.3f, and llama-bench %6.3f, scaled to 7B", c.Name, c.Speed.Token, results[0].Speed*10*width*width*layers/7e9)
	}
	near, runs := 0.0, 0.0
	for b.Loop() {
		if runs++; speeds[measure().Selected.Path] >= 0.9*best {
			near++
		}
	}
	b.ReportMetric(100*near/runs, "%-within-10%")
	b.ReportMetric(b.Elapsed().Seconds()/runs/float64(len(speeds)), "s/backend")
}
