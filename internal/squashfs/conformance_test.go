//go:build conformance

package squashfs_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/gpuready/gpuready/internal/squashfs"
	"github.com/gpuready/gpuready/internal/testkit"
)

// varied has each form of inode, files that end at and around the ends of blocks, and tables of many blocks.
func varied(t *testing.T) string {
	t.Helper()
	r, random := testkit.EmptyRoot(t), rand.NewChaCha8([32]byte{})
	r.Copy("/bin/bash", "/bin/bash")
	for i, size := range []int{0, 1, 4095, 4096, 4097, 128 << 10, 128<<10 + 1, 1<<20 + 5} {
		noise := make([]byte, size)
		_, _ = random.Read(noise) // it never fails
		r.Write(fmt.Sprint("/noise", i), string(noise))
		r.Write(fmt.Sprint("/holes", i), string(make([]byte, size))+string(noise)+string(make([]byte, size)))
	}
	for i := range 1500 {
		r.Write(fmt.Sprintf("/many/%060d", i), strings.Repeat(fmt.Sprint(i), 700))
	}
	r.Link("/soft", strings.Repeat("far/", 1000))
	testkit.Must(t, os.Mkdir(r.Dir+"/empty", 0o700))
	testkit.Must(t, os.Link(r.Dir+"/noise4", r.Dir+"/hard"))
	testkit.Must(t, syscall.Mkfifo(r.Dir+"/pipe", 0o640))
	testkit.Must(t, syscall.Setxattr(r.Dir+"/noise5", "user.mark", []byte("x"), 0))
	return r.Dir
}

func TestWhatMksquashfsPacksIsReadBack(t *testing.T) {
	root := varied(t)
	for _, options := range []string{
		"-comp gzip", "-comp lzo -noD", "-comp lzo -b 4096 -always-use-fragments", "-comp lz4 -Xhc -no-fragments",
		"-comp xz -Xbcj x86 -b 1M", "-comp zstd -Xcompression-level 3 -no-sparse", "-noI -noD -noF",
	} {
		name := t.TempDir() + "/image"
		testkit.Run(t, "mksquashfs", append([]string{root, name, "-quiet"}, strings.Fields(options)...)...)
		data, err := os.ReadFile(name)
		testkit.Must(t, err)
		top, err := squashfs.Open(bytes.NewReader(data), int64(len(data)))
		testkit.Must(t, err)
		t.Run(options, func(t *testing.T) { compare(t, top, root) })
	}
}

func compare(t *testing.T, f *squashfs.File, name string) {
	t.Helper()
	info, err := os.Lstat(name)
	testkit.Must(t, err)
	if target, _ := os.Readlink(name); f.Mode != info.Mode() || f.Target != target {
		t.Fatalf("%s is %v, to %q", name, f.Mode, f.Target)
	}
	if f.Mode.IsRegular() {
		want, err := os.ReadFile(name)
		testkit.Must(t, err)
		for _, from := range []int64{f.Size / 3, 0} {
			got := make([]byte, f.Size-from+1)
			if n, err := f.Open().ReadAt(got, from); err != io.EOF || !bytes.Equal(got[:n], want[from:]) {
				t.Errorf("%s from %d: %d bytes, %v", name, from, n, err)
			}
		}
	} else if f.Mode.IsDir() {
		left, err := os.ReadDir(name)
		testkit.Must(t, err)
		for entry, err := range f.Entries() {
			testkit.Must(t, err)
			compare(t, entry, name+"/"+entry.Name)
			left = left[1:]
		}
		if len(left) > 0 {
			t.Errorf("%s lacks %v", name, left)
		}
	}
}
