package scenario_test

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/shell"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/report"
)

func prepare(t *testing.T, r *testkit.Root, command []string, require ...report.API) *report.Run {
	t.Helper()
	answer, err := ask(t, gpuready.Prepare, gpuready.PrepareOptions{Command: command, Require: require, Machine: machineOf(r)})
	testkit.Must(t, err)
	return answer
}

// expectRun fails unless an answer has these changes, as shell lines, and causes with these codes.
func expectRun(t *testing.T, answer *report.Run, exports, causes string) {
	t.Helper()
	var codes []string
	for _, f := range answer.Causes {
		codes = append(codes, f.Code)
	}
	if strings.Join(shell.Exports(answer.Env), "; ") != exports || strings.Join(codes, " ") != causes {
		t.Errorf("want the changes %q and the causes %q: %s", exports, causes, asJSON(t, answer))
	}
}

func setMode(r *testkit.Root, name string, mode fs.FileMode) {
	r.T.Helper()
	testkit.Must(r.T, os.Chmod(r.Dir+name, mode))
}

func TestRunObjectsOnlyToFixesThatWouldHelp(t *testing.T) {
	r := testkit.NewRoot(t)
	r.Place("/srv/a:b/bin/app", testkit.ELF{Program: true, Needs: all("libown.so.1")})
	r.Place("/srv/a:b/lib/libown.so.1", testkit.ELF{Soname: "libown.so.1"})
	answer := prepare(t, r, all("/srv/a:b/bin/app")) // no search path can name that folder
	expectRun(t, answer, "", "library-missing")
	if said := asJSON(t, answer); strings.Contains(said, "another user") {
		t.Errorf("a false objection: %s", said)
	}
}

func TestRunAddsOnlyWhatNoOtherUserCanWrite(t *testing.T) {
	const own, spare = "export LD_LIBRARY_PATH=/srv/app/lib", "export LD_LIBRARY_PATH=/usr/local/lib"
	groupOf := func(members string) func(*testkit.Root) {
		return func(r *testkit.Root) {
			setMode(r, "/srv/app/lib", 0o775)
			r.Write("/etc/passwd", "me:x:"+asJSON(t, os.Geteuid())+":"+asJSON(t, os.Getegid())+"::/:/bin/sh\n")
			r.Write("/etc/group", "me:x:"+asJSON(t, os.Getegid())+":"+members+"\n")
		}
	}
	for name, c := range map[string]struct {
		change  func(*testkit.Root)
		exports string
	}{
		"private":       {func(*testkit.Root) {}, own},
		"open folder":   {func(r *testkit.Root) { setMode(r, "/srv/app/lib", 0o777) }, spare},
		"sticky folder": {func(r *testkit.Root) { setMode(r, "/srv/app/lib", 0o777|fs.ModeSticky) }, spare},
		"open parent":   {func(r *testkit.Root) { setMode(r, "/srv", 0o777) }, spare},
		"sticky parent": {func(r *testkit.Root) { setMode(r, "/srv", 0o777|fs.ModeSticky) }, own},
		"open file":     {func(r *testkit.Root) { setMode(r, "/srv/app/lib/libown.so.1", 0o666) }, spare},
		"private group": {groupOf(""), own},
		"shared group":  {groupOf("you"), spare},
		"link by way of an open folder": {func(r *testkit.Root) {
			r.Remove("/srv/app/lib/libown.so.1")
			r.Link("/srv/app/lib/libown.so.1", "../../../open/hop")
			r.Link("/open/hop", r.Place("/safe/libown.so.1", testkit.ELF{Soname: "libown.so.1"}))
			setMode(r, "/open", 0o777)
		}, spare},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.NewRoot(t)
			r.Place("/srv/app/bin/app", testkit.ELF{Program: true, Needs: all("libown.so.1")})
			r.Place("/srv/app/lib/libown.so.1", testkit.ELF{Soname: "libown.so.1"})
			r.Place("/usr/local/lib/libown.so.1", testkit.ELF{Soname: "libown.so.1"})
			c.change(r)
			expectRun(t, prepare(t, r, all("/srv/app/bin/app")), c.exports, "")
		})
	}
}

