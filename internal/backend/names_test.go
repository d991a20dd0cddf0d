package backend

import (
	"path"
	"strings"
	"testing"
)

func TestWhatAFilesNameSays(t *testing.T) {
	for name, want := range map[string]struct {
		stem, runtime string
		vendored      bool
	}{
		"/app/libggml-cpu-armv8.2_1.so.0":                   {stem: "cpu-armv8.2_1"},
		"/app/runtimes/win-x64/native/cuda12/GGML-CUDA.dll": {stem: "cuda", runtime: "win-x64"},
		"/x.libs/libggml-hip-f822f971.so":                   {stem: "hip", vendored: true},
		"/x.libs/libgomp-a34b3233-e985bcbb.so.1.0.0":        {stem: "gomp", vendored: true},
		"/x.libs/ggml-" + strings.Repeat("0f", 16) + ".dll": {stem: "ggml", vendored: true},
		"/usr/lib/libstd-0123456789abcdef.so":               {stem: "std"},
		"/app/libggml-cpu-skylakex.so":                      {stem: "cpu-skylakex"},
	} {
		if stemOf(name) != want.stem || runtimeOf(name) != want.runtime || IsVendored(name) != want.vendored {
			t.Errorf("%s: got %q, %q and %t", name, stemOf(name), runtimeOf(name), IsVendored(name))
		}
	}
}

func FuzzNames(f *testing.F) {
	f.Add("/app/runtimes/linux-x64/native/avx2/libggml-cpu-f822f971.so.0.9")
	f.Add("/ort/libonnxruntime.1.22.0.dylib")
	f.Fuzz(func(t *testing.T, name string) {
		if !strings.Contains(strings.ToLower(path.Base(name)), stemOf(name)) || !strings.Contains(name, runtimeOf(name)) {
			t.Errorf("%q and %q are not parts of it", stemOf(name), runtimeOf(name))
		}
		if IsApplication(name) && namedAsBackend(name) || IsVendored(name) && !strings.Contains(name, "-") {
			t.Error("it is taken for what it cannot be")
		}
		kindByName(stemOf(name))
		isRuntime(name)
	})
}
