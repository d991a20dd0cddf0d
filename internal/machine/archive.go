package machine

import (
	"errors"
	"os"
	"slices"

	"github.com/gpuready/gpuready/internal/archive"
	"github.com/gpuready/gpuready/internal/lists"
)

// An Archive is one that a machine shows as a folder.
type Archive struct {
	// Path has its links resolved.
	Path string
	archive.Package
}

// Open opens the regular file that name leads to, and returns its size. Only a file on a disk can be opened.
// The file's Name has its links resolved.
func (m *Machine) Open(name string) (file *os.File, size int64, err error) {
	if m.saved != nil {
		return nil, 0, ErrUnrecorded
	}
	if m.contained { // the disk is the host's
		return nil, 0, errors.ErrUnsupported
	}
	file, err = ask(m, name, func(name string) (*os.File, error) {
		opened, length, err := m.disk.open(name)
		if err != nil {
			return nil, err
		}
		size = length
		return opened.file(name), nil
	})
	return file, size, err
}

// WithArchive returns the machine with a folder of members in place of a file from Open, which it will close.
// Links among the members never lead out of that folder.
func (m *Machine) WithArchive(file *os.File, members Source, declared archive.Package) *Machine {
	m.disk.holdOpen(file)
	changed := m.WithFolder(file.Name(), members)
	changed.archives = append(slices.Clip(m.archives), &Archive{Path: file.Name(), Package: declared})
	return changed
}

// ArchiveOf returns the archive that name is a member of, or nil.
func (m *Machine) ArchiveOf(name string) *Archive {
	if len(m.archives) == 0 {
		return nil
	}
	resolved, err := m.Resolve(name)
	if err != nil { // a broken link is where its folder is
		resolved, _, _ = m.resolveParent(name)
	}
	return m.archiveAround(resolved)
}

func (m *Machine) archiveAround(resolved string) *Archive {
	return lists.First(m.archives, func(a *Archive) bool { return Within(resolved, a.Path) })
}

// linkTop returns the folder that a link takes for "/".
func (m *Machine) linkTop(link string) string {
	if a := m.archiveAround(link); a != nil {
		return a.Path
	}
	top, _ := m.splitTop(link)
	return top
}
