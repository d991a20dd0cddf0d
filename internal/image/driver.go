package image

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/rules/advice"
	"github.com/gpuready/gpuready/internal/system"
)

const compatFolder = "/usr/local/cuda/compat"

// can reports whether the container has any of some capabilities.
func (c *container) can(capabilities ...string) bool {
	// With an unknown one it will not start, and the rest is judged as it would be once that is mended.
	if len(c.facts.UnknownCapabilities) > 0 || c.runtime == system.ApptainerNV {
		return true
	}
	value, set := c.env.LookupEnv(advice.DriverCapabilities)
	asked := commaList(value)
	if len(asked) == 0 {
		asked = []string{"compute", "utility"}
	}
	return !set && system.IsLegacyImage(c.env) || slices.Contains(asked, "all") || lists.Overlap(asked, capabilities)
}

// unknownCapabilities returns those for which the runtime refuses to start the container.
func (c *container) unknownCapabilities() []string {
	asked := commaList(c.env.Getenv(advice.DriverCapabilities))
	if slices.Contains(asked, "all") {
		return nil
	}
	known := []string{"compute", "compat32", "graphics", "utility", "video", "display"}
	if c.runtime != system.Enroot {
		known = append(known, "ngx")
	}
	return lists.Except(asked, known)
}

// addDriver does what the node's way of giving containers NVIDIA's driver does.
func (c *container) addDriver() {
	hasNVIDIA := len(c.host.Own(compat.NVIDIA)) > 0 || c.host.WSL && len(c.host.ContainerLibraries()) > 0
	driver := c.host.Module.Version
	if c.facts.Supposed {
		hasNVIDIA = slices.ContainsFunc(c.facts.GPUs, func(g compat.GPU) bool { return g.Vendor == compat.NVIDIA })
		driver = c.facts.Driver
	}
	image := system.Read(c.view())
	c.facts.OwnDrivers = ownDrivers(image)
	switch {
	case !hasNVIDIA:
		c.facts.Assumed = nil
	case c.runtime == system.ApptainerNV:
		c.facts.Runtime, c.facts.DriverFolder = c.runtime, apptainerLibraries
		c.addLibraries(driver)
	case !c.facts.Supposed && c.host.Machine.IsDir(system.GKERoot):
		c.facts.Runtime = system.GKE
		c.addEmptyFolder(system.GKEMount)
	case !c.isVoid():
		c.facts.Runtime, c.facts.DriverFolder = cmp.Or(c.runtime, system.NVIDIARuntime), image.LibraryFolder()
		c.facts.UnknownCapabilities = c.unknownCapabilities()
		c.addLibraries(driver)
		c.refreshCache(driver)
	}
}

func (c *container) addLibraries(driver compat.Version) {
	if c.facts.Supposed {
		c.addSupposedLibraries(driver)
	} else {
		c.addHostLibraries()
	}
	if c.can("compute") {
		c.addLink(c.facts.DriverFolder+"/libcuda.so", gpulib.Libcuda)
	}
}

// ownDrivers returns the copies of a whole driver's libcuda that the image's loader could find.
func ownDrivers(image *system.System) (files []string) {
	for _, dir := range append(image.Loader.DefaultFolders(), system.GKEMount+"/lib64") {
		files = append(files, image.Machine.Below(dir, "libcuda.so.*.*")...)
	}
	files = append(files, image.Loader.Cached(gpulib.Libcuda)...)
	return slices.DeleteFunc(image.Machine.Distinct(files), func(file string) bool {
		found, err := image.Machine.Object(file)
		if err != nil { // docker commit leaves empty files where the runtime mounted the host's
			return true
		}
		cuda := image.Libcuda(&loader.Library{Path: file, File: found})
		return cuda.Stub || cuda.Version.IsZero() || strings.Contains(cuda.Path, "compat")
	})
}

func (c *container) addSupposedLibraries(driver compat.Version) {
	for _, l := range &system.DriverLibraries {
		if l.Soname == "" || !c.can(l.Capabilities...) {
			continue
		}
		name := l.Soname
		if !driver.IsZero() {
			name = l.Stem + ".so." + driver.String()
		}
		c.addLibrary(name, object.StandIn(l.Soname, c.facts.Processor, l.Prefix))
	}
	if c.can("graphics") {
		const driver = `{"library_path": "libGLX_nvidia.so.0", "api_version": "1.3.0"}`
		c.check(c.files.AddFile(gpuapi.NVIDIAICD, []byte(`{"file_format_version": "1.0.0", "ICD": `+driver+`}`)))
	}
}

func (c *container) addHostLibraries() {
	for _, l := range c.host.ContainerLibraries() {
		if c.can(l.Capabilities...) {
			c.addLibrary(path.Base(l.Path), l.File)
		}
	}
	if manifest := c.host.ContainerICD(); manifest != "" && c.can("graphics") {
		c.check(c.files.AddFile(gpuapi.NVIDIAICD, []byte(manifest)))
	}
}

// addLibrary also makes the soname's link, as the host's ldconfig does even in an image that has no loader.
func (c *container) addLibrary(name string, library *object.File) {
	c.check(c.files.AddLibrary(path.Join(c.facts.DriverFolder, name), library))
	link := path.Join(c.facts.DriverFolder, path.Base(library.Soname))
	if library.Soname != "" && !c.view().Exists(link) {
		c.addLink(link, name)
	}
}

// refreshCache runs the runtime's hooks: the one that turns a compat driver on, and ldconfig.
func (c *container) refreshCache(driver compat.Version) {
	m := c.view()
	m.Loaders = c.loaders
	s := system.Read(m)
	var first []string
	if c.can("compute") && usesCompat(s, driver) {
		first = []string{compatFolder}
	}
	// The runtime names its own folder to ldconfig, so an image need not have that in ld.so.conf.
	if !slices.Contains(s.Loader.Configured(), c.facts.DriverFolder) {
		first = append(first, c.facts.DriverFolder)
	}
	refresh := s.Loader.Ldconfig(first...)
	for name, target := range refresh.Links {
		c.addLink(name, target)
	}
	c.check(c.files.AddFile("/etc/ld.so.cache", refresh.Cache))
}

func (c *container) addLink(name, target string) {
	c.add(name, machine.Info{Mode: fs.ModeSymlink | fs.ModePerm, Target: target})
}

// usesCompat decides as the hook does, which never looks at the GPU.
func usesCompat(s *system.System, driver compat.Version) bool {
	files := slices.DeleteFunc(s.Machine.Below(compatFolder, "libcuda.so.*.*"), func(name string) bool {
		info, err := s.Machine.Lstat(name)
		return err != nil || !info.Mode.IsRegular()
	})
	if len(files) != 1 || driver.IsZero() {
		return false
	}
	library, err := s.Machine.Object(files[0])
	if err != nil {
		return false
	}
	cuda := s.Libcuda(&loader.Library{Path: files[0], File: library})
	if cuda.Branches == nil {
		return driver.Major() < cuda.Version.Major()
	}
	return slices.Contains(cuda.Branches, driver.Major()) && driver.Less(cuda.Version)
}
