package backend

import (
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/probe/ggml"
	"github.com/gpuready/gpuready/report"
)

// A kind is one of ggml's backends.
type kind struct {
	name string // in the file's name
	api  report.API
	// prefix is the X in the names of its ggml_backend_X_ functions.
	prefix string
	// runtime begins the name, less any "lib", of a library that only this kind links.
	runtime string
}

// HIP and MUSA builds export CUDA's names, so they come first and must show
// their runtime. The CPU comes last because an all-in-one build has it too.
// Backends that only assist another, such as BLAS and RPC, are not candidates.
var kinds = [...]kind{
	{"hip", report.ROCm, "cuda", "amdhip64"},
	{"musa", "musa", "cuda", "musart"},
	{"cuda", report.CUDA, "cuda", "cuda"},
	{"sycl", report.SYCL, "sycl", "sycl"},
	{"vulkan", report.Vulkan, "vk", "vulkan"},
	{"opencl", report.OpenCL, "opencl", "OpenCL"},
	{"cann", "cann", "cann", "ascendcl"},
	{"metal", report.Metal, "metal", "/System/Library/Frameworks/Metal.framework/"},
	{"cpu", report.CPU, "cpu", ""},
}

func (k kind) function(name string) string { return "ggml_backend_" + k.prefix + "_" + name }

// kindByContent believes a kind's functions before its runtime, which a backend
// of another kind may link without using it.
func kindByContent(file *object.File) (kind, bool) {
	for _, k := range kinds {
		exports := func(name string) bool { return file.Exports(k.function(name)) }
		hasFunctions := exports("reg") || exports("get_device_count") || exports("init")
		if hasFunctions && k.ownsFunctionsOf(file) {
			return k, true
		}
	}
	return lists.Find(kinds[:], func(k kind) bool { return file.Exports(ggml.PlugInEntry) && usesRuntime(file, k) })
}

// ownsFunctionsOf is false for a kind that borrows CUDA's names, unless the file shows its runtime.
func (k kind) ownsFunctionsOf(file *object.File) bool {
	return k.prefix != "cuda" || k.api == report.CUDA || usesRuntime(file, k)
}

// kindsIn returns the kinds of which a file exports one of some functions, such as "reg".
func kindsIn(file *object.File, functions ...string) (found []kind) {
	for _, k := range kinds {
		exports := func(name string) bool { return file.Exports(k.function(name)) }
		taken := slices.ContainsFunc(found, func(other kind) bool { return other.prefix == k.prefix })
		if !taken && slices.ContainsFunc(functions, exports) && k.ownsFunctionsOf(file) {
			found = append(found, k)
		}
	}
	return found
}

// yieldsTo reports whether a file that exports k's functions may as well be of the kind in its name.
func (k kind) yieldsTo(named kind, file *object.File) bool {
	if k.api == report.CPU { // a GPU backend with ggml built in has the CPU's functions too
		return !file.Exports(k.function("reg"))
	}
	return k.api == report.CUDA && named.prefix == k.prefix && !usesRuntime(file, k)
}

func usesRuntime(file *object.File, k kind) bool {
	holdsCode := func(s object.Section) bool { return slices.Contains(gpuapi.Of(k.api).Sections, s.Name) }
	if slices.ContainsFunc(file.Sections, holdsCode) {
		return true
	}
	return k.runtime != "" && slices.ContainsFunc(file.Needs, func(need string) bool {
		return strings.HasPrefix(strings.TrimPrefix(need, "lib"), k.runtime)
	})
}

func kindByName(stem string) (kind, bool) {
	word, _, _ := strings.Cut(strings.NewReplacer("_", "-", ".", "-").Replace(stem), "-")
	word = strings.TrimRight(word, "0123456789")
	return lists.Find(kinds[:], func(k kind) bool { return word == k.name || word == string(k.api) })
}
