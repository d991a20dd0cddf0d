package unpack

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"syscall"

	"github.com/gpuready/gpuready/internal/archive"
	"github.com/gpuready/gpuready/internal/gpucode"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
)

// maxFolderBytes keeps a few names of great depth from making a tree that takes hours to walk.
const maxFolderBytes = 64 << 20

// A tree is a source in memory. It holds summaries, and not the files' bytes.
type tree struct {
	top *node
	census
	// user is held to the files' modes, unless it is root.
	user machine.User
}

// A node is a file, link or folder. Hard links share one.
type node struct {
	machine.Info
	children map[string]*node
	summary
	// content is nil unless the file was small enough to keep.
	content []byte
	// origin reads the file again.
	origin origin
	// load, unless it is nil, fills in the children or the summary. Only its first call does anything.
	load func()
}

func (n *node) loaded() *node {
	if n.load != nil {
		n.load()
	}
	return n
}

// An origin answers what a summary cannot.
type origin interface {
	read(limit int) ([]byte, error)
	kernels([]gpucode.Container) ([]gpucode.Unit, error)
}

func newNode(info machine.Info) *node {
	info.ID = machine.NewFileID()
	n := &node{Info: info}
	if info.Mode.IsDir() {
		n.children = map[string]*node{}
	}
	return n
}

func newFolder() *node { return newNode(machine.Info{Mode: fs.ModeDir | 0o755}) }

func newTree() *tree { return &tree{top: newFolder()} }

// EmptyFolder returns a source with no files.
func EmptyFolder() machine.Source { return newTree() }

// put makes the folders above a name, and replaces what was there. A folder keeps what it holds.
func (t *tree) put(name string, n *node) error {
	if name == "/" {
		return nil
	}
	at, parts, length := t.top, strings.Split(name[1:], "/"), 0
	for i, part := range parts {
		if at.children == nil {
			return fmt.Errorf("%s lies below %s, which is not a folder", name[1:], strings.Join(parts[:i], "/"))
		}
		next, last := at.loaded().children[part], i == len(parts)-1
		length += 1 + len(part)
		if next == nil {
			if err := t.count(length, !last || n.Mode.IsDir()); err != nil {
				return err
			}
		}
		switch {
		case last && (next == nil || !next.Mode.IsDir() || !n.Mode.IsDir()):
			next = n
		case next == nil:
			next = newFolder()
		case last:
			next.Info = n.Info
		}
		at.children[part], at = next, next
	}
	return nil
}

func badHardLink(name, target, container string) error {
	return fmt.Errorf("%s is a hard link to %s, which is not a file before it in the %s",
		name[1:], target[1:], container)
}

// A census holds the names of a tree against the limits.
type census struct {
	nodes int
	// folderBytes is the length of the full names of its folders.
	folderBytes int
}

func (c *census) count(length int, isFolder bool) error {
	if isFolder {
		c.folderBytes += length
	}
	c.nodes++
	if c.nodes > archive.MaxMembers {
		return archive.ErrTooMany
	} else if c.folderBytes > maxFolderBytes {
		return fmt.Errorf("its folders are nested too deeply: their full names come to more than %d MiB",
			maxFolderBytes>>20)
	}
	return nil
}

func (t *tree) find(name string) (*node, error) {
	at := t.top
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' }) {
		if err := access(t.user, mayEnter, at.Info); err != nil && at.Mode.IsDir() {
			return nil, err
		}
		if !at.Mode.IsDir() {
			return nil, syscall.ENOENT
		} else if at = at.loaded().children[part]; at == nil {
			return nil, syscall.ENOENT
		}
	}
	return at, nil
}

// withFile puts a question about a regular file.
func withFile[T any](t *tree, name string, question func(*node) (T, error)) (answer T, err error) {
	n, err := t.find(name)
	if err != nil {
		return answer, err
	} else if !n.Mode.IsRegular() {
		return answer, machine.ErrNotRegular
	} else if err := access(t.user, mayRead, n.Info); err != nil {
		return answer, err
	}
	return question(n)
}

func (t *tree) Lstat(name string) (machine.Info, error) {
	n, err := t.find(name)
	if err != nil {
		return machine.Info{}, err
	}
	return n.Info, nil
}

func (t *tree) List(dir string) ([]machine.Entry, error) {
	n, err := t.find(dir)
	if err != nil {
		return nil, err
	} else if !n.Mode.IsDir() {
		return nil, syscall.ENOTDIR
	}
	var entries []machine.Entry
	for _, name := range slices.Sorted(maps.Keys(n.loaded().children)) {
		entries = append(entries, machine.Entry{Name: name, Type: n.children[name].Mode.Type()})
	}
	return entries, nil
}

func (t *tree) Read(name string, limit int) ([]byte, error) {
	return withFile(t, name, func(n *node) ([]byte, error) {
		if n.content == nil {
			return n.origin.read(limit)
		}
		return n.content[:min(limit, len(n.content))], nil
	})
}

func (t *tree) Usable(name string) error {
	n, err := t.find(name)
	if err != nil {
		return err
	}
	return access(t.user, mayRead|mayWrite, n.Info)
}

func (t *tree) Object(name string) (*object.File, error) {
	return withFile(t, name, func(n *node) (*object.File, error) {
		n = n.loaded()
		return n.object, n.objectErr
	})
}

func (t *tree) Code(name string) (*gpucode.Code, error) {
	return withFile(t, name, func(n *node) (*gpucode.Code, error) {
		n = n.loaded()
		return n.code, n.codeErr
	})
}

func (t *tree) Kernels(name string, containers []gpucode.Container) ([]gpucode.Unit, error) {
	return withFile(t, name, func(n *node) ([]gpucode.Unit, error) { return n.origin.kernels(containers) })
}

// The rights that a mode gives to one class of users.
const (
	mayEnter fs.FileMode = 1 << iota
	mayWrite
	mayRead
)

// access returns an error unless the user has some rights to a file.
func access(u machine.User, rights fs.FileMode, info machine.Info) error {
	mode := info.Mode
	switch {
	case u.UID == 0:
		return nil
	case u.UID == int(info.UID):
		mode >>= 6
	case slices.Contains(u.Groups, int(info.GID)):
		mode >>= 3
	}
	if mode&rights != rights {
		return syscall.EACCES
	}
	return nil
}
