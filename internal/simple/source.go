package simple

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/words"
)

// A Source is what a source archive shows without being built.
type Source struct {
	// Requires has the lines of Requires-Dist, or else those that setuptools left.
	Requires   []string
	HasKernels bool
}

// ReadSource streams the .tar.gz at a URL.
func (x *Index) ReadSource(ctx context.Context, address string) (Source, error) {
	file, err := x.client.Open(ctx, address, 0)
	if err != nil {
		return Source{}, err
	}
	defer file.Close()
	packed, err := file.Range(ctx, 0, file.Size())
	if err != nil {
		return Source{}, err
	}
	defer packed.Close()
	plain, err := gzip.NewReader(packed)
	if err != nil {
		return Source{}, err
	}
	return sourceIn(plain, maxUnpacked)
}

const maxUnpacked = 2 << 30

// sourceIn reads a tar of up to limit bytes.
func sourceIn(content io.Reader, limit int64) (s Source, _ error) {
	const maxText = 16 << 20
	limited := &io.LimitedReader{R: content, N: limit}
	var ofSetuptools []string
	for archive := tar.NewReader(limited); ; {
		header, err := archive.Next()
		switch {
		case limited.N == 0, err == nil && header.Size > limited.N:
			return s, fmt.Errorf("it unpacks to more than the limit of %s", words.Bytes(uint64(limit)))
		case errors.Is(err, io.EOF) && s.Requires == nil:
			return Source{ofSetuptools, s.HasKernels}, nil
		case errors.Is(err, io.EOF):
			return s, nil
		case err != nil:
			return s, err
		}
		// A fault in a member shows at the next header.
		text := func() []byte { data, _ := io.ReadAll(io.LimitReader(archive, maxText)); return data }
		switch name, depth := header.Name, strings.Count(header.Name, "/"); {
		case path.Ext(name) == ".cu" || path.Ext(name) == ".hip":
			s.HasKernels = true
		case path.Base(name) == "PKG-INFO" && depth == 1:
			s.Requires = pypi.RequiresIn(text())
		case strings.HasSuffix(name, ".egg-info/requires.txt") && depth <= 3:
			always, _, _ := strings.Cut("\n"+string(text()), "\n[") // sections for the extras follow
			ofSetuptools = words.SplitAny(always, "\r\n")
		}
	}
}
