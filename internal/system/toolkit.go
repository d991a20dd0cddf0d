package system

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/report"
)

// A Toolkit is one installation of CUDA or ROCm.
type Toolkit struct {
	API report.API
	// Home is its folder, with links followed.
	Home string
	// Version comes from its files, never from its folder's name. It is zero if they do not say.
	Version compat.Version
	// SelectedBy names the pointers that lead to it, and ByLoader if the loader takes its runtime.
	SelectedBy []string
}

// The things that select a toolkit, besides variables and links.
const (
	ByNVCC   = "nvcc on PATH"
	ByLoader = "the loader"
)

// A Pointer is a variable, link or program by which software finds a toolkit.
type Pointer struct {
	API report.API
	// Name is a variable's name, a link such as /usr/local/cuda, or ByNVCC.
	Name string
	// Target is the folder that it names, which need not exist.
	Target string
}

// Pointers returns the pointers that are set, in the order that most software tries them.
func (s *System) Pointers() []Pointer {
	m := s.Machine
	var pointers []Pointer
	variable := func(api report.API, name string) {
		if value := m.Getenv(name); value != "" {
			pointers = append(pointers, Pointer{api, name, m.Tidy(value)})
		}
	}
	link := func(api report.API, name string) {
		if _, err := m.Lstat(name); err == nil {
			pointers = append(pointers, Pointer{api, name, name})
		}
	}
	if !s.KnowsSoftware() {
		return nil
	}
	variable(report.CUDA, "CUDA_HOME")
	variable(report.CUDA, "CUDA_PATH")
	if nvcc := m.LookPath("nvcc"); nvcc != "" {
		nvcc, _ = m.Resolve(nvcc) // it was just found
		pointers = append(pointers, Pointer{report.CUDA, ByNVCC, path.Dir(path.Dir(nvcc))})
	}
	if s.Is(machine.Windows) {
		variable(report.ROCm, "HIP_PATH")
		return pointers
	}
	link(report.CUDA, gpuapi.CUDALink)
	variable(report.ROCm, "ROCM_PATH")
	link(report.ROCm, gpuapi.ROCmLink)
	return pointers
}

// Toolkits returns every installation of CUDA and then of ROCm, those that a pointer leads to first.
func (s *System) Toolkits() []*Toolkit {
	if !s.KnowsSoftware() {
		return nil
	}
	return lists.FlatMap(gpuapi.Compute(), s.toolkitsOf)
}

func (s *System) toolkitsOf(api report.API) []*Toolkit {
	var toolkits []*Toolkit
	add := func(dir string, selectors ...string) {
		found := s.ToolkitAt(api, dir)
		if found == nil {
			return
		}
		i := slices.IndexFunc(toolkits, func(t *Toolkit) bool { return t.Home == found.Home })
		if i < 0 {
			i, toolkits = len(toolkits), append(toolkits, found)
		}
		toolkits[i].SelectedBy = append(toolkits[i].SelectedBy, selectors...)
	}
	for _, p := range s.Pointers() {
		if p.API == api {
			add(p.Target, p.Name)
		}
	}
	if prefix := s.Machine.Getenv("CONDA_PREFIX"); prefix != "" {
		add(prefix)
	}
	places := gpuapi.Of(api).Toolkit.Places
	if s.Is(machine.Windows) {
		places = nil
		for _, home := range s.WindowsHomes(api) {
			add(home)
		}
	}
	for _, pattern := range places {
		for _, dir := range s.Machine.Glob(pattern) {
			add(dir)
		}
	}
	// Environment modules put toolkits anywhere.
	for dir := range strings.SplitSeq(s.Machine.Getenv(loader.ViaLibraryPath), ":") {
		if path.IsAbs(dir) && !strings.Contains(dir, "-packages/") {
			home, _, _ := strings.Cut(path.Dir(path.Clean(dir)), "/targets/")
			add(home)
		}
	}
	for _, t := range toolkits {
		if s.loads(t) {
			t.SelectedBy = append(t.SelectedBy, ByLoader)
		}
	}
	return toolkits
}

// ToolkitAt returns the toolkit whose home is dir, without what selects it, or nil if dir holds none.
func (s *System) ToolkitAt(api report.API, dir string) *Toolkit {
	home, err := s.Machine.Resolve(dir)
	if err != nil || home == "/" {
		return nil
	}
	t := &Toolkit{API: api, Home: home}
	// A version file alone shows nothing: an uninstalled toolkit often leaves it behind.
	switch hasRuntime := s.RuntimeOf(t) != ""; {
	case api == report.ROCm && (hasRuntime || s.hipSDKVersion(t) != ""): // on Windows the driver has the runtime
		t.Version = s.rocmVersion(t)
	case api == report.CUDA && (hasRuntime || s.hasCompiler(t)):
		t.Version = s.cudaVersion(t)
	default:
		return nil
	}
	return t
}

func (s *System) hasCompiler(t *Toolkit) bool {
	return s.hasAny(t.Home, "/bin/nvcc", "/bin/nvcc.exe", "/nvvm/libdevice") || len(s.Parts(t, "libnvrtc.so.*")) > 0
}

// runtimeName returns the name of the toolkit's runtime library, without a version.
func (t *Toolkit) runtimeName() string { return "lib" + gpuapi.Of(t.API).Toolkit.Parts[0] + ".so" }

func (t *Toolkit) String() string {
	return strings.TrimSpace(t.API.Title()+" "+t.Version.String()) + " in " + t.Home
}

// Parts returns the toolkit's libraries whose names match a pattern, the shortest name in each folder first.
func (s *System) Parts(t *Toolkit, pattern string) []string {
	if s.Is(machine.Windows) {
		return s.dllParts(t, pattern)
	}
	var files []string
	for _, dir := range [...]string{"lib64", "lib", "targets/*/lib", "lib/*-linux-gnu", "nvvm/lib64"} {
		files = append(files, s.Machine.Below(t.Home, dir+"/"+pattern)...)
	}
	return lists.Where(files, s.Machine.Exists)
}

// RuntimeOf returns the path of a toolkit's runtime library, by its soname, or "".
func (s *System) RuntimeOf(t *Toolkit) string { return cmp.Or(s.Parts(t, t.runtimeName()+".*")...) }

// loads reports whether a program that asks for the toolkit's runtime by name gets this one.
func (s *System) loads(t *Toolkit) bool {
	own := s.RuntimeOf(t)
	if own == "" {
		return false
	}
	got := s.Finds(path.Base(own))
	return got != nil && s.Machine.SameFile(own, got.Path)
}

// Libdevice returns the bitcode that a toolkit's NVVM links with, or "".
func (s *System) Libdevice(t *Toolkit) string {
	for _, dir := range [...]string{"nvvm/libdevice", "lib", "lib/nvidia-cuda-toolkit/libdevice"} {
		if files := s.Machine.Below(t.Home, dir+"/libdevice.*.bc"); len(files) > 0 {
			return files[0]
		}
	}
	return ""
}
