package remotezip_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/remotezip"
	"github.com/gpuready/gpuready/internal/testkit"
)

func open(t *testing.T, file string, data []byte) (*remotezip.Archive, error) {
	t.Helper()
	testkit.Must(t, os.WriteFile(file, data, 0o644))
	return remotezip.Open(t.Context(), &fetch.Client{}, remotezip.File{URL: file})
}

func TestLimits(t *testing.T) {
	for want, c := range map[string]struct {
		header zip.FileHeader
		count  int
	}{
		"unpacks to more than the limit of 64 GiB":     {zip.FileHeader{Name: "a", UncompressedSize64: 1 << 30}, 65},
		"directory is larger than the limit of 64 MiB": {zip.FileHeader{Name: "a", Comment: strings.Repeat("a", 65000)}, 1040},
	} {
		var data bytes.Buffer
		archive := zip.NewWriter(&data)
		for range c.count {
			_, err := archive.CreateRaw(new(c.header))
			testkit.Must(t, err)
		}
		testkit.Must(t, archive.Close())
		if _, err := open(t, filepath.Join(t.TempDir(), "a.zip"), data.Bytes()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// A member that is read without a fault has the size that the directory gives.
func FuzzArchive(f *testing.F) {
	f.Add([]byte(testkit.Zip(f, testkit.Member{Name: "a/"}, testkit.Member{Name: "a/b", Content: "bbbbbbbbbbbbbbbbbbbb"},
		testkit.Member{Name: "c", Content: "c", Stored: true})))
	file := filepath.Join(f.TempDir(), "a.zip")
	f.Fuzz(func(t *testing.T, data []byte) {
		archive, err := open(t, file, data)
		if err != nil {
			return
		}
		defer archive.Close()
		_ = archive.Each(t.Context(), archive.Members, func(m remotezip.Member, content io.Reader) error {
			size, err := io.Copy(io.Discard, content)
			if err == nil && size != m.Size {
				t.Errorf("%+v gave %d bytes", m, size)
			}
			return err
		})
	})
}
