package suggest_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/internal/testkit/wheelindex"
	"github.com/gpuready/gpuready/report"
	"github.com/gpuready/gpuready/suggest"
)

const (
	forLinux   = "cp311-abi3-manylinux_2_17_x86_64"
	toHopper   = "50 60 70 75 80 86 90"
	fromVolta  = "70 75 80 86 90 100 120"
	fromTuring = "75 80 86 90 100 120"
)

// A shop is an index with small stand-ins for some frameworks' releases.
type shop struct {
	*wheelindex.Index
	t *testing.T
}

// newShop keeps this machine's installers, their settings and the cache out of the test.
func newShop(t *testing.T) shop {
	t.Helper()
	s := shop{wheelindex.New(t), t}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "PIP_") || strings.HasPrefix(name, "UV_") {
			t.Setenv(name, "")
			testkit.Must(t, os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{
		"PATH": "/usr/bin:/bin", "PIP_CONFIG_FILE": os.DevNull, "UV_NO_CONFIG": "1", "UV_CACHE_DIR": t.TempDir(),
		"PIP_NO_CACHE_DIR": "1", "GPUREADY_CACHE": t.TempDir(), "PIP_INDEX_URL": s.URL, "UV_DEFAULT_INDEX": s.URL,
		"VIRTUAL_ENV": "", "CONDA_PREFIX": "",
	} {
		t.Setenv(name, value)
	}
	return s
}

func (s shop) code(name, targets string) testkit.Member {
	fatbin := testkit.Fatbin{Cubins: targets}.Bytes(s.t)
	return testkit.ELF{Sections: map[string][]byte{".nv_fatbin": fatbin}}.Member(s.t, name)
}

// source lists a source archive with one file, and returns its URL.
func (s shop) source(stem, requires, file string) string {
	info := testkit.Member{Name: stem + "/PKG-INFO", Content: "Requires-Dist: " + requires + "\n"}
	archive := testkit.Gzip(s.t, testkit.Tar(s.t, info, testkit.Member{Name: stem + "/" + file}))
	testkit.Must(s.t, os.WriteFile(s.Dir+"/"+stem+".tar.gz", []byte(archive), 0o644))
	return s.List(stem+".tar.gz", false)
}

// ballast makes a library worth leaving unread. It does not shrink.
func ballast(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func (s shop) torch(version, cuda, targets string, yanked bool) {
	flags := ""
	for sm := range strings.FieldsSeq(targets) {
		flags += "-gencode;arch=compute_" + sm + ",code=sm_" + sm + ";"
	}
	sections := map[string][]byte{".nv_fatbin": testkit.Fatbin{Cubins: targets}.Bytes(s.t), ".ballast": ballast(2 << 20)}
	s.Add(wheelindex.Wheel{
		Name: "torch", Version: version, Tags: forLinux, Requires: []string{"filelock"}, Yanked: yanked,
		Members: []testkit.Member{
			{Name: "torch/__init__.py"}, {Name: "torch/version.py", Content: "cuda = '" + cuda + "'\n"},
			{Name: "torch/include/ATen/cuda/CUDAConfig.h", Content: `#define NVCC_FLAGS_EXTRA "` + flags + "\"\n"},
			testkit.ELF{}.Member(s.t, "torch/lib/libtorch_global_deps.so"),
			testkit.ELF{Exports: []string{"PyInit__C"}, Needs: []string{"libtorch_cuda.so"}, RunPath: "$ORIGIN/lib"}.
				Member(s.t, "torch/_C.abi3.so"),
			testkit.ELF{Soname: "libtorch_cuda.so", Sections: sections}.Member(s.t, "torch/lib/libtorch_cuda.so"),
		},
	})
}

// kernels is a package that no table knows.
func (s shop) kernels(version, targets string) string {
	return s.Add(wheelindex.Wheel{
		Name: "cuda12-kernels", Version: version, Tags: forLinux,
		Members: []testkit.Member{{Name: "kernels/__init__.py"}, s.code("kernels/core.abi3.so", targets)},
	})
}

// stocked has three releases of torch with PyPI's targets, and some packages around them.
func stocked(t *testing.T) shop {
	t.Helper()
	s := newShop(t)
	s.Add(wheelindex.Wheel{Name: "filelock", Version: "3.0"})
	s.torch("2.7.1", "12.6", toHopper, false)
	s.torch("2.10.0", "12.8", fromVolta, false)
	s.torch("2.16.0", "13.2", fromTuring, false)
	s.kernels("1.0", toHopper)
	s.kernels("2.0", fromTuring)
	s.Add(wheelindex.Wheel{Name: "trainer", Version: "1.0", Requires: []string{"torch==2.7.1"}})
	s.Add(wheelindex.Wheel{Name: "trainer", Version: "2.0", Requires: []string{"torch==2.10.0"}})
	return s
}

func on(driver string, gpus ...string) suggest.Target {
	return suggest.Target{Python: "3.11", Machine: gpuready.Machine{GPUs: gpus, Driver: driver}}
}

func (s shop) suggest(target suggest.Target, packages ...string) *report.Suggest {
	s.t.Helper()
	answer, err := suggest.Install(s.t.Context(), suggest.Options{Target: target, Packages: packages, NoExtraIndex: true})
	testkit.Must(s.t, err)
	return answer
}

// gist puts an answer on one line.
func gist(answer *report.Suggest) string {
	text := string(answer.Verdict)
	if i := answer.Install; i != nil {
		text += " | " + i.Command + " | " + i.WhyNotNewest
	}
	return text + said(answer.Findings)
}

func said(findings []report.Finding) (text string) {
	for _, f := range findings {
		text += " | " + f.Code + ": " + f.Message + strings.Join(lists.Map(f.Fixes, func(fix report.Fix) string {
			return " > " + fix.Text + " " + fix.Command
		}), "")
	}
	return text
}

func expect(t *testing.T, got, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("got  %s\nwant %s", got, pattern)
	}
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	name = filepath.Join(t.TempDir(), name)
	testkit.Must(t, os.WriteFile(name, []byte(text), 0o644))
	return name
}
