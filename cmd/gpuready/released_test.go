package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/report"
)

// These tests, testdata/released.txtar and testdata/released_scripts.txtar hold the promises to the release's users:
// what follows its pages keeps working, and what it wrote opens whole.

func TestEveryReleasedFlagIsStillTaken(t *testing.T) {
	for name, flags := range map[string]string{
		"doctor":   "driver driver-root drivers-only env every expect-gpus format gpu helper image loaded no-cache no-probe python require root snapshot software timeout write json verbose",
		"pick":     "backend driver driver-root env exclude family gpu helper image min-memory no-cache no-probe prefer root snapshot timeout json verbose",
		"check":    "driver driver-root env gpu image program root snapshot json verbose",
		"inspect":  "driver-root format image root json verbose",
		"run":      "driver-root dry-run env helper no-cache no-probe require root snapshot timeout json verbose",
		"explain":  "driver driver-root env gpu image python root snapshot json verbose",
		"abi":      "library json verbose",
		"snapshot": "driver-root env helper name no-cache no-probe output python root timeout json verbose",
	} {
		command, _, err := newRoot(&output{}).Find([]string{name})
		testkit.Must(t, err)
		for flag := range strings.FieldsSeq(flags) {
			if command.Flag(flag) == nil {
				t.Errorf("%s no longer takes --%s", name, flag)
			}
		}
	}
}

func TestAProgramOfTheReleaseBuildsAndRuns(t *testing.T) {
	testkit.NeedsLinux(t)
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/released/go.txtar")
	testkit.Must(t, err)
	dir := t.TempDir()
	testkit.Must(t, txtar.Write(archive, dir))
	files, err := filepath.Glob(dir + "/*.go")
	testkit.Must(t, err)
	// Files that are named one by one take their imports from this module, and may not import its internal packages.
	testkit.Run(t, "go", append([]string{"test", "-vet=off"}, files...)...)
}

func TestEveryReleasedCodeIsStillKnown(t *testing.T) {
	page := string(read(t, testkit.Repository("docs/findings.md"))) // which is generated from the rules
	for code := range strings.FieldsSeq(string(read(t, "testdata/released/codes.txt"))) {
		if !strings.Contains(page, "\n| `"+code+"` |") {
			t.Errorf("no rule has the code %s", code)
		}
	}
}

func TestReleasedReportsOpenWhole(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/released.txtar")
	testkit.Must(t, err)
	types := map[string]any{
		"Doctor": &report.Doctor{}, "Check": &report.Check{}, "Pick": &report.Pick{}, "Explanation": &report.Explanation{},
		"Fleet": &report.Fleet{}, "Run": &report.Run{}, "ABI": &report.ABI{}, "Inspect": &report.Inspect{},
		"Saved": &report.Saved{},
	}
	if len(archive.Files) != len(types) {
		t.Fatalf("there are %d reports", len(archive.Files))
	}
	for _, file := range archive.Files {
		opened := types[strings.TrimSuffix(file.Name, ".json")]
		testkit.Must(t, json.Unmarshal(file.Data, opened))
		again, err := json.Marshal(opened)
		testkit.Must(t, err)
		if diff := cmp.Diff(decode(t, file.Data), decode(t, again)); diff != "" {
			t.Errorf("%s (-stored +opened):\n%s", file.Name, diff)
		}
	}
}

// The stored reports have only some of the fields. The release's schema has them all.
func TestTheSchemaOnlyGrows(t *testing.T) {
	released, today := read(t, "testdata/released/schema.json"), read(t, testkit.Repository("docs/report.schema.json"))
	for _, change := range changes("", decode(t, released), decode(t, today)) {
		t.Error(change)
	}
}

// changes allows new types, fields and examples. Whether a field is required must stay: programs count on those
// that were, and stored reports lack any other.
func changes(place string, released, today any) (found []string) {
	members, isObject := released.(map[string]any)
	switch {
	case !isObject && strings.HasSuffix(place, "/examples"):
		kept, _ := today.([]any)
		if lost := lists.Except(released.([]any), kept); len(lost) > 0 {
			found = append(found, fmt.Sprintf("%s has lost %v", place, lost))
		}
	case isObject:
		kept, _ := today.(map[string]any)
		for name, member := range members {
			found = append(found, changes(place+"/"+name, member, kept[name])...)
		}
	case !cmp.Equal(released, today):
		found = append(found, fmt.Sprintf("%s was %v, and is %v", place, released, today))
	}
	return found
}

func read(t *testing.T, name string) []byte {
	data, err := os.ReadFile(name)
	testkit.Must(t, err)
	return data
}

func decode(t *testing.T, document []byte) (value any) {
	testkit.Must(t, json.Unmarshal(document, &value))
	return value
}
