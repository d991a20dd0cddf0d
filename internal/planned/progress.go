package planned

import (
	"fmt"
	"io"

	"github.com/gpuready/gpuready/internal/words"
)

// A meter counts the bytes of the libraries that are being streamed, once they are unpacked.
type meter struct{ done, total, percent int64 }

// expect announces more bytes.
func (r *Reader) expect(size int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.meter.done == r.meter.total {
		r.meter = meter{}
	}
	r.meter.total += size
}

// A metered reader reports its progress.
type metered struct {
	io.Reader
	reader *Reader
	name   string
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	r := m.reader
	r.mu.Lock()
	defer r.mu.Unlock()
	r.meter.done += int64(n)
	if percent := r.meter.done * 100 / max(r.meter.total, 1); percent != r.meter.percent && r.progress != nil {
		r.meter.percent = percent
		r.progress(fmt.Sprintf("reading device code: %d%% of %s, now in %s",
			percent, words.Bytes(uint64(r.meter.total)), m.name))
	}
	return n, err
}

// Say reports a step that is not the reader's own.
func (r *Reader) Say(step string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.progress != nil {
		r.progress(step)
	}
}
