package suggest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/internal/testkit/wheelindex"
	"github.com/gpuready/gpuready/report"
	"github.com/gpuready/gpuready/suggest"
)

func check(t *testing.T, options suggest.CheckOptions, files ...string) string {
	t.Helper()
	options.Files = files
	answer, err := suggest.Check(t.Context(), options)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(answer.Verdict, " ", answer.Planned.Packages, said(answer.Findings))
}

func TestEachKindOfFileIsJudgedAlike(t *testing.T) {
	s := stocked(t)
	wheel := s.kernels("2.1", fromTuring)
	testkit.Must(t, os.WriteFile(s.Dir+"/kernels-2.1-cuda12_0.conda", []byte(testkit.Conda(t,
		`{"depends": ["cuda-version >=12,<13"]}`, s.code("lib/libkernels.so", fromTuring))), 0o644))
	conda := strings.TrimSuffix(s.URL, "simple") + "files/kernels-2.1-cuda12_0.conda"
	pixi := "version: 6\nenvironments:\n  default:\n    packages:\n      linux-64:\n      - %s: %s\n"
	for name, file := range map[string]string{
		"a URL":        wheel,
		"requirements": write(t, "Requirements.TXT", "\ufeff# ours\r\nCUDA12_Kernels == 2.1 \\\r\n  --hash=sha256:00\r\n"),
		"pylock": write(t, "pylock.toml", `lock-version = "1.0"
			packages = [{name = "cuda12-kernels", version = "2.1", wheels = [{url = "`+wheel+`"}]}]`),
		"uv": write(t, "uv.lock", `version = 1
			package = [{name = "app", source = {virtual = "."}, dependencies = [{name = "cuda12-kernels"}]},
				{name = "cuda12-kernels", version = "2.1", wheels = [{url = "`+wheel+`"}]}]`),
		"pixi with a wheel":   write(t, "pixi.lock", fmt.Sprintf(pixi, "pypi", wheel)),
		"pixi with conda's":   write(t, "pixi.lock", fmt.Sprintf(pixi, "conda", conda)),
		"conda's list of pip": write(t, "environment.yml", "dependencies:\n- pip:\n  - cuda12-kernels==2.1\n"),
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, check(t, suggest.CheckOptions{Target: on("580", "T4")}, file), `^ok .*kernels 2.1 .* gpu read`)
			expect(t, check(t, suggest.CheckOptions{Target: on("580", "V100")}, file), `^fails .*no-device-code`)
		})
	}
}

func TestAGateDoesNotPassOnWhatItCannotSee(t *testing.T) {
	s := stocked(t)
	gone := strings.Replace(s.kernels("2.1", fromTuring), "2.1", "9.9", 1)
	lock := func(head, wheels string) string {
		return write(t, "pylock.toml", `lock-version = "1.0"`+"\n"+head+"\n"+
			`packages = [{name = "cuda12-kernels", version = "9.9", `+wheels+`}]`)
	}
	for want, file := range map[string]string{
		`^unknown .*package-unread.*not found`:    lock("", `wheels = [{url = "`+gone+`"}]`),
		`^unknown .*built from source`:            lock("", `sdist = {url = "k.tar.gz"}`),
		`^fails .*no wheel for Linux x86-64`:      lock("", `wheels = [{url = "k-9.9-py3-none-win_amd64.whl"}]`),
		`^fails .*it is for Python >=3.13`:        lock(`requires-python = ">=3.13"`, `wheels = []`),
		`^fails .*not-installable.*trainer 2.0`:   write(t, "requirements.txt", "trainer==2.0\ntorch==2.7.1"),
		`requirements.txt: line 2: .*not a versi`: write(t, "requirements.txt", "torch\ntrainer=2"),
		`^unknown .*apex cannot be judged`:        write(t, "requirements.txt", "apex @ git+https://example.com/apex"),
		`^fails .*only for os_name`:               lock(`environments = ["os_name == 'nt'"]`, `wheels = []`),
	} {
		expect(t, check(t, suggest.CheckOptions{Target: on("580", "T4")}, file), want)
	}
	required := suggest.CheckOptions{Target: on("580", "T4"), Require: []report.API{report.CUDA}}
	expect(t, check(t, required, write(t, "requirements.txt", "filelock")), `^fails .*no-gpu-package`)
	root := testkit.NewRoot(t)
	noGPU := suggest.CheckOptions{Target: suggest.Target{Python: "3.11"}}
	noGPU.Machine.Root = root.Dir
	expect(t, check(t, noGPU, write(t, "requirements.txt", "torch")), `^fails .*no-gpu.*--gpu`)
}

func TestAWheelThatShowsNoSignOfAGPUIsRead(t *testing.T) {
	s := newShop(t)
	code := map[string][]byte{".nv_fatbin": testkit.Fatbin{Cubins: fromTuring}.Bytes(t), ".ballast": ballast(5 << 20)}
	s.Add(wheelindex.Wheel{Name: "large", Version: "1", Tags: forLinux, Members: []testkit.Member{
		{Name: "large/__init__.py"}, testkit.ELF{Sections: code}.Member(t, "large/core.abi3.so"),
	}})
	expect(t, check(t, suggest.CheckOptions{Target: on("580", "V100")}, write(t, "a.txt", "large")), `^fails .*no-device-code`)

	s.Add(wheelindex.Wheel{Name: "app", Version: "1", Requires: []string{"small"}})
	for version, targets := range map[string]string{"1": toHopper, "2": fromTuring} {
		s.Add(wheelindex.Wheel{Name: "small", Version: version, Tags: forLinux, Members: []testkit.Member{
			{Name: "small/__init__.py"}, s.code("small/core.abi3.so", targets),
		}})
	}
	expect(t, gist(s.suggest(on("580", "V100"), "app")), `^ok \| pip install app==1 small==1 `)
}

