package gpucode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

const (
	// leastRead lets one read bring a container's header and its first entry's. More
	// would cost: every byte is a cache miss, and a closure has tens of thousands of entries.
	leastRead = 96
	// HeadSize is enough to tell a file's form.
	HeadSize = 512
	// scanChunk is the most that is read ahead at once.
	scanChunk = 64 << 10
	// nearby is the gap up to which reading on costs less than another system call.
	nearby = 2 << 10
	// maxEntries bounds the entries and containers of one file. NVIDIA's largest libraries have about 10,000.
	maxEntries = 1 << 18
	// maxWork bounds the bytes that are searched, or decompressed, for one file.
	maxWork = 4 << 30
)

func u16(b []byte, at int) uint16 { return binary.LittleEndian.Uint16(b[at:]) }
func u32(b []byte, at int) uint32 { return binary.LittleEndian.Uint32(b[at:]) }
func u64(b []byte, at int) uint64 { return binary.LittleEndian.Uint64(b[at:]) }

func hasMagic(b []byte, magic string) bool {
	return len(b) >= len(magic) && string(b[:len(magic)]) == magic
}

// A reader hops from header to header through one small buffer.
type reader struct {
	file   io.ReaderAt
	size   int64
	buffer []byte
	start  int64 // of the buffer, in the file
	run    int   // how many reads in a row were near the one before

	left         int // entries and containers that may still be read
	smNames      map[smTarget]string
	scratch      []Entry
	emptyEntries []entryOutline
	inflater     inflater
}

// peek returns the n bytes at offset, or fewer where end comes first. They
// last until the next call.
func (r *reader) peek(offset, n, end int64) ([]byte, error) {
	n = max(0, min(n, end-offset))
	if n == 0 {
		return nil, nil
	}
	if held, ok := r.held(offset, n); ok {
		return held, nil
	}
	r.buffer, r.start = resized(r.buffer, r.readSize(offset, n, end)), offset
	if err := readFull(r.file, r.buffer, offset); err != nil {
		r.buffer = r.buffer[:0]
		return nil, err
	}
	return r.buffer[:n], nil
}

// readSize grows through a run of small containers, of which cuBLASLt has thousands.
func (r *reader) readSize(offset, n, end int64) int64 {
	const leastRun = 4
	held := int64(len(r.buffer))
	r.run++
	if offset < r.start || offset > r.start+held+nearby {
		r.run = 0
	}
	if r.run >= leastRun {
		return min(max(n, min(2*held+nearby, scanChunk)), r.size-offset)
	}
	return min(max(n, leastRead), end-offset)
}

// ReadAt serves what the buffer holds without reading it again.
func (r *reader) ReadAt(into []byte, offset int64) (int, error) {
	if held, ok := r.held(offset, int64(len(into))); ok {
		return copy(into, held), nil
	}
	return r.file.ReadAt(into, offset)
}

func (r *reader) held(offset, n int64) ([]byte, bool) {
	if at := offset - r.start; at >= 0 && at+n <= int64(len(r.buffer)) {
		return r.buffer[at : at+n], true
	}
	return nil, false
}

// header is peek for bytes that must all be there.
func (r *reader) header(what string, offset, n, end int64) ([]byte, error) {
	if n > end-offset {
		return nil, damaged("the %s at byte %d is incomplete", what, offset)
	}
	return r.peek(offset, n, end)
}

// skipZeros returns the offset of the next byte that is not zero, or end.
func (r *reader) skipZeros(offset, end int64) (int64, error) {
	for n := int64(fatbinHeaderSize); offset < end; n = min(n*16, scanChunk) {
		chunk, err := r.peek(offset, n, end)
		if err != nil {
			return 0, err
		}
		if rest := bytes.TrimLeft(chunk, "\x00"); len(rest) > 0 {
			return offset + int64(len(chunk)-len(rest)), nil
		}
		offset += int64(len(chunk))
	}
	return end, nil
}

// find returns the offset of the next magic, or end.
func (r *reader) find(magic string, offset, end int64) (int64, error) {
	for n := int64(HeadSize); end-offset >= int64(len(magic)); n = min(n*16, scanChunk) {
		chunk, err := r.peek(offset, n, end)
		if err != nil {
			return 0, err
		}
		if i := bytes.Index(chunk, []byte(magic)); i >= 0 {
			return offset + int64(i), nil
		}
		if err := r.inflater.work.spend(int64(len(chunk))); err != nil {
			return 0, err
		}
		offset += int64(len(chunk) - len(magic) + 1)
	}
	return end, nil
}

// count takes one entry or container from the file's allowance.
func (r *reader) count() error {
	r.left--
	if r.left < 0 {
		return unreadable("it lists more than %d entries", maxEntries)
	}
	return nil
}

// work counts bytes against maxWork.
type work int64

func (w *work) spend(bytes int64) error {
	*w += work(bytes)
	if *w > maxWork {
		return unreadable("more than %d GiB of it would have to be searched or decompressed", maxWork>>30)
	}
	return nil
}

func readFull(file io.ReaderAt, into []byte, offset int64) error {
	n, err := file.ReadAt(into, offset)
	switch {
	case n == len(into):
		return nil
	case errors.Is(err, io.EOF):
		return damaged("the file ends before byte %d", offset+int64(len(into)))
	}
	return err
}

func resized(buffer []byte, size int64) []byte { return slices.Grow(buffer[:0], int(size))[:size] }

func readSpan(file io.ReaderAt, span Span, limit int64) ([]byte, error) {
	if span.Size > limit {
		return nil, unreadable("the %d bytes at byte %d are over the limit of %d", span.Size, span.Offset, limit)
	}
	data := make([]byte, span.Size)
	return data, readFull(file, data, span.Offset)
}
