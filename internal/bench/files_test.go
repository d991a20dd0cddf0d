//go:build bench

package bench_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zip"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/testkit"
)

// glibcRoot returns a machine with all of glibc that real builds link.
func glibcRoot(b *testing.B) *testkit.Root {
	b.Helper()
	r := testkit.NewRoot(b)
	for _, name := range []string{"libdl.so.2", "libpthread.so.0", "librt.so.1", "libutil.so.1", "libresolv.so.2"} {
		r.Copy(testkit.SystemLib+"/"+name, testkit.SystemLib+"/"+name)
	}
	return r
}

// onEachLibrary gives a peer all the libraries in a folder.
func onEachLibrary(b *testing.B, dir, peer string) runner {
	return command(b, 0, "sh", "-c", `find "$0" -type f -name '*.so*' -print0 | xargs -0 `+peer+`; true`, dir)
}

func BenchmarkCheck(b *testing.B) {
	program, torch := build(b, "cmd/gpuready"), testkit.Specimen(b, "torch")
	on := func(path string, status int, peer runner, machine gpuready.Machine, flags ...string) race {
		options := gpuready.CheckOptions{Paths: []string{path}, Machine: machine}
		return race{command(b, status, program, append(flags, "check", path)...), call(b, gpuready.Check, options), peer}
	}
	small := testkit.ELF{Soname: "libsmall.so", Imports: []string{"getpid"}}.Build(b)
	b.Run("small/ldd-r", on(small, 0, command(b, 0, "ldd", "-r", small), gpuready.Machine{}).run)

	// On a machine with a GPU, device code is judged too.
	const large = "/lib/libtorch_cuda.so"
	r := glibcRoot(b)
	r.NVIDIA("575.57.08", testkit.A100)
	testkit.Run(b, "cp", "-al", torch, r.Dir+"/env")
	b.Run("libtorch_cuda/ldd-r", on("/env"+large, 0, command(b, 0, "ldd", "-r", torch+large), gpuready.Machine{Root: r.Dir}, "--root", r.Dir).run)
	b.Run("environment/ldd-r", on(torch, anyVerdict, onEachLibrary(b, torch, "ldd -r"), gpuready.Machine{}).run)
	b.Run("rocsparse/cat", on(rocsparse(b), 0, command(b, 0, "cat", rocsparse(b)), gpuready.Machine{GPUs: []string{"gfx1030"}}, "--gpu", "gfx1030").run)
}

func BenchmarkInspect(b *testing.B) {
	program, torch := build(b, "cmd/gpuready"), testkit.Specimen(b, "torch")
	on := func(path string, peer runner) race {
		return race{command(b, 0, program, "inspect", path), call(b, gpuready.Inspect, gpuready.InspectOptions{Paths: []string{path}}), peer}
	}
	cuobjdump := testkit.Specimen(b, "cuobjdump12") + "/bin/cuobjdump"
	small := testkit.ELF{Sections: map[string][]byte{".nv_fatbin": testkit.Fatbin{Cubins: "80 90"}.Bytes(b)}}.Build(b)
	large := torch + "/lib/libtorch_cuda.so"
	b.Run("small/cuobjdump", on(small, command(b, 0, cuobjdump, "-lelf", small)).run)
	b.Run("libtorch_cuda/cuobjdump", on(large, command(b, 0, cuobjdump, "-lelf", large)).run)
	b.Run("environment/find", on(torch, command(b, 0, "find", torch)).run)
	b.Run("rocsparse/cat", on(rocsparse(b), command(b, 0, "cat", rocsparse(b))).run)
	b.Run("wheel/unzip", func(b *testing.B) {
		wheel := wheelOf(b, large, torch+"/lib/libtorch_cpu.so")
		on(wheel, command(b, 0, "unzip", "-tq", wheel)).run(b)
	})
}

func rocsparse(b *testing.B) string {
	b.Helper()
	files, err := filepath.Glob(testkit.Specimen(b, "rocsparse") + "/usr/lib/*/librocsparse.so.0")
	testkit.Must(b, err)
	return files[0]
}

// wheelOf deflates some files into a wheel.
func wheelOf(b *testing.B, files ...string) string {
	b.Helper()
	out, err := os.Create(filepath.Join(b.TempDir(), "torch.whl"))
	testkit.Must(b, err)
	wheel := zip.NewWriter(out)
	for _, name := range files {
		member, err := wheel.Create("torch/lib/" + filepath.Base(name))
		testkit.Must(b, err)
		file, err := os.Open(name)
		testkit.Must(b, err)
		_, err = io.Copy(member, file)
		testkit.Must(b, errors.Join(err, file.Close()))
	}
	testkit.Must(b, errors.Join(wheel.Close(), out.Close()))
	return out.Name()
}
