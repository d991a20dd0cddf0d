package system

import (
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/input"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/words"
)

// EnvironmentModule returns the loaded environment module that put a folder in a variable, or "".
func (s *System) EnvironmentModule(variable, dir string) string {
	m := s.Machine
	names, files := strings.Split(m.Getenv("LOADEDMODULES"), ":"), strings.Split(m.Getenv("_LMFILES_"), ":")
	// A module's file spells out the folder, or a prefix to which it adds lib64 or the like.
	const leastDepth = 2
	for home := path.Clean(dir); strings.Count(home, "/") >= leastDepth && home != "/usr/local"; home = path.Dir(home) {
		for i, file := range files[:min(len(files), len(names))] {
			if input.Modulefile.Read(m, file, variable, home) {
				return names[i]
			}
		}
	}
	// Others compute it from their own name and version.
	plain := func(text string) string { return strings.ToLower(strings.ReplaceAll(text, "-", "/")) }
	return lists.First(names, func(name string) bool {
		return strings.Contains(name, "/") && strings.Contains(plain(dir)+"/", "/"+plain(name)+"/")
	})
}

// A LoadableModule is an environment module that puts folders in LD_LIBRARY_PATH.
type LoadableModule struct {
	Name    string
	Folders []string
}

// LoadableModules returns those in MODULEPATH that GPU software tends to need, the last in the alphabet first. A site
// may have thousands of others, on a slow file system.
func (s *System) LoadableModules() (modules []LoadableModule) {
	const most = 200
	m := s.Machine
	for _, root := range s.listed(m.Getenv("MODULEPATH")) {
		root = m.Tidy(root)
		files := slices.Concat(m.Below(root, "*"), m.Below(root, "*/*"), m.Below(root, "*/*/*"))
		for _, file := range slices.Backward(files) {
			name := strings.TrimSuffix(strings.TrimPrefix(file, root+"/"), ".lua")
			if len(modules) == most || strings.Contains(name, "/.") || m.IsDir(file) ||
				!words.ContainsAny(strings.ToLower(name),
					"cuda", "cudnn", "nccl", "nvhpc", "nvshmem", "tensor", "rocm", "oneapi", "gcc", "mpi",
					"blas", "mkl") {
				continue
			}
			if folders := input.Modulefile.Libraries(m, file); len(folders) > 0 {
				modules = append(modules, LoadableModule{name, folders})
			}
		}
	}
	return modules
}

// ModulesWith returns the modules that put some folders in LD_LIBRARY_PATH, or nil unless each has one.
func (s *System) ModulesWith(folders []string) (names []string) {
	modules := s.LoadableModules()
	for _, dir := range folders {
		module, found := lists.Find(modules, func(module LoadableModule) bool {
			return slices.ContainsFunc(module.Folders, func(own string) bool {
				return s.Machine.IsDir(own) && s.Machine.SameFile(own, dir)
			})
		})
		if !found {
			return nil
		}
		names = lists.AppendNew(names, module.Name)
	}
	return names
}
