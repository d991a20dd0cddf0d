package unpack

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"path"
	"slices"
	"sync"

	"github.com/gpuready/gpuready/internal/archive"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/parallel"
	"github.com/gpuready/gpuready/internal/words"
)

// A Volume is an image whose files can be read in any order, so that only those asked for need be.
type Volume struct {
	Top Listing
	// Bulk names the sections of an object that hold neither symbols nor device code.
	Bulk func(io.ReaderAt) []object.Section
	// Spend is told the size of each file that is about to be decompressed, one at a time, and may refuse it.
	Spend func(size int64) error
}

// A Listing yields what a folder holds. An error ends it.
type Listing = iter.Seq2[Item, error]

// An Item is one name in a volume.
type Item struct {
	Name string
	machine.Info
	// Inode is the same for hard links, or 0.
	Inode uint64
	// Below is for a folder, and Open for a regular file. What that returns is closed if it is an *os.File.
	Below Listing
	Open  func() (io.ReaderAt, error)
}

// Mount returns the files of a volume. See Err for what could not be read.
func Mount(volume Volume) *Filesystem {
	v := &mounted{Filesystem: NewFilesystem(), Volume: volume, files: map[uint64]*node{}}
	v.fill(v.tree.top, "/", volume.Top)
	return v.Filesystem
}

// Err returns the first failure to read a volume. What failed looks absent, so no answer holds after one.
func (f *Filesystem) Err() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return cmp.Or(f.failure, f.spill.err)
}

type mounted struct {
	*Filesystem
	Volume
	listed census
	files  map[uint64]*node
}

// locked runs a step that counts against the limits.
func (v *mounted) locked(step func() error) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	return step()
}

// note keeps the first failure for Err, and returns the one that it is given.
func (v *mounted) note(name string, err error) error {
	if err != nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.failure = cmp.Or(v.failure, fmt.Errorf("%s: %w", words.Clip(name, 200), err))
	}
	return err
}

func (v *mounted) fill(folder *node, dir string, listing Listing) {
	folder.load = sync.OnceFunc(func() {
		for item, err := range listing {
			if err == nil {
				err = v.locked(func() error { return v.add(folder, path.Join(dir, item.Name), item) })
			}
			if v.note(dir, err) != nil {
				return
			}
		}
	})
}

// add ends a volume whose folders hold themselves, too: their names grow past the limit.
func (v *mounted) add(folder *node, name string, item Item) error {
	if len(name) > archive.MaxName {
		return archive.ErrLongNames
	}
	member := archive.Member{Name: name, Target: item.Target}
	if err := cmp.Or(v.listed.count(len(name), item.Mode.IsDir()), v.budget.add(member, summary{})); err != nil {
		return err
	}
	n := newNode(item.Info)
	switch {
	case item.Mode.IsDir():
		v.fill(n, name, item.Below)
	case !item.Mode.IsRegular():
	case v.files[item.Inode] != nil:
		n = v.files[item.Inode]
	default:
		file := inVolume{in: v, name: name, Item: item}
		n.origin, n.load = file, sync.OnceFunc(func() { n.summary = file.summary() })
		if item.Inode != 0 {
			v.files[item.Inode] = n
		}
	}
	folder.children[item.Name] = n
	return nil
}

// inVolume is the origin of a volume's file.
type inVolume struct {
	noKernelNames
	Item
	in   *mounted
	name string
}

func (f inVolume) with(use func(io.ReaderAt) error) error {
	content, err := f.Open()
	if err != nil {
		return f.in.note(f.name, err)
	}
	if file, ok := content.(*os.File); ok {
		defer file.Close()
	}
	return f.in.note(f.name, use(content))
}

func (f inVolume) read(limit int) ([]byte, error) {
	data := make([]byte, min(f.Size, int64(limit)))
	return data, f.with(func(content io.ReaderAt) error {
		_, err := content.ReadAt(data, 0)
		return err
	})
}

func (f inVolume) detach(file *object.File) *object.File {
	f.in.mu.Lock()
	defer f.in.mu.Unlock()
	return f.in.detach(f.name, file)
}

func (f inVolume) summary() (s summary) {
	head, err := f.read(headSize)
	if err == nil {
		s = summarise(head, bytes.NewReader(head), f.detach)
	}
	if err == nil && f.Size > headSize && !s.isData() {
		err = f.with(func(content io.ReaderAt) (err error) {
			s, err = f.summariseWhole(content)
			return err
		})
	}
	if err = cmp.Or(err, f.in.note(f.name, f.in.budget.add(archive.Member{}, s))); err != nil {
		return summary{objectErr: err, codeErr: err}
	}
	return s
}

// largestInVolume keeps a large image from filling the disk with one file of zeros.
const largestInVolume = 16 << 30

func (f inVolume) summariseWhole(content io.ReaderAt) (summary, error) {
	if file, onDisk := content.(*os.File); onDisk {
		return summariseRange(file, 0, f.Size, f.detach)
	} else if f.Size > largestInVolume {
		return summary{}, fmt.Errorf("it is larger than %d GiB", largestInVolume>>30)
	} else if err := f.in.locked(func() error { return f.in.Spend(f.Size) }); err != nil {
		return summary{}, err
	}
	file, err := scratchFile()
	if err != nil {
		return summary{}, noRoom(err)
	}
	defer file.Close()
	if err := f.copy(content, file); err != nil {
		return summary{}, err
	}
	return summariseRange(file, 0, f.Size, f.detach)
}

// share is a whole number of any volume's blocks.
const share = 1 << 20

var shares = sync.Pool{New: func() any { return new([share]byte) }}

// copy decompresses on all cores, and leaves holes for the bulk.
func (f inVolume) copy(content io.ReaderAt, file *os.File) error {
	bulk := lists.Without(f.in.Bulk(content), func(s object.Section) bool { return sectionIsRead(f.name, s) })
	var offsets []int64
	for offset := int64(0); offset < f.Size; offset += share {
		within := func(s object.Section) bool { return s.Offset <= offset && offset+share <= s.Offset+s.Size }
		if offset+share >= f.Size || !slices.ContainsFunc(bulk, within) {
			offsets = append(offsets, offset)
		}
	}
	return cmp.Or(parallel.Map(offsets, func(offset int64) error {
		buffer := shares.Get().(*[share]byte)
		defer shares.Put(buffer)
		data := buffer[:min(share, f.Size-offset)]
		if _, err := content.ReadAt(data, offset); err != nil {
			return err
		}
		_, err := file.WriteAt(data, offset)
		return noRoom(err)
	})...)
}
