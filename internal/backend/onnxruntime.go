package backend

import (
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/probe/onnxruntime"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/report"
)

var onnxRuntimeFamily = Family{Name: report.ONNXRuntime, Prefixes: []string{"ORT_"}, find: findProviders}

const (
	// CPUProvider ends every session's list.
	CPUProvider = onnxruntime.CPUProvider

	providerStem = "onnxruntime_providers_"
	// The two entries of a provider's library. Some have both, and can then be used with any runtime as a plug-in.
	ownProviderEntry, plugInEntry = "GetProvider", "CreateEpFactories"
)

// A provider is one of ONNX Runtime's own execution providers.
type provider struct {
	stem string // ends its file's name
	name string // begins its own: Tensorrt
	api  report.API
	// priority follows ONNX Runtime's own order.
	priority int
	// device is OpenVINO's device_type.
	device string
}

// sharedProviders are libraries beside the runtime, which opens them by their full path.
var sharedProviders = [...]provider{
	{stem: "tensorrt", name: "Tensorrt", api: report.CUDA, priority: 2},
	{stem: "cuda", name: "CUDA", api: report.CUDA, priority: 1},
	{stem: "migraphx", name: "MIGraphX", api: report.ROCm, priority: 1},
	{stem: "rocm", name: "ROCM", api: report.ROCm},
	{stem: "openvino", name: "OpenVINO", api: report.OpenVINO, priority: 1, device: "GPU"},
	{stem: "openvino", name: "OpenVINO", api: report.CPU, priority: 2, device: "CPU"},
	{stem: "dnnl", name: "Dnnl", api: report.CPU, priority: 1},
}

// builtInProviders are part of the runtime. So is WebGPU's, which has no function of its own.
var builtInProviders = [...]provider{
	{stem: "directml", name: "Dml", api: report.DirectX, priority: 1},
	{stem: "coreml", name: "CoreML", api: report.Metal, priority: 1},
}

func (p provider) fullName() string { return p.name + onnxruntime.ProviderSuffix }

func (p provider) builtInto(runtime *object.File) bool {
	return runtime.Exports(onnxruntime.Appender(p.fullName()))
}

func isRuntime(name string) bool {
	stem, _, _ := strings.Cut(stemOf(name), ".") // macOS has libonnxruntime.1.22.0.dylib
	return stem == "onnxruntime" && !IsAddOn(name)
}

func findProviders(s *search) (offer Offer, err error) {
	var runtimes []string
	for _, copies := range lists.GroupBy(s.forThisSystem(s.named(isRuntime)), path.Dir) {
		runtime := s.Machine.Distinct(copies)[0]
		runtimes = append(runtimes, runtime)
		offer.addProvidersOf(s.Machine, runtime)
	}
	if len(runtimes) > 0 {
		s.addPlugIns(&offer, runtimes)
	}
	return offer, nil
}

// addProvidersOf adds those that are in a runtime or beside it.
func (o *Offer) addProvidersOf(m *machine.Machine, runtime string) {
	cpu := provider{stem: "cpu", name: "CPU", api: report.CPU}.in(runtime, runtime)
	cpu.Defect = lacking(m, runtime, "install ONNX Runtime again", "OrtGetApiBase")
	file, err := m.Object(runtime)
	if err != nil || cpu.Defect != nil {
		o.Candidates = append(o.Candidates, cpu)
		return
	}
	for _, p := range sharedProviders {
		switch name := besideRuntime(runtime, p.stem); {
		case p.builtInto(file) && !isThere(m, name):
			o.Absent = lists.AppendNew(o.Absent, path.Base(name))
		case isThere(m, name) && (p.builtInto(file) || !isPlugIn(m, name)):
			o.Candidates = append(o.Candidates, p.shared(m, name, runtime))
		}
	}
	for _, p := range builtInProviders {
		if p.builtInto(file) {
			o.Candidates = append(o.Candidates, p.in(runtime, runtime))
		}
	}
	if holdsDawn(file) {
		o.Candidates = append(o.Candidates, webGPU(file, "webgpu", runtime, runtime))
	}
	o.Candidates = append(o.Candidates, cpu)
}

