package system

import (
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/input"
	"github.com/gpuready/gpuready/internal/lists"
)

// A Flavour is one of NVIDIA's two kernel modules, or "" if it is not known.
type Flavour string

// The flavours.
const (
	Open        Flavour = "open"
	Proprietary Flavour = "proprietary"
)

// FlavourFor returns the only flavour that drives a GPU, or "" if both do.
func FlavourFor(gpu *GPU) Flavour {
	switch gpu.Module() {
	case compat.OpenOnly:
		return Open
	case compat.ProprietaryOnly:
		return Proprietary
	}
	return ""
}

// Module is NVIDIA's kernel module, in the kernel or on disk.
type Module struct {
	Version compat.Version // zero if it is not loaded, or if its file does not say
	Flavour Flavour
	// Path is the file of a module on disk, and Unsigned means that it was read and has no signature.
	Path     string
	Unsigned bool
}

// Installed returns the module that the running kernel would load, which is
// zero if there is none. It reads much, so ask only once something is wrong.
func (s *System) Installed() Module { return s.installed() }

func (s *System) readInstalled() Module {
	file := s.ModuleFile(s.Kernel, "")
	if file == "" {
		return Module{}
	}
	module := Module{Path: file, Version: s.dkmsVersion()}
	if strings.Contains(strings.TrimPrefix(file, s.modulesOf(s.Kernel)), "open") {
		module.Flavour = Open
	}
	info := s.moduleFacts(file)
	module.Unsigned = info["signed"] == "false"
	if version := driverVersionIn(info["version"]); !version.IsZero() {
		module.Version = version
	}
	switch info["license"] {
	case "NVIDIA":
		module.Flavour = Proprietary
	case "Dual MIT/GPL":
		module.Flavour = Open
	}
	return module
}

func (s *System) moduleFacts(file string) map[string]string {
	facts, _ := s.modules.Get(file, func(string) (map[string]string, error) { // which never fails
		return input.KernelModule.Read(s.Machine, file), nil
	})
	return facts
}

// dkmsVersion returns the version that DKMS has installed for the running kernel.
func (s *System) dkmsVersion() compat.Version {
	for _, link := range s.Machine.Glob("/var/lib/dkms/nvidia*/kernel-*") {
		info, err := s.Machine.Lstat(link)
		if err == nil && strings.HasPrefix(path.Base(link), "kernel-"+s.Kernel+"-") {
			if version := driverVersionIn(strings.ReplaceAll(info.Target, "/", " ")); !version.IsZero() {
				return version
			}
		}
	}
	return compat.Version{}
}

// modulesOf returns the folder of a kernel's modules, or "".
func (s *System) modulesOf(kernel string) string {
	for _, root := range [...]string{"/", "/usr", "/run/booted-system/kernel-modules"} {
		if dir := path.Join(root, "lib/modules", kernel); s.Machine.IsDir(dir) {
			return dir
		}
	}
	return ""
}

// ModuleFile returns a kernel's file of NVIDIA's module, or of a companion such as "-uvm", or "".
func (s *System) ModuleFile(kernel, companion string) string {
	dir := s.modulesOf(kernel)
	if dir == "" || kernel == "" {
		return ""
	}
	for _, file := range input.ModuleIndex.Read(s.Machine, dir+"/modules.dep") {
		if isNVIDIAModule(path.Base(file), companion) && s.Machine.Exists(path.Join(dir, file)) {
			return path.Join(dir, file)
		}
	}
	return ""
}

// isNVIDIAModule knows the names that Debian gives too, such as nvidia-tesla-470-uvm.ko.
func isNVIDIAModule(name, companion string) bool {
	stem, _, _ := strings.Cut(name, ".ko")
	stem, ok := strings.CutSuffix(strings.ReplaceAll(stem, "_", "-"), companion)
	parts := strings.Split(stem, "-")
	return ok && parts[0] == "nvidia" && !slices.ContainsFunc(parts[1:], func(part string) bool {
		return !slices.Contains([]string{"current", "open", "tesla", "legacy", ""}, strings.Trim(part, "0123456789x"))
	})
}

// KernelsWithModule returns the installed kernels that have NVIDIA's module.
func (s *System) KernelsWithModule() []string {
	var kernels []string
	entries, _ := s.Machine.List(s.modulesOf("")) // a container has none
	for _, entry := range entries {
		if s.ModuleFile(entry.Name, "") != "" {
			kernels = append(kernels, entry.Name)
		}
	}
	return kernels
}

// KernelWithModule returns an installed kernel that has one version of NVIDIA's module, or "".
func (s *System) KernelWithModule(version compat.Version) string {
	return lists.First(s.KernelsWithModule(), func(kernel string) bool {
		return driverVersionIn(s.moduleFacts(s.ModuleFile(kernel, ""))["version"]) == version
	})
}

// HasModuleSource reports whether DKMS could build one version of NVIDIA's module.
func (s *System) HasModuleSource(version compat.Version) bool {
	return len(s.Machine.Glob("/usr/src/nvidia*-"+version.String()+"/dkms.conf")) > 0
}

// HasModules reports whether the running kernel's modules are on disk. Some upgrades remove them.
func (s *System) HasModules() bool { return s.modulesOf(s.Kernel) != "" }

// HasHeaders reports whether modules can be built for the running kernel.
func (s *System) HasHeaders() bool {
	return s.HasModules() && s.Machine.IsDir(s.modulesOf(s.Kernel)+"/build")
}

// ModuleBuilder returns "dkms" or "akmods" if that has the module's source, or "".
func (s *System) ModuleBuilder() string {
	switch m := s.Machine; {
	case len(m.Glob("/usr/src/akmods/nvidia*")) > 0:
		return "akmods"
	case len(m.Glob("/var/lib/dkms/nvidia*")) > 0 || len(m.Glob("/usr/src/nvidia*/dkms.conf")) > 0:
		return "dkms"
	}
	return ""
}

// hasServerDriver reports whether NVIDIA's module is from Ubuntu's -server packages.
func (s *System) hasServerDriver() bool {
	return s.Machine.Exists("/var/lib/dkms/nvidia-srv") || strings.Contains(s.ModuleFile(s.Kernel, ""), "srv")
}
