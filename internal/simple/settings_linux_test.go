package simple

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuready/gpuready/internal/testkit"
)

// configure leaves the installers only some files, which are named from a new folder, and returns that.
func configure(t *testing.T, files map[string]string) string {
	t.Helper()
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "PIP_") || strings.HasPrefix(name, "UV_") {
			t.Setenv(name, "")
		}
	}
	dir := t.TempDir()
	for name, folder := range map[string]string{"HOME": "", "XDG_CONFIG_HOME": "/user", "XDG_CONFIG_DIRS": "/system"} {
		t.Setenv(name, dir+folder)
	}
	for name, text := range files {
		testkit.Must(t, os.MkdirAll(filepath.Dir(dir+"/"+name), 0o755))
		testkit.Must(t, os.WriteFile(dir+"/"+name, []byte(text), 0o644))
	}
	return dir
}

func TestPipsFiles(t *testing.T) {
	dir := configure(t, map[string]string{
		"system/pip/pip.conf": "[install]\nindex_url: https://system\n",
		"user/pip/pip.conf":   "\ufeff[global]\r\nindex-url = https://user\r\nextra-index-url =\r\n  https://a\r\n  https://b\r\n",
		"named":               "[global]\npre = y\n",
		"large/pip.conf":      "[install]\nindex-url = https://large\n" + strings.Repeat("\n", 1<<20),
	})
	if got := fmt.Sprint(OfPip(dir + "/large").URLs()); got != "[https://a https://b https://system]" {
		t.Errorf("got %s", got)
	}
	t.Setenv("PIP_CONFIG_FILE", dir+"/named") // which takes the place of the user's
	if s := OfPip(""); fmt.Sprint(s.URLs(), s.Pre) != "[https://system] true" {
		t.Errorf("got %+v", s)
	}
}

const uvProject = `[tool.uv]
index-strategy = "unsafe-best-match"
find-links = ["wheels"]
index = [
	{name = "our-own", url = "https://own", explicit = true}, {url = "https://flat", format = "flat"}, {url = "https://more"},
]`

func TestUVsFiles(t *testing.T) {
	dir := configure(t, map[string]string{
		"app/pyproject.toml": uvProject, "app/part/pyproject.toml": "project.name = 'part'",
		"system/uv/uv.toml": "pip.index-url = 'https://system'",
	})
	t.Setenv("UV_INDEX_OUR_OWN_PASSWORD", "p")
	s := OfUV(dir + "/app/part")
	want := "[https://more https://system] [https://flat file://" + dir + "/app/wheels] [https://:p@own] unsafe-best-match\n"
	if got := fmt.Sprintln(s.URLs(), s.FindLinks, s.logins, s.Strategy); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzSettings(f *testing.F) {
	f.Add([]byte(uvProject))
	f.Add([]byte("index-url = 'a'\n[pip]\nno-index = true\n[[index]]\nurl = 'b'\ndefault = true\n"))
	f.Add([]byte("[global]\nextra-index-url =\n  a\n  b\n[install]\ntimeout: 1\n"))
	f.Fuzz(func(_ *testing.T, text []byte) {
		pipValues([][]byte{text})
		for _, name := range []string{"/uv.toml", "/pyproject.toml"} {
			new(Settings).addUV(text, name)
		}
	})
}
