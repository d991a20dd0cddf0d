package planned

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"

	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/remotezip"
)

// A wheel is one file on an index, with what has been read of it.
type wheel struct {
	plan.Wheel
	reader    *Reader
	framework *framework.Framework

	opening sync.Once
	failure error
	archive *remotezip.Archive
	// info is its .dist-info folder.
	info      string
	libraries []remotezip.Member

	mu sync.Mutex
	notes
	changed bool
}

// maxText bounds a member that is no library, and that is read whole.
const maxText = 16 << 20

// open reads the directory and the metadata, unless those were kept.
func (w *wheel) open(ctx context.Context) error {
	// Others wait for it, so it goes on if its first caller gives up.
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.opening.Do(func() { w.failure = w.readDirectory(context.WithoutCancel(ctx)) })
	}()
	select {
	case <-done:
		return w.failure
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *wheel) readDirectory(ctx context.Context) (err error) {
	var kept bool
	var archive *remotezip.Archive
	if w.notes, kept = recall(w.reader.keyOf(w.URL, w.SHA256)); kept {
		archive, err = remotezip.Reopen(ctx, w.reader.Client, remotezip.File{URL: w.URL, Size: w.notes.Size}, w.Members)
	} else {
		archive, err = remotezip.Open(ctx, w.reader.Client, remotezip.File{URL: w.URL, Size: w.Wheel.Size})
	}
	if err != nil {
		return err
	}
	metadata, found := lists.Find(archive.Members, func(m remotezip.Member) bool {
		return strings.HasSuffix(m.Name, ".dist-info/METADATA") && strings.Count(m.Name, "/") == 1
	})
	if !found {
		archive.Close()
		return errors.New("it is no wheel: it has no METADATA")
	}
	w.archive, w.info, w.changed = archive, path.Dir(metadata.Name), !kept
	w.notes.Size, w.Members = archive.Size(), archive.Members
	// Most of a large framework's files are C++ headers, which no rule looks for.
	if sketch := w.framework.Sketch; sketch != nil && sketch.File != "" {
		w.Members = lists.Without(w.Members, func(m remotezip.Member) bool {
			return strings.Contains(m.Name, "/include/") && m.Name != sketch.File
		})
	}
	w.libraries = lists.Where(w.Members, func(m remotezip.Member) bool { return isLibraryName(m.Name) })
	return w.fetchTexts(ctx, metadata)
}

func (w *wheel) metadata() []byte {
	text, _ := w.text(w.info + "/METADATA")
	return text
}

func (w *wheel) requires() []string { return pypi.RequiresIn(w.metadata()) }

func (w *wheel) close() {
	w.opening.Do(func() { w.failure = context.Canceled }) // or waits for it to end
	if w.archive != nil {
		w.archive.Close()
	}
	if w.changed {
		w.keep(w.reader.keyOf(w.URL, w.SHA256))
		w.changed = false
	}
}

func (w *wheel) text(name string) (text []byte, known bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	text, known = w.Texts[name]
	return text, known
}

func (w *wheel) summary(name string) *summary {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.Libraries[name]
}

// fetchTexts reads those of some members that are not known yet.
func (w *wheel) fetchTexts(ctx context.Context, members ...remotezip.Member) error {
	members = lists.Without(members, func(m remotezip.Member) bool { _, known := w.text(m.Name); return known })
	return w.archive.Each(ctx, members, func(m remotezip.Member, content io.Reader) error {
		if m.Size > maxText {
			return fmt.Errorf("its member %s is larger than %d MiB", m.Name, maxText>>20)
		}
		text, err := io.ReadAll(content)
		if err == nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.Texts[m.Name], w.changed = text, true
		}
		return err
	})
}

// fetchLibraries is fetchTexts for libraries, of which only a summary stays.
func (w *wheel) fetchLibraries(ctx context.Context, members []remotezip.Member) error {
	members = lists.Where(members, func(m remotezip.Member) bool { return w.summary(m.Name) == nil })
	if len(members) == 0 {
		return nil
	}
	for _, m := range members {
		w.reader.expect(m.Size)
	}
	w.reader.streams <- struct{}{}
	defer func() { <-w.reader.streams }()
	return w.archive.Each(ctx, members, func(m remotezip.Member, content io.Reader) error {
		s, err := summarise(metered{content, w.reader, w.Name + " " + w.Version}, m.Size)
		if err == nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.Libraries[m.Name], w.changed = s, true
		}
		return err
	})
}
