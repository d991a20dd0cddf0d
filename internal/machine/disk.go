package machine

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/gpuready/gpuready/internal/gpucode"
	"github.com/gpuready/gpuready/internal/machine/mmap"
	"github.com/gpuready/gpuready/internal/machine/winpath"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/parallel"
)

// ErrNotRegular is the answer for a folder, pipe or device where a file's
// content is wanted. Opening a pipe or a device could block, or start hardware.
var ErrNotRegular = errors.New("not a regular file")

// The content that a machine remembers may come to maxTotalRead.
// Files of up to a page, such as the kernel's, are always read.
const maxTotalRead, page = 512 << 20, 4 << 10

// disk is the source for this machine's file system, or a folder in it.
type disk struct {
	root    string // "" for this machine
	drives  bool   // names start with one, as on Windows
	objects parallel.Memo[string, parsed]
	mapped  mmap.Set
	read    atomic.Int64
	budget  MemoryBudget

	mu     sync.Mutex
	opened []*os.File
}

// hostPath returns the name by which this process reaches a file. A root folder
// is drive C:, and the other drives get a name that nothing has.
func (d *disk) hostPath(name string) string {
	if hostOS == Windows && d.root != "" && strings.Contains(name, `\`) { // Windows would read ..\ as a way out
		return ""
	} else if !d.drives {
		return d.root + name
	} else if d.root == "" {
		return winpath.Native(name)
	} else if inside, ok := strings.CutPrefix(name, winpath.SystemDrive); ok {
		return d.root + inside
	}
	return ""
}

func (d *disk) Lstat(name string) (Info, error) {
	info, err := lstat(d.hostPath(name))
	if !strings.Contains(name, "/") { // a drive does not take the name of the folder that stands for it
		info.Spelling = ""
	}
	return info, err
}

func (d *disk) List(dir string) ([]Entry, error) {
	found, err := os.ReadDir(d.hostPath(dir))
	entries := make([]Entry, len(found))
	for i, entry := range found {
		entries[i] = Entry{Name: entry.Name(), Type: entry.Type()}
		if entry.Type()&fs.ModeIrregular != 0 { // a junction, or another of Windows' reparse points
			info, _ := d.Lstat(dir + "/" + entry.Name())
			entries[i].Type = info.Mode.Type()
		}
	}
	return entries, err
}

// open opens a regular file and returns its size.
func (d *disk) open(name string) (file handle, size int64, err error) {
	info, err := d.Lstat(name)
	if err != nil {
		return file, 0, err
	} else if !info.Mode.IsRegular() {
		return file, 0, ErrNotRegular
	}
	return openRegular(d.hostPath(name), name)
}

func (d *disk) Read(name string, limit int) ([]byte, error) {
	file, size, err := d.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size = min(size, int64(limit))
	if size > page && d.read.Add(size) > maxTotalRead {
		return nil, fmt.Errorf("the text files that were read come to more than %d MiB", maxTotalRead>>20)
	}
	content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(file, int64(limit)))
	return slices.Clip(content.Bytes()), err
}

func (d *disk) Usable(name string) error {
	err := usable(d.hostPath(name))
	// The kernel asks the device cgroup after the mode. That cgroup is this
	// process's, as in a pod that reads its node, and not the folder's machine's.
	if d.root != "" && errors.Is(err, syscall.EPERM) {
		return nil
	}
	return err
}

// parsed is what a file's first bytes have shown it to be.
type parsed struct {
	file *object.File
	// plain means that it is neither an object nor device code, as is true of most files with no extension.
	plain bool
}

func (d *disk) Object(name string) (*object.File, error) {
	found, err := d.objects.Get(name, d.parse)
	return found.file, err
}

func (d *disk) parse(name string) (parsed, error) {
	file, size, err := d.open(name)
	if err != nil {
		return parsed{}, err
	}
	defer file.Close()
	head := make([]byte, min(size, max(object.HeadSize, gpucode.HeadSize)))
	if n, err := file.ReadAt(head, 0); errors.Is(err, io.EOF) {
		head = head[:n] // the kernel's files claim a size that they do not have
	} else if err != nil {
		return parsed{}, err
	}
	if err := object.Refuse(head); err != nil {
		return parsed{plain: errors.Is(err, object.ErrNotObject) && !gpucode.MayBeBare(head)}, err
	}
	data, err := d.mapped.Map(file, 0, size)
	if err != nil {
		return parsed{}, err
	}
	summary, err := object.Parse(data)
	if err != nil {
		mmap.Unmap(data)
		return parsed{}, err
	}
	mmap.Shed(data) // of the hundreds of libraries in an environment, few are looked at again
	d.mapped.Hold(data)
	return parsed{file: summary}, nil
}

// Code reads with pread, not through the mapping: each page touched in a
// mapping brings its neighbours in, which costs hundreds of megabytes here.
func (d *disk) Code(name string) (*gpucode.Code, error) {
	found, err := d.objects.Get(name, d.parse)
	if found.plain {
		return &gpucode.Code{}, nil
	} else if err != nil && !errors.Is(err, object.ErrNotObject) {
		return nil, err
	}
	file, size, err := d.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	code, err := gpucode.Read(file, size, found.file)
	if err == nil {
		err = d.budget.SpendOn(code)
	}
	if err != nil {
		return nil, err
	}
	return code, nil
}

func (d *disk) Kernels(name string, containers []gpucode.Container) ([]gpucode.Unit, error) {
	file, _, err := d.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return gpucode.Kernels(file, containers)
}

// holdOpen leaves a file open until the machine is closed.
func (d *disk) holdOpen(file *os.File) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.opened = append(d.opened, file)
}

func (d *disk) close() {
	d.mapped.Close()
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, file := range d.opened {
		file.Close()
	}
	d.opened = nil
}

// maxMemory bounds what is known of the files in one archive or image, or of the device code on a disk.
const maxMemory = 512 << 20

// A MemoryBudget adds up an estimate of the memory that a source holds. It is safe for concurrent use.
type MemoryBudget struct{ spent atomic.Int64 }

// Spend counts some bytes. Once the total is past the limit, every call fails.
func (b *MemoryBudget) Spend(size int64) error {
	if total := b.spent.Add(size); total > maxMemory {
		return fmt.Errorf("the names, symbols and device code of the files so far take more than %d MiB to describe",
			maxMemory>>20)
	}
	return nil
}

// SpendOn counts the description of a file's device code, which may be nil.
func (b *MemoryBudget) SpendOn(code *gpucode.Code) error {
	const perContainer, perEntry = 64, 112
	var size int64
	if code != nil {
		for _, container := range code.Containers {
			size += perContainer + perEntry*int64(len(container.Entries))
		}
	}
	return b.Spend(size)
}
