// Package remotezip reads some members of a zip file on a server, by range requests.
package remotezip

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gpuready/gpuready/internal/fetch"
)

// Limits on what a server can make us hold or unpack. torch has 13,000 members, listed in 1.3 MB.
const (
	maxDirectory = 64 << 20
	maxUnpacked  = 64 << 30
)

// A File says where an archive is. Size may be 0 if it is not known.
type File struct {
	URL  string
	Size int64
}

// An Archive is a zip file of which the directory has been read.
type Archive struct {
	// Members has its regular files, in the order in which they are stored.
	Members []Member

	file *fetch.File
	// tail is the end of the file, from tailStart. It often holds the metadata, or all of a small archive.
	tail      []byte
	tailStart int64
}

// A Member is one file in an archive.
type Member struct {
	Name         string
	Size, Packed int64
	CRC          uint32
	Method       uint16
	// Start and End bound its header and data.
	Start, End int64
}

// Open reads an archive's directory.
func Open(ctx context.Context, client *fetch.Client, at File) (*Archive, error) {
	a, err := Reopen(ctx, client, at, nil)
	if err != nil {
		return nil, err
	}
	if err := a.readDirectory(ctx); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *Archive) readDirectory(ctx context.Context) error {
	end := &tailReader{Archive: a, ctx: ctx}
	directory, err := zip.NewReader(end, a.file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // the names are never made into a disk's
		return cmp.Or(end.err, fmt.Errorf("it is no sound zip file: %w", err))
	}
	end.probing = true
	var unpacked uint64
	for _, f := range directory.File {
		_, _ = f.DataOffset() // which asks for the member's header, and so tells where that is
		switch unpacked += min(f.UncompressedSize64, maxUnpacked+1); {
		case unpacked > maxUnpacked:
			return fmt.Errorf("it unpacks to more than the limit of %d GiB", maxUnpacked>>30)
		case f.CompressedSize64 > uint64(a.file.Size()) || end.asked < 0 || end.asked >= a.file.Size():
			return fmt.Errorf("it is no sound zip file: the size or place of %q is impossible", f.Name)
		case f.Mode().IsDir():
			continue
		}
		// The local header repeats the name, and has an extra field of its own, of which the length is not known here.
		const header, usualExtra = 30, 256
		size := header + int64(len(f.Name)+len(f.Extra)) + usualExtra + int64(f.CompressedSize64)
		a.Members = append(a.Members, Member{
			Name: f.Name, Size: int64(f.UncompressedSize64), Packed: int64(f.CompressedSize64), CRC: f.CRC32,
			Method: f.Method, Start: end.asked, End: min(end.asked+size, a.file.Size()),
		})
	}
	slices.SortStableFunc(a.Members, func(a, b Member) int { return cmp.Compare(a.Start, b.Start) })
	return nil
}

// Reopen returns an archive whose members are known already. If its size is too, nothing is fetched.
func Reopen(ctx context.Context, client *fetch.Client, at File, members []Member) (*Archive, error) {
	file, err := client.Open(ctx, at.URL, at.Size)
	if err != nil {
		return nil, err
	}
	return &Archive{Members: members, file: file, tailStart: file.Size()}, nil
}

// Close frees the copy that is made where a server refuses ranges.
func (a *Archive) Close() { a.file.Close() }

// Size is that of the whole file.
func (a *Archive) Size() int64 { return a.file.Size() }

// A tailReader gives archive/zip the end of the file, which it fetches backwards as far as is asked.
type tailReader struct {
	*Archive
	ctx context.Context
	err error
	// While probing, it only notes the place that is asked for.
	probing bool
	asked   int64
}

func (t *tailReader) ReadAt(p []byte, offset int64) (int, error) {
	const firstTail = 64 << 10
	if t.asked = offset; t.probing || offset < 0 {
		return 0, io.EOF
	} else if offset < t.tailStart {
		// The metadata mostly lies just before the directory.
		start := max(0, min(offset-firstTail/4, t.file.Size()-firstTail))
		if t.file.Size()-start > maxDirectory {
			t.err = fmt.Errorf("its directory is larger than the limit of %d MiB", maxDirectory>>20)
			return 0, t.err
		}
		var more []byte
		if more, t.err = t.fetch(t.ctx, start, t.tailStart); t.err != nil {
			return 0, t.err
		}
		t.tail, t.tailStart = append(more, t.tail...), start
	}
	return bytes.NewReader(t.tail).ReadAt(p, offset-t.tailStart)
}

// fetch returns a range of the file.
func (a *Archive) fetch(ctx context.Context, start, end int64) ([]byte, error) {
	if start >= a.tailStart {
		return a.tail[start-a.tailStart : end-a.tailStart], nil
	}
	body, err := a.file.Range(ctx, start, end-start)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data := make([]byte, end-start)
	_, err = io.ReadFull(body, data)
	return data, err
}
