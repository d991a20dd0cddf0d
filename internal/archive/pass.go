package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

const everyMember = -1

// A pass is one reading of an archive.
type pass struct {
	Archive
	ctx      context.Context
	progress func(int64)
	visit    Visitor
	only     int
	// verified means that the stream itself tells if it is cut short.
	verified bool

	read, members, nameBytes, content atomic.Int64
}

func (p *pass) run() error {
	var err error
	if formatOf(p.head()) == zipped {
		err = p.zip()
	} else {
		err = p.tar(io.NewSectionReader(p, 0, p.Size))
	}
	if p.ctx.Err() != nil {
		return p.ctx.Err()
	}
	return err
}

// ReadAt reads the archive's own bytes, and counts them.
func (p *pass) ReadAt(into []byte, offset int64) (int, error) {
	if err := p.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := p.File.ReadAt(into, offset)
	if p.progress != nil {
		p.progress(min(p.read.Add(int64(n)), p.Size))
	}
	return n, err
}

func (p *pass) allowance() int64 { return max(alwaysAllowed, p.Size*maxExpansion) }

func (p *pass) tooLarge() error {
	return fmt.Errorf("it unpacks to more than %d GiB, the limit for an archive of its size", p.allowance()>>30)
}

// checkLimits is called before any of a member is unpacked. It also cleans the member's names.
func (p *pass) checkLimits(m *Member) (err error) {
	switch {
	case p.members.Add(1) > MaxMembers:
		return ErrTooMany
	case max(len(m.Name), len(m.Target)) > MaxName || p.nameBytes.Add(int64(len(m.Name)+len(m.Target))) > maxNameBytes:
		return ErrLongNames
	case m.Size < 0 || m.Size > maxMember:
		return fmt.Errorf("%s is larger than %d GiB", m.Name, maxMember>>30)
	case p.content.Add(m.Size) > p.allowance():
		return p.tooLarge()
	}
	m.Target = strings.Clone(m.Target) // it may be part of a large header
	m.Name, err = cleanName(m.Name)
	if err == nil && m.HardLink {
		m.Target, err = cleanName(m.Target)
	}
	return err
}

func cleanName(name string) (string, error) {
	if strings.HasPrefix(path.Clean(name)+"/", "../") {
		return "", fmt.Errorf("the name %s leads out of the archive", name)
	}
	return path.Clean("/" + name), nil
}

// offer hands a member to the visitor, and reads what that leaves, for the checksum's sake.
func (p *pass) offer(m Member, content io.Reader) error {
	if p.only != everyMember && p.only != m.Index {
		return nil
	}
	content = memberReader{p.ctx, content}
	err := p.visit(m, content)
	if err == nil && p.only == m.Index {
		return fs.SkipAll
	} else if err == nil {
		_, err = io.Copy(io.Discard, content)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", m.Name[1:], err)
	}
	return nil
}

// A memberReader stops with its context, and lays its errors on the archive.
type memberReader struct {
	ctx context.Context
	io.Reader
}

func (r memberReader) Read(into []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.Reader.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

var (
	errCut     = errors.New("the archive is cut short")
	errDamaged = errors.New("the archive is damaged")
	errWindow  = errors.New("it is compressed with a larger window than gpuready has memory for: unpack it, " +
		"and name the folder")
)

func damaged(err error) error {
	switch {
	case errors.Is(err, errCut), errors.Is(err, errDamaged), errors.Is(err, errWindow):
		return err
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded),
		errors.Is(err, xz.ErrMemlimit):
		return errWindow
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return errCut
	}
	return fmt.Errorf("%w (%w)", errDamaged, err)
}
