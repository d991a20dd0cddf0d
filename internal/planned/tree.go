package planned

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"
	"syscall"

	"github.com/gpuready/gpuready/internal/gpucode"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/unpack"
)

// A tree is a source with some files added, and some taken away.
type tree struct {
	under   machine.Source
	files   map[string]*file
	folders map[string]*folder
	// gone has the names that are hidden, with all below them.
	gone map[string]bool
}

// A file is a link if it has a target. Without library it is no program or library.
type file struct {
	size    int64
	target  string
	read    func() ([]byte, error)
	library func() unpack.Library

	id   machine.FileID
	once sync.Once
	held unpack.Library
}

type folder struct {
	id      machine.FileID
	entries map[string]fs.FileMode
}

func newTree(under machine.Source) *tree {
	return &tree{under: under, files: map[string]*file{}, folders: map[string]*folder{}, gone: map[string]bool{}}
}

// put replaces what is at a clean, absolute name.
func (t *tree) put(name string, f *file) {
	f.id, t.files[name] = machine.NewFileID(), f
	t.enter(name, f.mode().Type())
}

func (t *tree) putText(name, text string) {
	t.put(name, &file{size: int64(len(text)), read: func() ([]byte, error) { return []byte(text), nil }})
}

// enter lists a name in its folder, which it makes.
func (t *tree) enter(name string, kind fs.FileMode) {
	if dir, base := path.Split(name); base != "" && dir != "" {
		t.makeFolder(cmp.Or(dir[:len(dir)-1], "/")).entries[base] = kind
	}
}

func (t *tree) makeFolder(name string) *folder {
	dir := t.folders[name]
	if dir == nil {
		dir = &folder{machine.NewFileID(), map[string]fs.FileMode{}}
		t.folders[name] = dir
		t.enter(name, fs.ModeDir)
	}
	return dir
}

func (f *file) mode() fs.FileMode {
	if f.target != "" {
		return fs.ModeSymlink | fs.ModePerm
	}
	return 0o755
}

func (f *file) summary() unpack.Library {
	f.once.Do(func() {
		if f.held = (unpack.Library{ObjectErr: object.ErrNotObject, Code: &gpucode.Code{}}); f.library != nil {
			f.held = f.library()
		}
	})
	return f.held
}

// isOurs reports whether the source below has no say about a name.
func (t *tree) isOurs(name string) bool {
	for dir := path.Dir(name); dir != name; name, dir = dir, path.Dir(dir) {
		if t.gone[name] {
			return true
		}
	}
	return false
}

func (t *tree) Lstat(name string) (machine.Info, error) {
	if f := t.files[name]; f != nil {
		return machine.Info{Mode: f.mode(), Size: f.size, Target: f.target, ID: f.id}, nil
	}
	info, err := machine.Info{}, error(syscall.ENOENT)
	if !t.isOurs(name) {
		info, err = t.under.Lstat(name)
	}
	if dir := t.folders[name]; dir != nil && (err != nil || !info.Mode.IsDir()) {
		return machine.Info{Mode: fs.ModeDir | 0o755, ID: dir.id}, nil
	}
	return info, err
}

func (t *tree) List(dir string) (entries []machine.Entry, err error) {
	own := t.folders[dir]
	if err = syscall.ENOENT; !t.isOurs(dir) {
		entries, err = t.under.List(dir)
	}
	all := map[string]fs.FileMode{}
	for _, entry := range entries {
		if !t.gone[path.Join(dir, entry.Name)] {
			all[entry.Name] = entry.Type
		}
	}
	if own != nil {
		if maps.Copy(all, own.entries); !errors.Is(err, machine.ErrUnrecorded) {
			err = nil
		}
	}
	entries = nil
	for _, name := range slices.Sorted(maps.Keys(all)) {
		entries = append(entries, machine.Entry{Name: name, Type: all[name]})
	}
	return entries, err
}

// answer puts a question to the tree's own file, or else to the source below.
func answer[T any](t *tree, name string, own func(*file) (T, error), other func(string) (T, error)) (none T, _ error) {
	switch {
	case t.files[name] != nil:
		return own(t.files[name])
	case t.folders[name] != nil:
		return none, machine.ErrNotRegular
	case t.isOurs(name):
		return none, syscall.ENOENT
	}
	return other(name)
}

func (t *tree) Read(name string, limit int) ([]byte, error) {
	return answer(t, name, func(f *file) ([]byte, error) {
		if f.read == nil {
			return nil, nil
		}
		text, err := f.read()
		return text[:min(len(text), limit)], err
	}, func(name string) ([]byte, error) { return t.under.Read(name, limit) })
}

func (t *tree) Usable(name string) error {
	if t.files[name] != nil {
		return nil
	}
	return t.under.Usable(name)
}

func (t *tree) Object(name string) (*object.File, error) {
	own := func(f *file) (*object.File, error) { return f.summary().Object, f.summary().ObjectErr }
	return answer(t, name, own, t.under.Object)
}

func (t *tree) Code(name string) (*gpucode.Code, error) {
	own := func(f *file) (*gpucode.Code, error) { return f.summary().Code, f.summary().CodeErr }
	return answer(t, name, own, t.under.Code)
}

// Kernels names none of a planned file, which would mean fetching it again.
func (t *tree) Kernels(name string, containers []gpucode.Container) ([]gpucode.Unit, error) {
	return answer(t, name, func(*file) ([]gpucode.Unit, error) { return nil, errors.ErrUnsupported },
		func(name string) ([]gpucode.Unit, error) { return t.under.Kernels(name, containers) })
}
