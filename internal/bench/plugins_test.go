//go:build bench

package bench_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gpuready/gpuready/internal/testkit"
)

// BenchmarkPlugIns races 250 stand-in backends against 25. While the time grows no faster than their number, x-faster
// is at least 0.1.
func BenchmarkPlugIns(b *testing.B) {
	program := build(b, "cmd/gpuready")
	for _, layout := range []string{"one-folder", "many-folders", "manifest"} {
		few, many := plugIns(b, layout, 25), plugIns(b, layout, 250)
		time.Sleep(2 * time.Second) // an answer about files younger than this is not stored
		for _, question := range []string{"pick --no-cache", "pick", "check"} {
			on := func(dir string) runner {
				return command(b, anyVerdict, program, append(strings.Fields(question), dir)...)
			}
			b.Run(layout+"/"+question, race{command: on(many), peer: on(few)}.run)
		}
	}
}

// plugIns writes that many backends, of which every fifth is for CUDA. Each is a file of its own, and has no build ID
// by which it could be taken for a copy.
func plugIns(b *testing.B, layout string, count int) string {
	b.Helper()
	root, manifest := testkit.EmptyRoot(b), "format = 1\n"
	for i := range count {
		api, dir := "cpu", "/lib"
		if i%5 == 0 {
			api = "cuda"
		}
		if layout != "one-folder" {
			dir = fmt.Sprint("/build", i/5)
		}
		file, backend := fmt.Sprintf("%s/libggml-%s-v%d.so", dir, api, i), testkit.GGML{API: api, Score: 1}.ELF()
		backend.Flags, backend.Source = []string{"-Wl,--build-id=none"}, backend.Source+"\nint count(void) { return 0; }"
		root.Place(file, backend)
		root.Place(dir+"/libggml-base.so", testkit.GGMLBase())
		root.Place(dir+"/libggml.so", testkit.GGMLRegistry())
		manifest += fmt.Sprintf("[[backend]]\nname = 'b%d'\napi = %q\nplatform.linux.file = %q\n", i, api, file[1:])
		if api != "cpu" {
			manifest += "device_count = 'count'\n"
		}
	}
	if layout == "manifest" {
		root.Write("/gpuready.toml", manifest)
	}
	return root.Dir
}
