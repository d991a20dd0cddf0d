package squashfs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/anchore/go-lzo"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"github.com/pierrec/lz4/v4"
)

// maxBlockSize is the format's own limit.
const maxBlockSize = 1 << 20

// A decompressor fails if a block's content does not fit.
type decompressor func(stored, into []byte) (int, error)

// decompressorOf knows all that Linux can mount, by the superblock's numbers.
func decompressorOf(compression uint16) (decompressor, error) {
	switch compression {
	case 1:
		return streamed(zlib.NewReader, func(r io.ReadCloser, stored io.Reader) error {
			return r.(zlib.Resetter).Reset(stored, nil)
		}), nil
	case 3:
		return lzo.Decompress, nil
	case 4:
		open := func(stored io.Reader) (*xz.Reader, error) { return xz.NewReader(stored, maxBlockSize) }
		return streamed(open, (*xz.Reader).Reset), nil
	case 5:
		return lz4.UncompressBlock, nil
	case 6:
		decoder, err := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0))
		return func(stored, into []byte) (int, error) {
			plain, err := decoder.DecodeAll(stored, into[:0:len(into)])
			return copy(into, plain), err
		}, err
	}
	return nil, fmt.Errorf("its squashfs has the compression %d, which is not gzip, lzo, xz, lz4 or zstd", compression)
}

// streamed uses its readers again, since making one costs as much as a small block does.
func streamed[R io.Reader](open func(io.Reader) (R, error), reset func(R, io.Reader) error) decompressor {
	var idle sync.Pool
	return func(stored, into []byte) (n int, err error) {
		r, used := idle.Get().(R)
		if used {
			err = reset(r, bytes.NewReader(stored))
		} else {
			r, err = open(bytes.NewReader(stored))
		}
		// It is read to its end, where the checksum is.
		for more := 0; err == nil; n += more {
			if n < len(into) {
				more, err = r.Read(into[n:])
			} else if more, err = r.Read(make([]byte, 1)); more > 0 {
				return 0, errors.New("a block unpacks to more than its size")
			}
		}
		if !errors.Is(err, io.EOF) {
			return 0, err
		}
		idle.Put(r)
		return n, nil
	}
}
