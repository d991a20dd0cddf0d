package image_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"github.com/sylabs/sif/v2/pkg/sif"

	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/image"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/testkit"
)

// volume returns one of the files that testdata/make-volumes makes.
func volume(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".sqsh")
	testkit.Must(t, err)
	return data
}

func inSIF(t testing.TB, squashfs []byte) []byte {
	t.Helper()
	partition, err := sif.NewDescriptorInput(sif.DataPartition, bytes.NewReader(squashfs),
		sif.OptPartitionMetadata(sif.FsSquash, sif.PartPrimSys, "amd64"), sif.OptObjectAlignment(1))
	testkit.Must(t, err)
	var file sif.Buffer
	_, err = sif.CreateContainer(&file, sif.OptCreateDeterministic(), sif.OptCreateWithDescriptorCapacity(1), sif.OptCreateWithDescriptors(partition))
	testkit.Must(t, err)
	return file.Bytes()
}

func saved(t testing.TB, data []byte) string {
	t.Helper()
	name := t.TempDir() + "/image"
	testkit.Must(t, os.WriteFile(name, data, 0o644))
	return name
}

func TestEveryCompressionOfAVolume(t *testing.T) {
	for _, name := range []string{"gzip", "lzo", "xz", "lz4", "zstd", "plain"} {
		for _, data := range [][]byte{volume(t, name), inSIF(t, volume(t, name))} {
			m := started(t, saved(t, data))
			if want := strings.Repeat("line\n", 999) + "line"; m.Text("/soft") != want || m.Text("/hard") != want || m.Getenv("B") != "quoted" {
				t.Errorf("%s has %.20q, with %q", name, m.Text("/soft"), m.Environ())
			}
		}
	}
}

// readAll asks about the files of a volume, and returns why no answer would hold.
func readAll(t *testing.T, ref string) error {
	t.Helper()
	host, err := machine.Rooted(t.TempDir(), nil)
	testkit.Must(t, err)
	defer host.Close()
	i := image.New(t.Context(), ref, nil)
	defer i.Close()
	target, err := i.Start(engine.Target{Machine: host}, nil)
	if err != nil {
		return err
	}
	for _, name := range target.Machine.Glob("/*") {
		_, _ = target.Machine.Object(name) // Unread has what is not the file's own fault
	}
	return target.Unread()
}

func TestBadVolumesAreRefused(t *testing.T) {
	patched := func(data []byte, at int, value ...byte) []byte {
		copy(data[at:], value)
		return data
	}
	const blockSizeAt, compressionAt, versionAt, descriptorsAt = 12, 20, 28, 88
	for want, data := range map[string][]byte{
		"is cut short":            volume(t, "gzip")[:200],
		"is damaged":              patched(volume(t, "gzip"), 110, 0xff, 0xff),
		"no possible size":        patched(volume(t, "gzip"), blockSizeAt, 0, 0, 0, 0),
		"the compression 2":       patched(volume(t, "gzip"), compressionAt, 2),
		"of version 3":            patched(volume(t, "gzip"), versionAt, 3),
		"more than 10000 objects": patched(inSIF(t, volume(t, "gzip")), descriptorsAt+4, 1),
		"/17G: it is larger than": volume(t, "sparse"),
		"no system partition":     patched(inSIF(t, volume(t, "gzip")), descriptorsAt, 0),
	} {
		if err := readAll(t, saved(t, data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := started(t, "testdata/sparse.sqsh").Object("/5G"); err == nil || !strings.Contains(err.Error(), "unpacks to more than 4 GiB") {
		t.Errorf("a library of zeros: %v", err)
	}
}

func TestAFolderThatHoldsItselfEnds(t *testing.T) {
	const topAt, entrySize = 32, 8
	data := volume(t, "plain")
	binary.LittleEndian.PutUint16(data[bytes.Index(data, []byte("loop"))-entrySize:], binary.LittleEndian.Uint16(data[topAt:]))
	m := started(t, saved(t, data))
	if !m.Exists("/loop/loop/text") || m.Exists(strings.Repeat("/loop", 1000)) {
		t.Error("the loop is not followed, or has no end")
	}
}

func FuzzVolume(f *testing.F) {
	for _, name := range []string{"gzip", "lzo", "xz", "lz4", "zstd", "plain"} {
		f.Add(volume(f, name))
	}
	f.Add(inSIF(f, volume(f, "plain")))
	f.Fuzz(func(t *testing.T, data []byte) { _ = readAll(t, saved(t, data)) }) // any answer will do
}
