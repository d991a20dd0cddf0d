package scenario_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/image"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/report"
)

func executable(r *testkit.Root, name, content string) {
	r.Write(name, content)
	testkit.Must(r.T, os.Chmod(r.Dir+name, 0o755))
}

// startable has the usual shells and launchers, a server whose library is off the search path, and two environments.
// Only the one in /app/.venv has code for an H100.
func startable(t *testing.T) *testkit.Root {
	t.Helper()
	r := testkit.NewRoot(t)
	for _, name := range all("/usr/bin/sh", "/usr/bin/bash", "/usr/bin/env", "/usr/bin/tini", "/usr/bin/uv", "/usr/bin/micromamba", "/usr/bin/find", "/usr/bin/setpriv", "/usr/bin/dash") {
		r.Place(name, testkit.ELF{Program: true})
	}
	r.Place("/srv/deep/down/libserve.so", testkit.ELF{Soname: "libserve.so"})
	r.Place("/opt/serve/bin/serve", testkit.ELF{Program: true, Needs: all("libserve.so")})
	r.CUDARuntime(testkit.SystemLib, 12)
	for prefix, sm := range map[string]string{"/app/.venv": "90", "/opt/conda": "70"} {
		r.Python(prefix).Package("kernels", "1.0", map[string]testkit.ELF{"kernels/core" + testkit.PythonModule: cudaLibrary(t, "12", cubinsFor(sm))})
	}
	r.Write("/app/.venv/pyvenv.cfg", "home = /usr/bin\n")
	r.Write("/app/pyproject.toml", "")
	r.Write("/opt/conda/conda-meta/history", "")
	r.Env = map[string]string{}
	return r
}

