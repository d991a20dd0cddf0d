package system

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/input"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// grants reports whether a GPU is held by a kernel driver that the API can use, and was given to this process.
func (s *System) grants(api report.API, gpu *GPU) bool {
	if !gpuapi.Of(api).Compute {
		return gpu.Driven || gpu.Bound != ""
	}
	if !gpu.Driven || gpu.Node == "" {
		return gpu.Driven
	}
	// A container sees all the host's GPUs in /proc and /sys, but has nodes only for its
	// own. A job's cgroup denies the others' nodes. A host makes NVIDIA's on demand.
	err := s.Machine.Usable(s.Node(gpu.Node))
	if errors.Is(err, fs.ErrNotExist) {
		return !s.Container && api == report.CUDA
	}
	return !errors.Is(err, syscall.EPERM)
}

// ControlDevice returns the device file that every program of an API opens, or "".
func (s *System) ControlDevice(api report.API) string {
	if api == report.CUDA {
		return s.Node(gpuapi.Of(api).ControlDevice)
	}
	return gpuapi.Of(api).ControlDevice
}

// MayAnswer reports whether a CUDA or ROCm driver could find a GPU. One that the user has
// put on the search path may stand for a remote or emulated GPU, which no file shows.
func (s *System) MayAnswer(k *Stack) bool {
	holdsIt := func(dir string) bool { return path.Clean(dir) == path.Dir(k.Library.Path) }
	chosen := k.Library.Via == loader.ViaPreload ||
		slices.ContainsFunc(words.SplitAny(s.Machine.Getenv(loader.ViaLibraryPath), ":"), holdsIt)
	return chosen || !s.SeesPCI || s.WSL || len(k.Present) > 0 || s.Machine.Exists(s.ControlDevice(k.API))
}

// Withholds reports whether a device cgroup denies this process every GPU of a stack.
func (s *System) Withholds(k *Stack) bool {
	denied := func(node string) bool { return errors.Is(s.Machine.Usable(node), syscall.EPERM) }
	switch {
	case len(k.Present) == 0 || s.ControlDevice(k.API) == "":
		return false
	case denied(s.ControlDevice(k.API)), k.API == report.CUDA && s.listOmitsNVIDIA():
		return true
	case len(k.Granted) > 0:
		return false
	}
	return k.API == report.ROCm && s.kfdRefused && !s.Container ||
		slices.ContainsFunc(k.Present, func(g *GPU) bool { return g.Node != "" && denied(s.Node(g.Node)) })
}

// listOmitsNVIDIA reads a container's device cgroup from a copy of its files, where
// the kernel cannot be asked. Only the first version of cgroups has such a list.
func (s *System) listOmitsNVIDIA() bool {
	if s.Machine.IsLive() || !s.Container || !s.Machine.Exists(s.ControlDevice(report.CUDA)) {
		return false
	}
	list := s.Machine.Text("/sys/fs/cgroup/devices/devices.list")
	for line := range strings.Lines(list) {
		// Such as "c 195:255 rw", or "a *:* rwm" for all.
		w := strings.Fields(line)
		opens := len(w) == 3 && w[0] != "b" && strings.Contains(w[2], "rw")
		if opens && (strings.HasPrefix(w[1], "195:") || strings.HasPrefix(w[1], "*:")) {
			return false
		}
	}
	return list != ""
}

// MIGInstances has an entry for each compute instance of a GPU that this
// process was given: the name of the GPU instance that it is a part of.
func (s *System) MIGInstances(gpu *GPU) (parents []string) {
	if !gpu.MayHaveMIG() || gpu.Node == "" {
		return nil
	}
	dir := nvidiaProc + "/capabilities/gpu" + strings.TrimPrefix(path.Base(gpu.Node), "nvidia")
	for _, access := range s.Machine.Below(dir, "mig/gi*/ci*/access") {
		minor := input.Fields(s.Machine.Text(access), ":")["DeviceFileMinor"]
		node := "/dev/nvidia-caps/nvidia-cap" + minor
		if minor == "" ||
			!errors.Is(s.Machine.Usable(node), syscall.EPERM) && (!s.Container || s.Machine.Exists(node)) {
			parents = append(parents, path.Dir(path.Dir(access)))
		}
	}
	return parents
}
