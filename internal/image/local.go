package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/words"
)

// The files that list the images of an OCI layout, and of docker save before Docker 25.
const (
	layoutIndex = "index.json"
	savedIndex  = "manifest.json"
)

// files is a folder or an archive.
type files interface {
	// locate returns a file's place and size.
	locate(name string) (offset, size int64, err error)
	read(name string) (io.ReadCloser, error)
	Close() error
}

// local is an OCI layout, or what docker save wrote.
type local struct {
	files
	// tag chooses among several images.
	tag string
}

func openLocal(ctx context.Context, name, tag string) (store, error) {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		root, err := os.OpenRoot(name)
		return local{folder{root}, tag}, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is neither a folder nor a regular file: an image cannot be read from a pipe")
	}
	t, err := openTarball(ctx, name, info.Size())
	return local{t, tag}, err
}

func (l local) open(_ context.Context, b blob) (io.ReadCloser, error) { return l.read(b.file) }

func (l local) image(ctx context.Context, processor string) (found *manifest, err error) {
	has := func(name string) bool {
		_, _, err := l.locate(name)
		return err == nil
	}
	switch {
	case has(layoutIndex):
		found, err = l.inLayout(ctx, processor)
	case has(savedIndex):
		found, err = l.saved(ctx)
	default:
		err = fmt.Errorf("it is not an image: it has neither an OCI layout's %s nor docker save's %s",
			layoutIndex, savedIndex)
	}
	for i := 0; err == nil && i < len(found.layers); i++ {
		b := &found.layers[i]
		b.offset, b.size, err = l.locate(b.file)
	}
	return found, err
}

func (l local) inLayout(ctx context.Context, processor string) (*manifest, error) {
	index, err := decode[listing](ctx, l, blob{file: layoutIndex})
	if err != nil {
		return nil, err
	}
	entries, err := tagged(index.Manifests, l.tag, func(d v1.Descriptor) (string, []string) {
		name := cmp.Or(d.Annotations["io.containerd.image.name"], d.Annotations["org.opencontainers.image.ref.name"])
		return d.Digest.Hex, strings.Fields(name)
	})
	if err != nil {
		return nil, err
	}
	return choose(ctx, l, entries, processor)
}

type savedImage struct {
	Config           string
	RepoTags, Layers []string
}

func (l local) saved(ctx context.Context) (*manifest, error) {
	images, err := decode[[]savedImage](ctx, l, blob{file: savedIndex})
	if err == nil {
		images, err = tagged(images, l.tag, func(s savedImage) (string, []string) { return s.Config, s.RepoTags })
	}
	if err != nil {
		return nil, err
	}
	found := &manifest{}
	if found.config, err = decode[configuration](ctx, l, blob{file: images[0].Config}); err != nil {
		return nil, err
	}
	digests := found.config.RootFS.DiffIDs
	if found.config.OS != "linux" {
		return nil, errors.New("it holds no image for Linux")
	} else if len(digests) != len(images[0].Layers) {
		return nil, fmt.Errorf("it has %s, but digests for %d",
			words.Count(len(images[0].Layers), "layer"), len(digests))
	}
	for i, file := range images[0].Layers {
		found.layers = append(found.layers, blob{file: file, digest: digests[i], ofPlain: true})
	}
	return found, nil
}

// tagged returns the entries that have a tag, or for "" all, if they are of one image.
func tagged[T any](entries []T, tag string, describe func(T) (identity string, names []string)) ([]T, error) {
	const namesShown = 20
	var chosen []T
	var all []string
	images := map[string]bool{}
	hasTag := func(name string) bool {
		return strings.HasSuffix(":"+name, ":"+tag) || strings.HasSuffix(name, "/"+tag)
	}
	for _, entry := range entries {
		identity, names := describe(entry)
		all, images[identity] = append(all, names...), true
		if tag == "" || slices.ContainsFunc(names, hasTag) {
			chosen = append(chosen, entry)
		}
	}
	all = lists.SortedSet(all)
	switch {
	case len(entries) == 0:
		return nil, errors.New("it holds no image")
	case len(chosen) == 0:
		return nil, fmt.Errorf("it holds no image tagged %s, only %s",
			tag, cmp.Or(words.Some(all, namesShown), "untagged ones"))
	case tag == "" && len(images) > 1 && len(all) > 1:
		return nil, fmt.Errorf("it holds %s: add a colon and one of those names", words.Some(all, namesShown))
	}
	return chosen, nil
}

// folder serves the files of a layout. No name or link leads out of it.
type folder struct{ *os.Root }

func (f folder) locate(name string) (offset, size int64, err error) {
	info, err := f.Stat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return 0, 0, lacking(name)
	} else if err != nil {
		return 0, 0, err
	}
	return 0, info.Size(), nil
}

func (f folder) read(name string) (io.ReadCloser, error) {
	if _, _, err := f.locate(name); err != nil {
		return nil, err
	}
	return f.Open(name)
}

func lacking(name string) error { return fmt.Errorf("%s: %w", name, fs.ErrNotExist) }
