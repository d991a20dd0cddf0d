package pyimport

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/python"
)

// Find loads a library as cuda-pathfinder would, and returns it or nil.
func (i Importer) Find(finder *python.Pathfinder, stem string) *loader.Library {
	file := finder.Locate(i.Process, stem)
	if file == "" {
		return nil
	}
	for _, first := range finder.LoadsFirst(stem) {
		i.Find(finder, first)
	}
	i.AddFolders(path.Dir(file))
	i.Preload(file)
	return i.Process.Find(file)
}

// FindOrMiss is Find for a library that the package needs. If there is none, that of its own major is missing.
func (i Importer) FindOrMiss(finder *python.Pathfinder, stem string) *loader.Library {
	library := i.Find(finder, stem)
	if library == nil && finder.Locate(i.Process, stem) == "" {
		i.OpenLate(cmp.Or(i.CUDAName(stem), finder.Names(stem)[0]))
	}
	return library
}

// CuDNN names the cuDNN that a package declares, or else the one of its makers' builds, which moved from 8 to 9 with a
// release.
func (i Importer) CuDNN(nineSince string) string {
	usual := 9
	if i.Package.Before(nineSince) {
		usual = 8
	}
	return gpulib.CuDNN(cmp.Or(i.Package.CuDNN, usual)).On(string(i.Env.OS))
}

// OpenAll is OpenLate for several names, of which it skips the empty ones.
func (i Importer) OpenAll(names []string) {
	for _, name := range names {
		if name != "" {
			i.OpenLate(name)
		}
	}
}

// LeadsToWheels reports whether a file's own search path names NVIDIA's wheels.
func (i Importer) LeadsToWheels(name string) bool {
	file, err := i.Machine.Object(name)
	inWheel := func(dir string) bool { return strings.Contains(dir, "/nvidia/") }
	return err == nil && slices.ContainsFunc(slices.Concat(file.RPath, file.RunPath), inWheel)
}

// OpenBy opens each name for the first of some loaded files that finds it. A RUNPATH comes after LD_LIBRARY_PATH.
func (i Importer) OpenBy(callers, names []string) {
	for _, name := range names {
		finds := slices.IndexFunc(callers, func(caller string) bool {
			return i.Process.Clone().Open(name, loader.OpenOptions{By: i.Process.Find(caller)}).Root != nil
		})
		if name != "" {
			i.Open(name, loader.OpenOptions{By: i.Process.Find(callers[max(finds, 0)])})
		}
	}
}

// ByName returns the names of the libraries that the recipe opens.
func (i Importer) ByName() []string { return i.CUDANames(i.recipe.Opens...) }

// CUDAName names a library of the toolkit that the package was built for, or is "".
func (i Importer) CUDAName(stem string) string {
	return i.Env.CUDAName(stem, i.Package.BuiltFor.CUDA())
}

// CUDANames returns those of several such names that are known.
func (i Importer) CUDANames(stems ...string) []string {
	return lists.Except(lists.Map(stems, i.CUDAName), []string{""})
}

// InWheels returns the copies of a library in NVIDIA's wheels.
func (i Importer) InWheels(name string) []string {
	return i.Env.InWheels(i.Machine, name)
}

// PreloadWheels loads those of the libraries that are in NVIDIA's wheels.
func (i Importer) PreloadWheels(names []string) {
	for _, name := range names {
		if copies := i.InWheels(name); name != "" && len(copies) > 0 && i.Process.Find(name) == nil {
			i.Preload(copies[0])
		}
	}
}

// OpenLate opens a library that the package asks for only when it first computes.
func (i Importer) OpenLate(name string) *loader.Library {
	load := i.Open(name, loader.OpenOptions{})
	i.Loads[len(i.Loads)-1].Late = true
	return load.Root
}

// Preload opens files by their paths. They are not the package's own, so they count as loaded by the interpreter.
func (i Importer) Preload(files ...string) {
	for _, file := range files {
		known := gpulib.Of(file)
		if file != "" && i.Process.Find(file) == nil && known.Product != gpulib.NVIDIADriver {
			i.Open(file, loader.OpenOptions{
				By: i.interpreter.start.Root, Global: true,
				Search: loader.SearchDefaultDirs, Folders: i.Package.DLLFolders,
			})
		}
		// The wheel of NVRTC 13.0 has no RUNPATH, so torch and cuda-pathfinder load its builtins for it.
		if known.Stem == "nvrtc" {
			i.PutOnPath(path.Dir(file))
			i.Preload(i.Machine.Below(path.Dir(file), "libnvrtc-builtins.so.13.0")...)
		}
	}
}

// OpenPlainDriver follows a package that asks for libcuda.so before libcuda.so.1. If that is another file, it then also
// answers to the usual name, for the whole process.
func (i Importer) OpenPlainDriver() {
	found := func(name string) (file string) {
		if library := i.Process.Clone().Open(name, loader.OpenOptions{}).Root; library != nil {
			file, _ = i.Machine.Resolve(library.Path)
		}
		return file
	}
	if plain := found(gpulib.PlainLibcuda); plain != "" && plain != found(gpulib.Libcuda) {
		i.OpenLate(gpulib.PlainLibcuda)
	}
}

// PreloadShipped loads a library of the package's, or of one that it requires, after those of theirs that it needs.
func (i Importer) PreloadShipped(file string) { i.Preload(append(i.suppliesFor(file), file)...) }

// OpenOwn loads a file of the package's own.
func (i Importer) OpenOwn(file string) *loader.Load {
	load := i.Open(file, i.AsOwn())
	i.ExcuseRuntime(load)
	return load
}

// ImportStandard loads a compiled module of Python's own library, where the interpreter does not have it built in.
// Those of conda's Python bring conda's libraries, which then serve whatever else needs one of those names.
func (i Importer) ImportStandard(module string) {
	for _, file := range i.Machine.Below(i.Env.Base, "lib/python"+i.Env.Version+"/lib-dynload/"+module+".*.so") {
		i.Process.Open(file, loader.OpenOptions{By: i.interpreter.start.Root})
	}
}
