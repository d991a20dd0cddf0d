package image

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/option"
	"github.com/gpuready/gpuready/internal/rules/advice"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/unpack"
	"github.com/gpuready/gpuready/internal/words"
)

// defaultPath is that of Docker and of Apptainer.
const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// A container is an image on its way to being started on a host.
type container struct {
	facts system.Image
	host  *system.System
	files *unpack.Filesystem
	// runtime is zero for an image of layers, which its host starts in its own way.
	runtime system.Runtime
	// env is as the container will have it.
	env *machine.Machine
	// loaders are those of an image that has none in a usual place.
	loaders []string
	// err is the first failure to add a file.
	err error
}

// Start returns the target as a container of the image on it, with all of its GPUs and some more variables.
func (i *Image) Start(on engine.Target, environ []string) (engine.Target, error) {
	t, c := on, &container{host: on.Found(), facts: system.Image{Name: i.ref}}
	if err := c.suppose(t); err != nil {
		return t, err
	}
	image, err := i.contentFor(cmp.Or(c.facts.HostProcessor, c.host.Loader.Arch, "x86-64"))
	if err == nil {
		t.Machine, err = c.start(i.ctx, image, environ)
	}
	if err != nil {
		return on, fmt.Errorf("image %s: %w", i.ref, err)
	}
	t.Image, t.DriverRoot = &c.facts, ""
	t.Unread = func() error {
		if err := image.files.Err(); err != nil {
			return fmt.Errorf("image %s: %w", i.ref, err)
		}
		return nil
	}
	t.Restart = func(gpu compat.GPU) (engine.Target, error) {
		alone := on
		alone.GPUs = []compat.GPU{gpu}
		return i.Start(alone, environ)
	}
	command := slices.Concat(image.Config.Entrypoint, image.Config.Cmd)
	if script := image.script(environ); script != "" {
		t.Start, t.Machine = entryOf(t).FollowScript(command, script)
	} else {
		t.Start, t.Machine = entryOf(t).Follow(command)
	}
	c.facts.SetBy = t.Start.SetBy
	return t, nil
}

// suppose notes the hardware if it is named.
// Windows and macOS run containers in a Linux that no file shows, so theirs is as good as named.
func (c *container) suppose(t engine.Target) error {
	c.facts.Supposed = t.Imagined() || t.Machine.OS != machine.Linux
	if !c.facts.Supposed {
		c.facts.Host, c.facts.HostProcessor = c.host, c.host.Loader.Arch
		return nil
	}
	c.facts.GPUs, c.facts.Driver = t.GPUs, t.Driver
	if len(t.GPUs) == 0 {
		c.facts.GPUs = c.host.Models(compat.NVIDIA)
	}
	switch {
	case !t.Imagined():
		c.facts.Driver = c.host.Module.Version
	case len(c.facts.GPUs) == 0:
		return fmt.Errorf("this machine has no NVIDIA GPU for the image to run on: name one with %w", option.GPUs)
	case t.Driver.IsZero():
		c.facts.Driver, _ = compat.NewestDriver(t.GPUs)
		c.facts.NewestDriver = true
	}
	if len(t.GPUs) > 0 && lists.All(t.GPUs, compat.GPU.NeedsArm) {
		c.facts.HostProcessor = "aarch64"
	}
	return nil
}

func (c *container) start(ctx context.Context, image *content, environ []string) (*machine.Machine, error) {
	c.files, c.facts.Processor, c.runtime = image.files.Copy(), processorOf(image.Architecture), image.runtime
	user, home, err := userOf(c.view(), image.Config.User)
	if err != nil {
		return nil, err
	}
	defaults := []string{"PATH=" + defaultPath, "HOME=" + home}
	environ = slices.Concat(defaults, image.Config.Env, c.request(slices.Concat(image.Config.Env, environ)), environ)
	c.env = c.view().WithOnlyEnv(environ)
	if c.runtime != system.ApptainerNV {
		c.add("/.dockerenv", machine.Info{})
	}
	for _, dir := range [...]string{"/proc", "/sys", "/dev"} {
		c.addEmptyFolder(dir)
	}
	if c.facts.Supposed {
		c.addSupposedDevices()
	} else {
		c.addDevices()
	}
	c.loaders = c.unusualLoaders(ctx)
	c.addDriver()
	m := c.mount(c.host.Machine.Contain(c.files.As(user), user).WithOnlyEnv(environ))
	m.Dir, m.Loaders = m.Abs(image.Config.WorkingDir), c.loaders
	return m, c.err
}

// request returns the variables that come of asking for all GPUs, given those that are set otherwise.
func (c *container) request(set []string) []string {
	all := []string{advice.VisibleToContainer + "=all"}
	switch c.runtime {
	case system.ApptainerNV:
		return nil
	case system.Enroot:
		env := c.view().WithOnlyEnv(set)
		all = append(all, advice.DriverCapabilities+"=compute,utility")
		c.facts.Assumed = lists.Where(all, func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			return env.Getenv(name) == ""
		})
		return c.facts.Assumed
	}
	return all // Docker and Kubernetes set it, whatever the image has
}

// unusualLoaders searches an image that seems to have no loader.
// Nix and Guix keep theirs in a store, and need no /bin/sh.
func (c *container) unusualLoaders(ctx context.Context) []string {
	m := c.view()
	if loader.Of(m).Libc != object.NoLibc {
		return nil
	}
	names, _, err := m.Walk(ctx, []string{"/"}, func(e machine.Entry) bool {
		return words.HasAnyPrefix(e.Name, "ld-", "ld64.so")
	})
	c.check(err)
	return slices.DeleteFunc(names, func(name string) bool {
		file, err := m.Object(name)
		return err != nil || file.Arch != c.facts.Processor
	})
}

// view returns the files as they are by now, as root sees them.
func (c *container) view() *machine.Machine {
	return c.host.Machine.Contain(c.files.As(machine.User{}), machine.User{})
}

func (c *container) check(err error) { c.err = cmp.Or(c.err, err) }

func (c *container) add(name string, info machine.Info) { c.check(c.files.Add(name, info)) }

func (c *container) addEmptyFolder(name string) {
	c.add(name, machine.Info{}) // a folder over a folder would keep what that holds
	c.add(name, machine.Info{Mode: fs.ModeDir | 0o755})
}

// mount gives a container what it sees of the host.
func (c *container) mount(m *machine.Machine) *machine.Machine {
	if c.facts.Supposed {
		return m
	}
	host := c.host.Machine
	// The host's mounts and cgroup are not the container's.
	m = m.WithMount("/proc", host, "/proc").WithMount("/sys", host, "/sys")
	m = m.WithFolder("/proc/self", unpack.EmptyFolder()).WithFolder("/sys/fs/cgroup", unpack.EmptyFolder())
	switch {
	case c.facts.Runtime == system.GKE:
		m = m.WithMount(system.GKEMount, host, system.GKERoot)
	case c.host.Loaded("nvidia") && !c.host.Loaded("nvidia_uvm") && !c.host.BanOf("nvidia_uvm").Total:
		m = m.WithFolder("/sys/module/nvidia_uvm", unpack.EmptyFolder()) // the runtime loads it
	}
	return m
}
