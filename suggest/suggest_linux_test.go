package suggest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/render"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/internal/testkit/wheelindex"
	"github.com/gpuready/gpuready/suggest"
)

// choices hold for every resolver.
var choices = []struct {
	name     string
	target   suggest.Target
	packages string
	want     string
}{
	{"the newest", on("580", "RTX 4090"), "torch", `^ok \| .*install torch==2.16.0 \| $`},
	{"an everyday name", on("580", "RTX 4090"), "PyTorch", `install torch==2.16.0 `},
	{"an old GPU", on("580", "GTX 1080 Ti"), "torch", `torch==2.7.1 \| torch 2.16 .* no code for .*1080 Ti`},
	{"an old driver", on("550", "T4"), "torch", `torch==2.10.0 \| .*CUDA 13.2, which needs driver 580`},
	{"all the GPUs", on("580", "V100", "RTX 5090"), "torch", `^ok .*torch==2.10.0`},
	{"no build for both", on("580", "P100", "B200"), "torch", `^fails \| nothing-fits`},
	{"a specifier", on("580", "T4"), "torch<2.9", `torch==2.7.1 \| $`},
	{"conda's equals sign", on("580", "T4"), "torch=2.10", `torch==2.10.0 \| $`},
	{"a driver would help", on("550", "T4"), "torch>=2.11", `^fails .* > upgrade the driver to 580`},
	{"a driver before the GPU", on("550", "RTX 5090"), "torch", `^fails .* > upgrade the driver to 570`},
	{"device code that no table knows", on("580", "V100"), "cuda12-kernels", `kernels==1.0 \| .*no code for .*V100`},
	{"a GPU that is too new", on("580", "RTX 5090"), "cuda12-kernels<2", `^fails .*no code for`},
	{"one holds the other back", on("580", "T4"), "torch trainer", `torch==2.10.0 trainer==2.0 \| trainer 2.0 requires`},
	{"a host that only comes along", on("580", "P100"), "trainer", `^ok .*trainer==1.0 torch==2.7.1 \| trainer 2.0 requires`},
	{"no such package", on("580", "T4"), "trainre", `^fails \| nothing-fits: .*trainre`},
	{"a host that comes along for another vendor", on("", "Arc A770"), "trainer", `^fails .*cannot use Intel`},
	{"two vendors", on("580", "T4", "MI300X"), "torch", `^fails .*two vendors`},
}

func TestChoices(t *testing.T) {
	s := stocked(t)
	for _, c := range choices {
		t.Run(c.name, func(t *testing.T) { expect(t, gist(s.suggest(c.target, strings.Fields(c.packages)...)), c.want) })
	}
}

func TestAnotherPythonIsNamed(t *testing.T) {
	s, target := stocked(t), on("580", "T4")
	target.Python = "3.9"
	expect(t, gist(s.suggest(target, "torch")), `^fails .*no wheels for Python 3.9 .*> use Python 3.12`)
}

func TestEvidenceAndBytes(t *testing.T) {
	s := stocked(t)
	answer := s.suggest(on("580", "T4"), "torch", "cuda12-kernels")
	expect(t, fmt.Sprint(answer.Install.Packages), `torch 2.16.0 CUDA 13.2 127.0.0.1:\d+ gpu declared.*kernels 2.0 .* gpu read`)
	first := s.Sent.Swap(0)
	again := s.suggest(on("580", "T4"), "torch", "cuda12-kernels")
	if second := s.Sent.Load(); first > 1<<20 || second > 8<<10 || gist(again) != gist(answer) {
		t.Errorf("the first answer fetched %d bytes, and the second %d: %s", first, second, gist(again))
	}
}

func TestAYankedReleaseNeedsAPin(t *testing.T) {
	s := stocked(t)
	s.torch("2.16.1", "13.2", fromTuring, true)
	expect(t, gist(s.suggest(on("580", "T4"), "torch")), `torch==2.16.0 \| $`)
	expect(t, gist(s.suggest(on("580", "T4"), "torch==2.16.1")), `^ok .*torch==2.16.1`)
}

func TestASourceIsNeverBuilt(t *testing.T) {
	s := stocked(t)
	s.Add(wheelindex.Wheel{Name: "deepspeed", Version: "0.3"})
	testkit.Must(t, os.WriteFile(s.Dir+"/deepspeed-0.18.tar.gz", nil, 0o644))
	s.List("deepspeed-0.18.tar.gz", false)
	expect(t, gist(s.suggest(on("580", "T4"), "deepspeed")),
		`^unknown \| pip install torch==2.16.0 && .*--no-build-isolation deepspeed==0.18 .*built from source`)
}

func TestWhatASourceRequiresIsJudged(t *testing.T) {
	s := stocked(t)
	s.source("speech-1.0", "torch", "a.py")
	expect(t, gist(s.suggest(on("580", "P100"), "speech")), `^ok \| pip install speech==1.0 torch==2.7.1 `)
}

func TestAReleaseFromBeforeTheExtraDoesNotFit(t *testing.T) {
	s := stocked(t)
	s.Add(wheelindex.Wheel{Name: "arrays", Version: "1.0"})
	s.Add(wheelindex.Wheel{Name: "arrays", Version: "2.0", Requires: []string{`absent; extra == "cuda12"`}})
	expect(t, gist(s.suggest(on("550", "T4"), "arrays[cuda12]")), `^fails .*1.0 has no such extra`)
}

