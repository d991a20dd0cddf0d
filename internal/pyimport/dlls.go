package pyimport

import (
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/words"
)

// A StaleFolder is one that a variable leads a package to, and that is not there.
type StaleFolder struct{ Variable, Dir string }

// OnWindows reports whether the environment is one of Windows.
func (i Importer) OnWindows() bool { return i.Env.OS == machine.Windows }

// AsOwn returns the circumstances in which the package opens a file of its own.
func (i Importer) AsOwn() loader.OpenOptions {
	if order := i.Package.DLLSearch; order != loader.SearchDefaultDirs {
		return loader.OpenOptions{Search: order}
	}
	return loader.OpenOptions{Search: loader.SearchDefaultDirs, Folders: i.Package.DLLFolders}
}

// ExcuseRuntime takes as found the DLLs that come with an interpreter which cannot be read, as the Store's cannot.
func (i Importer) ExcuseRuntime(load *loader.Load) {
	if i.OnWindows() && i.interpreter.start.Root == nil {
		own := []string{"python3.dll", "vcruntime140", "python" + strings.ReplaceAll(i.Env.Version, ".", "")}
		load.Problems = slices.DeleteFunc(load.Problems, func(p loader.Problem) bool {
			return p.Kind == loader.Missing && words.HasAnyPrefix(strings.ToLower(p.Name), own...)
		})
	}
}

// AddFolders does as os.add_dll_directory does, for the folders that exist.
func (i Importer) AddFolders(dirs ...string) {
	p := i.Package
	for _, dir := range dirs {
		if i.OnWindows() && !slices.Contains(p.DLLFolders, dir) && i.Machine.IsDir(dir) {
			p.DLLFolders = append(slices.Clip(p.DLLFolders), dir)
		}
	}
}

// PutOnPath puts folders before PATH on Windows.
func (i Importer) PutOnPath(dirs ...string) {
	if i.OnWindows() {
		i.Package.OnPath = slices.Concat(dirs, i.Package.OnPath)
	}
}

// AddUnchecked adds folders of a toolkit without looking first, so that a missing one ends the import.
// It reports success.
func (i Importer) AddUnchecked(home Home, folders ...string) bool {
	for _, folder := range folders {
		dir := path.Join(i.Machine.Abs(home.Dir), folder)
		if home.Dir == "" {
			break
		} else if !i.Machine.IsDir(dir) {
			i.Package.Stale = StaleFolder{home.By, dir}
			return false
		}
		i.AddFolders(dir)
	}
	return true
}

// AddNewLayout adds the folder to which CUDA 13 moved its DLLs, if the package's source knows of it.
func (i Importer) AddNewLayout(source Source, home Home) {
	if home.Dir != "" && source.Mentions(`"x64"`, `\x64`, "/x64") {
		i.AddFolders(path.Join(i.Machine.Abs(home.Dir), "bin/x64"))
	}
}

// assumeFolders stands in for code that we do not know. It is taken to add the folders of what it ships or
// requires and, if it adds any by itself, those of the toolkit, of NVIDIA's wheels and of PATH.
func (i Importer) assumeFolders() {
	m, p := i.Machine, i.Package
	if !i.OnWindows() || p.DLLSearch != loader.SearchDefaultDirs || i.recipe.SetsDLLFolders {
		return
	}
	var tops []string
	for _, other := range p.WithDependencies() {
		for _, l := range other.Libraries {
			if !l.IsModule() {
				i.AddFolders(path.Dir(l.Path))
			}
			top, _, _ := strings.Cut(strings.TrimPrefix(l.Path, p.Site+"/"), "/")
			patterns := []string{top + "/*.py", top + "/*/__init__.py"}
			if other.BuiltFor.API != "" && other.Name != i.Env.Host.Name && !slices.Contains(tops, patterns[0]) {
				tops = append(tops, patterns...)
			}
		}
	}
	calls := []string{"add_dll_directory", "AddDllDirectory", "winmode", "LoadLibrary"}
	if !p.Needs("cuda-pathfinder") && !i.Source(tops...).Mentions(calls...) {
		return
	}
	for _, folder := range i.Env.LibraryFolders() {
		for _, variable := range [...]string{"CUDA_PATH", "HIP_PATH"} {
			if home := m.Getenv(variable); home != "" {
				i.AddFolders(path.Join(m.Abs(home), folder))
			}
		}
		i.AddFolders(i.InSite("nvidia/*/" + folder)...)
	}
	i.AddFolders(m.SplitList(m.Getenv("PATH"))...)
}
