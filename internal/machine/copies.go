package machine

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"
)

// PlaceOf returns the name that a file of the machine local would have if it were copied to the same path here.
func (m *Machine) PlaceOf(local *Machine, name string) string {
	if dir, base, err := local.resolveParent(name); err == nil {
		name = path.Join(dir, base)
	}
	return m.placeFor(m.Abs(name))
}

// placeFor returns a name with the links among its folders followed, as far as those exist.
func (m *Machine) placeFor(name string) string {
	for dir := path.Dir(name); dir != path.Dir(dir); dir = path.Dir(dir) {
		if resolved, err := m.Resolve(dir); err == nil {
			return path.Join(resolved, name[len(dir):])
		}
	}
	return name
}

// WithCopies returns the machine with files and folders of local in their
// places, and with the folders above them. A named link becomes what it leads to.
func (m *Machine) WithCopies(local *Machine, names []string) *Machine {
	c := &copies{under: m.source, local: local.source}
	c.router, c.from, c.near, c.above = c.route, map[string]string{}, map[string]string{}, map[string]*Info{}
	var archives []*Archive
	for _, name := range names {
		at := m.PlaceOf(local, name)
		from, err := local.Resolve(name)
		if err != nil {
			from = name
		}
		c.from[at] = from
		c.near[path.Dir(at)], c.near[path.Dir(path.Dir(at))] = path.Dir(from), path.Dir(path.Dir(from))
		for dir := path.Dir(at); c.above[dir] == nil; dir = path.Dir(dir) {
			c.above[dir] = &Info{Mode: fs.ModeDir | 0o755, ID: NewFileID()}
		}
		if a := local.archiveAround(from); a != nil {
			archives = append(archives, &Archive{Path: m.PlaceOf(local, a.Path), Package: a.Package})
		}
	}
	changed := m.Overlay(func(Source) Source { return c })
	changed.archives, changed.copied = slices.Concat(m.archives, archives), slices.Collect(maps.Keys(c.from))
	return changed
}

// IsUnplaced reports whether a file is a copy or an archive's member, which may end up on any mount.
func (m *Machine) IsUnplaced(resolved string) bool {
	isCopy := slices.ContainsFunc(m.copied, func(at string) bool { return Within(resolved, at) })
	return isCopy || m.archiveAround(resolved) != nil
}

// copies is a source with parts of another in it.
type copies struct {
	router
	under, local Source
	// from gives the local name of each copy, and near that of the two folders above it.
	from, near map[string]string
	// above describes the folders above the copies, for a machine that lacks them.
	above map[string]*Info
}

func (c *copies) route(name string) (Source, string) {
	// The name is clean. Cleaning it again at each level, as path.Dir does, would be a sixth of a pick on a snapshot.
	for at := name; len(at) > 1; at = at[:max(strings.LastIndexByte(at, '/'), 0)] {
		if from, ok := c.from[at]; ok {
			return c.local, from + name[len(at):]
		}
	}
	return c.under, name
}

func (c *copies) Lstat(name string) (Info, error) {
	info, err := c.router.Lstat(name)
	if made := c.above[name]; made != nil && !info.Mode.IsDir() {
		return *made, nil
	}
	// A build looks for its own parts in places such as $ORIGIN/../lib. What it lacks here, it lacks there.
	if from, near := c.near[path.Dir(name)]; near && errors.Is(err, ErrUnrecorded) {
		if _, err := c.local.Lstat(path.Join(from, path.Base(name))); errors.Is(err, fs.ErrNotExist) {
			return Info{}, syscall.ENOENT
		}
	}
	return info, err
}

func (c *copies) List(dir string) ([]Entry, error) {
	entries, err := c.router.List(dir)
	if c.above[dir] == nil {
		return entries, err
	}
	var added []Entry
	for _, name := range slices.Concat(slices.Collect(maps.Keys(c.from)), slices.Collect(maps.Keys(c.above))) {
		if info, err := c.Lstat(name); err == nil && name != dir && path.Dir(name) == dir {
			added = append(added, Entry{Name: path.Base(name), Type: info.Mode.Type()})
		}
	}
	return withEntries(entries, added...), nil
}
