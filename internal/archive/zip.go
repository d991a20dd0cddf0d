package archive

import (
	"archive/zip"
	"bufio"
	"cmp"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/parallel"
)

// maxWorkers bounds how many members are unpacked at once, and so the room that they take.
const maxWorkers = 8

func (p *pass) zip() error {
	const methodBzip2 = 12
	directory, err := p.list()
	if err != nil {
		return err
	}
	directory.RegisterDecompressor(zip.Deflate, inflate)
	window := zstd.WithDecoderMaxWindow(maxWindow / maxWorkers)
	directory.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor(window))
	directory.RegisterDecompressor(methodBzip2, func(r io.Reader) io.ReadCloser {
		return io.NopCloser(bzip2.NewReader(r))
	})
	if parts := condaParts(directory.File); parts != nil {
		return p.conda(parts)
	}
	members := make([]Member, len(directory.File))
	for i, file := range directory.File {
		members[i] = zipMember(i, file)
		if err := p.checkLimits(&members[i]); err != nil {
			return err
		}
	}
	if p.only != everyMember {
		members = slices.DeleteFunc(members, func(m Member) bool { return m.Index != p.only })
	}
	// The largest go first, so that none is left to run alone at the end.
	slices.SortStableFunc(members, func(a, b Member) int { return cmp.Compare(b.Size, a.Size) })
	return p.inParallel(members, func(m Member) error { return p.unzip(m, directory.File[m.Index]) })
}

func zipMember(index int, file *zip.File) Member {
	const unix = 3
	m := Member{
		Index: index, Name: strings.ReplaceAll(file.Name, `\`, "/"), Mode: file.Mode(),
		Size: int64(file.UncompressedSize64),
	}
	if file.CreatorVersion>>8 != unix || m.Mode.Perm() == 0 {
		m.Mode |= 0o755 // it records no permissions, so none is held against it
	}
	if strings.HasSuffix(m.Name, "/") {
		m.Mode = m.Mode.Perm() | fs.ModeDir
	}
	return m
}

// inParallel stops at the first error. It gives the pass a context that ends there.
func (p *pass) inParallel(members []Member, do func(Member) error) error {
	outer := p.ctx
	ctx, stop := context.WithCancelCause(outer)
	p.ctx = ctx
	defer func() { stop(nil); p.ctx = outer }()
	parallel.AtMost(maxWorkers, members, func(m Member) {
		if ctx.Err() != nil {
			return
		}
		if err := do(m); err != nil {
			stop(err)
		}
	})
	return context.Cause(ctx)
}

func (p *pass) unzip(m Member, file *zip.File) error {
	content, err := openMember(file)
	if err != nil {
		return err
	}
	defer content.Close()
	if m.Mode&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, MaxName))
		if err != nil {
			return damaged(err)
		}
		m.Target = string(target)
		if p.nameBytes.Add(int64(len(target))) > maxNameBytes {
			return ErrLongNames
		}
	}
	if offset, err := file.DataOffset(); err == nil && file.Method == zip.Store && m.Size <= p.Size-offset {
		m.Offset = offset
	}
	return p.offer(m, content)
}

func openMember(file *zip.File) (io.ReadCloser, error) {
	const encrypted = 1
	content, err := file.Open()
	switch {
	case file.Flags&encrypted != 0:
		return nil, fmt.Errorf("%s is encrypted", file.Name)
	case errors.Is(err, zip.ErrAlgorithm):
		return nil, fmt.Errorf("%s is compressed by zip's method %d, which gpuready cannot read",
			file.Name, file.Method)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", file.Name, damaged(err))
	}
	return content, nil
}

// inflate reads a large member in large pieces, and spares a small one the buffer.
func inflate(r io.Reader) io.ReadCloser {
	size := int64(readSize)
	if section, ok := r.(*io.SectionReader); ok {
		size = min(size, section.Size())
	}
	return flate.NewReader(bufio.NewReaderSize(r, int(size)))
}

// condaParts returns the tarballs that make up a .conda package, or nil for another zip.
func condaParts(files []*zip.File) []*zip.File {
	var parts []*zip.File
	for _, pattern := range [...]string{"metadata.json", "info-*.tar.*", "pkg-*.tar.*"} {
		part := lists.First(files, func(f *zip.File) bool {
			matches, _ := path.Match(pattern, f.Name) // the patterns are sound
			return matches
		})
		if part == nil {
			return nil
		}
		parts = append(parts, part)
	}
	return parts[1:]
}

func (p *pass) conda(parts []*zip.File) error {
	for _, part := range parts {
		content, err := openMember(part)
		if err != nil {
			return err
		}
		if err := errors.Join(p.tar(content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}