func TestWhatAnImageStarts(t *testing.T) {
	unused := want{code: "no-device-code", severity: report.Warning, message: all("does not start /opt/conda")}
	broken := want{code: "no-device-code", never: all("does not start")}
	missing := want{code: "library-missing", message: all("libserve.so")}
	doubted := want{code: "library-missing", severity: report.Warning, evidence: all("may fix this")}
	const serve, bash = "/opt/serve/bin/serve", "#!/usr/bin/env bash\nset -euo pipefail\n"
	for _, c := range []struct {
		name, script string
		command, env []string
		verdict      report.Verdict
		wants        []want
	}{
		{name: "no command", verdict: report.OK, wants: []want{unused}},
		{name: "an interpreter off PATH", command: all("/app/.venv/bin/python", "app.py"), verdict: report.OK, wants: []want{unused}},
		{name: "the other interpreter", command: all("tini", "--", "/opt/conda/bin/python"), verdict: report.Fails, wants: []want{broken}},
		{name: "a shell, with Python on PATH", command: all("bash"), env: all("PATH=/opt/conda/bin:/bin"), verdict: report.Fails, wants: []want{broken}},
		{name: "uv run", command: all("uv", "run", "--frozen", "--extra", "gpu", "app.py"), verdict: report.OK, wants: []want{unused}},
		{name: "uv run elsewhere", command: all("uv", "run", "app.py"), env: all("UV_PROJECT_ENVIRONMENT=/opt/conda"), verdict: report.Fails, wants: []want{broken}},
		{name: "micromamba run", command: all("micromamba", "run", "-n", "base", "python"), verdict: report.Fails, wants: []want{broken}},
		{name: "micromamba's entry point", script: bash + "source _activate_current_env.sh\nexec \"$@\"", command: all("/bin/bash"), env: all("ENV_NAME=base"), verdict: report.Fails, wants: []want{broken}},
		{name: "conda activate", script: bash + "eval \"$(conda shell.bash hook)\"\nconda activate base\npython app.py", verdict: report.Fails, wants: []want{broken}},
		{name: "a console script", script: "#!/opt/conda/bin/python\nimport kernels", verdict: report.Fails, wants: []want{broken}},
		{name: "a program", command: all(serve), verdict: report.Fails, wants: []want{missing, unused}},
		{name: "env", command: all("env", "LD_LIBRARY_PATH=/srv/deep/down", serve), verdict: report.OK, wants: []want{unused}},
		{name: "the shell form", command: all("/bin/sh", "-c", "cd /srv && LD_LIBRARY_PATH=$PWD/deep/down "+serve), verdict: report.OK, wants: []want{unused}},
		{name: "a variable that is not exported", script: bash + "LD_LIBRARY_PATH=/srv/deep/down\nexec " + serve, verdict: report.Fails, wants: []want{missing, unused}},
		{name: "a loop over folders", script: bash + "for d in /srv/*/down; do [ -d \"$d\" ] && export LD_LIBRARY_PATH=\"$d${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"; done\nexec \"$@\"", command: all(serve), verdict: report.OK, wants: []want{unused}},
		{name: "a computed search path", script: bash + "export LD_LIBRARY_PATH=$(find /srv -name down)\nexec " + serve, verdict: report.Unknown, wants: []want{doubted, unused}},
		{name: "another computed variable", script: bash + "export NAME=$(hostname)\nexec " + serve, verdict: report.Fails, wants: []want{missing, unused}},
		{name: "a gap that changes nothing", script: bash + "export LD_LIBRARY_PATH=$(find /srv)\nexec /opt/conda/bin/python", verdict: report.Fails, wants: []want{broken}},
		{name: "a computed program", script: bash + "exec $(find /app -name main)", verdict: report.Unknown, wants: []want{{code: "no-device-code", severity: report.Warning, message: all("may start /opt/conda")}}},
		{name: "it installs first", script: bash + "pip install -U kernels\nexec /opt/conda/bin/python", verdict: report.Unknown, wants: []want{{code: "no-device-code", severity: report.Warning, evidence: all("pip install")}}},
		{name: "a check of its variables", script: bash + "[ -n \"${MODEL:-}\" ] || exit 1\n" + serve, verdict: report.Fails, wants: []want{missing, unused}},
		{name: "a launcher with options", command: all("setpriv", "--reuid=1000", "--groups", "44", serve), verdict: report.Fails, wants: []want{missing, unused}},
		{name: "an optional step", script: bash + serve + " --version || true\nexec .venv/bin/python", verdict: report.OK, wants: []want{unused}},
		{name: "Python only prepares", script: bash + "/opt/conda/bin/python -c 'import venv'\nexec .venv/bin/python", verdict: report.OK, wants: []want{unused}},
		{name: "it writes its settings", script: bash + "echo x >>/env.sh\n. /env.sh\nexec " + serve, verdict: report.Unknown, wants: []want{doubted, {code: "no-device-code", severity: report.Warning}}},
		{name: "an unset search path", script: bash + "export LD_LIBRARY_PATH=/srv/deep/down:$LD_LIBRARY_PATH\nexec " + serve, verdict: report.Fails, wants: []want{{code: "entry-broken", message: all("set -u")}, unused}},
		{name: "source in dash", command: all("dash", "-c", "source .venv/bin/activate && python"), verdict: report.Fails, wants: []want{{code: "entry-broken", message: all("uses source")}, unused}},
		{name: "uv's options", command: all("uv", "run", "--only-group", "gpu", "-n", "app.py"), verdict: report.OK, wants: []want{unused}},
		{name: "env in another folder", command: all("env", "-C", "/opt/conda", "--unset", "X", "bin/python"), verdict: report.Fails, wants: []want{broken}},
		{name: "a cluster of options", command: all("bash", "--noprofile", "-xeuo", "pipefail", "-c", ".venv/bin/python"), verdict: report.OK, wants: []want{unused}},
		{name: "back to its folder", script: bash + "pushd /srv; cd /opt; cd -; popd\nexec .venv/bin/python", verdict: report.OK, wants: []want{unused}},
		{name: "a computed folder", script: bash + "cd $(find /opt -name conda)/x\nexec ../bin/python", verdict: report.Unknown, wants: []want{{code: "no-device-code", severity: report.Warning, evidence: all("the folder of python")}}},
		{name: "a search path in one branch", script: bash + "find /srv || export LD_LIBRARY_PATH=/srv/deep/down\nexec " + serve, verdict: report.Unknown, wants: []want{doubted, unused}},
		{name: "too large", script: bash + strings.Repeat("#\n", 1<<19) + serve, verdict: report.Unknown, wants: []want{{code: "no-device-code", severity: report.Warning, evidence: all("larger than 1 MiB")}}},
		{name: "no first line", script: "exec true\n", verdict: report.Fails, wants: []want{{code: "entry-broken", message: all("#!")}, unused}},
		{name: "not there", command: all("vllm", "serve"), verdict: report.Fails, wants: []want{{code: "entry-broken", message: all("vllm is not on")}, unused}},
		{name: "CRLF", script: "#!/bin/sh\r\nexec true\r\n", verdict: report.Fails, wants: []want{{code: "entry-broken", message: all("line endings")}, unused}},
		{name: "no end", script: bash + "f() { f; f; x=$x$x.; }; f", verdict: report.Unknown, wants: []want{{code: "no-device-code", severity: report.Warning, evidence: all("too long")}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r, settings := startable(t), testkit.Image{Env: c.env, Cmd: c.command, WorkingDir: "/app"}
			if c.script != "" {
				executable(r, "/start", c.script)
				settings.Entrypoint = all("/start")
			}
			m := gpuready.Machine{Image: imageOf(t, r, settings), GPUs: all("H100"), Driver: "570.86.10"}
			examined, err := ask(t, gpuready.Doctor, gpuready.DoctorOptions{Machine: m})
			testkit.Must(t, err)
			expect(t, examined.Findings, c.wants...)
			checked, err := gpuready.Check(t.Context(), gpuready.CheckOptions{Machine: m})
			testkit.Must(t, err)
			if examined.Verdict != c.verdict || checked.Verdict != c.verdict {
				t.Errorf("doctor says %s, and check %s: %s", examined.Verdict, checked.Verdict, asJSON(t, examined.Container))
			}
		})
	}
}

