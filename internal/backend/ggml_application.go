package backend

import (
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/probe/ggml"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/report"
)

// A layer is a library above ggml's backends, known by its name or else by a function.
type layer struct{ stem, function string }

var (
	registryLayer = layer{"ggml", ggml.CountBackends}
	// Of two applications in one folder, a plan is for the first.
	applicationLayers = [...]layer{{"llama", ggml.InitLlama}, {"whisper", "whisper_full"}}
)

// names reports whether a file has the layer's name, whatever follows a dot, as in libllama.vulkan.b6301.so.
func (l layer) names(file string) bool {
	stem, _, _ := strings.Cut(stemOf(file), ".")
	return stem == l.stem && !IsAddOn(file) && !namedAsBackend(file)
}

// among returns the layer's library in one folder's, or "".
func (l layer) among(m *machine.Machine, libraries []string) string {
	if named := m.Distinct(lists.Where(libraries, l.names)); len(named) > 0 {
		return named[0]
	}
	// A system's folder has too many to read them all.
	const manyLibraries = 64
	return lists.First(libraries, func(name string) bool {
		if IsAddOn(name) || len(libraries) > manyLibraries && !mayHoldGGML(name) {
			return false
		}
		// One that links no ggml has its own built in, and takes no backend from this folder.
		file, err := m.Object(name)
		return err == nil && slices.ContainsFunc(file.Needs, isOfGGML) && file.Exports(l.function)
	})
}

// Calls returns what an application must call once it has opened a plan's libraries.
func Calls(m *machine.Machine, plan *report.Plan) []report.Call {
	exports := func(library, function string) bool {
		file, err := m.Object(library)
		return err == nil && file.Exports(function)
	}
	return ggml.Calls(wire.Request{Library: plan.Path, CPU: plan.CPU, Then: plan.Then}, m.OS == machine.Windows, exports)
}

// applicationAmong returns a folder's libggml, and then its libllama or libwhisper, as far as it has them.
func applicationAmong(m *machine.Machine, libraries []string) []string {
	application := ""
	for _, l := range applicationLayers {
		if application == "" {
			application = l.among(m, libraries)
		}
	}
	// Of several releases in one folder, the application's own is the one that it links.
	if file, err := m.Object(application); err == nil {
		linked := lists.Where(libraries, func(name string) bool {
			if !registryLayer.names(name) {
				return false
			}
			own, err := m.Object(name)
			return err == nil && slices.Contains(file.Needs, own.Soname)
		})
		if len(linked) > 0 {
			libraries = linked
		}
	}
	return lists.NonEmpty([]string{registryLayer.among(m, libraries), application})
}

// ApplicationOf returns what a plan opens after a backend: the application beside it, or else the one beside the
// libggml-base that it loads. ollama, Debian and node-llama-cpp keep backends in folders of their own.
func (o *Offer) ApplicationOf(c *Candidate, base string) []string {
	beside := o.Applications[path.Dir(c.Path)]
	switch {
	case c.Hosted:
		return nil
	case len(beside) == 0 && base != "":
		return o.Applications[path.Dir(base)]
	}
	return beside
}

// IsApplication reports whether a file is named as libggml, libllama or libwhisper is.
func IsApplication(name string) bool {
	return registryLayer.names(name) || slices.ContainsFunc(applicationLayers[:], func(l layer) bool {
		return l.names(name)
	})
}

// IsPartOfApplication reports whether a library is built together with those, so that no machine can supply it.
func IsPartOfApplication(name string) bool {
	return isOfGGML(name) || IsApplication(name) || slices.Contains([]string{"mtmd", "llama-common"}, stemOf(name))
}
