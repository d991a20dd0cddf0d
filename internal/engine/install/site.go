// Package install answers before anything is installed: what to install, and whether a file's packages would run.
// The user's installer chooses the releases, planned shows them as an environment, and the doctor judges that.
package install

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/choose"
	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/engine/doctor"
	"github.com/gpuready/gpuready/internal/installer"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/planned"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/resolve"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/internal/simple"
	"github.com/gpuready/gpuready/internal/words"
)

// Settings say where packages would be installed. The public package's options explain them.
type Settings struct {
	Python, Platform, Installer, IndexURL string
	// Reader fetches the packages.
	Reader *planned.Reader
}

// A site is where packages would be installed.
type site struct {
	Settings
	target   engine.Target
	platform plan.Platform
	// foreign means that the platform is not the target's own.
	foreign bool
	// env is the one that was found, or nil. into is that too, if the packages would go in beside its own.
	env, into *python.Environment
	tool      installer.Tool
	index     *simple.Index
	// assumed has the notes about what was neither found nor named.
	assumed []rules.Finding
}

// Platforms has the names by which one is asked for.
var Platforms = []string{"linux", "linux-aarch64", "windows", "macos"}

const usualPython = "3.12"

var pythonVersion = regexp.MustCompile(`^(3\.\d+)(?:\.(\d+))?(t?)$`)

func newSite(t engine.Target, settings Settings) (_ *site, err error) {
	s := &site{Settings: settings, target: t}
	version := pythonVersion.FindStringSubmatch(strings.TrimSpace(s.Python))
	if version != nil {
		s.Python = ""
	}
	if s.env, err = doctor.FindPython(t, s.Python); err != nil {
		return nil, err
	}
	system := t.System()
	s.platform = choose.PlatformOf(system, s.env)
	wanted := strings.ToLower(s.Platform)
	if wanted == "" && (s.platform.OS == machine.MacOS && len(system.Own(compat.Apple)) == 0 && t.Imagined() ||
		s.platform.Arch == "") {
		wanted = "linux"
	}
	if s.Platform == "" && len(t.GPUs) > 0 && lists.All(t.GPUs, compat.GPU.NeedsArm) {
		wanted = Platforms[1]
	}
	if err := s.moveTo(wanted); err != nil {
		return nil, err
	}
	if !t.Glibc.IsZero() && s.platform.OS == machine.Linux {
		s.platform.Glibc = t.Glibc
	}
	switch s.foreign = s.foreign || s.platform.OS != t.Machine.OS; {
	case version != nil:
		s.platform.Python, s.platform.Patch = version[1]+version[3], version[2]
	case s.platform.Python == "":
		s.platform.Python = usualPython
		s.assume("no Python was found, so this is for Python "+usualPython, "name another with --python")
	case !s.foreign && t.Saved == nil:
		s.into = s.env
	}
	return s, s.chooseTool()
}

func (s *site) moveTo(name string) error {
	i := slices.Index(Platforms, name)
	if name == "" {
		return nil
	} else if i < 0 {
		return fmt.Errorf("the platform %q is not known: name %s", name, words.Either(Platforms))
	}
	to := []plan.Platform{
		{OS: machine.Linux, Arch: "x86-64"}, {OS: machine.Linux, Arch: "aarch64"},
		{OS: machine.Windows, Arch: "x86-64"}, {OS: machine.MacOS, Arch: "aarch64"},
	}[i]
	if to.OS != s.platform.OS || to.Arch != s.platform.Arch {
		to.Python = s.platform.Python
		s.platform, s.foreign = to, true
	}
	return nil
}

func (s *site) chooseTool() error {
	name := installer.Name(strings.ToLower(s.Installer))
	if name != "" && !slices.Contains(installer.Names, name) {
		names := lists.Map(installer.Names, func(n installer.Name) string { return string(n) })
		return fmt.Errorf("the installer %q is not known: name %s", s.Installer, words.Either(names))
	}
	env := &python.Environment{OS: s.platform.OS, Active: true}
	if s.env != nil {
		env.Kind, env.CondaProgram = s.env.Kind, s.env.CondaProgram
	}
	s.tool = installer.Of(s.target.Machine, cmp.Or(s.into, env), installer.Usual(s.env))
	if s.tool.Name = cmp.Or(name, s.tool.Name); s.tool.IsConda() && s.into != nil && s.into.Conda("python") == nil {
		s.into, s.tool = nil, installer.Of(s.target.Machine, env, "") // conda cannot install in another's environment
		s.tool.Name = name
	}
	return nil
}

func (s *site) assume(message, fix string) {
	note := rules.Finding{Key: message, Message: message, Fixes: rules.Advise(fix)}
	s.assumed = append(s.assumed, raised.Assumed.Raise(note))
}

// isLive reports whether the environment to install in is one whose programs run here.
func (s *site) isLive() bool {
	return s.into != nil && s.into.Interpreter != "" && s.target.Machine.IsLive()
}

// forWheels opens the installer's indexes, with what a file adds to them, and returns who resolves there.
func (s *site) forWheels(options []simple.Option) resolve.Resolver {
	var settings simple.Settings
	switch {
	case s.tool.Name == installer.UV:
		settings = simple.OfUV(".")
	case s.env != nil && s.target.Machine.IsLive():
		settings = simple.OfPip(s.target.Machine.Native(s.env.Prefix))
	default:
		settings = simple.OfPip("")
	}
	settings = settings.With(options)
	settings.Default = cmp.Or(s.IndexURL, settings.Default)
	s.index = simple.Open(s.Reader.Client, settings)
	return resolve.Python{
		Platform: s.platform, Env: s.into, Live: s.isLive(), UsesUV: s.tool.Name == installer.UV,
		Index: s.index, Named: s.IndexURL != "" || len(options) > 0, Requires: s.Reader.Requires,
	}.Resolver()
}

// forConda returns who resolves in the channels that c names, for the GPUs and the driver.
func (s *site) forConda(c resolve.Conda, needs choose.Needs) (resolve.Resolver, error) {
	if c.Platform = s.platform; s.tool.IsConda() {
		c.Program = string(s.tool.Name)
	}
	if s.isLive() && s.tool.IsLikeConda() {
		c.Prefix = s.target.Machine.Native(s.into.Prefix)
	}
	if c.CUDA = cudaOf(needs); len(needs.SMs()) > 0 {
		c.SM = slices.Min(needs.SMs())
	}
	return c.Resolver()
}

// cudaOf returns the release of CUDA that the driver reports, which is zero without NVIDIA's GPUs.
func cudaOf(needs choose.Needs) compat.Version {
	release, _ := compat.ReleaseOfDriver(needs.Driver)
	if majors := needs.Majors(); len(majors) == 0 {
		return compat.Version{}
	} else if needs.Driver.IsZero() {
		release, _ = compat.LastToolkit(majors[0])
	}
	return release.Version
}

// describePlatform returns such as "Linux x86-64, glibc 2.36".
func (s *site) describePlatform() string {
	if s.platform.Glibc.IsZero() {
		return s.platform.System()
	}
	return s.platform.System() + ", glibc " + s.platform.Glibc.String()
}
