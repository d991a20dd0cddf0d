package machine

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/gpuready/gpuready/internal/machine/winpath"
)

const (
	// maxLinks is Linux's limit on the links in one lookup.
	maxLinks = 40
	// maxPath bounds a name and a link's target. It is Windows' limit, which is the highest.
	maxPath = 32 << 10
)

// Abs makes name absolute without following links. It keeps "..", whose
// meaning depends on them, except on Windows, where it does not. There it also
// takes a name in any spelling of Windows' own.
func (m *Machine) Abs(name string) string {
	if m.OS == Windows {
		return winpath.Abs(m.Dir, name)
	}
	if !path.IsAbs(name) {
		name = m.Dir + "/" + name
	}
	if strings.Contains(name, "..") {
		return name
	}
	return clean(name)
}

// clean is path.Clean for an absolute name. Most are clean already, and searching is far quicker than cleaning.
func clean(name string) string {
	if strings.HasSuffix(name, "/") || strings.Contains(name, "//") || strings.Contains(name, "/./") ||
		strings.HasSuffix(name, "/.") || strings.Contains(name, "/..") {
		return path.Clean(name)
	}
	return name
}

// join is path.Join for a clean folder and one part of a name.
func join(dir, base string) string {
	if base == "" || base == "." || base == ".." || strings.HasSuffix(dir, "/") {
		return path.Join(dir, base)
	}
	return dir + "/" + base
}

// Tidy returns name absolute and without "..", following links only where
// that is needed to keep its meaning.
func (m *Machine) Tidy(name string) string {
	name = m.Abs(name)
	if last := strings.LastIndex(name+"/", "/../"); last >= 0 {
		head, rest := name[:last+3], name[last+3:]
		actual, err := m.Resolve(head)
		if plain, _ := m.Resolve(path.Clean(head)); err == nil && plain != actual {
			return path.Join(actual, rest)
		}
	}
	return clean(name)
}

// Resolve returns the name that a file has once every link is followed.
func (m *Machine) Resolve(name string) (string, error) {
	dir, base, err := m.resolveParent(name)
	if err == nil {
		links := 0
		dir, err = m.follow("/", dir, base, &links)
	}
	if err != nil {
		return "", m.failed("open", name, err)
	}
	return dir, nil
}

func (m *Machine) resolveParent(name string) (dir, base string, err error) {
	name = m.Abs(name)
	if len(name) > maxPath {
		return "", "", syscall.ENAMETOOLONG
	} else if top, rest := m.splitTop(name); rest == "" {
		name = top + "/"
	}
	dir, base = path.Split(name)
	found, err := m.folders.Get(dir, m.resolveFolder)
	return found.name, base, err
}

// A resolvedFolder is a folder's real name, with the number of links on the way to it.
type resolvedFolder struct {
	name  string
	links int
}

// resolveFolder takes a name that ends in a slash.
// It goes on from the folder above if that is known, as it is in a walk.
func (m *Machine) resolveFolder(dir string) (at resolvedFolder, err error) {
	top, rest := m.splitTop(dir)
	if above, last := path.Split(dir[:len(dir)-1]); len(rest) > 1 && m.folders.Has(above) {
		at, err = m.folders.Get(above, m.resolveFolder)
		rest = last
	} else {
		at.name = top
		if m.OS == Windows { // a drive may be absent
			_, err = m.source.Lstat(top)
		}
	}
	if err == nil {
		at.name, err = m.follow(top, at.name, rest, &at.links)
	}
	return at, err
}

// Follow returns where a name in a resolved folder leads, in a source with Linux's names.
// It remembers nothing, so the source may change between calls.
func Follow(source Source, dir, name string) (string, error) {
	return (&Machine{source: source}).follow("/", dir, name, new(int))
}

// follow walks rest from the resolved folder at, and never above top.
func (m *Machine) follow(top, at, rest string, links *int) (string, error) {
	for part := range strings.SplitSeq(rest, "/") {
		if part == "" || part == "." || part == ".." && at == top {
			continue
		}
		next, info, err := m.lookUp(at, part)
		if err != nil {
			return "", err
		}
		if info.IsLink() {
			*links++
			if *links > maxLinks {
				return "", syscall.ELOOP
			}
			if next, err = m.followLink(next, info.Target, links); err != nil {
				return "", err
			}
		}
		at = next
	}
	return at, nil
}

func (m *Machine) followLink(link, target string, links *int) (string, error) {
	if len(target) > maxPath {
		return "", syscall.ENAMETOOLONG
	}
	top, at := m.linkTop(link), path.Dir(link)
	if m.OS == Windows && m.IsAbs(target) && m.archiveAround(link) == nil {
		top, target = winpath.SplitVolume(m.Abs(target))
		at = top
	} else if path.IsAbs(target) {
		at = top
	}
	return m.follow(top, at, target, links)
}

// lookUp finds a name in a resolved folder, and returns it as it is spelt there.
func (m *Machine) lookUp(dir, base string) (string, Info, error) {
	name := join(dir, base)
	info, err := m.source.Lstat(name)
	if m.OS != Windows || base == "" || base == ".." {
		return name, info, err
	}
	// Windows ignores case by itself. A copy of its disk, or an archive, may not.
	if errors.Is(err, fs.ErrNotExist) && (!m.live || m.archiveAround(dir) != nil) {
		entries, _ := m.source.List(dir) // what cannot be listed stays absent
		for _, entry := range entries {
			if entry.Name != base && strings.EqualFold(entry.Name, base) {
				name = path.Join(dir, entry.Name)
				info, err = m.source.Lstat(name)
				break
			}
		}
	}
	if info.Spelling != "" {
		name = path.Join(dir, info.Spelling)
	}
	return name, info, err
}
