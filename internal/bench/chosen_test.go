//go:build bench

package bench_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/gpuready/gpuready/internal/deep"
	"github.com/gpuready/gpuready/internal/engine/doctor"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/testkit"
)

// chosen returns the environment in GPUREADY_BENCH_PYTHON, which must have torch, or else the torch specimen.
func chosen(b *testing.B) string {
	if prefix := os.Getenv("GPUREADY_BENCH_PYTHON"); prefix != "" {
		return prefix
	}
	return testkit.Specimen(b, "torch")
}

func BenchmarkChosenDoctor(b *testing.B) {
	program, prefix := build(b, "cmd/gpuready"), chosen(b)
	peer := command(b, 0, prefix+"/bin/python", "-m", "torch.utils.collect_env")
	doctor := func(flags ...string) runner {
		return command(b, anyVerdict, program, append(flags, "--python", prefix)...)
	}
	b.Run("here", race{command: doctor(), peer: peer}.run)
	b.Run("with-gpu", race{command: doctor("--gpu", "H100", "--driver", "580"), peer: peer}.run)
	b.Run("snapshot", race{command: doctor("snapshot", "-o", b.TempDir()+"/node.json"), peer: peer}.run)
}

func BenchmarkChosenRun(b *testing.B) {
	added(b, build(b, "cmd/gpuready"), chosen(b)+"/bin/python", "-S", "-c", "pass").run(b)
}

// BenchmarkChosenDeep sets the whole command beside its jobs alone, one after another.
func BenchmarkChosenDeep(b *testing.B) {
	program, prefix := build(b, "cmd/gpuready"), chosen(b)
	m := machine.Live(os.Environ())
	defer m.Close()
	env, err := python.Find(m, prefix, framework.All.Specs())
	testkit.Must(b, err)
	packages := lists.Map(pyimport.Workloads(system.Read(m), env, framework.All.Recipes()), pyimport.PackageOf)
	jobs := lists.Map(packages, func(p *pyimport.Package) deep.Job { return doctor.JobOf(m, p) })
	jobs = lists.Without(jobs, deep.Job.IsZero)
	inTurn := timed(b, func() error {
		runner := &deep.Python{
			Interpreter: env.Interpreter, Env: append(os.Environ(), framework.JobVariables...), Timeout: 10 * time.Minute,
		}
		testkit.Must(b, runner.Open())
		defer runner.Close()
		for _, same := range lists.GroupBy(jobs, func(j deep.Job) string { return fmt.Sprint(j) }) {
			runner.Run(b.Context(), same[0], func(string) {})
		}
		return nil
	})
	race{command: command(b, anyVerdict, program, "doctor", "--deep", "--python", prefix), peer: inTurn}.run(b)
}
