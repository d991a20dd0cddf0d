package unpack_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/gpuready/gpuready/internal/archive"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/internal/unpack"
)

type member = testkit.Member

// stacked returns a container of some layers, which are tarballs.
func stacked(t *testing.T, layers ...string) (*machine.Machine, error) {
	t.Helper()
	files := unpack.NewFilesystem()
	t.Cleanup(files.Close)
	for _, content := range layers {
		layer, err := files.ReadLayer(t.Context(), func(ctx context.Context, visit archive.Visitor) error {
			return archive.EachOfLayer(ctx, strings.NewReader(content), int64(len(content)), visit)
		})
		if err == nil {
			err = files.Apply(layer)
		}
		if err != nil {
			return nil, err
		}
	}
	return machine.Live(nil).Contain(files.Copy().As(machine.User{}), machine.User{}), nil
}

func numbered(count int, pattern, content string) (members []member) {
	for i := range count {
		members = append(members, member{Name: fmt.Sprintf(pattern, i), Content: content})
	}
	return members
}

func TestOddLayers(t *testing.T) {
	lower := testkit.Tar(t, member{Name: "dir/file", Content: "lower"}, member{Name: "link", Link: "dir"}, member{Name: "loop", Link: "loop"})
	deep := strings.Repeat("twenty-letters-long/", 200)
	for name, c := range map[string]struct {
		upper []member
		// want is what /dir/file then holds, or else a part of the error.
		want string
	}{
		"whiteouts that name nothing":     {[]member{{Name: ".wh."}, {Name: "dir/.wh.."}, {Name: "dir/.wh..."}, {Name: "gone/.wh.x"}, {Name: "dir/file/.wh..wh..opq"}}, "lower"},
		"a whiteout behind a link":        {[]member{{Name: "link/.wh.file"}}, "lower"},
		"a whiteout after its own file":   {[]member{{Name: "dir/file", Content: "upper"}, {Name: ".wh.dir"}}, "upper"},
		"a file in place of the top":      {[]member{{Name: ".", Content: "x"}}, "lower"},
		"a hard link to itself":           {[]member{{Name: "dir/file", HardLink: "dir/file"}}, "lower"},
		"a hard link to a folder above":   {[]member{{Name: "dir/up", HardLink: "dir"}}, "not a file before it"},
		"a hard link to a removed file":   {[]member{{Name: "hard", HardLink: "dir/file"}, {Name: "dir/.wh.file"}}, "not a file before it"},
		"a file below a loop":             {[]member{{Name: "loop/file"}}, "not a folder"},
		"deep folders":                    {numbered(200, "%d/"+deep+"file", ""), "nested too deeply"},
		"a long way round for every file": {slices.Concat([]member{{Name: deep + "file"}, {Name: "far", Link: deep}}, numbered(1000, "far/%d", "")), "behind links"},
	} {
		m, err := stacked(t, lower, testkit.Tar(t, c.upper...))
		got := fmt.Sprint(err)
		if err == nil {
			got = m.Text("/dir/file")
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %.200q, want %q", name, got, c.want)
		}
	}
}

func TestALayerIsReadAgainOnlySoOften(t *testing.T) {
	m, err := stacked(t, testkit.Tar(t, numbered(201, "%d.py", "source")...))
	testkit.Must(t, err)
	for i := range 400 {
		if got := m.Text(fmt.Sprintf("/%d.py", i%200)); got != "source" {
			t.Fatalf("read %d gave %q", i, got)
		}
	}
	if _, err := m.ReadFile("/200.py"); err == nil || !strings.Contains(err.Error(), "more than 200") {
		t.Errorf("got %v", err)
	}
}

func TestAnImageKeepsTheStringsOfAnyLibrary(t *testing.T) {
	library, err := os.ReadFile(testkit.ELF{Source: `const char *folder(void) { return "OPENCL_VENDOR_PATH"; }`}.Build(t))
	testkit.Must(t, err)
	m, err := stacked(t, testkit.Tar(t, member{Name: "libOpenCL.so.1", Content: string(library)}))
	testkit.Must(t, err)
	if file, err := m.Object("/libOpenCL.so.1"); err != nil || !file.Mentions("OPENCL_VENDOR_PATH") {
		t.Errorf("the string is not found: %v", err)
	}
}

func TestCondasRecordsNeedNoSecondReading(t *testing.T) {
	record := strings.Repeat(" ", 257<<10)
	m, err := stacked(t, testkit.Tar(t, numbered(201, "env/conda-meta/%d.json", record)...))
	testkit.Must(t, err)
	for i := range 201 { // one more than may be read again
		_, err := m.ReadFile(fmt.Sprintf("/env/conda-meta/%d.json", i))
		testkit.Must(t, err)
	}
}

// layerOf makes a tarball of lines such as "a/b", "a/b>target" for a symbolic link and "a/b=target" for a hard one.
func layerOf(t *testing.T, lines string) string {
	var members []member
	for line := range strings.FieldsSeq(strings.ReplaceAll(lines, "\x00", "")) {
		line, link, _ := strings.Cut(line, ">")
		name, hard, _ := strings.Cut(line, "=")
		m := member{Name: name, Link: link, HardLink: hard}
		if link+hard == "" && !strings.HasSuffix(name, "/") {
			m.Content = name
		}
		members = append(members, m)
	}
	return testkit.Tar(t, members...)
}

// FuzzLayers makes the tarballs itself, since their checksums would stop nearly every change to their bytes.
func FuzzLayers(f *testing.F) {
	f.Add("usr/lib/a lib>usr/lib gone/b out>../../etc loop>loop", ".wh.gone hard=lib/a lib/c usr/.wh..wh..opq out/d")
	f.Add("a/ a/b>.. a/c>/a/b/a d=a/b", "a/c/e d/f a=a/c/e .wh.d/g")
	f.Fuzz(func(t *testing.T, lower, upper string) {
		m, err := stacked(t, layerOf(t, lower), layerOf(t, upper))
		if err != nil {
			return
		}
		names, _, err := m.Walk(t.Context(), []string{"/"}, func(e machine.Entry) bool { return e.Type&fs.ModeSymlink == 0 })
		testkit.Must(t, err)
		for _, name := range names {
			data, err := m.Head(name, 1<<10)
			if strings.HasPrefix(path.Base(name), ".wh.") || err == nil && !strings.Contains(strings.ReplaceAll(lower+upper, "\x00", ""), string(data)) {
				t.Errorf("%s is there, and holds %q", name, data)
			}
		}
	})
}
