//go:build bench

package bench_test

import (
	"testing"
	"time"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/testkit"
)

// added sets what run adds to a command, with a warm cache, against --version. The aim is an x-faster of 0.5 or more.
func added(b *testing.B, program string, line ...string) race {
	under, alone := command(b, 0, program, append([]string{"run", "--"}, line...)...), command(b, 0, line[0], line[1:]...)
	more := func() sample { return sample{took: max(under().took-alone().took, time.Microsecond)} }
	// Two programs that put the very same question would each replace the other's stored answer.
	options := gpuready.PrepareOptions{Command: line, Probing: gpuready.Probing{Off: true}}
	return race{more, call(b, gpuready.Prepare, options), command(b, 0, program, "--version")}
}

func BenchmarkRun(b *testing.B) {
	program, python := build(b, "cmd/gpuready"), testkit.Specimen(b, "torch")+"/bin/python"
	on := func(line ...string) race { return added(b, program, line...) }
	b.Run("program/version", on("/bin/true").run)
	b.Run("python/version", on(python, "-S", "-c", "pass").run)
	// Where there is no GPU for CuPy, run stays as the parent of this one.
	b.Run("python-with-import/version", on(python, "-S", "-c", "if False: import cupy").run)
	crowd(b)
	time.Sleep(2 * time.Second) // an answer about files younger than this is not stored
	b.Run("crowded-python/version", on(python, "-S", "-c", "pass").run)
}