func TestAnIndexWithTheMakersOwnBuilds(t *testing.T) {
	s := newShop(t)
	s.Add(wheelindex.Wheel{Name: "filelock", Version: "3.0"})
	s.torch("2.14.1+cu126", "12.6", toHopper, false)
	s.torch("2.14.1+cu130", "13.0", fromTuring, false)
	expect(t, gist(s.suggest(on("580", "P100"), "torch")), `^ok .*torch==2.14.1\+cu126`)
}

func TestTheMakersIndexIsAdvisedAndNotContacted(t *testing.T) {
	s := stocked(t)
	s.torch("2.14.1", "13.0", fromTuring, false)
	answer, err := suggest.Install(t.Context(), suggest.Options{Target: on("580", "P100"), Packages: []string{"torch", "filelock"}})
	testkit.Must(t, err)
	const index = "https://download.pytorch.org/whl/cu126"
	expect(t, gist(answer), `^ok \| pip install torch==2.14.1\+cu126 --index-url `+index+` && pip install filelock==3.0 torch==2.14.1 `)
	expect(t, fmt.Sprint(answer.Install.Packages[0], answer.Alternatives[0].Command), index+` gpu table}.*torch==2.7.1`)
	expect(t, render.Requirements(answer), `\n--extra-index-url `+index+`\ntorch==2.14.1\+cu126\nfilelock==3.0\n$`)
	expect(t, render.Pyproject(answer), `(?s)"torch==2.14.1\+cu126",.*torch = \{ index = .*url = "`+index+`"\nexplicit = true`)
}

func TestWithNoNetworkTheTableAnswers(t *testing.T) {
	s := newShop(t)
	t.Setenv("PIP_INDEX_URL", "http://127.0.0.1:1/simple")
	expect(t, gist(s.suggest(on("580", "P100"), "torch")), `^ok \| pip install torch==2.7.1 .*index-unreachable.*table alone`)
	expect(t, gist(s.suggest(on("550", "P100"), "jax")), `^unknown \| pip install 'jax\[cuda12\]' 'nvidia-cudnn-cu12<9.11'`)
}

// rooted returns a machine with a card, and its environment.
func rooted(t *testing.T, driver string, card testkit.Card) (*testkit.Python, func() gpuready.Machine) {
	t.Helper()
	root := testkit.NewRoot(t)
	root.NVIDIA(driver, card)
	env := root.Venv()
	return env, func() gpuready.Machine { return gpuready.Machine{Root: root.Dir, Env: root.Environ()} }
}

func TestAnEnvironmentStaysWhole(t *testing.T) {
	s := stocked(t)
	s.Add(wheelindex.Wheel{Name: "filelock", Version: "4.0"})
	env, machine := rooted(t, "580.95.05", testkit.A100)
	env.Installer = "uv"
	env.Package("filelock", "3.0", nil)
	expect(t, gist(s.suggest(suggest.Target{Machine: machine()}, "filelock")), `^unknown \| uv pip install filelock==4.0 .*no-gpu-package`)
	env.Package("keeper", "1.0", nil, "filelock<4")
	expect(t, gist(s.suggest(suggest.Target{Machine: machine()}, "filelock")), `^unknown \|  \| keeper 1.0, which is installed, requires`)
	env.Package("trainer", "1.0", nil, "torch==2.7.1")
	expect(t, gist(s.suggest(suggest.Target{Machine: machine()}, "torch")), `install torch==2.10.0 trainer==2.0 `)
}

func TestAFleetGetsOneSet(t *testing.T) {
	s, dir := stocked(t), t.TempDir()
	for i, driver := range []string{"580.95.05", "550.54.14"} {
		_, machine := rooted(t, driver, testkit.A100)
		saved, err := gpuready.Snapshot(t.Context(), gpuready.SnapshotOptions{Machine: machine()})
		testkit.Must(t, err)
		testkit.Must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint("node", i, ".json")), saved, 0o644))
	}
	fleet := suggest.Target{Machine: gpuready.Machine{Snapshot: dir}}
	expect(t, gist(s.suggest(fleet, "torch")), `^ok .*torch==2.10.0 \| .*not 550`)
	checked, err := suggest.CheckFleet(t.Context(), suggest.CheckOptions{
		Target: fleet, Files: []string{write(t, "requirements.txt", "torch")},
	})
	testkit.Must(t, err)
	expect(t, fmt.Sprint(checked.Nodes), `node0.* ok.*node1.* fails`)
}

func TestBadInputIsNamed(t *testing.T) {
	newShop(t)
	for want, options := range map[string]suggest.Options{
		"name the packages":       {},
		"not a version specifier": {Packages: []string{"torch>>2"}},
		"gpuready check":          {Packages: []string{"torch @ https://user:secret@127.0.0.1/torch.whl"}},
		"pip, uv, conda":          {Packages: []string{"torch"}, Target: suggest.Target{Installer: "npm"}},
		"linux, linux-aarch64":    {Packages: []string{"torch"}, Target: suggest.Target{Platform: "plan9"}},
	} {
		if _, err := suggest.Install(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARepeatedQuestionSeesANewRelease(t *testing.T) {
	s := stocked(t)
	for _, version := range []string{"2.16.1", "2.16.2"} {
		s.torch(version, "13.2", fromTuring, false)
		for range 2 {
			answer := s.suggest(on("580", "T4"), "torch")
			expect(t, fmt.Sprint(gist(answer), answer.Install.Packages), `^ok .*torch==`+version+` .*torch `+version+` `)
		}
	}
}
