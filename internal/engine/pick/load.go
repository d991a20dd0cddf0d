package pick

import (
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/backend"
	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/locate"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/workload"
	"github.com/gpuready/gpuready/report"
)

// passedOverOnWindows reports whether a folder has its own copy of a DLL that was found elsewhere. A later
// release in System32 stays, since the Visual C++ runtime there must serve the whole process.
func passedOverOnWindows(m *machine.Machine, found *loader.Library, dir string) bool {
	if !slices.Contains([]string{loader.ViaSystem32, loader.ViaWindowsFolder, loader.ViaCurrentFolder, loader.ViaPATH},
		found.Via) {
		return false
	}
	own, err := m.Object(path.Join(dir, found.Name))
	if err != nil || own == found.File {
		return false
	}
	shipped, _ := compat.ParseVersion(own.Version)
	installed, _ := compat.ParseVersion(found.File.Version)
	return found.Via != loader.ViaSystem32 || !shipped.Less(installed)
}

// An opener adds files to a candidate's workload, each after those of the shipped libraries that the loader would not
// find for it.
type opener struct {
	*workload.Workload
	shipment *backend.Shipment
	machine  *machine.Machine
	backend  string
	// preferOwn takes shipped copies of ggml's core and of a vendor's runtime, even where the loader finds others.
	preferOwn bool
}

// load opens a backend and its application as the plan will say.
func (p *picker) load(s *system.System, host *loader.Process, c *candidate, preferOwn bool) *workload.Workload {
	o := opener{workload.New(s, c.label, host), p.shipment, s.Machine, c.Path, preferOwn}
	o.Folders = p.Dirs
	for _, file := range c.beside {
		o.Open(file, loader.OpenOptions{})
	}
	for _, file := range c.Preload {
		o.open(file, loader.OpenOptions{})
	}
	for _, name := range c.Opens {
		if copies := o.shipped(name); preferOwn && len(copies) > 0 && o.Process.Find(name) == nil {
			o.open(copies[0], loader.OpenOptions{})
		}
	}
	if c.Runtime != "" && c.Runtime != c.Path {
		o.open(c.Runtime, loader.OpenOptions{})
	}
	for _, file := range c.Shared {
		o.open(file, loader.OpenOptions{Global: true})
	}
	if root := o.open(c.Path, loader.OpenOptions{}); root != nil {
		for _, name := range c.Opens {
			o.Open(name, loader.OpenOptions{By: root})
		}
		o.openApplication(c)
	}
	if c.Hosted {
		o.ExpectAnyHost(c.Test.Calls.Unopened)
	}
	return o.Workload
}

// openApplication goes on from a ggml backend to libggml and libllama, which may link other backends.
func (o opener) openApplication(c *candidate) {
	if c.beside != nil { // the GPU backend's application is the one that counts
		return
	}
	before := len(o.Loads)
	for _, file := range applicationOf(o.shipment, c.Candidate, o.Workload) {
		o.Whole = true
		if file != c.Path {
			o.open(file, loader.OpenOptions{})
		}
	}
	for i := range o.Loads[before:] {
		o.Loads[before+i].After = true
	}
	for _, linked := range backend.LinkedAmong(o.Libraries()) {
		if linked.API != c.API && linked.API != report.CPU {
			o.Spared = append(o.Spared, linked.API)
		}
	}
}

func applicationOf(shipment *backend.Shipment, c *backend.Candidate, w *workload.Workload) []string {
	if base := baseOf(w); base != nil {
		return shipment.ApplicationOf(c, base.Path)
	}
	return shipment.ApplicationOf(c, "")
}

func baseOf(w *workload.Workload) *loader.Library {
	return lists.First(w.Libraries(), func(l *loader.Library) bool { return backend.IsBase(l.Name) })
}

func (o opener) open(library string, options loader.OpenOptions) *loader.Library {
	for _, file := range locate.Supply(o.Process, library, o.shipped, o.strayed) {
		o.Open(file, loader.OpenOptions{})
	}
	return o.Open(library, options).Root
}

// shipped returns the folders' copies of a library, the nearest first.
func (o opener) shipped(name string) []string {
	m := o.machine
	home, _ := m.Resolve(o.backend)
	name = strings.TrimPrefix(name, "@rpath/")
	copies := slices.Concat(o.shipment.Copies(m, name), m.Below(path.Dir(home), name))
	// Among very many builds, one that has its own copy is not weighed against all the others'.
	const manyCopies = 64
	if own := path.Join(path.Dir(o.backend), name); len(copies) > manyCopies && m.Exists(own) {
		copies = []string{own}
	}
	copies = slices.DeleteFunc(m.Distinct(copies), func(file string) bool {
		return slices.Contains([]string{"stubs", "compat"}, path.Base(path.Dir(file)))
	})
	lists.Sort(copies, func(a, b string) int {
		return locate.Nearness(b, o.backend) - locate.Nearness(a, o.backend)
	})
	return copies
}

// strayed reports whether the loader found another copy of a library than the one that the backend came with.
func (o opener) strayed(library *loader.Library) bool {
	if !o.preferOwn {
		return false
	}
	// Windows looks in its own folders and in PATH, and never beside a DLL.
	if passedOverOnWindows(o.machine, library, path.Dir(o.backend)) {
		return true
	}
	product := gpulib.Of(library.Name).Product
	if !backend.IsPartOfApplication(library.Name) && product != gpulib.CUDAToolkit && product != gpulib.ROCm {
		return false
	}
	copies := o.shipped(library.Name)
	return len(copies) > 0 && machine.Within(o.backend, path.Dir(copies[0])) &&
		!o.machine.SameFile(library.Path, copies[0])
}
