// Package squashfs reads the file system of Apptainer's and Enroot's images, in any order and from many goroutines.
//
// The libraries for this format allocate whatever a damaged image claims, take its lz4 blocks for frames, and spend
// most of their time in a decompressor that cannot be replaced.
package squashfs

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
)

// Magic is how a squashfs starts.
const Magic = "hsqs"

const (
	// metadataSize is the most that a block of inodes, folders or other tables holds.
	metadataSize = 8 << 10
	// maxCached bounds the blocks that are kept because several files share them.
	maxCached = 64 << 20
)

var errCut = errors.New("its squashfs is cut short")

func damaged(why string) error { return errors.New("its squashfs is damaged: " + why) }

type superblock struct {
	Magic                                              [4]byte
	_, _, BlockSize, Fragments                         uint32
	Compression, _, _, _, Major, _                     uint16
	Root                                               uint64
	Size, _, _, InodeTable, FolderTable, FragmentIndex int64
	_                                                  int64
}

type image struct {
	superblock
	file       io.ReaderAt
	decompress decompressor

	mu     sync.Mutex
	cache  map[block][]byte
	cached int
}

// Open returns the top folder of the squashfs that a file starts with.
func Open(file io.ReaderAt, size int64) (top *File, err error) {
	i := &image{file: file, cache: map[block][]byte{}}
	err = binary.Read(io.NewSectionReader(file, 0, size), binary.LittleEndian, &i.superblock)
	switch {
	case err != nil:
		return nil, errCut
	case string(i.Magic[:]) != Magic:
		return nil, damaged("it does not start as one")
	case i.Major != 4:
		return nil, fmt.Errorf("its squashfs is of version %d, and only 4 can be read", i.Major)
	case i.Size > size:
		return nil, errCut
	case i.BlockSize < 4<<10 || i.BlockSize > maxBlockSize:
		return nil, damaged("its blocks have no possible size")
	}
	if i.decompress, err = decompressorOf(i.Compression); err != nil {
		return nil, err
	}
	if top, err = i.inode(int64(i.Root>>16), uint16(i.Root)); err == nil && !top.Mode.IsDir() {
		return nil, damaged("its top is no folder")
	}
	return top, err
}

// A block is where some bytes are stored, and how.
type block struct {
	offset, size int64
	plain        bool
}

// dataBlock takes the size as a file's or a fragment's entry has it. A size of 0 stands for zeros.
func dataBlock(offset int64, size uint32) block {
	const plain = 1 << 24
	return block{offset, int64(size &^ plain), size&plain != 0}
}

func (i *image) readAt(into []byte, offset int64) error {
	if offset < 0 || offset > i.Size-int64(len(into)) {
		return damaged("it points past its end")
	}
	_, err := i.file.ReadAt(into, offset)
	return err
}

var buffers = sync.Pool{New: func() any { return new([maxBlockSize]byte) }}

// unpack returns a block's content, which must fit into a buffer.
func (i *image) unpack(b block, into []byte) ([]byte, error) {
	switch {
	case b.size > maxBlockSize || b.plain && b.size > int64(len(into)):
		return nil, damaged("a block is too large")
	case b.plain:
		return into[:b.size], i.readAt(into[:b.size], b.offset)
	}
	stored := buffers.Get().(*[maxBlockSize]byte)
	defer buffers.Put(stored)
	if err := i.readAt(stored[:b.size], b.offset); err != nil {
		return nil, err
	}
	n, err := i.decompress(stored[:b.size], into)
	if err != nil {
		return nil, damaged(err.Error())
	}
	return into[:n], nil
}

// shared is unpack for a block that serves several files. The caller must not change its bytes.
func (i *image) shared(b block, limit int) (data []byte, err error) {
	i.mu.Lock()
	data = i.cache[b]
	i.mu.Unlock()
	if data != nil {
		return data, nil
	}
	if data, err = i.unpack(b, make([]byte, limit)); err != nil {
		return nil, err
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.cached += limit; i.cached > maxCached {
		i.cache, i.cached = map[block][]byte{}, limit
	}
	i.cache[b] = data
	return data, nil
}

// A position is some bytes into the metadata block at an offset.
type position struct {
	offset int64
	skip   int
}

// A table reads records from a run of metadata blocks. After a failure it gives zeros, and err says why.
type table struct {
	position
	image *image
	// data is the block at the position, once it is read, and next the offset of the one after it.
	data []byte
	next int64
	err  error
}

func (i *image) table(at position) *table { return &table{position: at, image: i} }

func (t *table) fail(err error) { t.err = cmp.Or(t.err, err) }

func (t *table) load() {
	const plain = 1 << 15
	var header [2]byte
	if t.err = t.image.readAt(header[:], t.offset); t.err != nil {
		return
	}
	size := binary.LittleEndian.Uint16(header[:])
	b := block{t.offset + int64(len(header)), int64(size &^ plain), size&plain != 0}
	t.next = b.offset + b.size
	if t.data, t.err = t.image.shared(b, metadataSize); len(t.data) == 0 || t.skip > len(t.data) {
		t.fail(damaged("it points past the end of a block"))
	}
}

func (t *table) take(n int) []byte {
	taken := make([]byte, n)
	for rest := taken; len(rest) > 0 && t.err == nil; {
		switch {
		case t.data == nil:
			t.load()
		case t.skip == len(t.data):
			t.position, t.data = position{offset: t.next}, nil
		default:
			n := copy(rest, t.data[t.skip:])
			t.skip, rest = t.skip+n, rest[n:]
		}
	}
	return taken
}

func (t *table) u16() uint16 { return binary.LittleEndian.Uint16(t.take(2)) }
func (t *table) u32() uint32 { return binary.LittleEndian.Uint32(t.take(4)) }
func (t *table) i64() int64  { return int64(binary.LittleEndian.Uint64(t.take(8))) }
