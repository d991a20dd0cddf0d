package unpack

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/archive"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/parallel"
	"github.com/gpuready/gpuready/internal/words"
)

// A Layer is one layer of an image, as summaries.
type Layer struct {
	changes []change
	ctx     context.Context
	each    LayerReader
	again   parallel.Memo[reread, []byte]
	owner   *Filesystem
}

// A LayerReader visits a layer's members. It is called again if a file is asked for whose content was not kept.
type LayerReader func(context.Context, archive.Visitor) error

// A change is one member of a layer.
type change struct {
	name string
	// node is nil for a hard link, which has the name of its file in sameAs.
	node   *node
	sameAs string
}

// ReadLayer reads a layer through, with one object at a time in a temporary file. Layers may be read in any order.
func (f *Filesystem) ReadLayer(ctx context.Context, each LayerReader) (*Layer, error) {
	l, buffer := &Layer{ctx: ctx, each: each, owner: f}, make([]byte, headSize)
	return l, each(ctx, func(m archive.Member, content io.Reader) error {
		f.members++
		if f.members > maxImageMembers {
			return fmt.Errorf("the image's layers hold more than %d files", maxImageMembers)
		}
		if m.HardLink {
			l.changes = append(l.changes, change{name: m.Name, sameAs: m.Target})
			return f.budget.add(m, summary{})
		}
		n := newNode(machine.Info{Mode: m.Mode, Size: m.Size, Target: m.Target, UID: m.UID, GID: m.GID})
		l.changes = append(l.changes, change{name: m.Name, node: n})
		if m.Mode.IsRegular() {
			n.origin = inLayer{in: l, index: m.Index}
			if err := f.summarise(n, m.Name, buffer[:min(m.Size, headSize)], content); err != nil {
				return err
			}
		}
		return f.budget.add(m, n.summary)
	})
}

func (f *Filesystem) summarise(n *node, name string, head []byte, rest io.Reader) error {
	if _, err := io.ReadFull(rest, head); err != nil {
		return err
	}
	detach := func(file *object.File) *object.File { return f.detach(name, file) }
	whole := io.MultiReader(bytes.NewReader(head), rest)
	n.summary = summarise(head, bytes.NewReader(head), detach)
	switch {
	case n.Size == 0:
		n.content = []byte{}
	case n.isData() && mayBeRead(name, n.Size):
		if n.Size > headSize {
			head = make([]byte, n.Size)
			if _, err := io.ReadFull(whole, head); err != nil {
				return err
			}
		}
		offset, err := f.spill.put(head)
		n.origin = spilled{in: &f.spill, offset: offset, size: n.Size}
		return err
	case !n.isData() && n.Size > headSize:
		if err := spooled(whole, func(file *os.File) (err error) {
			n.summary, err = summariseRange(file, 0, n.Size, detach)
			return err
		}); err != nil {
			return err
		}
	}
	return f.spill.err
}

// mayBeRead tells settings and packages' metadata from sources and data. A wrong guess costs only time.
func mayBeRead(name string, size int64) bool {
	const small, listing = 256 << 10, 32 << 20
	switch base := path.Base(name); base {
	case "ld.so.cache", "RECORD", "METADATA", "PKG-INFO", "status", "cuda_runtime_api.h", "version.py",
		"build_info.py", "driver.py":
		return size <= listing
	default:
		// Frameworks' sources tell how they search. Each that was not kept would cost a pass over its whole layer.
		if path.Ext(base) == ".py" && words.ContainsAny(name, "-packages/", "/jax_plugins/") {
			return size <= 4*small
		}
		if path.Base(path.Dir(name)) == "conda-meta" {
			return size <= listing
		}
		sources := []string{
			".py", ".pyc", ".pyi", ".h", ".hpp", ".cuh", ".c", ".cpp", ".cu", ".js", ".html", ".gz", ".mo",
			".png", ".pm", ".a",
		}
		return size <= small && (!slices.Contains(sources, path.Ext(base)) || strings.HasPrefix(base, "__editable__"))
	}
}
