// Package archive reads the members of zip files, tarballs and conda packages
// as streams. It opens no file and writes nothing.
package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// The limits on one archive.
const (
	// MaxMembers counts files, links and folders.
	MaxMembers = 1_000_000
	// MaxName bounds one name or link target, in bytes.
	MaxName = 4096
	// maxNameBytes bounds all names and link targets together.
	maxNameBytes = 128 << 20
	maxMember    = 32 << 30
	// The content may come to maxExpansion times the archive's size, and always to alwaysAllowed.
	maxExpansion  = 200
	alwaysAllowed = 4 << 30
)

// The errors for an archive past the limits on its members and their names.
var (
	ErrTooMany   = fmt.Errorf("it holds more than %d files", MaxMembers)
	ErrLongNames = errors.New("the names in it are too long")
)

// A Member is one file, folder or link in an archive.
type Member struct {
	// Index is its place in the archive. Of two with one name, the later counts.
	Index int
	// Name is clean and starts with "/", which stands for the top of the archive.
	Name string
	Mode fs.FileMode
	Size int64
	// UID and GID are a tarball's.
	UID, GID uint32
	// Target is what a symbolic link holds, or the Name that a hard link shares a file with.
	Target   string
	HardLink bool
	// Offset is where the content lies in the archive, if it is stored as it is. Otherwise it is 0.
	Offset int64
}

// A Visitor is given a member, with content that lasts until it returns.
type Visitor func(Member, io.Reader) error

// An Archive is a file in one of the formats.
type Archive struct {
	File io.ReaderAt
	Size int64
}

// Recognised reports whether the file starts as one of the formats does.
func (a Archive) Recognised() bool { return formatOf(a.head()) != unknown }

func (a Archive) head() []byte {
	head := make([]byte, blockSize)
	n, _ := a.File.ReadAt(head, 0) // what cannot be read is of no format
	return head[:n]
}

// Each visits every member, and verifies all the checksums that the archive
// has. Zip members are visited in parallel. Progress, which may be nil, is told
// how many bytes of the archive have been read, and is called in parallel too.
func (a Archive) Each(ctx context.Context, progress func(read int64), visit Visitor) error {
	return (&pass{Archive: a, ctx: ctx, progress: progress, visit: visit, only: everyMember}).run()
}

// One visits the member with an index, and reads no further than it must.
func (a Archive) One(ctx context.Context, index int, visit Visitor) error {
	err := (&pass{Archive: a, ctx: ctx, visit: visit, only: index}).run()
	if errors.Is(err, fs.SkipAll) {
		return nil
	} else if err == nil {
		return errors.New("the archive changed while it was being read")
	}
	return err
}

// Decompress returns the plain content of a stream, which may be plain already.
func Decompress(stream io.Reader) (io.ReadCloser, error) {
	plain, _, err := decompress(stream)
	if err != nil {
		return nil, damaged(err)
	}
	return plain, nil
}

// IsCompressed reports whether the file starts as a compressed stream does.
func (a Archive) IsCompressed() bool { return formatOf(a.head()) > plainTar }

// EachOfLayer visits every member of a plain tar stream that was stored in size
// bytes. Its reader must vouch that nothing is lost, as by a digest: some tools
// leave out a layer's closing blocks.
func EachOfLayer(ctx context.Context, stream io.Reader, size int64, visit Visitor) error {
	p := &pass{Archive: Archive{Size: size}, ctx: ctx, visit: visit, only: everyMember, verified: true}
	return p.tar(stream)
}
