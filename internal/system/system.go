// Package system gathers what a machine's files say about its GPUs, drivers
// and processor. It judges nothing.
package system

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/input"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/parallel"
	"github.com/gpuready/gpuready/internal/probe"
	"github.com/gpuready/gpuready/report"
)

// A System is a machine with its hardware identified.
type System struct {
	Machine *machine.Machine
	Loader  *loader.System
	GPUs    []*GPU
	// Module is NVIDIA's kernel module, if it is loaded.
	Module Module
	// Kernel is the running kernel's release.
	Kernel string
	// DriverRoot is a folder that holds NVIDIA's driver for containers, if one was named.
	DriverRoot string
	// Image is set for a container that was made from one, and is not running.
	Image *Image

	// Upgrade is set if the driver is not the machine's own: see WithDriver.
	Upgrade *report.Upgrade
	// NVML is what NVIDIA's management library said, if it was asked.
	NVML *probe.Outcome

	// AlsoNamed are the GPUs of other machines that the same software must work on, which a fix must not lose.
	AlsoNamed []compat.GPU
	// SeesPCI is false where a sandbox hides the bus.
	SeesPCI        bool
	Container, WSL bool

	// Glibc is that of an imagined machine, or zero for any.
	Glibc compat.Version

	// imagined is set by Imagine.
	imagined bool
	// newestDriver means that no driver was named, and that Module is the newest for the GPUs.
	newestDriver bool
	// answers holds what each driver library said when it was asked, by its real path.
	answers   map[string]*probe.Outcome
	cpu       func() CPU
	installed func() Module
	// modules holds what each kernel module's file says, for all the fixes that are tried.
	modules *parallel.Memo[string, map[string]string]
	// switches counts the NVSwitches on the bus.
	switches int
	// adapters are the folders of Mellanox's PCI devices, some of which may lead to NVSwitches.
	adapters []string
	// kfdRefused means that a cgroup hides some of AMD's topology.
	kfdRefused bool
}

// Read identifies a machine's hardware.
func Read(m *machine.Machine) *System {
	fixed := m.Fixed()
	kernel := fixed.Text("/proc/sys/kernel/osrelease")
	s := &System{
		Machine: m,
		Loader:  loader.Of(m),
		Kernel:  kernel,
		WSL:     m.Exists("/dev/dxg") || strings.Contains(strings.ToLower(kernel), "microsoft"),
		cpu:     sync.OnceValue(func() CPU { return readCPU(fixed) }),
	}
	s.Container = m.Exists("/.dockerenv") || m.Exists("/run/.containerenv") ||
		m.Getenv("KUBERNETES_SERVICE_HOST") != "" || m.Getenv("container") != ""
	// Under LXC and systemd-nspawn, only systemd's own mark tells. It leaves one for WSL too.
	s.Container = s.Container || s.Apptainer() || !s.WSL && m.Exists("/run/systemd/container")
	s.installed, s.modules = sync.OnceValue(s.readInstalled), &parallel.Memo[string, map[string]string]{}
	if s.IsMac() {
		s.readMac(fixed)
		return s
	}
	if s.Is(machine.Windows) {
		s.Container, s.WSL = false, false
		s.readAdapters()
		return s
	}
	s.readPCI(fixed)
	s.readNVIDIA()
	s.readTegra()
	// A runtime that leaves no mark still gives its container a /dev of its own, where a host has devtmpfs.
	if !s.Container && len(s.GPUs) > 0 {
		dev := input.Mounts.Read(fixed, "/dev")
		s.Container = dev.Point == "/dev" && dev.Type == "tmpfs"
	}
	s.readKFD()
	return s
}

// hasAny reports whether one of some paths exists below a folder.
func (s *System) hasAny(dir string, paths ...string) bool {
	return slices.ContainsFunc(paths, func(name string) bool { return s.Machine.Exists(dir + name) })
}

// On returns the same hardware under other variables or links. What the
// drivers said no longer counts, since they were asked under the old ones.
func (s *System) On(m *machine.Machine) *System {
	changed := *s
	changed.Machine, changed.Loader, changed.answers = m, s.Loader.On(m), nil
	return &changed
}

// Bare returns a process that has loaded nothing of its own.
func (s *System) Bare() *loader.Process {
	process, _ := s.Loader.Start("")
	return process
}

// Finds returns what any program gets that opens a name, or nil.
func (s *System) Finds(name string) *loader.Library {
	return s.Bare().Open(name, loader.OpenOptions{}).Root
}

// Copy returns a system that Learn does not change, for use on another goroutine.
func (s *System) Copy() *System {
	frozen := *s
	frozen.GPUs, frozen.answers = lists.Map(s.GPUs, func(g *GPU) *GPU { return new(*g) }), maps.Clone(s.answers)
	return &frozen
}