func TestRunMendsAFaultThatAnotherHid(t *testing.T) {
	r := testkit.NewRoot(t)
	r.Place("/app/bin/app", testkit.ELF{Program: true, Needs: all("libown.so.1", "libdep.so.1"), Imports: all("recent")})
	r.Place("/app/lib/libown.so.1", testkit.ELF{Soname: "libown.so.1"})
	r.Place("/old/libdep.so.1", testkit.ELF{Soname: "libdep.so.1"})
	r.Place(testkit.SystemLib+"/libdep.so.1", testkit.ELF{Soname: "libdep.so.1", Exports: all("recent")})
	r.Env["LD_LIBRARY_PATH"] = "/old:/opt/mpi/lib"
	expectRun(t, prepare(t, r, all("/app/bin/app")), "export LD_LIBRARY_PATH=/app/lib:/opt/mpi/lib", "")
}

func TestRunPreloadsOnlyWhatAnyChildCanLoad(t *testing.T) {
	for exports, imports := range map[string][]string{"export LD_PRELOAD=/app/lib/libdep.so.1": nil, "": all("of_the_program")} {
		r := testkit.NewRoot(t)
		r.Place("/app/bin/app", testkit.ELF{Program: true, RPath: "/old", Needs: all("libdep.so.1"), Imports: all("recent"), Exports: all("of_the_program")})
		r.Place("/old/libdep.so.1", testkit.ELF{Soname: "libdep.so.1"})
		r.Place("/app/lib/libdep.so.1", testkit.ELF{Soname: "libdep.so.1", Exports: all("recent"), Imports: imports})
		expectRun(t, prepare(t, r, all("/app/bin/app")), exports, strings.Repeat("library-shadowed", len(imports)))
	}
}

func TestRunLeavesHiddenGPUsAndOverridesAsAdvice(t *testing.T) {
	r := testkit.NewRoot(t)
	r.NVIDIA("550.54.14", testkit.RTX3090)
	r.AMD(testkit.RX6700XT)
	r.CUDARuntime(testkit.SystemLib, 12)
	r.ROCm(testkit.SystemLib, "gfx1030")
	cuda, hip := cudaLibrary(t, "12", testkit.Fatbin{Cubins: "86"}), hipLibrary(t, "gfx1030")
	cuda.Program, hip.Program = true, true
	r.Place("/usr/bin/cuda-app", cuda)
	r.Place("/usr/bin/hip-app", hip)
	expectRun(t, prepare(t, r, all("cuda-app"), report.CUDA), "", "")
	expectRun(t, prepare(t, r, all("hip-app")), "", "no-device-code")
	r.Env["CUDA_VISIBLE_DEVICES"] = ""
	expectRun(t, prepare(t, r, all("cuda-app")), "", "gpus-hidden")
	if answer := prepare(t, r, all("unjudged"), report.CUDA); !answer.Refused {
		t.Errorf("not refused: %s", asJSON(t, answer))
	}
}

// cupyOffThePath makes an environment whose CuPy needs a CUDA that the loader does not find.
func cupyOffThePath(r *testkit.Root, p *testkit.Python) {
	r.Place(r.CUDARuntime("/opt/cuda/lib64", 12)+"/libnvrtc.so.12", testkit.ELF{Soname: "libnvrtc.so.12"})
	p.Package("cupy-cuda12x", "13.3.0", map[string]testkit.ELF{"cupy_backends/cuda/api/runtime" + testkit.PythonModule: {Needs: all("libcudart.so.12")}})
}

