package ggml

import (
	"runtime"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/probe/native"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/report"
)

// The functions of libggml and libllama by which an application starts.
const (
	CountBackends = "ggml_backend_reg_count"
	LoadBackend   = "ggml_backend_load"
	InitLlama     = "llama_backend_init"
)

// A startUp is what is left to do once a plan's libraries are open. The proof, gpuready.Load and the plan's Calls all
// follow it, so that what is proved is what is done.
type startUp struct {
	// registry has the list of backends, and llama is llama.cpp. Each is the path of one of the libraries, or "".
	registry, llama string
	// plugIns are the backends to register. Any other is linked, and so is registered from the start.
	plugIns []string
}

func startUpOf(plan wire.Request, exports func(library, function string) bool) startUp {
	all := append(slices.Clip(plan.Then), plan.Library) // an add-on is backend, registry and application in one file
	having := func(function string) string {
		return lists.First(all, func(library string) bool { return exports(library, function) })
	}
	s := startUp{registry: having(CountBackends), llama: having(InitLlama)}
	if s.registry != "" && exports(s.registry, LoadBackend) {
		s.plugIns = lists.Where(lists.NonEmpty([]string{plan.Library, plan.CPU}), func(library string) bool {
			return exports(library, PlugInEntry)
		})
	}
	return s
}

// Calls returns what Join does as data, so that the packages for other languages need to know nothing of ggml.
func Calls(plan wire.Request, onWindows bool, exports func(library, function string) bool) []report.Call {
	s := startUpOf(plan, exports)
	calls := lists.Map(s.plugIns, func(path string) report.Call {
		return report.Call{Library: s.registry, Function: LoadBackend, Argument: openedName(path, onWindows)}
	})
	if s.llama != "" {
		calls = append(calls, report.Call{Library: s.llama, Function: InitLlama})
	}
	return calls
}

// Join follows the rest of a plan whose backend is open: it opens the CPU backend and the application's libraries,
// registers both backends, and initialises llama.cpp. It returns the libraries by their paths.
func Join(s *native.Session, backend *native.Library, plan wire.Request) map[string]*native.Library {
	open := map[string]*native.Library{plan.Library: backend}
	for _, path := range lists.NonEmpty(append([]string{plan.CPU}, plan.Then...)) {
		open[path] = s.Open(path)
	}
	start := startUpOf(plan, func(library, function string) bool { return open[library].Has(function) })
	if start.registry != "" {
		// The first call starts every backend that libggml links, whichever the plan is for.
		s.Step(wire.StepRegistry)
		open[start.registry].Call(CountBackends)
	}
	for _, path := range start.plugIns {
		register(s, open[start.registry], open[path], path)
	}
	if start.llama != "" {
		s.Step("initialising llama.cpp")
		open[start.llama].Call(InitLlama, 0) // until February 2024 it asked whether to use NUMA
	}
	return open
}

// register adds a backend unless it is there already: twice, ggml would list each device twice.
func register(s *native.Session, registry, backend *native.Library, path string) {
	s.Step(wire.FileStep("registering", path))
	own := backend.Call(PlugInEntry)
	for i := range registry.Call(CountBackends) {
		if registry.Call("ggml_backend_reg_get", i) == own {
			return
		}
	}
	if registry.Call(LoadBackend, native.CString(openedName(path, runtime.GOOS == "windows"))) == 0 {
		s.Must(s.Fail(wire.CallFailed, 0, "libggml refused it, as it does a backend of another release"))
	}
}

// openedName returns the name by which ggml_backend_load finds a backend that is open already. On Windows, ggml reads
// it in UTF-8 or in the system's code page, depending on its release, so a folder's name could be garbled. There the
// file's own name is enough for the loader.
func openedName(file string, onWindows bool) string {
	if onWindows {
		return file[strings.LastIndexAny(file, `/\`)+1:]
	}
	return file
}
