package system

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// An ICD is a vendor's driver as the loader of Vulkan, OpenCL or Level Zero knows it.
type ICD struct {
	// Manifest is the file that registers it, or "" if its name is built in or in a variable.
	Manifest string
	// Library is what the loader opens. It is "" if the manifest is unreadable or names nothing.
	Library string
}

// A Registry is what an API's loader would try.
type Registry struct {
	ICDs []ICD
	// Variables lists those that replace or narrow the loader's own search.
	Variables []string
	// Folder is where the loader was built to look, if that is not the system's folder.
	Folder string
	// Layers are Vulkan's implicit layers that are switched on.
	Layers []Layer
}

// Registry returns the drivers that are registered for an API, in the loader's order.
func (s *System) Registry(api report.API) Registry {
	switch api {
	case report.Vulkan:
		return s.vulkanRegistry()
	case report.OpenCL:
		return s.openCLRegistry(nil)
	case report.LevelZero, report.SYCL:
		return s.levelZeroRegistry()
	}
	return Registry{}
}

// RegistryOf is Registry for the loader that a process has got, which may be its own.
func (s *System) RegistryOf(k *Stack) Registry {
	if k.API == report.OpenCL {
		return s.openCLRegistry(k.Library)
	}
	return s.Registry(k.API)
}

func (s *System) levelZeroRegistry() Registry {
	r := Registry{Variables: s.set("ZE_ENABLE_ALT_DRIVERS")}
	if s.Is(machine.Windows) && len(r.Variables) == 0 {
		return Registry{ICDs: s.registeredICDs("LevelZeroDriverPath", "")}
	}
	const builtIn = "libze_intel_gpu.so.1,libze_intel_gpu_legacy1.so.1"
	r.ICDs = icdsOf("", words.SplitAny(cmp.Or(s.Machine.Getenv("ZE_ENABLE_ALT_DRIVERS"), builtIn), ","))
	return r
}

func icdsOf(manifest string, libraries []string) []ICD {
	return lists.Map(libraries, func(library string) ICD { return ICD{manifest, library} })
}

// set returns those of the variables that have a value.
func (s *System) set(variables ...string) []string {
	return slices.DeleteFunc(variables, func(name string) bool { return s.Machine.Getenv(name) == "" })
}

// listed returns the entries of a variable that is written as PATH is, without the empty ones.
func (s *System) listed(value string) []string { return lists.NonEmpty(s.Machine.SplitList(value)) }

// noVendor marks the drivers for the CPU, for virtual GPUs and for other makers' chips.
const noVendor compat.Vendor = 0xffff

// icdNames tells a driver's GPUs by a part of its file's name. The first match wins.
var icdNames = [...]struct {
	vendor compat.Vendor
	marks  []string
}{
	{noVendor, []string{
		"lvp", "swiftshader", "pocl", "intelocl", "intel64", "oclgrind",
		"virtio", "gfxstream", "asahi", "panfrost", "freedreno", "broadcom", "powervr",
	}},
	{compat.NVIDIA, []string{"nvidia", "nouveau", "nvoglv", "nvopencl"}},
	{compat.AMD, []string{"radeon", "amd"}},
	{compat.Intel, []string{"intel", "igdrcl", "igvk"}},
}

// Vendor returns the maker of the GPUs that the driver is for, or 0 if its name does not tell.
func (d ICD) Vendor() compat.Vendor {
	name := strings.ToLower(path.Base(cmp.Or(d.Library, d.Manifest)))
	for _, known := range icdNames {
		if words.ContainsAny(name, known.marks...) {
			return known.vendor
		}
	}
	return 0
}

// RusticlVariable names the drivers that Rusticl may use. Most builds use none without it.
const RusticlVariable = "RUSTICL_ENABLE"

// IsRusticl reports whether this is Mesa's OpenCL driver for several makers' GPUs.
func (d ICD) IsRusticl() bool {
	return strings.Contains(cmp.Or(d.Library, d.Manifest), "RusticlOpenCL")
}

