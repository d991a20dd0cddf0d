package lockfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lockfile"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/plan"
)

var linux = plan.Platform{OS: machine.Linux, Arch: "x86-64", Python: "3.12"}

// read writes pairs of names and texts, and returns what the first file asks for.
func read(t *testing.T, choice lockfile.Choice, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	c, err := lockfile.Read(filepath.Join(dir, files[0]), choice)
	if err != nil {
		return strings.ReplaceAll(err.Error(), dir+string(filepath.Separator), "")
	}
	var locked []string
	for _, name := range c.Names() {
		version, _ := c.Version(name)
		locked = append(locked, strings.TrimSuffix(name+"="+version, "="))
	}
	return fmt.Sprint(locked, c.Requirements, c.Constraints, c.Specs, c.Options)
}

func TestRequirements(t *testing.T) {
	t.Setenv("TOKEN", "t")
	for text, want := range map[string]string{
		"A_b >= 1 # why\n\n-r more.txt\n-cmore.txt": "[] [a-b>=1 c] [c] [] []",
		"\xff\xfea\x00\r\x00\n\x00":                 "[] [a] [] [] []",
		"a==1 \\\n --hash=sha256:0 \\\n --hash=sha256:1\n--only-binary :all:\nb; os_name=='nt'": "[] [a==1] [] [] [{only-binary :all:}]",
		"--extra-index-url=https://${TOKEN}@h/s\n--pre\nb":                                      "[] [b] [] [] [{extra-index-url https://t@h/s} {pre }]",
		"https://h/a-1%2Bcu12-py3-none-any.whl":                                                 "[] [a @ https://h/a-1%2Bcu12-py3-none-any.whl] [] [] []",
		"-e git+https://h/x.git#egg=Flash_Attn\nb @ git+https://h/b":                            "[flash-attn b] [] [] [] []",
		"-r requirements.txt\na":                                                                "[] [a a] [] [] []",
		"a\nb c":                                                                                `requirements.txt: line 2: "c" is not a version specifier, such as ==2.5.1 or >=2.5`,
		"-i":                                                                                    "requirements.txt: line 1: -i has no value",
		"--extra-index https://h/s\n-ihttps://h/t":                                              "[] [] [] [] [{extra-index-url https://h/s} {index-url https://h/t}]",
		"a --index-url https://h/s":                                                             "[] [a] [] [] []",
		"--requirements more.txt":                                                               "requirements.txt: line 1: --requirements is not an option of a requirements file",
		`-r "and more.txt"`:                                                                     "[] [c] [] [] []",
		"-c 'and more.txt'":                                                                     "[] [c] [] [] []", // it has -r, whose packages pip installs
		"backports.zipfile\nb.whlx>1":                                                           "[] [backports-zipfile b-whlx>1] [] [] []",
		"file:///w/a-1-py3-none-any.whl[gpu] ; os_name=='posix'":                                "[] [a[gpu] @ file:///w/a-1-py3-none-any.whl] [] [] []",
		"git+https://h/x.git@v1\ngit+https://h/y#egg=z[a]&subdirectory=s":                       "[x z] [] [] [] []",
	} {
		if got := read(t, lockfile.Choice{Platform: linux}, "requirements.txt", text, "more.txt", "c",
			"and more.txt", "-r more.txt"); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

const forked = `version = 1
[[package]]
name = "app"
source = { editable = "." }
dependencies = [{ name = "vision", extra = ["io"] }, { name = "colours", marker = "sys_platform == 'win32'" }]
optional-dependencies = { cpu = [{ name = "torch", version = "2+cpu" }], gpu = [{ name = "torch", version = "2+cu126" }] }
dev-dependencies = { dev = [{ name = "tests" }], docs = [{ name = "colours" }] }
[[package]]
name = "vision"
dependencies = [{ name = "torch", version = "2+cu126", marker = "extra == 'extra-3-app-gpu'" }]
optional-dependencies = { io = [{ name = "codec" }] }
[[package]]
name = "torch"
version = "2+cpu"
[[package]]
name = "torch"
version = "2+cu126"
[[package]]
name = "codec"
[[package]]
name = "colours"
[[package]]
name = "tests"
`

func TestUVFollowsTheChosenExtras(t *testing.T) {
	for extras, want := range map[string]string{
		"":        "[vision tests codec] ",
		"cpu":     "[vision torch=2+cpu tests codec] ",
		"GPU":     "[vision torch=2+cu126 tests codec] ",
		"cpu gpu": "two builds of torch",
		"tpu":     `it has no extra "tpu"; it has cpu, gpu`,
	} {
		got := read(t, lockfile.Choice{Platform: linux, Extras: strings.Fields(extras)}, "uv.lock", forked)
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", extras, got, want)
		}
	}
}

func TestUVNamesTheExtrasThatAreDeclaredToConflict(t *testing.T) {
	lock := `conflicts = [[{package = "app", extra = "cpu"}, {package = "app", extra = "gpu"}]]` + "\n" + forked
	for extras, want := range map[string]string{"cpu": "torch=2+cpu", "cpu GPU": "cpu and gpu conflict"} {
		if got := read(t, lockfile.Choice{Platform: linux, Extras: strings.Fields(extras)}, "uv.lock", lock); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", extras, got, want)
		}
	}
}

