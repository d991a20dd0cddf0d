//go:build conformance

package suggest_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/internal/testkit/wheelindex"
	"github.com/gpuready/gpuready/report"
	"github.com/gpuready/gpuready/suggest"
)

// environments returns, by who resolves in it, a function that makes an empty environment and puts its tools on the PATH.
func environments(t *testing.T) map[string]func(*testing.T) string {
	t.Helper()
	uv, pips := testkit.Specimen(t, "uv")+"/bin", t.TempDir()
	for name, release := range map[string]string{"new": "26.3.1", "old": "23.2.1"} {
		testkit.Run(t, uv+"/uv", "pip", "install", "--python", "/usr/bin/python3.11", "--target", pips+"/"+name, "pip=="+release)
	}
	withPip := func(name string) func(*testing.T) string {
		return func(t *testing.T) string {
			prefix := t.TempDir() + "/env"
			testkit.Run(t, "/usr/bin/python3.11", "-m", "venv", "--without-pip", prefix)
			testkit.Run(t, "cp", "-rT", pips+"/"+name, prefix+"/lib/python3.11/site-packages")
			testkit.Run(t, "sh", "-c", "echo pip | tee "+prefix+"/lib/python3.11/site-packages/pip-*/INSTALLER")
			return prefix
		}
	}
	return map[string]func(*testing.T) string{
		"pip": withPip("new"), "the index's metadata": withPip("old"),
		"uv": func(t *testing.T) string {
			prefix := t.TempDir() + "/env"
			t.Setenv("PATH", uv+":"+os.Getenv("PATH"))
			testkit.Run(t, "uv", "venv", "--python", "/usr/bin/python3.11", prefix)
			return prefix
		},
	}
}

func doctor(t *testing.T, target suggest.Target) *report.Doctor {
	t.Helper()
	answer, err := gpuready.Doctor(t.Context(), gpuready.DoctorOptions{Python: target.Python, Machine: target.Machine})
	testkit.Must(t, err)
	return answer
}

func TestRealInstallersMakeTheSameChoices(t *testing.T) {
	all := environments(t)
	s := stocked(t)
	for resolver, create := range all {
		t.Run(resolver, func(t *testing.T) {
			prefix := create(t)
			for _, c := range choices {
				c.target.Python = prefix
				s.Sent.Store(0)
				answer := s.suggest(c.target, strings.Fields(c.packages)...)
				expect(t, strings.ReplaceAll(gist(answer), "--python "+prefix+"/bin/python ", ""), c.want)
				if answer.Install != nil && answer.Resolver != resolver || s.Sent.Load() > 2<<20 {
					t.Errorf("%s: %s resolved it, with %d bytes", c.name, answer.Resolver, s.Sent.Load())
				}
			}
		})
	}
}

func TestABuildForTheCPUIsReplacedByThatOfTheSameRelease(t *testing.T) {
	all := environments(t)
	s := stocked(t)
	makers := shop{wheelindex.New(t), t}
	makers.Add(wheelindex.Wheel{Name: "torch", Version: "2.16.0+cpu", Tags: forLinux, Members: []testkit.Member{
		{Name: "torch/__init__.py"}, {Name: "torch/version.py", Content: "cuda = None\n"},
		testkit.ELF{Exports: []string{"PyInit__C"}}.Member(t, "torch/_C.abi3.so"),
		testkit.ELF{}.Member(t, "torch/lib/libtorch_global_deps.so"),
	}})
	for resolver, create := range all {
		t.Run(resolver, func(t *testing.T) {
			target := on("580", "T4")
			target.Python = create(t)
			install := map[bool]string{false: "%s/bin/python -m pip install -i ", true: "uv pip install --python %s --index "}[resolver == "uv"]
			testkit.Run(t, "sh", "-c", fmt.Sprintf(install, target.Python)+makers.URL+" torch")
			answer := s.suggest(target, "torch")
			expect(t, gist(answer), `torch==2.16.0,!=2.16.0\+cpu`)
			testkit.Run(t, "sh", "-c", answer.Install.Command)
			expect(t, fmt.Sprint(doctor(t, target).Python.Packages), `torch 2.16.0 CUDA 13.2 .* gpu`)
		})
	}
}

