package image

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sylabs/sif/v2/pkg/sif"

	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/squashfs"
	"github.com/gpuready/gpuready/internal/unpack"
	"github.com/gpuready/gpuready/internal/words"
)

// Apptainer and Enroot keep an image as one file system, with its settings among its files.

// openVolume returns nil for a name that is no SIF, squashfs or sandbox folder.
func openVolume(name string) (*content, error) {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, nil //nolint:nilerr // it may be a registry's name
	case info.IsDir():
		if _, err := os.Stat(name + apptainerFolder); err != nil || holdsImages(name) {
			return nil, nil //nolint:nilerr // it may be a layout
		}
		return mounted(unpack.Volume{Top: inFolder(name)}, nil)
	case !info.Mode().IsRegular():
		return nil, nil
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	top, err := squashfsIn(f, info.Size())
	if top == nil || err != nil {
		f.Close()
		return nil, err
	}
	return mounted(unpack.Volume{Top: inSquashfs(top), Bulk: bulkOf, Spend: allowanceFor(info.Size()).spend}, f)
}

// squashfsIn returns nil for a file of another kind.
func squashfsIn(f *os.File, size int64) (top *squashfs.File, err error) {
	head, offset := make([]byte, sifHeaderSize), int64(0)
	_, _ = f.ReadAt(head, 0) // a shorter file is neither
	if bytes.HasPrefix(head[sifMagicAt:], []byte("SIF_MAGIC")) {
		if offset, err = systemPartition(f, head); err != nil {
			return nil, err
		}
	} else if !bytes.HasPrefix(head, []byte(squashfs.Magic)) {
		return nil, nil
	}
	return squashfs.Open(io.NewSectionReader(f, offset, size-offset), size-offset)
}

const (
	sifHeaderSize, sifMagicAt, sifCountAt = 128, 32, 88
	// maxDescriptors is checked here, since the library makes room for as many as a header claims. Apptainer has 48.
	maxDescriptors = 10_000
)

func systemPartition(f *os.File, header []byte) (offset int64, err error) {
	if binary.LittleEndian.Uint64(header[sifCountAt:]) > maxDescriptors {
		return 0, fmt.Errorf("its SIF header lists more than %d objects", maxDescriptors)
	}
	container, err := sif.LoadContainer(f, sif.OptLoadWithCloseOnUnload(false))
	if err != nil {
		return 0, fmt.Errorf("its SIF header is damaged: %w", err)
	}
	partition, err := container.GetDescriptor(sif.WithPartitionType(sif.PartPrimSys))
	if err != nil {
		return 0, errors.New("it is a SIF with no system partition, as an OCI-SIF is: name the image that it was " +
			"made from")
	}
	if format, _, _, _ := partition.PartitionMetadata(); format != sif.FsSquash {
		return 0, fmt.Errorf("its files are in the format %q: have Apptainer build a sandbox folder of it", format)
	}
	return partition.Offset(), nil
}

func inSquashfs(folder *squashfs.File) unpack.Listing {
	return func(yield func(unpack.Item, error) bool) {
		for f, err := range folder.Entries() {
			var item unpack.Item
			if err == nil {
				item = unpack.Item{
					Name: f.Name, Info: machine.Info{Mode: f.Mode, Size: f.Size, Target: f.Target},
					Inode: uint64(f.Inode), Below: inSquashfs(f),
					Open: func() (io.ReaderAt, error) { return f.Open(), nil },
				}
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

// inFolder opens only names that it has listed as regular files below real folders, so no link leads out.
func inFolder(dir string) unpack.Listing {
	return func(yield func(unpack.Item, error) bool) {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrPermission) { // a closed folder is closed to the container too
			yield(unpack.Item{}, err)
			return
		}
		for _, entry := range entries {
			name := filepath.Join(dir, entry.Name())
			item := unpack.Item{
				Name: entry.Name(), Below: inFolder(name), Open: func() (io.ReaderAt, error) { return os.Open(name) },
			}
			info, err := entry.Info()
			if err == nil {
				item.Info = machine.Info{Mode: info.Mode(), Size: info.Size()}
			}
			if item.IsLink() {
				item.Target, _ = os.Readlink(name) // a link that has just gone leads nowhere
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

// bulkOf returns the sections that are about half of a GPU library, and hold neither symbols nor device code.
func bulkOf(content io.ReaderAt) (bulk []object.Section) {
	library, err := elf.NewFile(content)
	if err != nil {
		return nil // it is then read whole
	}
	for _, s := range library.Sections {
		if s.Type == elf.SHT_PROGBITS && words.HasAnyPrefix(s.Name,
			".text", ".rodata", ".lrodata", ".ldata", ".eh_frame", ".gcc_except", ".debug", ".cask_resource") {
			bulk = append(bulk, object.Section{Name: s.Name, Offset: int64(s.Offset), Size: int64(s.FileSize)})
		}
	}
	return bulk
}
