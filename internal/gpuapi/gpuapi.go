// Package gpuapi is the table of GPU APIs. Options, help, doctor's routes, the order of backends, the cache's key and
// what a snapshot keeps all follow from its rows. An API's constant and title are public, and so are in package report.
package gpuapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/distro"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/report"
)

// An API is one row of the table. It must not be changed.
type API struct {
	Name  report.API
	Alias string // another name that users may type: "hip"
	// Vendor makes the only GPUs that it serves, or is 0 if it serves any.
	Vendor compat.Vendor
	// ExpectedWith is the vendor whose GPU makes it a fault for the API to be absent, as NVIDIA's does for CUDA.
	ExpectedWith compat.Vendor
	// Task is what the probe runs to list its devices and test them.
	Task wire.Task

	// Route means that doctor tries it, and that it can be required.
	Route bool
	// Through is the route that is required in its place: SYCL's runtime comes with the application, and reaches
	// the GPU through Level Zero.
	Through report.API
	// Backend means that pick can be asked for it. If Unlisted is set too, help leaves it out and a manifest cannot
	// name it, since nothing is known of its driver.
	Backend, Unlisted bool
	// Rank orders the backends that have one class of device, the highest first.
	Rank int

	Entry Entry
	// ICDs are the vendors' usual drivers, for an API whose Entry is a loader with a registry of them.
	ICDs []ICD

	// Compute marks a vendor's own compute stack, whose kernel driver, device code and toolkits are judged too.
	// Only such an API has the next three fields.
	Compute bool
	// ControlDevice is the device file that each of its programs opens: "/dev/nvidiactl".
	ControlDevice string
	// Sections hold its device code in a binary. PE cuts a section's name to eight bytes.
	Sections []string
	Toolkit  Toolkit

	// Filters are the variables that hide GPUs from it. The first is the one that a plan or a fix sets.
	Filters []string
	// Variables are the others that rules read only for some builds, so that a snapshot must keep them unasked.
	Variables []string
	// Prefixes begin the variables that its drivers and libraries read, on which a cached proof depends.
	// One that ends in "=" is a whole name.
	Prefixes []string
}

// An Entry is the driver or loader library that a program opens to use an API.
type Entry struct {
	gpulib.Names
	Mac string

	// Under any other name it is known by its stem, by its product, or on macOS by a part of its path.
	stems   []string
	product gpulib.Product
	macMark string
}

// Matches reports whether a library's name or path is that of the entry.
func (e *Entry) Matches(name string) bool {
	known := gpulib.Of(name)
	return known.Product != 0 && (known.Product == e.product || slices.Contains(e.stems, known.Stem)) ||
		e.macMark != "" && strings.Contains(name, e.macMark)
}

// An ICD is a vendor's driver, and the file that registers it on Linux if one is needed.
type ICD struct {
	Vendor            compat.Vendor
	Library, Manifest string
	Package           distro.Item
}

// A Toolkit says where an API's toolkits are installed.
type Toolkit struct {
	// Variables name the one to use: "CUDA_HOME".
	Variables []string
	// Places are patterns of their folders. WindowsPlace is the one below Program Files.
	Places       []string
	WindowsPlace string
	// WindowsVariables begins the variable that each installer leaves, such as CUDA_PATH_V12_4.
	WindowsVariables string
	// Parts are the stems of the libraries that doctor lists. The first is the runtime: "cudart".
	Parts []string
}

var unknown API

// first returns the first row that matches, or an empty one.
func first(match func(*API) bool) *API { return cmp.Or(lists.First(All, match), &unknown) }

// Of returns an API's row, which is empty for any other name.
func Of(name report.API) *API { return first(func(api *API) bool { return api.Name == name }) }

// Where returns the names of the rows that match.
func Where(match func(*API) bool) []report.API {
	return lists.Map(lists.Where(All, match), func(api *API) report.API { return api.Name })
}

// Routes returns the APIs that doctor tries.
func Routes() []report.API { return Where(func(api *API) bool { return api.Route }) }

// Compute returns the vendors' own compute stacks.
func Compute() []report.API { return Where(func(api *API) bool { return api.Compute }) }

// CompareRank puts the API of the higher Rank first.
func CompareRank(a, b report.API) int { return Of(b).Rank - Of(a).Rank }

// NativeTo returns the route that a vendor makes for its own GPUs alone, or "".
func NativeTo(vendor compat.Vendor) report.API {
	return first(func(api *API) bool { return api.Route && api.Vendor == vendor && vendor != 0 }).Name
}

// OfCode returns the API that a file has a section of device code for, or "".
func OfCode(file *object.File) report.API {
	for _, section := range file.Sections {
		for _, api := range All {
			if slices.Contains(api.Sections, section.Name) {
				return api.Name
			}
		}
	}
	return ""
}

// OfToolkitVariable returns the API whose toolkit a variable such as CUDA_HOME names, or "".
func OfToolkitVariable(variable string) report.API {
	return first(func(api *API) bool { return slices.Contains(api.Toolkit.Variables, variable) }).Name
}

// ToolkitVariables returns the variables that name a toolkit of any API.
func ToolkitVariables() []string {
	return lists.FlatMap(All, func(api *API) []string { return api.Toolkit.Variables })
}

// HasRegistry reports whether the API's Entry is a loader that looks for the vendors' drivers.
func (a *API) HasRegistry() bool { return len(a.ICDs) > 0 }

// ICDFor returns a vendor's usual driver, which is zero if it has none.
func (a *API) ICDFor(vendor compat.Vendor) ICD {
	return lists.First(a.ICDs, func(icd ICD) bool { return icd.Vendor == vendor })
}
