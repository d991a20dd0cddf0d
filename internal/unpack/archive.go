// Package unpack makes sources for a machine out of archives and the layers of container images. It reads each
// through once, and holds in memory a tree with a summary of each file.
package unpack

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gpuready/gpuready/internal/archive"
	"github.com/gpuready/gpuready/internal/gpucode"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/parallel"
	"github.com/gpuready/gpuready/internal/words"
)

const (
	// headSize is how much of a member is read to tell what it is. One that is no larger needs no spool.
	headSize = 1 << 20
	// Members of up to smallFile bytes are kept, to a total of keptBytes. Others are read again if asked for.
	smallFile = 4 << 10
	keptBytes = 16 << 20
)

// IsArchive reports whether name leads to a file that Archive can open.
func IsArchive(m *machine.Machine, name string) bool {
	file, size, err := m.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	return !m.IsDir(name) && archive.Archive{File: file, Size: size}.Recognised()
}

// Archive reads an archive through once, and returns the machine with a folder of its members in its place.
// Progress is told each percentage that is reached, by one goroutine at a time.
// The context also ends any later reading of a member.
func Archive(ctx context.Context, m *machine.Machine, name string, progress func(int)) (*machine.Machine, error) {
	file, size, err := m.Open(name)
	if err != nil {
		return nil, err
	}
	u := &unpacker{ctx: ctx, file: file, archive: archive.Archive{File: file, Size: size}}
	members, err := u.tree(progress)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m.WithArchive(file, members, u.declared), nil
}

// An unpacker turns an archive into a tree.
type unpacker struct {
	ctx     context.Context
	file    *os.File
	archive archive.Archive
	heads   sync.Pool
	kept    atomic.Int64
	budget  budget

	mu       sync.Mutex
	members  []*member
	declared archive.Package
	percent  int
}

// A member is the origin of a node.
type member struct {
	archive.Member
	from  *unpacker
	node  *node
	units parallel.Memo[string, []gpucode.Unit]
}

func (u *unpacker) tree(progress func(percent int)) (*tree, error) {
	u.heads.New = func() any { return new([headSize]byte) }
	err := u.archive.Each(u.ctx, func(read int64) {
		u.mu.Lock()
		defer u.mu.Unlock()
		if percent := int(read * 100 / u.archive.Size); percent > u.percent {
			u.percent = percent
			progress(percent)
		}
	}, u.visit)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(u.members, func(a, b *member) int { return a.Index - b.Index })
	t := newTree()
	for _, m := range u.members {
		if m.HardLink {
			m.node, err = t.find(m.Target)
			if err != nil || m.node.Mode.IsDir() {
				return nil, badHardLink(m.Name, m.Target, "archive")
			}
		}
		if err := u.place(t, m); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// place puts a file where it will be installed, and leaves a link under the name that it has in the archive.
func (u *unpacker) place(t *tree, m *member) error {
	installed := u.declared.Installed(m.Name)
	if installed == m.Name || !m.Mode.IsRegular() {
		return t.put(m.Name, m.node)
	}
	if err := t.put(installed, m.node); err != nil {
		return err
	}
	return t.put(m.Name, newNode(machine.Info{Mode: fs.ModeSymlink | fs.ModePerm, Target: installed}))
}

func (u *unpacker) visit(header archive.Member, content io.Reader) error {
	info := machine.Info{Mode: header.Mode, Size: header.Size, Target: header.Target}
	m := &member{Member: header, from: u, node: newNode(info)}
	m.node.origin = m
	u.mu.Lock()
	u.members = append(u.members, m)
	u.mu.Unlock()
	if m.Mode.IsRegular() && !m.HardLink {
		if err := u.summarise(m, content); err != nil {
			return err
		}
	}
	return u.budget.add(header, m.node.summary)
}

func (u *unpacker) summarise(m *member, content io.Reader) error {
	buffer := u.heads.Get().(*[headSize]byte)
	defer u.heads.Put(buffer)
	head := buffer[:min(m.Size, headSize)]
	if _, err := io.ReadFull(content, head); err != nil {
		return err
	}
	if archive.IsManifest(m.Name) {
		u.mu.Lock()
		u.declared = archive.ParseManifest(m.Name, head)
		u.mu.Unlock()
	}
	if m.Size <= smallFile && u.kept.Add(m.Size) <= keptBytes {
		m.node.content = bytes.Clone(head)
	}
	detach := func(file *object.File) *object.File {
		// With no spill, only what may be a backend or its compiler is worth the memory.
		worthIt := words.ContainsAny(path.Base(m.Name), "ggml", "onnxruntime", ".node", "nvrtc", "OpenCL")
		return file.DetachTo(u.budget.clone, func(s object.Section) bool { return worthIt && sectionIsRead(m.Name, s) })
	}
	m.node.summary = summarise(head, bytes.NewReader(head), detach)
	if m.Size <= headSize || m.node.isData() {
		return nil
	}
	return m.seekable(io.MultiReader(bytes.NewReader(head), content), func(file *os.File) (err error) {
		m.node.summary, err = summariseRange(file, m.Offset, m.Size, detach)
		return err
	})
}

// seekable calls use with a file that has the content at the member's Offset.
func (m *member) seekable(content io.Reader, use func(*os.File) error) error {
	if m.Offset != 0 {
		return use(m.from.file)
	}
	return spooled(content, use)
}

// again reads the member once more, as far as limit.
func (m *member) again(limit int64, use func(io.Reader) error) error {
	return m.from.archive.One(m.from.ctx, m.Index, func(_ archive.Member, content io.Reader) error {
		return use(io.LimitReader(content, limit))
	})
}

func (m *member) read(limit int) (data []byte, err error) {
	err = m.again(int64(limit), func(content io.Reader) (err error) {
		data, err = io.ReadAll(content)
		return err
	})
	return data, err
}

// kernels unpacks the member as far as the containers go, once for each set of them.
func (m *member) kernels(containers []gpucode.Container) ([]gpucode.Unit, error) {
	var end int64
	for _, container := range containers {
		for _, e := range container.Entries {
			end = max(end, e.Stored.Offset+e.Stored.Size, e.Source.Offset+e.Source.Size)
		}
	}
	return m.units.Get(fmt.Sprint(containers), func(string) (units []gpucode.Unit, err error) {
		err = m.again(end, func(content io.Reader) error {
			return m.seekable(content, func(file *os.File) (err error) {
				units, err = gpucode.Kernels(io.NewSectionReader(file, m.Offset, m.Size), containers)
				return err
			})
		})
		return units, err
	})
}
