package python

import (
	"path"
	"strings"

	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/machine"
)

// CUDAName returns the name of a toolkit library in a major of CUDA, or "" if that is not known.
func (e *Environment) CUDAName(stem string, major int) string {
	return gpulib.InCUDA(stem, major).On(string(e.OS))
}

// NVVMName returns the name of NVVM, which is the same in every major.
func (e *Environment) NVVMName() string { return e.CUDAName("nvvm", 12) }

// LibraryName returns the name of a library that carries no version.
func (e *Environment) LibraryName(stem string) string {
	if e.OS == machine.Windows {
		return stem + ".dll"
	}
	return "lib" + stem + ".so"
}

// ModulePattern matches the extension modules of a name.
func (e *Environment) ModulePattern(name string) string {
	if e.OS == machine.Windows {
		return name + ".*pyd"
	}
	return name + ".*so"
}

// LibraryFolders returns where a toolkit or one of NVIDIA's wheels may keep its libraries, the likeliest first.
func (e *Environment) LibraryFolders() []string {
	if e.OS == machine.Windows {
		return []string{"bin/x64", "bin/x86_64", "bin"}
	}
	return []string{"lib64", "lib"}
}

// CondaRoot returns the folder of a conda environment that is laid out like a toolkit.
func (e *Environment) CondaRoot(prefix string) string {
	if e.OS == machine.Windows && prefix != "" {
		return path.Join(prefix, "Library")
	}
	return prefix
}

// InWheels returns the copies of a library in NVIDIA's wheels, in the order of sys.path.
func (e *Environment) InWheels(m *machine.Machine, name string) (copies []string) {
	for _, dir := range e.Path {
		for _, folder := range e.LibraryFolders() {
			copies = append(copies, m.Below(dir, path.Join("nvidia/*", folder, name))...)
		}
	}
	return copies
}

func (e *Environment) isLibrary(entry machine.Entry) bool { return e.isLibraryName(entry.Name) }

func (e *Environment) isLibraryName(name string) bool {
	if e.OS == machine.Windows {
		return strings.EqualFold(path.Ext(name), ".dll") || strings.EqualFold(path.Ext(name), ".pyd")
	}
	_, after, ok := strings.Cut(path.Base(name), ".so.")
	return strings.HasSuffix(name, ".so") || ok && strings.Trim(after, digits+".") == "" ||
		e.OS == machine.MacOS && strings.HasSuffix(name, ".dylib")
}
