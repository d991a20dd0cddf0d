package backend

import (
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/probe/ggml"
	"github.com/gpuready/gpuready/report"
)

// What a program built on ggml does by itself, which a check of its files must allow for.

// HostFinds reports whether the application that ships a file sees to it that the file finds a library in its folders,
// whatever the file's own search path says. PlugIn means that the file is a ggml backend that libggml opens.
func HostFinds(file string, plugIn bool, library string) bool {
	return plugIn && (IsBase(library) || IsOllamas(file)) || runtimeOf(file) != "" && IsPartOfApplication(library)
}

// IsOllamas reports whether a backend lies in ollama's folder or in one just below. That program puts both on the
// search path, and has a CPU backend built in.
func IsOllamas(file string) bool {
	dir := path.Dir(file)
	return strings.HasSuffix(dir, "/lib/ollama") || strings.HasSuffix(path.Dir(dir), "/lib/ollama")
}

// OpensItsCPU reports whether a file is a libggml that takes even its CPU backend from a plug-in.
func OpensItsCPU(m *machine.Machine, name string) bool {
	if !registryLayer.names(name) {
		return false
	}
	file, err := m.Object(name)
	return err == nil && file.Exports(ggml.LoadBackend) && !file.Exports("ggml_backend_cpu_reg") &&
		!slices.ContainsFunc(file.Needs, func(need string) bool { return strings.Contains(need, "ggml-cpu") })
}

// LacksCPU returns the libggml among some libraries if it takes its CPU backend from a plug-in, and they have none.
// LLamaSharp's are a package of their own.
func LacksCPU(m *machine.Machine, libraries []string) string {
	isCPU := func(name string) bool {
		return slices.ContainsFunc(identify(m, name), func(c *Candidate) bool { return c.API == report.CPU })
	}
	registry := lists.First(libraries, func(name string) bool { return runtimeOf(name) == "" && OpensItsCPU(m, name) })
	if registry == "" || slices.ContainsFunc(lists.Where(libraries, mayHoldGGML), isCPU) {
		return ""
	}
	return registry
}

// OpenedBy returns the backends that a program will open by itself: those beside it, or ollama's.
func OpenedBy(m *machine.Machine, program string) []string {
	program, _ = m.Resolve(program) // it was found
	dir := path.Dir(program)
	if own := path.Dir(dir) + "/lib/ollama"; path.Base(program) == "ollama" && m.IsDir(own) {
		return []string{own}
	}
	file, err := m.Object(program)
	if err != nil || !slices.ContainsFunc(file.Needs, IsPartOfApplication) || len(m.Below(dir, "libggml-*.so")) == 0 {
		return nil
	}
	return []string{dir}
}
