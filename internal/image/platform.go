package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/gpuready/gpuready/internal/lists"
)

// listing is an index or a manifest.
type listing struct {
	Manifests []v1.Descriptor
	Config    v1.Descriptor
	Layers    []v1.Descriptor
}

// processorOf spells an image's architecture as objects do.
func processorOf(architecture string) string {
	return cmp.Or(map[string]string{"amd64": "x86-64", "arm64": "aarch64", "386": "x86"}[architecture], architecture)
}

// choose returns the image for a processor from below some entries of an index, or else the first for Linux.
func choose(ctx context.Context, s store, entries []v1.Descriptor, processor string) (other *manifest, err error) {
	rank := func(d v1.Descriptor) int {
		if d.Platform == nil || d.Platform.OS == "linux" && processorOf(d.Platform.Architecture) == processor {
			return 0
		}
		return 1
	}
	byRank := func(a, b v1.Descriptor) int { return rank(a) - rank(b) }
	err = errors.New("it holds no image for Linux")
	for read := 0; len(entries) > 0; read++ {
		if read == maxManifests {
			return nil, fmt.Errorf("it has more than %d manifests", maxManifests)
		}
		entries = lists.Sorted(entries, byRank)
		entry := entries[0]
		entries = entries[1:min(len(entries), maxManifests+1)]
		if rank(entry) > 0 && (other != nil || entry.Platform.OS != "linux") {
			continue
		}
		found, more, failure := follow(ctx, s, entry)
		switch {
		case errors.Is(failure, fs.ErrNotExist): // docker save lists platforms that it leaves out
			err = failure
		case failure != nil:
			return nil, failure
		case found == nil || found.config.OS != "linux":
			entries = append(more, entries...)
		case processorOf(found.config.Architecture) == processor:
			return found, nil
		case other == nil:
			other = found
		}
	}
	if other != nil {
		return other, nil
	}
	return nil, err
}

// follow returns the image that an entry stands for, or the entries of its index. Other artefacts have neither.
func follow(ctx context.Context, s store, entry v1.Descriptor) (*manifest, []v1.Descriptor, error) {
	b := blobOf(entry)
	b.isIndex = true
	l, err := decode[listing](ctx, s, b)
	if err != nil || !l.Config.MediaType.IsConfig() {
		return nil, l.Manifests, err
	}
	found := &manifest{layers: lists.Map(l.Layers, blobOf)}
	found.config, err = decode[configuration](ctx, s, blobOf(l.Config))
	return found, nil, err
}
