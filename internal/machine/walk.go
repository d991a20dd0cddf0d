package machine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gpuready/gpuready/internal/parallel"
)

// maxWalk is the most entries that one walk visits: several large Python
// environments, but not a whole disk.
const maxWalk = 1_000_000

// Walk returns the names below the folders that want accepts: files, links
// that do not lead to a folder, and empty folders, which Docker makes in the
// place of a file to be mounted that is not there. Each folder is entered once,
// by its real name if that is below the folders too. A folder below them that
// cannot be listed is passed over and returned in denied.
func (m *Machine) Walk(ctx context.Context, dirs []string, want func(Entry) bool) (names, denied []string, err error) {
	w := walk{Machine: m, wanted: want, entered: map[FileID]bool{}}
	m.listAhead(ctx, dirs)
	for _, dir := range dirs {
		if _, err := m.List(dir); err != nil {
			return nil, nil, err
		}
		if err := w.enter(ctx, dir); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", dir, err)
		}
	}
	for i := 0; i < len(w.links); i++ { // entering one may find more
		if err := w.enter(ctx, w.links[i]); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", w.links[i], err)
		}
	}
	return w.names, w.denied, nil
}

// listAhead lists the folders below some on all cores, a level at a time. The walk itself, whose order decides by which
// name a folder is entered, then finds them remembered.
func (m *Machine) listAhead(ctx context.Context, level []string) {
	var visited atomic.Int64
	for len(level) > 0 {
		level = slices.Concat(parallel.Map(level, func(dir string) (below []string) {
			if visited.Load() > maxWalk || ctx.Err() != nil {
				return nil
			}
			entries, _ := m.List(dir) // the walk meets the error again
			visited.Add(int64(len(entries)))
			for _, entry := range entries {
				if entry.Type.IsDir() && !isPassedOver(dir, entry) {
					below = append(below, path.Join(dir, entry.Name))
				}
			}
			return below
		})...)
	}
}

// isPassedOver is true of the kernel's folders, and of what macOS keeps a file's attributes in on other systems' disks.
func isPassedOver(dir string, entry Entry) bool {
	return strings.HasPrefix(entry.Name, "._") ||
		entry.Type.IsDir() && isVirtual("/"+entry.Name) && path.Clean(dir) == "/"
}

type walk struct {
	*Machine
	wanted               func(Entry) bool
	entered              map[FileID]bool
	names, denied, links []string
	visited              int
}

func (w *walk) enter(ctx context.Context, dir string) error {
	info, err := w.Stat(dir)
	if err == nil && w.entered[info.ID] {
		return nil
	}
	w.entered[info.ID] = true
	entries, err := w.List(dir)
	if err != nil && path.Base(dir) != "lost+found" { // which only root may list, at the top of many volumes
		w.denied = append(w.denied, dir)
	}
	w.visited += len(entries)
	if w.visited > maxWalk {
		return fmt.Errorf("holds more than %d files: name a smaller folder", maxWalk)
	}
	for _, entry := range entries {
		if isPassedOver(dir, entry) || entry.Type.IsRegular() && !w.wanted(entry) {
			continue
		}
		switch name := path.Join(dir, entry.Name); {
		case entry.Type.IsDir() && w.wanted(entry) && w.isEmpty(name):
			w.names = append(w.names, name)
		case entry.Type.IsDir():
			if err := w.enter(ctx, name); err != nil {
				return err
			}
		case entry.Type == fs.ModeSymlink && w.IsDir(name):
			if !w.leadsUp(name) {
				w.links = append(w.links, name)
			}
		case w.wanted(entry):
			w.names = append(w.names, name)
		case entry.Type == fs.ModeSymlink && path.Ext(name) == "": // it may lead to a folder that is out of reach
			if _, err := w.Stat(name); errors.Is(err, fs.ErrPermission) {
				w.denied = append(w.denied, name)
			}
		}
	}
	return ctx.Err()
}

func (w *walk) isEmpty(dir string) bool {
	entries, err := w.List(dir)
	return err == nil && len(entries) == 0
}

// leadsUp reports whether a link names a folder above itself, or one of the
// kernel's. Following it would search far more than was asked for.
func (w *walk) leadsUp(link string) bool {
	target, _ := w.Resolve(link)
	home, _ := w.Resolve(path.Dir(link))
	return Within(home, target) || isVirtual(target) && !isVirtual(home)
}

// SameFile reports whether two names lead to one file.
func (m *Machine) SameFile(a, b string) bool { return len(m.Distinct([]string{a, b})) == 1 }

// Distinct returns one name for each file, in order. Of several it keeps the
// first that is in the file's own folder, where its $ORIGIN paths work.
func (m *Machine) Distinct(names []string) []string {
	atHome := func(name string) bool {
		file, _ := m.Resolve(name)
		dir, _ := m.Resolve(path.Dir(name))
		return path.Dir(file) == dir
	}
	var kept []string
	places := map[FileID]int{}
	for _, name := range names {
		info, err := m.Stat(name)
		if err != nil { // a broken link is a file of its own
			info, _ = m.Lstat(name)
		}
		if i, seen := places[info.ID]; !seen {
			places[info.ID] = len(kept)
			kept = append(kept, name)
		} else if !atHome(kept[i]) && atHome(name) {
			kept[i] = name
		}
	}
	return kept
}
