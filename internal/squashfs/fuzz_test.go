package squashfs_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuready/gpuready/internal/squashfs"
)

func FuzzOpen(f *testing.F) {
	names, _ := filepath.Glob("../image/testdata/*.sqsh") // the pattern is sound
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		top, err := squashfs.Open(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		const mostFiles, mostBytes = 50, 16 << 10
		for files, i := []*squashfs.File{top}, 0; i < len(files); i++ {
			if file := files[i]; file.Mode.IsRegular() {
				head := make([]byte, min(file.Size, mostBytes))
				if n, err := file.Open().ReadAt(head, 0); err == nil && n != len(head) {
					t.Errorf("%d of %d bytes, and no error", n, len(head))
				}
			} else if file.Mode.IsDir() {
				for entry, err := range file.Entries() {
					if err != nil || len(files) == mostFiles {
						break
					}
					files = append(files, entry)
				}
			}
		}
	})
}