func TestEverySourceIsLookedInto(t *testing.T) {
	s := stocked(t)
	kernels, plain := s.source("scan-1", "", "a.cu"), s.source("options-1", "", "a.c")
	s.source("speech-1", "torch", "a.py")
	s.source("both-1", "", "a.cu")
	s.Add(wheelindex.Wheel{Name: "both", Version: "1"})
	s.Add(wheelindex.Wheel{Name: "model", Version: "1", Requires: []string{"scan"}})
	s.Add(wheelindex.Wheel{Name: "app", Version: "1", Requires: []string{"speech"}})
	lock := func(address string) string {
		return write(t, "pylock.toml", "lock-version = '1.0'\npackages = [{name = 'a', sdist.url = '"+address+"'}]")
	}
	for want, file := range map[string]string{
		`^unknown .* a cannot be judged`:      lock(kernels),
		`^ok .* a cannot be judged`:           lock(plain),
		`^unknown .* scan 1 cannot be judged`: write(t, "a.txt", "model"),
		`^fails .*gpu-too-old: torch 2.16.0`:  write(t, "a.txt", "app"),
		`^unknown .* both 1 cannot be judged`: write(t, "a.txt", "--no-binary :all:\nboth"),
		`^ok \[\]$`:                           write(t, "a.txt", "--no-binary :all:\n--only-binary both\nboth"),
	} {
		expect(t, check(t, suggest.CheckOptions{Target: on("580", "V100")}, file), want)
	}
}

// withOtherIndex returns a check of the text of a requirements file, in which OTHER stands for a second index.
func withOtherIndex(t *testing.T) func(target suggest.Target, text string) string {
	other := shop{wheelindex.New(t), t}
	other.Add(wheelindex.Wheel{Name: "filelock", Version: "3.0"})
	other.torch("2.7.0", "12.6", toHopper, false)
	other.torch("2.17.0rc1", "13.2", fromTuring, false)
	return func(target suggest.Target, text string) string {
		return check(t, suggest.CheckOptions{Target: target}, write(t, "a.txt", strings.ReplaceAll(text, "OTHER", other.URL)))
	}
}

// withOptions has what pip itself takes for each file.
var withOptions = map[string]string{
	"torch\n-i OTHER":                   `torch 2.7.0 `,
	"torch -i OTHER":                    `torch 2.16.0 .*--index-url has no effect`,
	"--extra-index OTHER\ntorch":        `torch 2.16.0 `,
	"--pre\n--extra-index OTHER\ntorch": `torch 2.17.0rc1 `,
}

func TestOptionsCountAsTheyDoForTheInstaller(t *testing.T) {
	s := stocked(t)
	got := withOtherIndex(t)
	t.Setenv("PIP_EXTRA_INDEX_URL", s.URL)
	target := on("580", "T4")
	for text, want := range withOptions {
		expect(t, got(target, text), want)
	}
	t.Setenv("PIP_CONSTRAINT", write(t, "constraints", "torch<2.11"))
	expect(t, got(target, "torch"), `torch 2.10.0 `)
	target.Installer = "uv" // whose own settings outrank the file's
	expect(t, got(target, "torch\n-i OTHER"), `torch 2.16.0 `)
}

// withConda puts a micromamba on the PATH that always installs Python 3.9 and a release of torch.
func (s shop) withConda(torch string) {
	var links []string
	for _, p := range [][2]string{{"python", "3.9.1"}, {"pytorch", torch}} {
		file := write(s.t, p[0]+".conda", testkit.Conda(s.t, "{}"))
		links = append(links, fmt.Sprintf(`{"name": %q, "version": %q, "url": %q}`, p[0], p[1], file))
	}
	program := write(s.t, "micromamba", `#!/bin/sh`+"\n"+`echo '{"actions": {"LINK": [`+strings.Join(links, ",")+`]}}'`)
	testkit.Must(s.t, os.Chmod(program, 0o755))
	s.t.Setenv("PATH", filepath.Dir(program))
}

func TestPipGoesOnFromWhatCondaInstalled(t *testing.T) {
	s := newShop(t)
	s.Add(wheelindex.Wheel{Name: "torch", Version: "2.7.1"})
	s.Add(wheelindex.Wheel{Name: "trainer", Version: "1", Requires: []string{"torch>=2.7"}})
	s.Add(wheelindex.Wheel{Name: "backport", Version: "1"})
	for _, c := range []struct {
		conda, pip string
		count      int
	}{{"2.7.0", "torch>=2", 2}, {"2.7.0", "trainer", 3}, {"2.6.0", "trainer", 4}, {"2.7.0", "backport; python_version<'3.10'", 3}} {
		s.withConda(c.conda)
		file := write(t, "environment.yml", "dependencies:\n- pytorch\n- pip:\n  - "+c.pip)
		answer, err := suggest.Check(t.Context(), suggest.CheckOptions{Target: on("580", "T4"), Files: []string{file}})
		if testkit.Must(t, err); answer.Planned.Count != c.count {
			t.Errorf("%+v: got %d packages%s", c, answer.Planned.Count, said(answer.Findings))
		}
	}
}
