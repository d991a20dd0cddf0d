// Package image reads a container image from an OCI layout, an archive, a registry
// or a file of Apptainer's or Enroot's, and makes of it the machine that a container of it would be.
package image

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/unpack"
)

// An Image is read when it is first started, once for each processor.
type Image struct {
	ctx      context.Context
	ref      string
	progress func(step string)

	mu       sync.Mutex
	store    store
	contents map[string]*content

	// reading lets one layer be read at a time.
	reading sync.Mutex
}

// content is the image for one processor.
type content struct {
	configuration
	files *unpack.Filesystem

	// The rest is for a volume. The closer may be nil.
	runtime system.Runtime
	closer  io.Closer
}

func (c *content) close() {
	c.files.Close()
	if c.closer != nil {
		c.closer.Close()
	}
}

// New names an image. The context ends any reading of it. Progress may be nil.
func New(ctx context.Context, ref string, progress func(step string)) *Image {
	if progress == nil {
		progress = func(string) {}
	}
	return &Image{ctx: ctx, ref: ref, progress: progress, contents: map[string]*content{}}
}

// Name returns the reference.
func (i *Image) Name() string { return i.ref }

// Close frees the image's temporary files.
func (i *Image) Close() {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, c := range i.contents {
		c.close()
	}
	if i.store != nil {
		i.store.Close()
	}
	i.store, i.contents = nil, map[string]*content{}
}

// anyProcessor is the key of a volume, which holds only one image.
const anyProcessor = ""

func (i *Image) contentFor(processor string) (*content, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if c := cmp.Or(i.contents[processor], i.contents[anyProcessor]); c != nil {
		return c, nil
	}
	if i.store == nil {
		i.progress("opening " + i.ref)
		if c, err := openVolume(i.ref); err != nil {
			return nil, err
		} else if c != nil {
			i.contents[anyProcessor] = c
			return c, nil
		}
		s, err := openStore(i.ctx, i.ref)
		if err != nil {
			return nil, err
		}
		i.store = s
	}
	m, err := i.store.image(i.ctx, processor)
	if err != nil {
		return nil, err
	} else if len(m.layers) > maxLayers {
		return nil, fmt.Errorf("it has more than %d layers", maxLayers)
	}
	c := &content{configuration: m.config, files: unpack.NewFilesystem()}
	if err := i.unpack(m.layers, c.files); err != nil {
		c.files.Close()
		return nil, cmp.Or(i.ctx.Err(), err)
	}
	i.contents[processor] = c
	return c, nil
}
