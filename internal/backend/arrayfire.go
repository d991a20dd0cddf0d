package backend

import (
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/report"
)

var arrayFireFamily = Family{
	Name: report.ArrayFire, Installed: true, Variables: []string{"AF_PATH"}, Prefixes: []string{"AF_"},
	find: findArrayFire,
}

// The backends, with their values of af_backend (af/defines.h).
var arrayFireBackends = [...]struct {
	name  string
	api   report.API
	value int
}{
	{"cuda", report.CUDA, 2},
	{"oneapi", report.SYCL, 8},
	{"opencl", report.OpenCL, 4},
	{"cpu", report.CPU, 1},
}

func findArrayFire(s *search) (offer Offer, err error) {
	unified := s.arrayFireFiles("af")
	// libaf, the unified library, opens each backend, and looks beyond the application's folders for it.
	beyond := len(unified) > 0 || s.Family == report.ArrayFire
	for _, b := range arrayFireBackends {
		stem := "af" + b.name
		names := s.arrayFireFiles(stem)
		// An imagined machine has nothing but the folders.
		if beyond && s.KnowsSoftware() {
			name := s.arrayFireName(stem)
			names = append(names, s.onSearchPath(name, unified)...)
			for _, dir := range s.unifiedFolders(b.name) {
				if s.Machine.Exists(path.Join(dir, name)) {
					names = append(names, path.Join(dir, name))
				}
				offer.Searched = lists.AppendNew(offer.Searched, dir)
			}
		}
		if len(names) == 0 {
			offer.Absent = append(offer.Absent, stem)
		}
		for _, name := range s.Machine.Distinct(names) {
			offer.Candidates = append(offer.Candidates, &Candidate{
				Name: stem, API: b.api, Path: name, Test: wire.Request{Task: wire.ArrayFire},
				Constant: &report.EnumValue{Name: "AF_BACKEND_" + strings.ToUpper(b.name), Value: b.value},
				Defect:   lacking(s.Machine, name, "install ArrayFire again", "af_get_device_count"),
			})
		}
	}
	if !beyond && len(offer.Candidates) == 0 {
		return Offer{}, nil
	}
	return offer, nil
}

// arrayFireFiles returns the shipped libraries with a stem, whatever their version and platform.
func (s *search) arrayFireFiles(stem string) []string {
	hasStem := func(base string) bool { return strings.HasPrefix(strings.TrimPrefix(base, "lib"), stem+".") }
	return s.forThisRuntime(s.named(hasStem))
}

// arrayFireName returns the name that the unified library asks for.
func (s *search) arrayFireName(stem string) string {
	switch s.Machine.OS {
	case machine.Windows:
		return stem + ".dll"
	case machine.MacOS:
		return "lib" + stem + ".3.dylib"
	}
	return "lib" + stem + ".so.3"
}

// onSearchPath returns what the loader gives the unified library for a bare name,
// unless it has strayed into the current folder through a relative entry.
func (s *search) onSearchPath(name string, unified []string) []string {
	process := s.Bare()
	options := loader.OpenOptions{Keep: true}
	if len(unified) > 0 {
		options.By = process.Open(unified[0], options).Root
	}
	found := process.Open(name, options).Root
	if found == nil {
		return nil
	}
	m := s.Machine
	listed := func(entry string) bool { return m.IsAbs(entry) && m.Tidy(entry) == m.Dir }
	inCurrent := path.Dir(m.Tidy(found.Path)) == m.Dir
	if inCurrent && !slices.ContainsFunc(m.SplitList(m.Getenv(s.Loader.PathVariable())), listed) {
		return nil
	}
	return []string{found.Path}
}

// unifiedFolders returns where the unified library looks next (src/api/unified/symbol_manager.cpp),
// less the places that depend on the current folder.
func (s *search) unifiedFolders(backend string) []string {
	m := s.Machine
	var dirs []string
	below := func(variable string, rest ...string) {
		for _, sub := range rest {
			if home := m.Getenv(variable); m.IsAbs(home) {
				dirs = append(dirs, path.Join(m.Tidy(home), sub))
			}
		}
	}
	below("AF_BUILD_PATH", "src/backend/"+backend)
	below("AF_PATH", "lib", "lib64")
	below("AF_BUILD_LIB_CUSTOM_PATH", ".")
	if m.OS == machine.Windows {
		below("ProgramFiles", "ArrayFire/lib", "ArrayFire/v3/lib")
		return dirs
	}
	return append(dirs, "/opt/arrayfire-3/lib", "/opt/arrayfire/lib", "/usr/local/lib", "/usr/local/arrayfire/lib")
}

// IsArrayFireCPU reports whether a file is named as ArrayFire's backend for the CPU is.
func IsArrayFireCPU(name string) bool { return strings.HasPrefix(stemOf(name)+".", "afcpu.") }
