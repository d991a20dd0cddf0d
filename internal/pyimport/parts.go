package pyimport

import (
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/locate"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// optionalParts mark the files that no package needs in order to use the GPU.
var optionalParts = []string{
	"/test/", "/tests/", "/testing/", "/examples/", "/stubs/", "_test.", "cufile_rdma", "providers_tensorrt",
	"providers_nv_tensorrt", "cupti", "nvperf",
}

// Parts returns the files that bring the package's GPU code into a process:
// its modules that reach some, and its libraries that do and that nothing else of it links.
func (i Importer) Parts() []python.Library {
	p, fold, own := i.Package, i.Machine.Fold, i.ownLibraries()
	reaching := map[string]bool{}
	for _, other := range p.Dependencies {
		for _, l := range other.Libraries {
			reaching[fold(path.Base(l.Path))] = isGPUPart(l) && other.Name != i.Env.Host.Name
		}
	}
	reaches := func(l python.Library) bool {
		isReaching := func(need string) bool { return reaching[fold(need)] }
		return isGPUPart(l) || slices.ContainsFunc(l.File.Needs, isReaching)
	}
	linked := map[string]bool{}
	for grew := true; grew; {
		grew = false
		for _, l := range own {
			if name := fold(path.Base(l.Path)); !reaching[name] && reaches(l) {
				reaching[name], reaching[l.File.Soname], grew = true, true, true
			}
			for _, need := range l.File.Needs {
				linked[fold(need)] = true
			}
		}
	}
	return slices.DeleteFunc(own, func(l python.Library) bool {
		isLinked := linked[fold(path.Base(l.Path))] || linked[l.File.Soname]
		isVendored := strings.HasSuffix(path.Dir(l.Path), ".libs")
		return !reaches(l) || !l.IsModule() && (isLinked || isVendored)
	})
}

// ownLibraries returns those of the package's libraries that this Python can load and that it may need.
func (i Importer) ownLibraries() []python.Library {
	p := i.Package
	return lists.Without(p.Libraries, func(l python.Library) bool {
		below := strings.TrimPrefix(l.Path, path.Dir(p.Site))
		optional := words.ContainsAny(below, optionalParts...) || words.ContainsAny(below, i.recipe.Optional...)
		return l.File == nil || !i.Env.Importable(l) || optional
	})
}

// OpenParts loads a package whose code we do not know. It is taken to load
// first whatever it ships or requires, and to choose well among its parts.
func (i Importer) OpenParts() {
	if i.Package.LinksHost && !i.ImportHost() {
		return
	}
	i.assumeFolders()
	parts := i.Parts()
	if rest := lists.Without(parts, i.missesHost); len(rest) < len(parts) {
		// Bindings for the host are optional in a package that has other parts and does not require it.
		parts = rest
		if len(rest) == 0 || i.Package.NeedsHost {
			i.Lack(Host, i.Env.Host.Name)
			return
		}
	}
	if len(parts) > 1 {
		parts = i.choose(parts)
	}
	for _, part := range parts {
		i.Preload(i.suppliesFor(part.Path)...)
		i.OpenOwn(part.Path)
	}
}

// Binds reports whether a file would load with every symbol found, as ctypes demands.
func (i Importer) Binds(file string) bool {
	load := i.Try(file)
	return len(load.Problems) == 0 && len(load.Undefined()) == 0
}

// Try loads a file into a copy of the process, after what the package ships for it.
func (i Importer) Try(file string) *loader.Load {
	process := i.Process.Clone()
	for _, first := range i.suppliesFor(file) {
		process.Open(first, loader.OpenOptions{})
	}
	options := i.AsOwn()
	options.Path = i.Package.OnPath
	load := process.Open(file, options)
	i.ExcuseRuntime(load)
	return load
}

// suppliesFor returns the shipped libraries to load before a file. On Windows, added folders take their place.
func (i Importer) suppliesFor(file string) []string {
	if i.OnWindows() {
		return nil
	}
	return locate.Supply(i.Process, file, i.shipped, nil)
}

// shipped returns the copies of a library in the package and in those that it requires.
func (i Importer) shipped(name string) (copies []string) {
	for _, p := range i.Package.WithDependencies() {
		for _, l := range p.Libraries {
			if l.File != nil && path.Base(l.Path) == name && !strings.Contains(l.Path, "/stubs/") {
				copies = append(copies, l.Path)
			}
		}
	}
	return copies
}

// choose drops the parts that look like alternatives to one that suits this
// machine: for another vendor, another CUDA or another GPU, or plug-ins beside a module.
func (i Importer) choose(parts []python.Library) []python.Library {
	fails := func(part python.Library) bool { return len(i.Try(part.Path).Problems) > 0 }
	loading := lists.Without(parts, fails)
	parts = slices.DeleteFunc(parts, func(part python.Library) bool {
		standsIn := func(other python.Library) bool {
			return !part.IsModule() || withoutDigits(other.Path) == withoutDigits(part.Path)
		}
		otherAPI := part.API != "" && part.API != i.Package.BuiltFor.API
		return otherAPI || !slices.Contains(loading, part) && slices.ContainsFunc(loading, standsIn)
	})
	if !slices.ContainsFunc(parts, func(part python.Library) bool {
		return i.Fit(part.Path) == compat.Native || i.Fit(part.Path) == compat.JIT
	}) {
		return parts
	}
	return slices.DeleteFunc(parts, func(part python.Library) bool { return i.Fit(part.Path) == compat.None })
}

func withoutDigits(text string) string {
	return strings.Join(words.SplitAny(text, "0123456789"), "")
}

// Fit says how a file's own code suits the first NVIDIA GPU, whatever the driver. It is "" if there is none of either.
func (i Importer) Fit(file string) compat.Fit {
	gpus := i.System.Own(gpuapi.Of(report.CUDA).Vendor)
	if len(gpus) == 0 {
		return ""
	}
	if code, err := i.Machine.Code(file); err == nil {
		if cover := (compat.CUDATarget{SM: gpus[0].SM, Tegra: gpus[0].Tegra}).Cover(code); cover.Total > 0 {
			return cover.Fit
		}
	}
	return ""
}

// isGPUPart leaves out the plug-ins for graphics APIs that toolkits for windows and video carry.
func isGPUPart(l python.Library) bool {
	return l.API == report.CUDA || l.API == report.ROCm || l.API != "" && l.IsModule()
}
