package workload

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/backend"
	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/gpucode"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/report"
)

// Finish opens what the libraries would open by name, and finds the stacks of
// the APIs that the files show and of any others given.
func (w *Workload) Finish(apis ...report.API) *Workload {
	for _, library := range w.Libraries() {
		for _, name := range w.openedBy(library) {
			if w.Process.Find(name) == nil {
				w.Open(name, loader.OpenOptions{By: library, Folders: w.HostFolders})
			}
		}
	}
	for _, api := range gpuapi.Compute() {
		if user, uses := w.userOf(api); uses && !slices.Contains(w.Spared, api) || slices.Contains(apis, api) {
			w.addStack(api, user)
		}
	}
	for _, api := range apis {
		if api != report.CPU && w.Stack(api) == nil {
			w.addStack(api, nil)
		}
	}
	return w
}

func (w *Workload) addStack(api report.API, user *loader.Library) {
	var driver *loader.Library
	for _, library := range w.Libraries() {
		if gpuapi.Of(api).Entry.Matches(library.Name) || api == report.CUDA && library.File.Soname == gpulib.Libcuda {
			driver = library
		}
	}
	// The CUDA runtime does not link the driver: it opens it, so that programs start without one.
	if name := w.driverName(user); driver == nil && api == report.CUDA && !w.Misses(name) {
		driver = w.Open(name, loader.OpenOptions{By: user}).Root
		w.Loads[len(w.Loads)-1].Late = true
	}
	w.Stacks = append(w.Stacks, w.system.Stack(api, driver))
}

// driverName is the usual one, unless the question is about a node itself, which keeps its driver for containers.
func (w *Workload) driverName(user *loader.Library) string {
	switch {
	case w.system.Loader.Format == object.PE && w.system.KnowsSoftware(), user != nil && user.File.Format == object.PE:
		return gpulib.NVCUDA
	case !w.Route:
		return gpulib.Libcuda
	}
	return cmp.Or(w.system.DriverFile(gpulib.Libcuda), gpulib.Libcuda)
}

// ForWindows reports whether the workload's files are Windows' own kind, whatever the machine is.
func (w *Workload) ForWindows() bool {
	isPE := func(load Load) bool { return load.Root != nil && load.Root.File.Format == object.PE }
	return slices.ContainsFunc(w.Loads, isPE)
}

// Misses reports whether a load has failed for a library of that name.
func (w *Workload) Misses(name string) bool {
	for problem := range w.Problems() {
		if strings.EqualFold(problem.Name, name) {
			return true
		}
	}
	return false
}

// userOf reports whether the workload computes with an API, and which library calls the driver.
func (w *Workload) userOf(api report.API) (user *loader.Library, uses bool) {
	belongs := func(name string) bool { return gpulib.APIOf(name) == api && gpulib.NeedsGPU(name) }
	for _, library := range w.Libraries() {
		hasCode := gpuapi.OfCode(library.File) == api
		if hasCode || belongs(library.Name) || slices.ContainsFunc(library.File.Needs, belongs) {
			if user == nil || strings.HasPrefix(strings.TrimPrefix(path.Base(library.Name), "lib"), "cudart") {
				user = library
			}
		}
	}
	for _, file := range w.CodeFiles {
		if code, err := w.system.Machine.Code(file); err == nil {
			ofAPI := func(t gpucode.Target) bool { return (t.Kind == gpucode.AMDGPU) == (api == report.ROCm) }
			uses = uses || slices.ContainsFunc(code.Targets(), ofAPI)
		}
	}
	return user, uses || user != nil
}

// isMetal reports whether a library is Metal's framework.
func isMetal(library *loader.Library) bool {
	return gpuapi.Of(report.Metal).Entry.Matches(library.Name)
}

// UsesMetal reports whether one of the workload's libraries links Metal.
func (w *Workload) UsesMetal() bool { return slices.ContainsFunc(w.Libraries(), isMetal) }

// openedBy returns the libraries that a vendor's library opens by name and
// cannot work without. No header shows them.
func (w *Workload) openedBy(library *loader.Library) []string {
	known := gpulib.Of(NameOf(library))
	switch known.Stem {
	case "nvrtc":
		return w.builtins(library)
	case "cudnn":
		if w.Package != nil && w.Package.SkipsCuDNN {
			return nil
		}
		parts := gpulib.CuDNNParts(library.File.OS, known.Version.Major())
		// Only some releases of cuDNN 8 ask for it.
		if zlib := "zlibwapi.dll"; known.Version.Major() == 8 && len(library.File.Strings(".rdata", zlib)) > 0 {
			parts = append(parts, zlib)
		}
		return parts
	}
	return nil
}

// NameOf returns the name that a library answers to. A DLL has none but its file's.
func NameOf(library *loader.Library) string {
	if library.File.Format == object.PE {
		return path.Base(library.Path)
	}
	return library.File.Soname
}

// builtins names the part of NVRTC that must be of its very minor version.
func (w *Workload) builtins(nvrtc *loader.Library) []string {
	const stem = "libnvrtc-builtins.so."
	if nvrtc.File.Format == object.PE {
		return slices.DeleteFunc(nvrtc.File.Strings(".rdata", "nvrtc-builtins64_"), func(text string) bool {
			known := gpulib.Of(text)
			return known.Stem != "nvrtc-builtins" || known.Version.IsZero()
		})
	}
	file, _ := w.system.Machine.Resolve(nvrtc.Path)
	version := strings.Split(strings.TrimPrefix(path.Base(file), "libnvrtc.so."), ".")
	if len(version) == 3 && !strings.HasPrefix(version[0], "lib") {
		return []string{stem + version[0] + "." + version[1]} // saves searching 100 MB
	}
	for text := range nvrtc.File.EachString(".rodata", stem) {
		_, version, _ := strings.Cut(text, stem)
		if _, ok := compat.ParseVersion(version); ok {
			return []string{stem + version}
		}
	}
	return nil
}

// Passengers returns the ggml backends that the workload links and does without.
func (w *Workload) Passengers() []backend.Linked {
	if len(w.Spared) == 0 {
		return nil
	}
	return lists.Where(backend.LinkedAmong(w.Libraries()), func(l backend.Linked) bool {
		return slices.Contains(w.Spared, l.API)
	})
}
