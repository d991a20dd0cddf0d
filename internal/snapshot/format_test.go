package snapshot

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuready/gpuready/internal/testkit"
)

func TestNoMemberOfAReleasedFileIsLost(t *testing.T) {
	names, err := filepath.Glob("testdata/*.json")
	testkit.Must(t, err)
	for _, name := range names {
		stored, err := os.ReadFile(name)
		testkit.Must(t, err)
		var d document
		testkit.Must(t, json.Unmarshal(stored, &d))
		if again, err := d.encode(); err != nil || !bytes.Equal(again, stored) {
			t.Errorf("%s is not written again as it was read: %v", name, err)
		}
	}
}
