package planned

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/internal/unpack"
)

func newConda() *condaPackage {
	c := &condaPackage{}
	c.notes, _ = recall(nil)
	c.Links = map[string]string{}
	return c
}

func TestWhatIsHeldOfACondaPackageIsLimited(t *testing.T) {
	c := newConda()
	c.held = maxHeld - 3
	archive := testkit.Tar(t, testkit.Member{Name: "a.dist-info/METADATA", Content: "four"})
	if err := c.readTar(strings.NewReader(archive), true); !strings.Contains(fmt.Sprint(err), "the limit of 256 MiB") {
		t.Errorf("got %v", err)
	}
}

// No package puts a file outside its environment.
func FuzzConda(f *testing.F) {
	f.Add(testkit.Tar(f,
		testkit.Member{Name: "info/paths.json", Content: `{"depends": ["cuda-version >=12"], "paths": [
			{"_path": "lib/liba.so", "path_type": "softlink"}, {"_path": "lib/liba.so.1"}, {"_path": "../a"}]}`},
		testkit.Member{Name: "lib/liba.so.1", Content: "\x7fELF"}, testkit.Member{Name: "site-packages/a/version.py"}))
	f.Fuzz(func(t *testing.T, archive string) {
		c := newConda()
		if c.readTar(strings.NewReader(archive), true) != nil {
			return
		}
		c.guessLinks()
		c.forGPU()
		tree := newTree(unpack.EmptyFolder())
		c.asPackage(plan.Platform{OS: machine.Linux}).install(tree, layout{prefix: "/e", site: "/e/site"})
		for name, file := range tree.files {
			if file.summary(); !strings.HasPrefix(name, "/e/") || strings.Contains(name, "/../") {
				t.Errorf("it has %s", name)
			}
		}
	})
}