// The maker's index cannot be reached from every machine, so one on the loopback interface stands in for it.
func TestCommandsForTheMakersIndexWork(t *testing.T) {
	all := environments(t)
	s := stocked(t)
	s.torch("2.14.1", "13.0", fromTuring, false)
	makers := shop{wheelindex.New(t), t}
	makers.Add(wheelindex.Wheel{Name: "filelock", Version: "3.0"})
	makers.torch("2.14.1+cu126", "12.6", toHopper, false)
	for resolver, create := range all {
		for _, from := range []string{"suggest", "doctor"} {
			t.Run(resolver+"/"+from, func(t *testing.T) {
				target := on("580", "P100")
				target.Python = create(t)
				run := func(command string) {
					testkit.Run(t, "sh", "-c", strings.ReplaceAll(command, "https://download.pytorch.org/whl/cu126", makers.URL))
				}
				forT4 := on("580", "T4")
				forT4.Python = target.Python
				run(s.suggest(forT4, "torch==2.14.1").Install.Command)
				broken := doctor(t, target)
				options := suggest.Options{Target: target, Packages: []string{"torch"}}
				answer, err := suggest.Install(t.Context(), options)
				testkit.Must(t, err)
				fix := lists.First(broken.Findings[0].Fixes, func(fix report.Fix) bool { return fix.Command != "" })
				run(map[string]string{"suggest": answer.Install.Command, "doctor": fix.Command}[from])
				if mended := doctor(t, target); broken.Verdict != report.Fails || mended.Verdict != report.OK {
					t.Errorf("before: %s\nafter: %s", said(broken.Findings), said(mended.Findings))
				}
				answer, err = suggest.Install(t.Context(), options)
				testkit.Must(t, err)
				expect(t, gist(answer), `^ok \|  \|`) // nothing is left to install
			})
		}
	}
}

func TestRealInstallersReadOptionsAlike(t *testing.T) {
	all := environments(t)
	s := stocked(t)
	got := withOtherIndex(t)
	t.Setenv("PIP_EXTRA_INDEX_URL", s.URL)
	target := on("580", "T4")
	target.Python, target.Installer = all["uv"](t), "pip" // for which uv stands in
	for text, want := range withOptions {
		expect(t, got(target, text), want)
	}
	target.Installer = "uv"
	expect(t, got(target, "torch\n-i OTHER"), `torch 2.16.0 `)
	t.Setenv("UV_CONSTRAINT", write(t, "constraints", "torch<2.11"))
	expect(t, got(target, "torch"), `torch 2.10.0 `)

	target.Python, target.Installer, target.IndexURL = all["pip"](t), "", s.URL
	t.Setenv("PIP_INDEX_URL", "http://127.0.0.1:1/simple")
	if answer := s.suggest(target, "torch"); answer.Resolver != "pip" || answer.Verdict != report.OK {
		t.Errorf("%s: %s", answer.Resolver, gist(answer))
	}
}

func TestADryRunIsNotHeldBackByASource(t *testing.T) {
	all := environments(t)
	s := stocked(t)
	s.source("grammar-1", "", "a.py")
	s.Add(wheelindex.Wheel{Name: "speech", Version: "1"})
	s.Add(wheelindex.Wheel{Name: "speech", Version: "3rc1"})
	s.Add(wheelindex.Wheel{Name: "speech", Version: "2", Requires: []string{"grammar", "torch"}})
	for resolver, create := range all {
		t.Run(resolver, func(t *testing.T) {
			target := on("580", "P100")
			target.Python = create(t)
			expect(t, gist(s.suggest(target, "speech")), `^ok .*speech==2 torch==2.7.1 .*grammar.* built from source`)
		})
	}
}
