//go:build bench

package bench_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuready/gpuready/internal/testkit"
)

// BenchmarkManyPackages shows that time and memory grow no faster than an environment. Each package has 100 files and
// requires the one before. Every tenth has a module with CUDA code, and half of those lack the code for the GPU.
func BenchmarkManyPackages(b *testing.B) {
	program := build(b, "cmd/gpuready")
	for _, count := range []int{200, 2000} {
		r := testkit.NewRoot(b)
		r.NVIDIA("575.57.08", testkit.A100)
		r.CUDARuntime(testkit.SystemLib, 12)
		env := r.Venv()
		for i := range count {
			name, modules := fmt.Sprint("extra", i), map[string]testkit.ELF{}
			if i%10 == 0 {
				code := testkit.Fatbin{Cubins: []string{"80", "90"}[i/10%2]}.Bytes(b)
				modules[name+"/core"+testkit.PythonModule] = testkit.ELF{
					Needs: []string{"libcudart.so.12"}, Sections: map[string][]byte{".nv_fatbin": code},
				}
			}
			env.Package(name, "1.0", modules, fmt.Sprint("extra", max(i-1, 0)))
			record := env.Site + "/" + name + "-1.0.dist-info/RECORD"
			env.Append(record, strings.Repeat(name+"/module.py,sha256="+strings.Repeat("A", 43)+",1234\n", 100))
		}
		on := func(args ...string) race {
			return race{
				command: command(b, anyVerdict, program, append(args, "--root", r.Dir)...),
				peer:    command(b, 0, "find", r.Dir),
			}
		}
		b.Run(fmt.Sprint("doctor/", count, "/find"), on("doctor", "--python", env.Prefix).run)
		b.Run(fmt.Sprint("snapshot/", count, "/find"), on("snapshot", "--python", env.Prefix, "-o", "-").run)
		b.Run(fmt.Sprint("check/", count, "/find"), on("check", env.Site).run)
	}
}
