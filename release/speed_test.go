//go:build release

package release

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gpuready/gpuready/internal/testkit"
)

// Each of these picks in the folder that it is given, and with none only starts.
const (
	timedC = `#define GPUREADY_IMPLEMENTATION
#include "gpuready.h"
int main(int argc, char **argv) {
	gpuready_options options = {(const char **)argv + 1};
	gpuready_answer answer;
	return argc > 1 && gpuready_pick(&options, &answer);
}`
	timedPython = "import sys\nif sys.argv[1:]:\n    import gpuready\n    assert gpuready.pick(*sys.argv[1:])['selected']"
	timedNode   = `const folders = process.argv.slice(2);
if (folders.length) require("gpuready").pick(folders, { noCache: !!process.env.FRESH }).then((answer) => answer.selected.path);`
	// bareNode starts a program and reads its output, which is the least that a package could do.
	bareNode    = `require("node:child_process").spawn(process.argv[2], process.argv.slice(3)).stdout.resume();`
	timedDotnet = `return args.Length == 0 ? 0 : Pick(args);
static int Pick(string[] folders) => Gpuready.Picker.Pick(folders).Selected!.Path.Length > 0 ? 0 : 1;`
)

// BenchmarkPackages reports what a cached pick among four builds adds to each language's start, as a multiple of
// the time that the package's program takes alone.
func BenchmarkPackages(b *testing.B) {
	c, llama := makeRelease(b), testkit.Specimen(b, "node-llama-cpp")+"/node_modules"
	builds, _ := filepath.Glob(llama + "/@node-llama-cpp/linux-x64*")
	archive := c.unpack(b, "-pick_*_linux_amd64.tar.gz")
	inC, python, node, dotnet := b.TempDir(), c.inPython(b, "linux").dir, c.inNode(b, "linux").dir, b.TempDir()
	shell(b, inC, `cc -O2 -I"$1" -x c - -o timed <<<"$2" && cp "$1"/gpuready-pick .`, archive, timedC)
	shell(b, python, `echo "$1" >timed.py`, timedPython)
	shell(b, node, `echo "$1" >timed.cjs && echo "$3" >bare.cjs
		echo "import { getLlama } from '$2/node-llama-cpp/dist/index.js'; await getLlama({ build: 'never' });" >peer.mjs`, timedNode, llama, bareNode)
	shell(b, dotnet, `cp "$1"/examples/csharp/Pick.csproj . && echo "$2" >Timed.cs
		dotnet publish --source "$1"/dist --disable-build-servers -p:NuGetAudit=false -r linux-x64 --no-self-contained -o out`, string(c), timedDotnet)

	inNode := node + "/node_modules/@gpuready/linux-x64/gpuready"
	for _, l := range []struct {
		name, program string
		start         []string
	}{
		{"c", inC + "/gpuready-pick", []string{inC + "/timed"}},
		{"python", python + "/venv/bin/gpuready", []string{python + "/venv/bin/python", python + "/timed.py"}},
		{"node", inNode, []string{"node", node + "/timed.cjs"}},
		{"dotnet", dotnet + "/out/gpuready-pick", []string{"dotnet", dotnet + "/out/Pick.dll"}},
	} {
		b.Run(l.name+"/cached", func(b *testing.B) {
			ms := medians(b, l.start, slices.Concat(l.start, builds), slices.Concat([]string{l.program, "pick", "--json"}, builds))
			b.ReportMetric(ms[0], "start-ms")
			b.ReportMetric(ms[1]-ms[0], "added-ms")
			b.ReportMetric(ms[2], "program-ms")
			b.ReportMetric((ms[1]-ms[0])/ms[2], "x-program")
		})
	}
	b.Run("node/cached/bare", func(b *testing.B) {
		start := []string{"node", node + "/timed.cjs"}
		bare := []string{"node", node + "/bare.cjs", inNode, "pick", "--json", "--for-parent"}
		ms := medians(b, start, slices.Concat(start, builds), slices.Concat(bare, builds))
		b.ReportMetric(ms[2]-ms[0], "bare-added-ms")
		b.ReportMetric((ms[1]-ms[0])/(ms[2]-ms[0]), "x-bare")
	})
	b.Run("node/uncached/getLlama", func(b *testing.B) {
		b.Setenv("FRESH", "1")
		start := []string{"node", node + "/timed.cjs"}
		ms := medians(b, start, slices.Concat(start, builds), []string{"node", node + "/peer.mjs"},
			slices.Concat([]string{inNode, "pick", "--json", "--no-cache"}, builds))
		b.ReportMetric(ms[3], "program-ms")
		b.ReportMetric(ms[1]-ms[0], "added-ms")
		b.ReportMetric(ms[2]-ms[0], "peer-added-ms")
		b.ReportMetric((ms[2]-ms[0])/(ms[1]-ms[0]), "x-faster")
	})
}

// medians runs commands in turn, and returns the median of each in milliseconds.
func medians(b *testing.B, commands ...[]string) (ms []float64) {
	time.Sleep(2 * time.Second) // an answer that rests on files younger than this is not stored
	times := make([][]time.Duration, len(commands))
	for b.Loop() {
		for i, argv := range commands {
			start := time.Now()
			testkit.Must(b, exec.CommandContext(b.Context(), argv[0], argv[1:]...).Run())
			times[i] = append(times[i], time.Since(start))
		}
	}
	b.ReportMetric(0, "ns/op")
	for _, each := range times {
		slices.Sort(each)
		ms = append(ms, each[len(each)/2].Seconds()*1000)
	}
	return ms
}
