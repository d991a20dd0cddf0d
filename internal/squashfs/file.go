package squashfs

import (
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"strings"
	"sync"
)

// A File is a folder, a regular file, a link or a device file.
type File struct {
	Name   string
	Mode   fs.FileMode
	Size   int64
	Target string
	// Inode is the same for hard links.
	Inode uint32

	image *image
	// start is where a folder's entries or a file's first block are.
	start int64
	// skip is how far into their block a folder's entries or a file's tail are, and fragment the block of that tail.
	skip, fragment uint32
	// sizes is where the sizes of a file's blocks are listed.
	sizes position
}

// The kinds of inode. Each has an extended form, whose number is higher by extended.
const (
	folder = iota + 1
	regular
	link
	blockDevice
	characterDevice
	pipe
	socket
	extended = socket
)

const (
	noFragment = 1<<32 - 1
	// maxName and maxTarget are Linux's limits.
	maxName, maxTarget = 256, 4096
)

func (i *image) inode(start int64, skip uint16) (*File, error) {
	t := i.table(position{i.InodeTable + start, int(skip)})
	kind, mode := t.u16(), t.u16()
	t.take(8) // its owner, group and time
	f := &File{image: i, Mode: fs.FileMode(mode).Perm(), Inode: t.u32()}
	var size uint32
	switch kind {
	case folder:
		f.start, _, f.Size, f.skip = int64(t.u32()), t.u32(), int64(t.u16()), uint32(t.u16())
	case folder + extended:
		_, f.Size, f.start, _, _, f.skip = t.u32(), int64(t.u32()), int64(t.u32()), t.u32(), t.u16(), uint32(t.u16())
	case regular:
		f.start, f.fragment, f.skip, f.Size = int64(t.u32()), t.u32(), t.u32(), int64(t.u32())
	case regular + extended:
		f.start, f.Size, _, _, f.fragment, f.skip, _ = t.i64(), t.i64(), t.i64(), t.u32(), t.u32(), t.u32(), t.u32()
	case link, link + extended:
		_, size = t.u32(), t.u32()
		f.Target, f.Size = string(t.take(int(min(size, maxTarget)))), int64(size)
	}
	if kind == 0 || kind > 2*extended || f.Size < 0 || size > maxTarget {
		t.fail(damaged("it has an inode of no possible kind or size"))
		return nil, t.err
	}
	f.Mode |= [...]fs.FileMode{
		fs.ModeDir, 0, fs.ModeSymlink, fs.ModeDevice, fs.ModeDevice | fs.ModeCharDevice, fs.ModeNamedPipe,
		fs.ModeSocket,
	}[(kind-1)%extended]
	f.sizes = t.position
	return f, t.err
}

// Entries yields what a folder holds. An error ends them.
func (f *File) Entries() iter.Seq2[*File, error] {
	const unlisted, headerSize, entrySize = 3, 12, 8 // a folder's size counts "." and ".." too
	return func(yield func(*File, error) bool) {
		if f.Size <= unlisted {
			return
		}
		t := f.image.table(position{f.image.FolderTable + f.start, int(f.skip)})
		var inRun, start int64 // each run of entries has its inodes in one block
		for left := f.Size - unlisted; left > 0; inRun-- {
			if inRun == 0 {
				inRun, start, _ = int64(t.u32())+1, int64(t.u32()), t.u32()
				left -= headerSize
			}
			skip, _, _, length := t.u16(), t.u16(), t.u16(), int(t.u16())+1
			name := string(t.take(length))
			left -= entrySize + int64(length)
			if length > maxName || name == "." || name == ".." || strings.ContainsAny(name, "/\x00") {
				t.fail(damaged("a folder has no possible name in it"))
			}
			entry, err := f.image.inode(start, skip)
			if t.fail(err); t.err != nil {
				yield(nil, t.err)
				return
			}
			if entry.Name = name; !yield(entry, nil) {
				return
			}
		}
	}
}

// Open returns the content of a regular file.
func (f *File) Open() io.ReaderAt { return &content{File: f} }

type content struct {
	*File
	// blocks are listed only as far as they are asked for, since of most large files only the start is.
	mu     sync.Mutex
	listed *table
	blocks []block
}

func (c *content) ReadAt(into []byte, offset int64) (n int, err error) {
	blockSize := int64(c.image.BlockSize)
	for ; n < len(into); offset = (offset/blockSize + 1) * blockSize {
		if offset < 0 || offset >= c.Size {
			return n, io.EOF
		}
		index, skip := offset/blockSize, offset%blockSize
		length := min(blockSize, c.Size-index*blockSize)
		if skip == 0 && int64(len(into)-n) >= length {
			err, n = c.fill(into[n:][:length], index), n+int(length)
		} else {
			whole := make([]byte, length)
			err, n = c.fill(whole, index), n+copy(into[n:], whole[skip:])
		}
		if err != nil {
			return 0, err
		}
	}
	return n, nil
}

// fill is given as many bytes as the file has in that block.
func (c *content) fill(into []byte, index int64) error {
	if len(into) < int(c.image.BlockSize) && c.fragment != noFragment {
		return c.fillTail(into)
	}
	b, err := c.block(index)
	if err != nil || b.size == 0 {
		clear(into)
		return err
	}
	data, err := c.image.unpack(b, into)
	if err == nil && len(data) < len(into) {
		return damaged("a block is too short")
	}
	return err
}

func (c *content) block(index int64) (block, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listed == nil {
		c.listed = c.image.table(c.sizes)
	}
	for int64(len(c.blocks)) <= index {
		offset := c.start
		if n := len(c.blocks); n > 0 {
			offset = c.blocks[n-1].offset + c.blocks[n-1].size
		}
		b := dataBlock(offset, c.listed.u32())
		if c.listed.err != nil {
			return b, c.listed.err
		}
		c.blocks = append(c.blocks, b)
	}
	return c.blocks[index], nil
}

// fillTail reads the end of a file from a fragment, which is a block that holds the ends of several.
func (c *content) fillTail(into []byte) error {
	const entrySize, perBlock = 16, metadataSize / 16
	i := c.image
	if c.fragment >= i.Fragments {
		return damaged(fmt.Sprint("it has no fragment ", c.fragment))
	}
	var at [8]byte
	if err := i.readAt(at[:], i.FragmentIndex+int64(len(at))*int64(c.fragment/perBlock)); err != nil {
		return err
	}
	t := i.table(position{int64(binary.LittleEndian.Uint64(at[:])), int(c.fragment%perBlock) * entrySize})
	b := dataBlock(t.i64(), t.u32())
	if t.err != nil {
		return t.err
	}
	data, err := i.shared(b, int(i.BlockSize))
	if err == nil && copy(into, data[min(int64(c.skip), int64(len(data))):]) < len(into) {
		return damaged("a fragment is too short")
	}
	return err
}
