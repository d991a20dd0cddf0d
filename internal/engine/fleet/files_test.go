package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFleetHasALimitOnAllItsEntries(t *testing.T) {
	defer func(usual int) { maxFleet = usual }(maxFleet)
	maxFleet = 3
	dir := t.TempDir()
	for i, name := range []string{"rack1", ".hidden", "rack2", "rack1/empty"} {
		if err := os.Mkdir(filepath.Join(dir, name), 0o755); err != nil {
			t.Fatal(err)
		}
		_, _, err := fleetFiles(dir, nil)
		if refused := err != nil && strings.Contains(err.Error(), "more than 3 files"); refused != (i == 3) {
			t.Errorf("with %s: %v", name, err)
		}
	}
}
