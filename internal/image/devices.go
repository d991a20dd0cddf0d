package image

import (
	"cmp"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/rules/advice"
	"github.com/gpuready/gpuready/internal/system"
)

func (c *container) asked() []string {
	if c.runtime == system.ApptainerNV { // it shares the host's /dev
		return []string{"all"}
	}
	return commaList(c.env.Getenv(advice.VisibleToContainer))
}

// commaList splits a variable as the runtime does: a space may surround a name, but does not part two.
func commaList(value string) []string {
	return lists.NonEmpty(lists.Map(strings.Split(value, ","), strings.TrimSpace))
}

// isVoid reports whether NVIDIA's runtime is told to add nothing at all.
func (c *container) isVoid() bool { return len(c.asked()) == 0 || slices.Contains(c.asked(), "void") }

func (c *container) isGiven(index int, uuid string) bool {
	return !c.isVoid() && slices.ContainsFunc(c.asked(), func(name string) bool {
		name = strings.TrimPrefix(name, "nvidia.com/gpu=") // as CDI spells it
		parent, _, _ := strings.Cut(name, ":")             // of a MIG device
		mayBeIt := strings.HasPrefix(name, "MIG-") || uuid == "" && strings.HasPrefix(name, "GPU-")
		return name == "all" || parent == strconv.Itoa(index) || name == uuid || mayBeIt
	})
}

// addNode adds a device file as the host has it, or for all to use if the runtime must make it first.
func (c *container) addNode(name string) {
	info := machine.Info{Mode: 0o666}
	if own, err := c.host.Machine.Stat(c.host.Node(name)); err == nil && !c.facts.Supposed {
		info = own
	}
	if !info.Mode.IsDir() {
		mode := fs.ModeDevice | fs.ModeCharDevice | info.Mode.Perm()
		c.add(name, machine.Info{Mode: mode, UID: info.UID, GID: info.GID})
	}
}

func (c *container) addNVIDIANodes() {
	if !c.isVoid() {
		c.addNode("/dev/nvidiactl")
		c.addNode("/dev/nvidia-uvm")
	}
}

// addDevices gives the container the host's GPUs: NVIDIA's as asked for, and all others.
func (c *container) addDevices() {
	for _, pattern := range [...]string{
		gpuapi.KFD, "/dev/dri/*", "/dev/dxg", "/dev/nvidia-caps/*", "/dev/nvidia-modeset", "/dev/nvhost*", "/dev/nvmap",
	} {
		for _, name := range c.host.Machine.Glob(pattern) {
			c.addNode(name)
		}
	}
	for index, gpu := range c.host.Own(compat.NVIDIA) {
		if gpu.Driven && !gpu.Tegra {
			c.addNVIDIANodes()
			if c.isGiven(index, gpu.UUID) {
				c.addNode(cmp.Or(gpu.Node, "/dev/nvidia"+strconv.Itoa(index)))
			}
		}
	}
}

func (c *container) addSupposedDevices() {
	for index, gpu := range c.facts.GPUs {
		switch gpu.Vendor {
		case compat.NVIDIA:
			c.addNVIDIANodes()
			if !c.isGiven(index, "") {
				continue
			}
		case compat.AMD:
			c.addNode(gpuapi.KFD)
		}
		c.addNode(system.SupposedNode(gpu, index))
	}
}
