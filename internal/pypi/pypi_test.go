package pypi_test

import (
	"strings"
	"testing"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/pypi"
)

func linux(python, glibc string) plan.Platform {
	on := plan.Platform{OS: machine.Linux, Arch: "x86-64", Python: python}
	on.Glibc, _ = compat.ParseVersion(glibc)
	return on
}

func TestBest(t *testing.T) {
	files := strings.Fields(`a-1-py2.py3-none-any.whl a-1-cp39-abi3-manylinux2014_x86_64.whl
		a-1-cp312-cp312-manylinux_2_28_x86_64.whl a-1-2-cp312-cp312-manylinux_2_28_x86_64.whl
		a-1-cp313-cp313t-manylinux_2_17_x86_64.manylinux2014_x86_64.whl a-1-cp312-cp312-win_amd64.whl
		a-1-cp312-cp312-musllinux_1_2_x86_64.whl a-1-cp310-abi3-macosx_11_0_universal2.whl a-1.tar.gz
		a-1-10b-cp312-cp312-manylinux_2_28_x86_64.whl a-1-cp310-abi3-macosx_14_0_arm64.whl`)
	for want, on := range map[string]plan.Platform{
		"10b-cp312": linux("3.12", "2.36"),
		"cp39-abi3": linux("3.12", "2.17"),
		"cp313t":    linux("3.13t", ""),
		"none-any":  linux("3.8", "2.36"),
		"py3-none":  linux("3.14t", "2.36"),
		"win_amd64": {OS: machine.Windows, Arch: "x86-64", Python: "3.12"},
		"musllinux": {OS: machine.Linux, Arch: "x86-64", Python: "3.12", Musl: true},
		"macosx_14": {OS: machine.MacOS, Arch: "aarch64", Python: "3.12"},
	} {
		if got, _ := pypi.Best(files, func(name string) string { return name }, on); !strings.Contains(got, want) {
			t.Errorf("%+v: got %q, want %s", on, got, want)
		}
	}
}

func TestHolds(t *testing.T) {
	for marker, want := range map[string]bool{
		`python_version < "3.9"`: false, `python_version >= '3.10' and os_name == "posix"`: true,
		`sys_platform == "win32" or (platform_machine in "x86_64 AMD64" and extra == "Cu_DA")`: true,
		`"linux" not in sys_platform`: false, `python_full_version == "3.12.*"`: true, `extra == "cpu"`: false,
	} {
		if got, err := pypi.Holds(marker, linux("3.12", ""), "cu-da"); got != want || err != nil {
			t.Errorf("%s: got %t, %v", marker, got, err)
		}
	}
}

// What is parsed must be written so that it parses to the same.
func FuzzRequirement(f *testing.F) {
	for _, seed := range []string{
		`Jax[CUDA12, a_b] (>=0.5, <1) ; os_name == "nt"`, "a @ https://u:p@h/a.whl ; extra == 'x'", "a==1.*", "a[", "a;(((",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		r, err := pypi.ParseRequirement(line)
		if again, errAgain := pypi.ParseRequirement(r.String()); err == nil && (errAgain != nil || again.String() != r.String()) {
			t.Errorf("%q became %q, and then %q: %v", line, r, again, errAgain)
		}
	})
}