func TestNamingAPythonLeavesTheCommandJudged(t *testing.T) {
	for command, verdict := range map[string]report.Verdict{"bash": report.OK, "vllm": report.Fails, "/opt/conda/bin/python": report.Fails} {
		m := gpuready.Machine{Image: imageOf(t, startable(t), testkit.Image{Cmd: all(command)}), GPUs: all("H100"), Driver: "570.86.10"}
		answer, err := gpuready.Doctor(t.Context(), gpuready.DoctorOptions{Machine: m, Python: "/app/.venv"})
		testkit.Must(t, err)
		if answer.Verdict != verdict || answer.Python.Prefix != "/app/.venv" {
			t.Errorf("%s: %s", command, asJSON(t, answer.Summary))
		}
	}
}

// ngc has software for CUDA 13, and the compat driver for it where NGC's images do.
func ngc(t *testing.T) *testkit.Root {
	t.Helper()
	r := testkit.NewRoot(t)
	r.Place("/usr/bin/bash", testkit.ELF{Program: true})
	executable(r, "/opt/nvidia/nvidia_entrypoint.sh", "#!/bin/bash\nexec \"$@\"\n")
	r.CompatDriver("/usr/local/cuda/compat/lib.real", "580.65.06", "535, 570")
	r.CUDARuntime(testkit.SystemLib, 13)
	app := cudaLibrary(t, "13", cubinsFor("89 90"))
	app.Program = true
	r.Place("/app/serve", app)
	return r
}

