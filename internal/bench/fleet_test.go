//go:build bench

package bench_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/testkit"
)

// kindsOfNode returns snapshots that all differ in what a report shows, and are each named NODE.
func kindsOfNode(b *testing.B, count int) (kinds [][]byte) {
	b.Helper()
	cards := []testkit.Card{testkit.V100, testkit.T4, testkit.A100, testkit.RTX4090, testkit.H100}
	branches := []string{"535.104", "550.54", "570.124", "580.65"}
	for i := range count {
		r, card, rest := glibcRoot(b), cards[i%len(cards)], i/len(cards)
		r.NVIDIA(fmt.Sprint(branches[rest%len(branches)], ".", 10+rest/len(branches)), card, card, card, card)
		r.CUDARuntime(testkit.SystemLib, 12)
		for _, name := range []string{"libstdc++.so.6", "libgcc_s.so.1"} { // without which no backend loads
			r.Copy(testkit.SystemLib+"/"+name, testkit.SystemLib+"/"+name)
		}
		data, err := gpuready.Snapshot(b.Context(), gpuready.SnapshotOptions{Name: "NODE", Machine: gpuready.Machine{Root: r.Dir, Env: r.Environ()}})
		testkit.Must(b, err)
		kinds = append(kinds, data)
	}
	return kinds
}

// BenchmarkFleet asks about more and more snapshots of 20 kinds, and then about ten times the kinds. The peer only
// decodes them.
func BenchmarkFleet(b *testing.B) {
	kinds := kindsOfNode(b, 200)
	program, backends := build(b, "cmd/gpuready"), []string{testkit.Specimen(b, "ggml-cpu"), testkit.Specimen(b, "ggml-cuda13")}
	code := testkit.Fatbin{Cubins: "80 90"}.Bytes(b)
	library := testkit.ELF{Needs: []string{"libcudart.so.12", "libcublas.so.12"}, Sections: map[string][]byte{".nv_fatbin": code}}.Build(b)
	for _, size := range []struct{ nodes, kinds int }{{100, 20}, {1000, 20}, {10_000, 20}, {1000, 200}} {
		fleet := gpuready.Machine{Snapshot: b.TempDir()}
		var files []string
		for i := range size.nodes {
			files = append(files, filepath.Join(fleet.Snapshot, fmt.Sprintf("%05d.json", i)))
			testkit.Must(b, os.WriteFile(files[i], bytes.Replace(kinds[i%size.kinds], []byte("NODE"), fmt.Append(nil, "node", i), 1), 0o644))
		}
		ask := func(library runner, args ...string) {
			name := fmt.Sprintf("%s-%d-of-%d-kinds/encoding-json", args[0], size.nodes, size.kinds)
			b.Run(name, race{command(b, anyVerdict, program, append(args, "--snapshot", fleet.Snapshot)...), library, decode(b, files...)}.run)
		}
		ask(call(b, gpuready.CheckFleet, gpuready.CheckOptions{Paths: []string{library}, Machine: fleet}), "check", library)
		ask(call(b, gpuready.DoctorFleet, gpuready.DoctorOptions{Machine: fleet}), "doctor")
		ask(call(b, gpuready.PickFleet, gpuready.PickOptions{Dirs: backends, Machine: fleet}), "pick", backends[0], backends[1])
	}
}
