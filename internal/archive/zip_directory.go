package archive

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// list reads a zip's directory.
func (p *pass) list() (*zip.Reader, error) {
	guarded := &listing{ReaderAt: p}
	directory, err := zip.NewReader(guarded, p.Size)
	if guarded.refusal != nil {
		return nil, guarded.refusal
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("the archive is cut short or damaged: its list of files, which comes last, "+
			"cannot be read (%w)", err)
	}
	guarded.done = true
	// Members that share their bytes would have them unpacked any number of times.
	room := uint64(p.Size)
	for _, file := range directory.File {
		if file.CompressedSize64 > room {
			return nil, damaged(errors.New("its members overlap"))
		}
		room -= file.CompressedSize64
	}
	return directory, nil
}

// A listing applies the limits to a directory as it is read, since
// zip.NewReader has none and keeps it all in memory.
type listing struct {
	io.ReaderAt
	bytes, records int
	refusal        error
	done           bool
}

func (l *listing) ReadAt(into []byte, offset int64) (int, error) {
	const record, recordSize, end64, countAt = "PK\x01\x02", 46, "PK\x06\x06", 32
	const readTwice = 2000 // the most records that the search for the end passes over
	n, err := l.ReaderAt.ReadAt(into, offset)
	if l.done {
		return n, err
	}
	read := into[:n]
	l.bytes, l.records = l.bytes+n, l.records+bytes.Count(read, []byte(record))
	claimsTooMany := bytes.HasPrefix(read, []byte(end64)) && n >= countAt+8 &&
		binary.LittleEndian.Uint64(read[countAt:]) > MaxMembers
	switch {
	case claimsTooMany, l.records > MaxMembers+readTwice:
		l.refusal = ErrTooMany
	case l.bytes > maxNameBytes+MaxMembers*recordSize:
		l.refusal = ErrLongNames
	default:
		return n, err
	}
	return 0, l.refusal
}
