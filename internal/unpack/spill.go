package unpack

import (
	"cmp"
	"fmt"
	"os"

	"github.com/gpuready/gpuready/internal/machine/mmap"
)

// A spill holds what is kept of an image in a temporary file, where it costs
// no memory until it is read. It is filled by one goroutine.
type spill struct {
	file   *os.File
	size   int64
	mapped mmap.Set
	// err is the first failure of keep.
	err error
}

const maxSpill = 8 << 30

func (s *spill) put(data []byte) (offset int64, err error) {
	if s.size+int64(len(data)) > maxSpill {
		return 0, fmt.Errorf("its symbol tables, strings and small files come to more than %d GiB", maxSpill>>30)
	}
	if s.file == nil {
		if s.file, err = scratchFile(); err != nil {
			return 0, noRoom(err)
		}
	}
	offset, s.size = s.size, s.size+int64(len(data))
	_, err = s.file.WriteAt(data, offset)
	return offset, noRoom(err)
}

// keep returns a copy that lasts until the spill is closed.
func (s *spill) keep(data []byte) []byte {
	offset, err := s.put(data)
	if err == nil {
		lead := offset % mmap.Alignment
		data, err = s.mapped.Map(s.file, offset-lead, lead+int64(len(data)))
		if err == nil {
			s.mapped.Hold(data)
			return data[lead:]
		}
	}
	s.err = cmp.Or(s.err, err)
	return nil
}

func (s *spill) close() {
	s.mapped.Close()
	s.file.Close()
}

// spilled is the origin of a file whose content is in the spill.
type spilled struct {
	noKernelNames
	in           *spill
	offset, size int64
}

func (s spilled) read(limit int) ([]byte, error) {
	data := make([]byte, min(s.size, int64(limit)))
	_, err := s.in.file.ReadAt(data, s.offset)
	return data, err
}