func TestRunFindsPythonBehindAnyCommand(t *testing.T) {
	r := testkit.NewRoot(t)
	r.NVIDIA("550.54.14", testkit.RTX3090)
	p := r.Python("/pyenv/versions/3.12.7")
	cupyOffThePath(r, p)
	r.Place("/usr/bin/env", testkit.ELF{Program: true})
	r.Write("/pyenv/version", "3.12.7\n")
	r.Env["PATH"] = "/pyenv/shims:/usr/bin"
	scripts := map[string]string{
		"/pyenv/shims/python": "#!/usr/bin/env bash\n", "/pyenv/shims/torchrun": "#!/usr/bin/env bash\n",
		"/by-env": "#!/usr/bin/env python\n", "/split": "#!/usr/bin/env -S python -u\n", "/direct": "#! " + p.Prefix + "/bin/python -u\n",
		"/long": "#!/bin/sh\n'''exec' \"" + p.Prefix + "/bin/python\" \"$0\" \"$@\"\n' '''\n",
	}
	for name, text := range scripts {
		setMode(r, r.Write(name, text), 0o755)
	}
	for name := range scripts {
		expectRun(t, prepare(t, r, all(name)), "export LD_LIBRARY_PATH=/opt/cuda/lib64", "")
	}
	expectRun(t, prepare(t, r, all("env", "LD_LIBRARY_PATH=/mine", "python")), "", "")
}

func TestRunHeedsTheOptionsThatHideVariablesAndTheUserSite(t *testing.T) {
	for _, c := range []struct{ variable, value, hides, cause string }{
		{"PYTHONHOME", "/nowhere", "-E -I", "python-broken"},
		{"PYTHONPATH", "/home/user/.local/lib/python3.12/site-packages", "-E -I", "library-missing"},
		{"PYTHONUSERBASE", "/home/user/.local", "-s -I", "library-missing"},
	} {
		r := testkit.NewRoot(t)
		r.NVIDIA("550.54.14", testkit.RTX3090)
		p := r.Python("/opt/python")
		r.Env["HOME"], r.Env[c.variable] = "/elsewhere", c.value
		p.Site = "/home/user/.local/lib/python3.12/site-packages"
		p.Package("cupy-cuda12x", "13.3.0", map[string]testkit.ELF{"cupy_backends/cuda/api/runtime" + testkit.PythonModule: {Needs: all("libcudart.so.12")}})
		for _, option := range all("-u", "-E", "-I", "-s") {
			answer := prepare(t, r, all(p.Prefix+"/bin/python", option, "-c", "import cupy"))
			found := slices.ContainsFunc(answer.Findings, func(f report.Finding) bool { return f.Code == c.cause })
			if found == strings.Contains(c.hides, option) {
				t.Errorf("%s with %s: %s", option, c.variable, asJSON(t, answer))
			}
		}
	}
}

func TestRunBlamesOnlyPackagesThatMayBeImported(t *testing.T) {
	r := testkit.NewRoot(t)
	p := r.Venv()
	cupyOffThePath(r, p)
	r.Env["LD_LIBRARY_PATH"] = "/opt/cuda/lib64"
	r.Write(p.Site+"/framework/__init__.py", "")
	r.Write("/work/helper.py", "")
	r.Write("/work/plain.py", "import os, sys\r\nfrom numpy.linalg import norm\r\n")
	r.Write("/work/own.py", "import helper\n")
	for args, causes := range map[string]string{
		"-c|exit(1)": "", "-W|ignore|/work/plain.py": "", "-m|pip": "", "/work/typo.py": "",
		"-uc|import os; import cupy as cp": "no-gpu", "-m|framework.train": "no-gpu", "/work/own.py": "no-gpu", "-": "no-gpu", "-i|/work/plain.py": "no-gpu",
	} {
		t.Run(args, func(t *testing.T) { expectRun(t, prepare(t, r, strings.Split("python|"+args, "|")), "", causes) })
	}
}

func TestRunRefusesACPUOnlyFramework(t *testing.T) {
	r := testkit.NewRoot(t)
	r.NVIDIA("550.54.14", testkit.RTX3090)
	r.Venv().Package("torch", "2.5.1+cpu", map[string]testkit.ELF{"torch/lib/libtorch_cpu.so": {}})
	expectRun(t, prepare(t, r, all("python")), "", "")
	expectRun(t, prepare(t, r, all("python", "train.py"), report.CUDA), "", "cpu-only-build")
	expectRun(t, prepare(t, r, all("python"), report.ROCm), "", "other-vendor")
}