func TestNGCTurnsOnItsCompatDriverWhereThatWorks(t *testing.T) {
	for _, c := range []struct {
		card    testkit.Card
		driver  string
		verdict report.Verdict
	}{
		{testkit.H100, "535.104.05", report.OK}, {testkit.H100, "550.54.14", report.Fails},
		{testkit.H100, "590.44.01", report.OK}, {testkit.RTX4090, "570.86.10", report.Fails},
	} {
		host, r := testkit.NewRoot(t), ngc(t)
		host.NVIDIA(c.driver, c.card)
		named := imageOf(t, r, testkit.Image{Entrypoint: all("/opt/nvidia/nvidia_entrypoint.sh"), Cmd: all("/app/serve")})
		r.NVIDIA(c.driver, c.card) // as its init container sees it
		r.Write("/.dockerenv", "")
		for name, m := range map[string]gpuready.Machine{
			"on the host": {Image: named, Root: host.Dir}, "named": {Image: named, GPUs: all(c.card.Name), Driver: c.driver},
			"from inside": {Root: r.Dir, Image: image.Running("/opt/nvidia/nvidia_entrypoint.sh", "/app/serve")},
		} {
			answer, err := gpuready.Doctor(t.Context(), gpuready.DoctorOptions{Machine: m})
			testkit.Must(t, err)
			if answer.Verdict != c.verdict {
				t.Errorf("%s with %s, %s: %s", c.card.Name, c.driver, name, asJSON(t, answer.Summary))
			}
		}
	}
}

func TestAnInitContainerWithNoCommand(t *testing.T) {
	r := startable(t)
	r.NVIDIA("570.86.10", testkit.H100)
	verdict := func() report.Verdict {
		answer, err := gpuready.Doctor(t.Context(), gpuready.DoctorOptions{Machine: gpuready.Machine{Root: r.Dir, Image: image.Running()}})
		testkit.Must(t, err)
		return answer.Verdict
	}
	withBoth := verdict()
	r.Remove("/opt/conda")
	if withOne := verdict(); withBoth != report.Unknown || withOne != report.OK {
		t.Errorf("%s with a broken environment, and %s without", withBoth, withOne)
	}
}

func TestAHostsFaultsCountInItsContainers(t *testing.T) {
	on := func(prepare func(host *testkit.Root)) func(*testing.T, *testkit.Root) []report.Finding {
		return func(t *testing.T, host *testkit.Root) []report.Finding {
			host.NVIDIA("570.86.10", testkit.H100, testkit.H100)
			prepare(host)
			named := imageOf(t, cudaImage(t), testkit.Image{})
			answer, err := ask(t, gpuready.Check, gpuready.CheckOptions{Paths: all(inImage), Machine: gpuready.Machine{Root: host.Dir, Image: named}})
			testkit.Must(t, err)
			replayed, err := gpuready.Check(t.Context(), gpuready.CheckOptions{Paths: all(inImage), Machine: gpuready.Machine{Snapshot: saved(t, host).Snapshot, Image: named}})
			testkit.Must(t, err)
			if replayed.Verdict != answer.Verdict {
				t.Errorf("its snapshot says %s", asJSON(t, replayed.Summary))
			}
			return answer.Findings
		}
	}
	run(t, []scenario{
		{"no Fabric Manager", on(func(host *testkit.Root) { host.PCI(0x10de, 0x22a3, 0x068000, "nvidia-nvswitch") }),
			[]want{{code: "fabric-manager", fix: all("on the host")}}},
		{"other libraries, behind a compat driver", on(func(host *testkit.Root) {
			host.Remove(testkit.SystemLib + "/lib[cn][uv]*")
			host.DriverLibraries(testkit.SystemLib, "570.124.06")
		}), []want{{code: "host-driver-mismatch", message: all("570.86.10", "570.124.06")}}},
	})
}

func TestAnImageOnGPUsThatAreOnlyNamed(t *testing.T) {
	verdicts := func(settings testkit.Image, gpus ...string) (each []report.Verdict) {
		m := gpuready.Machine{Image: imageOf(t, cudaImage(t), settings), GPUs: gpus}
		answer, err := ask(t, gpuready.Check, gpuready.CheckOptions{Paths: all(inImage), Machine: m})
		testkit.Must(t, err)
		for _, row := range answer.Matrix {
			each = append(each, row.Verdict)
		}
		return each
	}
	if got := verdicts(testkit.Image{}, "H100", "GH200"); !slices.Equal(got, []report.Verdict{report.OK, report.Fails}) {
		t.Errorf("an image for x86-64: %v", got)
	}
	if got := verdicts(testkit.Image{Env: all("LD_LIBRARY_PATH=/usr/local/cuda/compat")}, "H100"); got[0] != report.Fails {
		t.Errorf("a compat driver that is older than the newest driver: %v", got)
	}
}

