package backend

import (
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/parallel"
	"github.com/gpuready/gpuready/internal/probe/ggml"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

const (
	// hostLink is how llamafile, before it took up ggml's registry, lent a backend its own functions.
	hostLink = "ggml_cuda_link"

	ggmlVulkanFilter = "GGML_VK_VISIBLE_DEVICES"
)

var ggmlFamily = Family{
	Name: report.GGML, Variables: []string{ggmlVulkanFilter}, Prefixes: []string{"GGML_"},
	find: findGGML,
}

func findGGML(s *search) (Offer, error) {
	s = s.withoutLeftovers()
	names := s.named(isOfGGML)
	hasGGML := byFolder(names)
	// Until mid-2024, ggml and its one backend were built into the application's library. In add-ons they still are.
	for _, name := range s.named(mayHoldGGML) {
		if hasGGML[path.Dir(name)] == nil || IsAddOn(name) && !isOfGGML(name) {
			names = append(names, name)
		}
	}
	offer, folders := Offer{Applications: map[string][]string{}}, byFolder(s.libraries)
	for dir := range byFolder(names) {
		offer.Applications[dir] = applicationAmong(s.Machine, folders[dir])
	}
	files := s.Machine.Distinct(s.forThisRuntime(names))
	offer.Candidates = slices.Concat(parallel.Map(files, func(name string) []*Candidate {
		return identify(s.Machine, name)
	})...)
	return offer, nil
}

// withoutLeftovers leaves out the libraries that a wheel still holds under their plain names, although its module
// links the private copies. One of those that is lost is kept by name, so that the loss is found.
func (s *search) withoutLeftovers() *search {
	beside := lists.First(s.libraries, func(l string) bool { return IsVendored(l) && isOfGGML(l) })
	if beside == "" {
		return s
	}
	for _, name := range s.named(mayHoldGGML) {
		module, err := s.Machine.Object(name)
		if err != nil || !IsPythonModule(name, module) {
			continue
		}
		linked := lists.First(module.Needs, func(need string) bool { return IsVendored(need) && IsApplication(need) })
		if linked != "" {
			rest := *s
			rest.libraries = lists.AppendNew(lists.Without(s.libraries, func(l string) bool {
				return IsPartOfApplication(l) && !IsVendored(l)
			}), path.Join(path.Dir(beside), linked))
			return &rest
		}
	}
	return s
}

// mayHoldGGML goes by a file's name.
func mayHoldGGML(name string) bool {
	return words.ContainsAny(strings.ToLower(path.Base(name)), "ggml", "llama", "whisper") || IsAddOn(name)
}

func byFolder(names []string) map[string][]string {
	folders := map[string][]string{}
	for _, name := range names {
		folders[path.Dir(name)] = append(folders[path.Dir(name)], name)
	}
	return folders
}

func namedAsBackend(name string) bool {
	return strings.Contains(strings.ToLower(path.Base(name)), "ggml-")
}

// identify returns the backends in a file. One that holds the whole of ggml has several, the CPU's last.
func identify(m *machine.Machine, name string) []*Candidate {
	k, ok := kind{}, false
	file, err := m.Object(name)
	if err == nil {
		k, ok = kindByContent(file)
	}
	if named, isNamed := kindByName(stemOf(name)); isNamed && namedAsBackend(name) && (!ok || k.yieldsTo(named, file)) {
		k, ok = named, true
	}
	if !ok {
		return nil
	}
	found := []*Candidate{candidateOf(name, file, k)}
	// Before the registry, an application used its GPU backend whether or not it was asked to.
	if err == nil && !namedAsBackend(name) && file.Exports(k.function("reg")) {
		for _, other := range kindsIn(file, "reg") {
			if other.prefix != k.prefix {
				c := candidateOf(name, file, other)
				c.Part = "the " + c.API.Title() + " backend"
				found = append(found, c)
			}
		}
	}
	return found
}

// candidateOf describes one kind of backend in a file, which is nil if it cannot be read.
func candidateOf(name string, file *object.File, k kind) *Candidate {
	stem := stemOf(name)
	c := &Candidate{Name: stem, API: k.api, Path: name, Test: wire.Request{Task: wire.GGML, Compute: true}}
	if k.api == report.Vulkan {
		c.OwnFilter = ggmlVulkanFilter
	}
	if !namedAsBackend(name) {
		c.Name += "-" + k.name
	} else if folder := path.Base(path.Dir(name)); stem == "cpu" && isAVXLevel(folder) {
		c.Name += "-" + folder
	}
	if file == nil {
		return c
	}
	c.chooseTest(file, k)
	if IsAddOn(name) || IsPythonModule(name, file) {
		c.host(file)
	}
	if k.api == report.CPU {
		c.Features = features(file, c.Name)
	} else {
		c.WantsCPU = c.Test.Entry != "" && !file.Exports("ggml_backend_cpu_reg")
	}
	c.Scored = file.Exports(ggml.ScoreEntry)
	if c.Scored {
		c.BuildID = string(file.SectionData(".note.gnu.build-id"))
	}
	return c
}

// chooseTest takes the strongest proof that the age of the build allows.
func (c *Candidate) chooseTest(file *object.File, k kind) {
	registry, count := k.function("reg"), k.function("get_device_count")
	switch {
	case file.Exports(ggml.PlugInEntry):
		c.Test.Entry = ggml.PlugInEntry
	case file.Exports(registry):
		c.Test.Entry = registry
	case file.Exports(hostLink):
		c.Untestable = "it is from an older llamafile, and works only with functions that llamafile itself lends it"
	case file.Exports(count):
		c.Test = wire.Request{Task: wire.Declared, Calls: wire.Calls{Count: count}}
		// CUDA and HIP number their devices as the driver does, and the rest do not.
		if describe := k.function("get_device_description"); k.prefix != "cuda" && file.Exports(describe) {
			c.Test.Calls.Describe = describe
		}
	case k.api == report.CPU && file.Exports(k.function("init")):
		c.Test = wire.Request{Task: wire.Declared}
	default:
		entries := []string{ggml.PlugInEntry, registry}
		if k.api != report.CPU {
			entries = append(entries, count)
		}
		c.Defect = &Defect{
			Text: "exports neither " + strings.Join(entries, " nor ") + ", so it cannot be asked for its devices",
			Fix:  "use a build from the application's own release of ggml, made with -DGGML_BACKEND_DL=ON",
		}
	}
}

// stemOf turns libggml-cpu-armv8.2_1.so.0 into cpu-armv8.2_1, and a wheel's libggml-hip-f822f971.so into hip.
func stemOf(name string) string {
	stem := withoutVersion(strings.ToLower(path.Base(name)))
	stem = gpulib.CutHash(strings.TrimSuffix(stem, path.Ext(stem)))
	return strings.TrimPrefix(strings.TrimPrefix(stem, "lib"), "ggml-")
}

// IsBase reports whether a library name is that of ggml's core, which all
// backends in one process share.
func IsBase(name string) bool {
	return strings.HasPrefix(strings.TrimPrefix(strings.ToLower(path.Base(name)), "lib"), "ggml-base")
}

// IsOfBase reports whether a symbol is named as those of ggml's core are. The registry's and a backend's own are not.
func IsOfBase(symbol string) bool {
	return words.HasAnyPrefix(symbol, "ggml_", "gguf_", "quantize_", "dequantize_") &&
		!words.HasAnyPrefix(symbol, "ggml_backend_load", "ggml_cpu_") && !strings.HasSuffix(symbol, "_reg")
}

func isOfGGML(name string) bool { return strings.Contains(strings.ToLower(path.Base(name)), "ggml") }
