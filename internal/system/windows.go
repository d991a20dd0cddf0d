package system

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
)

const (
	controlSet   = `HKLM\SYSTEM\CurrentControlSet\`
	classes      = controlSet + `Control\Class\`
	displayGUID  = "{4d36e968-e325-11ce-bfc1-08002be10318}"
	pciInstances = controlSet + `Enum\PCI`
)

// An Adapter is what Windows' registry holds about a GPU. It is zero on other systems.
type Adapter struct {
	// Key is the registry key of its driver, if it has one.
	Key string
	// Driver is that driver's name, and Version its version as Windows gives it, such as 32.0.15.6094.
	Driver, Version string
	// Disabled means that it was switched off in Device Manager.
	Disabled bool
}

// A pciInstance is a device that is on the bus, or once was.
type pciInstance struct {
	id string // such as VEN_10DE&DEV_2684&SUBSYS_167C10DE&REV_A1
	machine.Key
	present bool
}

// key returns a registry key, which is empty if it is absent or closed to this user.
func (s *System) key(name string) machine.Key {
	key, _ := s.Machine.Registry(name)
	return key
}

// closed reports whether a key may be there and could not be read.
func (s *System) closed(name string) bool {
	_, err := s.Machine.Registry(name)
	return err != nil && (!errors.Is(err, fs.ErrNotExist) || errors.Is(err, machine.ErrUnrecorded))
}

// readAdapters finds the GPUs of a Windows machine.
func (s *System) readAdapters() {
	instances, whole := s.pciInstances()
	class := s.key(classes + displayGUID)
	// The GPU of an Arm processor is on no PCI bus.
	s.SeesPCI = whole && len(instances)+len(class.Subkeys) > 0 && s.Loader.Arch != "aarch64"
	// Where all was read and nothing is marked as present, the marks were not recorded.
	marked := !whole || slices.ContainsFunc(instances, func(i pciInstance) bool { return i.present })
	for _, instance := range instances {
		driver := strings.ToLower(instance.Text("Driver"))
		ids := instance.Text("HardwareID") + instance.Text("CompatibleIDs")
		isDisplay := strings.HasPrefix(driver, displayGUID) || strings.Contains(strings.ToUpper(ids), "CC_03")
		if isDisplay && (instance.present || !marked) {
			s.addAdapter(instance.id, driver, instance.Key)
		}
	}
	if len(instances) == 0 && whole {
		for _, subkey := range class.Subkeys {
			driver := displayGUID + `\` + subkey
			s.addAdapter(s.key(classes+driver).Text("MatchingDeviceId"), driver, machine.Key{})
		}
	}
	lists.Sort(s.GPUs, func(a, b *GPU) int { return cmp.Compare(a.PCI, b.PCI) })
}

// pciInstances lists every PCI device that Windows has ever seen, and reports whether all could be read.
// In an export, a present one has a Control subkey, or is listed by its running driver; neither outlasts a boot.
func (s *System) pciInstances() (instances []pciInstance, whole bool) {
	isControl := func(subkey string) bool { return strings.EqualFold(subkey, "Control") }
	whole = !s.closed(pciInstances)
	for _, id := range s.key(pciInstances).Subkeys {
		whole = whole && !s.closed(pciInstances+`\`+id)
		for _, place := range s.key(pciInstances + `\` + id).Subkeys {
			name := id + `\` + place
			key := s.key(pciInstances + `\` + name)
			whole = whole && !s.closed(pciInstances+`\`+name)
			present := key.Plugged || slices.ContainsFunc(key.Subkeys, isControl)
			if service := key.Text("Service"); !present && service != "" {
				namesIt := func(v machine.Value) bool { return strings.EqualFold(v.Text, `PCI\`+name) }
				present = slices.ContainsFunc(s.key(controlSet+`Services\`+service+`\Enum`).Values, namesIt)
			}
			instances = append(instances, pciInstance{id, key, present})
		}
	}
	return instances, whole
}

func (s *System) addAdapter(id, driver string, instance machine.Key) {
	const microsoft, partition, disabledFlag = 0x1414, 0x008e, 1
	vendor, device := hexAfter(id, "VEN_"), hexAfter(id, "DEV_")
	model, _ := compat.ByPCI(vendor, device)
	if !model.Vendor.MakesCards() {
		// Hyper-V lends a guest a part of a GPU under an ID of its own.
		lent := vendor == microsoft && device == partition
		// Wine's adapter has no maker, and a driver's library beside it may lead to a real GPU.
		emulated := strings.HasPrefix(id, "VEN_0000") && s.Finds(s.Platform().CUDADriver) != nil
		s.SeesPCI = s.SeesPCI && !lent && !emulated
		return
	}
	gpu := &GPU{GPU: model, PCI: pciAddress(instance.Text("LocationInformation"))}
	gpu.Adapter.Disabled = instance.Value("ConfigFlags").Number&disabledFlag != 0
	s.GPUs = append(s.GPUs, gpu)
	if driver == "" {
		return
	}
	key := s.key(classes + driver)
	gpu.Adapter.Key = classes + driver
	gpu.Adapter.Driver, gpu.Adapter.Version = key.Text("DriverDesc"), key.Text("DriverVersion")
	// The description is translated, but the fallback driver's file and maker are not.
	basic := strings.EqualFold(key.Text("InfPath"), "display.inf") || key.Text("ProviderName") == "Microsoft" ||
		strings.Contains(gpu.Adapter.Driver, "Microsoft Basic")
	if basic || gpu.Adapter.Disabled || len(key.Values) == 0 && !s.closed(gpu.Adapter.Key) {
		return
	}
	gpu.Driven, gpu.Bound = true, cmp.Or(instance.Text("Service"), "its display driver")
	if gpu.Adapter.Driver != "" {
		gpu.nameAs(gpu.Adapter.Driver)
	}
	if !gpu.Integrated {
		gpu.Memory = key.Value("HardwareInformation.qwMemorySize").Number
	}
	if gpu.Vendor == compat.NVIDIA {
		s.Module.Version = compat.DriverOfWindows(gpu.Adapter.Version)
	}
}

// hexAfter reads the four digits after a label in a device's ID, or is 0.
func hexAfter(id, label string) uint16 {
	_, rest, _ := strings.Cut(strings.ToUpper(id), label)
	n, _ := strconv.ParseUint(rest[:min(len(rest), 4)], 16, 16)
	return uint16(n)
}

// pciAddress reads a location that ends in its numbers, such as "...;(1,0,0)", or is "".
func pciAddress(location string) string {
	var bus, device, function int
	numbers := location[strings.LastIndex(location, ";")+1:]
	if _, err := fmt.Sscanf(numbers, "(%d,%d,%d)", &bus, &device, &function); err != nil {
		return ""
	}
	return fmt.Sprintf("%04x:%02x:%02x.%x", bus>>8, bus&0xff, device, function)
}

// WindowsName returns the release, such as "Windows 11 24H2 (build 26100)".
func (s *System) WindowsName() string {
	const firstOf11 = 22000
	key := s.key(`HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion`)
	fromFile := append(strings.Split(s.Loader.Version, "."), "", "")[2]
	name := cmp.Or(key.Text("ProductName"), "Windows")
	build, err := strconv.Atoi(cmp.Or(key.Text("CurrentBuild"), fromFile))
	if err != nil {
		return name
	}
	if build >= firstOf11 { // the registry still says 10
		name = strings.Replace(name, "Windows 10", "Windows 11", 1)
	}
	return fmt.Sprintf("%s (build %d)", strings.TrimSpace(name+" "+key.Text("DisplayVersion")), build)
}