func TestUVInstallsTheProjectsDefaultGroups(t *testing.T) {
	for groups, want := range map[string]string{`["docs"]`: "[vision colours codec]", `"all"`: "[vision tests colours codec]"} {
		got := read(t, lockfile.Choice{Platform: linux}, "uv.lock", forked, "pyproject.toml", "tool.uv.default-groups = "+groups)
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", groups, got, want)
		}
	}
}

func TestADamagedFileIsRefused(t *testing.T) {
	for name, c := range map[string][2]string{
		"uv.lock":         {forked[:150], "uv.lock: line 5"},
		"pylock.toml":     {`lock-version = "2.0"`, "only version 1"},
		"pixi.lock":       {"version: 4", "only versions 6 and 7"},
		"environment.yml": {"services: {}", "no environment of conda's"},
	} {
		if got := read(t, lockfile.Choice{Platform: linux}, name, c[0]); !strings.Contains(got, c[1]) {
			t.Errorf("%s: got %s, want %s", name, got, c[1])
		}
	}
}

func TestAWheelsPathStartsWhereTheInstallerRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	const wheel = "a-1-py3-none-any.whl"
	if err := os.WriteFile(wheel, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	got := read(t, lockfile.Choice{Platform: linux}, "requirements.txt", "./"+wheel, wheel, "")
	if !strings.Contains(got, fetch.FileURL(wheel)) {
		t.Errorf("got %s, want %s", got, fetch.FileURL(wheel))
	}
}

func TestEachLockIsReadAsItsInstallerReadsIt(t *testing.T) {
	const six = `
		[[package]]
		name = "six"
		version = "1"
		resolution-markers = ["python_full_version < '3.12'"]
		[[package]]
		name = "six"
		version = "2"
		resolution-markers = ["python_full_version >= '3.12'"]`
	const pylock = "lock-version = '1.0'\n"
	for _, c := range [][3]string{
		{"s.py.lock", "version = 1\nmanifest.requirements = [{name = 'six'}]" + six, "[six=2]"},
		{"uv.lock", "version = 1\nmanifest.dependency-groups.dev = [{name = 'six'}]" + six, "[six=2]"},
		{"uv.lock", "supported-markers = [\"os_name == 'nt'\"]\n" + forked, "[the lock]"},
		{"pylock.toml", pylock + "environments = [\"os_name == 'nt'\"]\npackages = [{name = 'a'}]", "[the lock]"},
		{"pylock.toml", pylock + "packages = [{name = 'a'}, {name = 'A'}]", "two builds of a"},
		{"pylock.toml", pylock + "packages = [{name = 'a', archive.path = 'a-3-py3-none-any.whl'}]", "[a=3]"},
		{"e.yml", "dependencies: [a, sel(linux): b, sel(win): c, sel(unix): d]", "[a b d]"},
		{"e.yml", "dependencies: [a, pips: [b]]", "line 1 is neither"},
		{"e.yml", "dependencies:\n- a\n- pip:\n- b", "[a b]"},
	} {
		if got := read(t, lockfile.Choice{Platform: linux}, c[0], c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%s: got %s, want %s", c[1], got, c[2])
		}
	}
}

func TestLimits(t *testing.T) {
	var chain, keys []string
	for i := range 20_001 {
		keys = append(keys, fmt.Sprint("k", i))
	}
	for i := range 1002 {
		chain = append(chain, fmt.Sprint(i, ".txt"), fmt.Sprint("-r ", i+1, ".txt"))
	}
	half := strings.Repeat(" ", 33<<20)
	for want, files := range map[string][]string{
		"pixi.lock is larger than the limit of 64 MiB":                    {"pixi.lock", half + half},
		"includes, it is larger than the limit of 64 MiB":                 {"a.txt", "-r b.txt\n" + half, "b.txt", half},
		"limit of 2 million lines and commas":                             {"e.yml", "dependencies: [" + strings.Repeat("a,", 2_000_001) + "]"},
		"line 20001: it has more than the limit of 20,000 packages":       {"a.txt", strings.Repeat("a\n", 20_001)},
		"e.yml: it has more than the limit of 20,000 packages":            {"e.yml", "dependencies:" + strings.Repeat("\n- a", 20_001)},
		"1000.txt: line 1: it includes more than the limit of 1000 files": chain,
		"uv.lock: it has more than the limit of 20,000 different keys":    {"uv.lock", "a = [{" + strings.Join(keys, " = 1, ") + " = 1}]"},
		"e.yml: it has more than the limit of 20,000 different keys":      {"e.yml", strings.Join(keys, ":\n") + ":"},
		"is not a file": {"a.txt", "-r ."},
	} {
		if got := read(t, lockfile.Choice{Platform: linux}, files...); !strings.Contains(got, want) || len(got) > 200 {
			t.Errorf("got %.300s, want %s", got, want)
		}
	}
}
