package backend

import (
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/probe/ggml"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// A Candidate is one backend, in terms that are the same for every family:
// what it is, what it needs, and how it is proved.
type Candidate struct {
	Name string // such as cuda, cpu-haswell or afopencl
	API  report.API
	Path string
	// Part tells it from the others in its file, in a message: "the CPU provider". It is "" if it is the whole file.
	Part string
	// Priority puts it before the others on its class of device, the highest first.
	Priority int
	// Defect is what its own file shows to be wrong with it, or nil.
	Defect *Defect

	// Preload has the paths to open before it, and Opens the names that it opens at run time.
	Preload, Opens []string
	// Runtime is the library that the application opens, if that opens the backend itself. It opens Shared first, for
	// all to see.
	Runtime string
	Shared  []string
	// Hosted means that a program which is not at hand opens it, and supplies some of its symbols.
	Hosted bool
	// WantsCPU means that it runs beside a CPU backend.
	WantsCPU bool
	// Features are the CPU features that it was compiled to use, named as in /proc/cpuinfo.
	Features []string
	// OwnFilter is the variable by which it chooses among its devices, where its API has none: GGML_VK_VISIBLE_DEVICES.
	OwnFilter string

	// Test proves it, once the library and its preloads are filled in.
	Test wire.Request
	// Untestable, unless it is "", says why there is no Test.
	Untestable string
	// Scored means that it exports ggml_backend_score, which says how well it suits this CPU. Files with one
	// BuildID are copies, so only one of them need be asked.
	Scored  bool
	BuildID string

	// Constant is the value that selects it, such as AF_BACKEND_CUDA, which the plan passes on.
	Constant *report.EnumValue
}

// A Defect is a reason not to trust a backend. Text follows its name in a sentence.
type Defect struct{ Text, Fix string }

// DeviceVariable names the variable that hides devices from the backend, or returns "".
func (c *Candidate) DeviceVariable() string {
	if filters := gpuapi.Of(c.API).Filters; len(filters) > 0 {
		return filters[0]
	}
	return c.OwnFilter
}

// IsPlugIn reports whether its application opens it while running, and goes on without it if that fails.
func (c *Candidate) IsPlugIn() bool {
	return c.Test.Entry == ggml.PlugInEntry || c.Test.Task == wire.ONNXRuntime
}

// MayPassAnywhere reports whether a GPU backend's test can pass without a GPU. A project's own can, if it falls back to
// the CPU, unless the library also counts the devices that it is run on.
func (c *Candidate) MayPassAnywhere() bool {
	calls := c.Test.Calls
	return c.API != report.CPU && c.Test.Task == wire.Declared && (calls.Count == "" || len(calls.Command) > 0)
}

// lacking returns the defect of a file that does not export all the symbols, or
// nil. What is wrong with an unreadable file is the loader's to say.
func lacking(m *machine.Machine, name, fix string, symbols ...string) *Defect {
	file, err := m.Object(name)
	if err != nil {
		return nil
	}
	symbols = lists.Without(lists.SortedSet(lists.NonEmpty(symbols)), file.Exports)
	if len(symbols) == 0 {
		return nil
	}
	const maxNamed = 8
	return &Defect{Text: "does not export " + words.Some(symbols, maxNamed), Fix: fix}
}