// isThere counts a broken link, so that it is reported.
func isThere(m *machine.Machine, name string) bool {
	_, err := m.Lstat(name)
	return err == nil
}

// besideRuntime returns the path at which a runtime looks for a provider.
func besideRuntime(runtime, stem string) string {
	name := "lib" + providerStem + stem + ".so"
	switch strings.ToLower(path.Ext(runtime)) {
	case ".dll":
		name = providerStem + stem + ".dll"
	case ".dylib":
		name = "lib" + providerStem + stem + ".dylib"
	}
	return path.Join(path.Dir(runtime), name)
}

// in returns the provider as a candidate in some file.
func (p provider) in(name, runtime string) *Candidate {
	c := &Candidate{
		Name: p.stem, API: p.api, Path: name, Priority: p.priority, Runtime: runtime,
		Test: wire.Request{Task: wire.ONNXRuntime, Provider: report.Provider{Name: p.fullName()}},
	}
	if name == runtime {
		c.Part = p.fullName()
	}
	if p.device != "" {
		c.Name, c.Part = p.stem+"-"+strings.ToLower(p.device), "OpenVINO for the "+p.device
		c.Test.Provider.Options = map[string]string{onnxruntime.DeviceType: p.device}
	}
	if p.api == report.DirectX {
		c.Opens = []string{"DirectML.dll"} // or Windows's own would be taken, which may be years older
	}
	return c
}

func (p provider) shared(m *machine.Machine, name, runtime string) *Candidate {
	c := p.in(name, runtime)
	c.Shared = []string{besideRuntime(runtime, "shared")}
	const fix = "install the runtime and its providers from one package"
	c.Defect = lacking(m, name, fix, ownProviderEntry)
	if file, err := m.Object(runtime); err == nil && !p.builtInto(file) {
		c.Defect = &Defect{Text: "lies beside a " + path.Base(runtime) + " that was built without it", Fix: fix}
	}
	if p.stem == "tensorrt" { // it takes its allocators from the CUDA provider
		c.Shared = append(c.Shared, besideRuntime(runtime, "cuda"))
	}
	c.useCuDNN(m)
	return c
}

// useCuDNN is for the CUDA provider from release 1.28, which opens cuDNN at its first convolution.
func (c *Candidate) useCuDNN(m *machine.Machine) {
	isCuDNN := func(need string) bool { return gpulib.Of(need).Stem == "cudnn" }
	if file, err := m.Object(c.Path); err == nil && c.Name == "cuda" && !slices.ContainsFunc(file.Needs, isCuDNN) {
		c.Opens = []string{gpulib.CuDNN(9).On(file.OS)}
	}
}

// providerAt returns the provider in a file, with the runtime beside it if there is one, or nil.
func providerAt(m *machine.Machine, name string) *Candidate {
	if !strings.HasPrefix(stemOf(name), providerStem) {
		return nil
	}
	var offer Offer
	for _, runtime := range lists.Take(lists.Where(m.Below(path.Dir(name), "*onnxruntime*"), isRuntime), 1) {
		offer.addProvidersOf(m, runtime)
	}
	all := slices.Concat(offer.Candidates, plugIn(m, name, ""))
	return lists.First(all, func(c *Candidate) bool { return c.Path == name })
}

// holdsDawn reports whether a file has Google's WebGPU built in.
func holdsDawn(file *object.File) bool {
	const variable = "DAWN_DEBUG_BREAK_ON_ERROR"
	section := map[object.Format]string{object.ELF: ".rodata", object.PE: ".rdata", object.MachO: "__cstring"}
	return len(file.Strings(section[file.Format], variable)) > 0
}

// webGPU returns that provider, with the API through which Dawn reaches a GPU on the file's system.
func webGPU(file *object.File, stem, name, runtime string) *Candidate {
	c := provider{stem: stem, name: "WebGpu"}.in(name, runtime)
	switch file.Format {
	case object.PE:
		c.API = report.DirectX
	case object.MachO:
		c.API = report.Metal
	default:
		c.API, c.Opens = report.Vulkan, []string{gpuapi.Of(report.Vulkan).Entry.Linux}
	}
	return c
}