// MesaDriver returns the name by which RusticlVariable enables a GPU, or "".
func (g *GPU) MesaDriver() string {
	switch g.Bound {
	case "amdgpu":
		return "radeonsi"
	case "i915", "xe":
		return "iris"
	}
	return ""
}

// MayServe reports whether a driver could be the one for a GPU.
func (s *System) MayServe(d ICD, gpu *GPU) bool {
	switch name := path.Base(cmp.Or(d.Library, d.Manifest)); {
	case strings.Contains(name, "_dzn"): // Mesa's bridge to Direct3D
		return s.WSL
	case d.IsRusticl():
		return s.Machine.Getenv(RusticlVariable) != "" && gpu.Bound != "nvidia"
	case strings.Contains(name, "pocl"):
		return gpu.Bound == "nvidia" && s.Machine.Exists(path.Join(path.Dir(d.Library), "pocl/libpocl-devices-cuda.so"))
	case strings.Contains(name, "MesaOpenCL"):
		return gpu.Vendor == compat.AMD
	case d.Vendor() == compat.NVIDIA:
		return gpu.Vendor == compat.NVIDIA && strings.Contains(name, "nouveau") == (gpu.Bound == "nouveau")
	}
	return d.Vendor() == 0 || d.Vendor() == gpu.Vendor
}

// SoftwareAtBest reports whether the files prove that a Vulkan stack has no GPU. That takes the system's own loader
// and only Mesa's drivers, which reach a GPU by a device file. Any other may stand for a remote or emulated one.
func (s *System) SoftwareAtBest(k *Stack) bool {
	if k.API != report.Vulkan || k.Library == nil || !s.Is(machine.Linux) || !s.SeesPCI || s.MayHaveGPU() {
		return false
	}
	ofSystem := func(file string) bool {
		return slices.ContainsFunc(s.Loader.DefaultFolders(), func(dir string) bool {
			return s.Machine.SameFile(dir, path.Dir(file))
		})
	}
	return ofSystem(k.Library.Path) && lists.All(s.RegistryOf(k).ICDs, func(d ICD) bool {
		return strings.HasPrefix(path.Base(d.Library), "libvulkan_") && (!path.IsAbs(d.Library) || ofSystem(d.Library))
	})
}

// RenderNode returns the device file through which a GPU's Vulkan, OpenCL and Level Zero drivers reach it, or "".
func (s *System) RenderNode(gpu *GPU) string {
	if gpu.Vendor == compat.NVIDIA && gpu.Bound != "nouveau" {
		return gpu.Node
	}
	if nodes := s.Machine.Below(pciDevices+"/"+gpu.PCI, "drm/renderD*"); len(nodes) > 0 {
		return "/dev/dri/" + path.Base(nodes[0])
	}
	return gpu.Node
}

const khronos = `\SOFTWARE\Khronos\`

// registered returns the files that Windows' registry names for a loader: in a value of each
// driven adapter, and then as the names of the values under a Khronos key, where 0 means on.
func (s *System) registered(adapterValue, khronosKey string) []string {
	if !s.Is(machine.Windows) {
		return nil
	}
	var files []string
	for _, gpu := range s.GPUs {
		if gpu.Driven && gpu.Adapter.Key != "" {
			files = append(files, words.SplitAny(s.key(gpu.Adapter.Key).Text(adapterValue), "\n")...)
		}
	}
	for _, hive := range [...]string{"HKLM", "HKCU"} {
		for _, value := range s.key(hive + khronos + khronosKey).Values {
			if value.Number == 0 && value.Name != "" && khronosKey != "" {
				files = append(files, value.Name)
			}
		}
	}
	for i, file := range files {
		if strings.ContainsAny(file, `\/`) {
			files[i] = s.Machine.Abs(file)
		}
	}
	return files
}

// registeredICDs is registered for the loaders that are given libraries, and no manifests.
func (s *System) registeredICDs(adapterValue, khronosKey string) []ICD {
	return icdsOf("the registry", s.registered(adapterValue, khronosKey))
}
