package framework

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/testkit"
)

func TestEachFamilyHasOneFramework(t *testing.T) {
	hosts := 0
	for f := range All.Each {
		if len(f.Spec.Families) == 0 && f != &xla {
			t.Errorf("a framework has no family: %+v", f.Spec)
		}
		for _, family := range f.Spec.Families {
			if Of(family) != f {
				t.Errorf("an earlier framework takes %s", family)
			}
			if family != strings.ToLower(family) || strings.ContainsAny(family, "_.") {
				t.Errorf("%s is not spelled as names are compared", family)
			}
		}
		if host := f.Spec.Host; host != nil {
			hosts++
			if Of(host.Name) != f || host.Core == "" || host.Libraries == nil || host.OwnsSymbol == nil {
				t.Errorf("the host %s is incomplete", host.Name)
			}
		}
	}
	if hosts > 1 {
		t.Errorf("there are %d hosts, and only the first counts", hosts)
	}
}

func failing(t *testing.T, f *Framework) func(format string, args ...any) {
	t.Helper()
	return func(format string, args ...any) {
		t.Helper()
		t.Errorf("%q: %s", f.Spec.Families, fmt.Sprintf(format, args...))
	}
}

func TestSpecsAndRecipesAreWellFormed(t *testing.T) {
	for f := range All.Each {
		fail := failing(t, f)
		spec, recipe := f.Spec, f.Recipe
		for _, pattern := range slices.Concat(spec.Families, spec.Imports, spec.ForGPU, spec.Plugins) {
			if _, err := path.Match(pattern, ""); err != nil {
				fail("%q is no pattern", pattern)
			}
		}
		if spec.Module == "" && len(spec.Imports)+len(spec.Files) > 0 {
			fail("the files of its import are declared, and its module is not")
		}
		for _, stem := range recipe.Opens {
			if gpulib.InCUDA(stem, 12).Linux == "" {
				fail("%s is no library of the toolkit", stem)
			}
		}
		if floor := recipe.Floor; floor != nil && (floor.SM == 0 || floor.Since == "" || floor.Advice == "") {
			fail("its floor is incomplete")
		}
	}
}

func TestBuildsAreWellFormed(t *testing.T) {
	for f := range All.Each {
		fail, recipe, builds := failing(t, f), f.Recipe, f.Builds
		others := []string{recipe.JudgedWith, recipe.ImportsOf, f.Traits.Frontend}
		if core := builds.Core; core != nil {
			others = append(others, core.Family)
			if core.Plugin != "" && Of(core.Plugin).Builds.Variants == nil {
				fail("its plug-in has no variant")
			}
		}
		for _, other := range others {
			if other != "" && !slices.Contains(Of(other).Spec.Families, other) {
				fail("%s is not declared", other)
			}
		}
		if !slices.IsSortedFunc(builds.Variants, func(a, b Variant) int { return b.Since - a.Since }) {
			fail("its variants are not the newest first")
		}
		for _, variant := range builds.Variants {
			if requirement := variant.For("a", 12); requirement == "" || strings.Contains(requirement, "{") {
				fail("%q is no requirement", requirement)
			}
		}
		if builds.Suite != "" && builds.Variants == nil {
			fail("a suite must have a variant")
		}
	}
}

// mayNameFrameworks has the files that need a framework's name where pick links them, and so cannot import this package.
var mayNameFrameworks = []string{
	"archive/package.go",            // which of an uninstalled wheel's requirements may bring a library
	"backend/onnxruntime.go",        // it is also a family of backends, with TensorRT among its providers
	"backend/onnxruntime_plugin.go", // the plug-ins of that family
	"probe/wire/wire.go",            // the probe's task for that family
	"gpulib/components.go",          // the packages that hold TensorRT's libraries
	"unpack/archive.go",             // the files that may be backends
	"scrub/words.go",                // words that are nobody's name
}

func TestNoOtherSourceNamesAFramework(t *testing.T) {
	var names []string
	for f := range All.Each {
		names = append(append(names, f.Spec.Families...), f.Spec.Module)
	}
	testkit.Must(t, filepath.WalkDir("..", func(file string, entry fs.DirEntry, err error) error {
		file = filepath.ToSlash(file)
		switch {
		case err != nil:
			return err
		case file == "../framework", file == "../testkit", entry.Name() == "testdata":
			return fs.SkipDir
		case path.Ext(file) != ".go", strings.HasSuffix(file, "_test.go"):
			return nil
		case slices.Contains(mayNameFrameworks, strings.TrimPrefix(file, "../")):
			return nil
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(syntax) {
			if literal, ok := node.(*ast.BasicLit); ok {
				if text, _ := strconv.Unquote(literal.Value); text != "" && slices.Contains(names, text) {
					t.Errorf("%s names %s: declare what is particular to it in this package", file, text)
				}
			}
		}
		return nil
	}))
}
