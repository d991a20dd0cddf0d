package unpack

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gpuready/gpuready/internal/archive"
	"github.com/gpuready/gpuready/internal/gpucode"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
)

const (
	// maxImageMembers counts the members of all layers, those that a later one removes too.
	maxImageMembers = 2 * archive.MaxMembers
	maxFollowed     = 256 << 20
)

// The names by which a layer removes what the layers below it have.
const (
	whiteout = ".wh."
	opaque   = ".wh..wh..opq"
)

// A Filesystem is the files of a container image. Names pass through its links, which never lead out of it.
type Filesystem struct {
	tree    *tree
	spill   spill
	members int
	budget  budget
	rereads atomic.Int64
	// followed counts the bytes of the names that were looked up to follow links.
	followed int

	// mu guards the spill, failure and the counts while a volume is read.
	mu      sync.Mutex
	failure error
}

// NewFilesystem returns one with no files.
func NewFilesystem() *Filesystem { return &Filesystem{tree: newTree()} }

// As returns the files as a source that holds a user to their modes. It shows later changes too.
func (f *Filesystem) As(user machine.User) machine.Source { return &tree{top: f.tree.top, user: user} }

// Close frees what was kept of the layers. Neither it nor its copies may be used afterwards.
func (f *Filesystem) Close() { f.spill.close() }

// Copy returns the same files, to add to.
func (f *Filesystem) Copy() *Filesystem {
	return &Filesystem{tree: &tree{top: f.tree.top.copy(), census: f.tree.census}}
}

func (n *node) copy() *node {
	if !n.Mode.IsDir() {
		return n
	}
	// Most folders are never looked into, so each is copied when it first is.
	folder := newNode(n.Info)
	folder.ID = n.ID
	folder.load = sync.OnceFunc(func() {
		for name, child := range n.loaded().children {
			folder.children[name] = child.copy()
		}
	})
	return folder
}

// Apply lays a layer over the files. A whiteout removes only what was there before, wherever it stands in the layer.
func (f *Filesystem) Apply(l *Layer) error {
	for _, c := range l.changes {
		base := path.Base(c.name)
		if !strings.HasPrefix(base, whiteout) {
			continue
		}
		// A whiteout is about the folder of that very name, and never one that an old link leads to.
		if folder, err := f.tree.find(path.Dir(c.name)); err == nil && base == opaque {
			clear(folder.children)
		} else if err == nil {
			delete(folder.children, base[len(whiteout):])
		}
	}
	for _, c := range l.changes {
		if strings.Contains(c.name, "/"+whiteout) {
			continue
		}
		if c.node == nil {
			var err error
			c.node, err = f.tree.find(f.place(c.sameAs))
			if err != nil || c.node.Mode.IsDir() {
				return badHardLink(c.name, c.sameAs, "image")
			}
		}
		if err := f.put(c.name, c.node); err != nil {
			return err
		}
	}
	l.changes = nil
	return nil
}

// place returns a name with the links among its folders followed, as far as those exist.
func (f *Filesystem) place(name string) string {
	dir, base := path.Split(name)
	if folder, err := f.tree.find(dir); err == nil && folder.Mode.IsDir() {
		return name
	}
	at := "/"
	for dir != "" {
		part, rest, _ := strings.Cut(dir, "/")
		next, err := machine.Follow(metered{f.tree, &f.followed}, at, part)
		if err != nil {
			break
		}
		at, dir = next, rest
	}
	return path.Join(at, dir, base)
}

// metered is a source that counts the names that it is asked about, and answers none past maxFollowed.
type metered struct {
	machine.Source
	followed *int
}

func (m metered) Lstat(name string) (machine.Info, error) {
	*m.followed += len(name)
	if *m.followed > maxFollowed {
		return machine.Info{}, errDeepLinks
	}
	return m.Source.Lstat(name)
}

var errDeepLinks = errors.New("too many of its files lie behind links to deep folders")

func (f *Filesystem) put(name string, n *node) error {
	name = f.place(name)
	if f.followed > maxFollowed {
		return errDeepLinks
	}
	return f.tree.put(name, n)
}

// Add makes a folder, link, device file or empty file.
func (f *Filesystem) Add(name string, info machine.Info) error {
	if info.Mode.IsRegular() {
		return f.AddFile(name, nil)
	}
	return f.put(name, newNode(info))
}

// AddFile makes a file of data.
func (f *Filesystem) AddFile(name string, content []byte) error {
	n := newNode(machine.Info{Mode: 0o644, Size: int64(len(content))})
	n.content = append([]byte{}, content...)
	n.summary = summary{objectErr: object.ErrNotObject, code: &gpucode.Code{}}
	return f.put(name, n)
}

// AddLibrary makes a library of which only the summary is known.
func (f *Filesystem) AddLibrary(name string, library *object.File) error {
	n := newNode(machine.Info{Mode: fs.ModePerm})
	n.content, n.summary = []byte{}, summary{object: library, code: &gpucode.Code{}}
	return f.put(name, n)
}
