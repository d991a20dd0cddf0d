package deep_test

import (
	"strings"
	"testing"

	"github.com/gpuready/gpuready/internal/deep"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/judge/observed"
	"github.com/gpuready/gpuready/internal/judge/outlook"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/pyrules"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/internal/workload"
	"github.com/gpuready/gpuready/report"
)

func TestAStateWithTooManyEntriesIsGarbled(t *testing.T) {
	for field, entry := range map[string]string{"gpus": `""`, "devices": "{}", "optional": "{}"} {
		for count, refused := range map[int]bool{1024: false, 1025: true} {
			list := strings.Repeat(entry+",", count-1) + entry
			o := deep.OutcomeOf([]byte(`{"imported": true, "`+field+`": [`+list+`]}`), nil)
			if got := o.Failure != nil && o.Failure.Kind == wire.Garbled; got != refused {
				t.Errorf("%d %s: %+v", count, field, o.Failure)
			}
		}
	}
}

// FuzzState takes what a child may send through to the findings and the package's line.
func FuzzState(f *testing.F) {
	for _, state := range []string{
		`{"imported": true, "gpus": ["A"], "devices": [{"name": "A", "gpu": true, "checks": 1, "done": true}]}`,
		`{"imported": true, "gpus": [], "unlisted": {"kind": "raised", "error": "CUDA error 100"}, "optional": [null]}`,
		`{"imported": true, "devices": [{"gpu": true, "failure": {"kind": "fell-back"}}], "mapped": ["/a/libcuda.so.1.2"]}`,
		`{"failure": {"kind": "raised", "error": " x\nImportError: cannot import name 'a' from 'numpy' (", "files": ["/a.py"]}}`,
		`{"failure": {"kind": "raised", "traceback": "libcudnn.so.9: cannot open shared object file"}}`,
		`{"failure": {"kind": "raised", "error": "was removed in the NumPy 2.0 release", "missing": "a.b"}}`,
	} {
		f.Add([]byte(state), false)
		f.Add([]byte(state), true)
	}
	r := testkit.NewRoot(f)
	r.NVIDIA("550.54.14", testkit.A100)
	venv := r.Venv()
	venv.Package("numpy", "2.1.0", nil)
	venv.Package("acme", "1.0", map[string]testkit.ELF{
		"acme/core" + testkit.PythonModule: {Needs: []string{"libcuda.so.1"}},
	}, "numpy", "absent>=1")
	m, err := machine.Rooted(r.Dir, r.Environ())
	testkit.Must(f, err)
	defer m.Close()
	s := system.Read(m)
	env, err := python.Find(s.Machine, "", framework.All.Specs())
	testkit.Must(f, err)

	f.Fuzz(func(t *testing.T, state []byte, crashed bool) {
		var failure *wire.Failure
		if crashed {
			failure = &wire.Failure{Kind: wire.Crashed, Detail: "SIGSEGV"}
		}
		outcome := deep.OutcomeOf(state, failure)
		runs := observed.Runs{"acme": observed.Understand(t.Context(), s.Machine, outcome)}
		w := pyimport.Workloads(s, env, framework.All.Recipes())[0]
		runs.Follow(w)
		c := pyrules.NewCase(s, w)
		e := &rules.Exam{Case: rules.NewCase(s, workload.New(s, "", s.Bare())), Python: env, Packages: []*rules.Case{c}}
		e.Findings = lists.Without(judge.Case(c), func(f rules.Finding) bool { return runs.Disproves(e, f) })
		runs.Add(e)
		runs.Libraries(c, nil)
		line := outlook.Lines(e, runs.Overrule)[0]
		if outcome.Failure != nil && len(e.Findings) == 0 {
			t.Errorf("%+v gives no finding", outcome.Failure)
		}
		if line.Proof == report.PackageComputed && len(lists.Where(outcome.Devices, deep.Device.Computed)) == 0 {
			t.Error("it counts as computed, and no device did")
		}
	})
}