func TestASandboxWithNV(t *testing.T) {
	host := testkit.NewRoot(t)
	host.NVIDIA("550.54.14", testkit.H100)
	for environment, wants := range map[string][]want{
		// --nv checks no requirement, gives all libraries, and turns on no compat driver.
		`export NVIDIA_REQUIRE_CUDA="cuda>=12.9" NVIDIA_DRIVER_CAPABILITIES=utility LD_LIBRARY_PATH=/usr/local/cuda/lib64`: nil,
		`export LD_LIBRARY_PATH=/usr/local/cuda/compat:/usr/local/cuda/lib64`:                                              {{code: "compat-unusable"}},
	} {
		r := cudaImage(t)
		r.Write("/.singularity.d/env/90-environment.sh", environment)
		r.Write("/.singularity.d/env/99-base.sh", `LD_LIBRARY_PATH="$LD_LIBRARY_PATH:/.singularity.d/libs"`)
		named := image.Named(t.Context(), r.Dir, nil)
		t.Cleanup(named.Close)
		answer, err := gpuready.Check(t.Context(), gpuready.CheckOptions{Paths: all(inImage), Machine: gpuready.Machine{Root: host.Dir, Image: named}})
		testkit.Must(t, err)
		expect(t, answer.Findings, wants...)
	}
}

func TestWhereApptainerAndEnrootDifferFromDocker(t *testing.T) {
	check := func(ref string, paths []string, env ...string) []report.Finding {
		named := image.Named(t.Context(), ref, nil)
		t.Cleanup(named.Close)
		answer, err := gpuready.Check(t.Context(), gpuready.CheckOptions{Paths: paths, Machine: gpuready.Machine{Image: named, GPUs: all("H100"), Driver: "550.54.14", Env: env}})
		testkit.Must(t, err)
		return answer.Findings
	}
	r := startable(t)
	r.Remove("/opt/conda")
	r.Write("/.singularity.d/env/10-docker2singularity.sh", "export PATH=/opt/serve/bin")
	r.Write("/.singularity.d/env/90-environment.sh", "export LD_LIBRARY_PATH=/nowhere")
	executable(r, "/.singularity.d/runscript", "#!/bin/sh\nexec tini serve")
	expect(t, check(r.Dir, nil), want{code: "library-missing"})
	expect(t, check(r.Dir, nil, "LD_LIBRARY_PATH=/srv/deep/down"))

	refusal := func(env string) bool {
		return slices.ContainsFunc(check(testkit.Repository("internal/image/testdata/gzip.sqsh"), nil, env), func(f report.Finding) bool {
			return f.Code == "image-requirement"
		})
	}
	if refusal("CUDA_VERSION=13.0") || !refusal("NVIDIA_REQUIRE_CUDA=cuda>=13.0") || !refusal("NVIDIA_DRIVER_CAPABILITIES=compute,ngx") {
		t.Error("Enroot's hook heeds only NVIDIA_REQUIRE_*, and does not know ngx")
	}
}

func TestAPackageThatHidesAnotherCopy(t *testing.T) {
	r := startable(t)
	r.NVIDIA("570.86.10", testkit.H100)
	r.Write("/app/.venv/lib/python3.12/site-packages/kernels/__init__.py", "")
	r.Write("/opt/conda/lib/python3.12/site-packages/kernels/__init__.py", "")
	r.Env["PATH"], r.Env["PYTHONPATH"] = "/opt/conda/bin", "/app/.venv/lib/python3.12/site-packages"
	expect(t, doctor(t, r).Findings)
}
