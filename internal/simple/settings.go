package simple

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/words"
)

// Settings say where an installer looks, and what it takes. Their addresses may hold credentials.
type Settings struct {
	// Default is "" for PyPI.
	Default          string
	Extra, FindLinks []string
	NoIndex          bool
	// Strategy is uv's way to choose among indexes. It is "" for pip, which takes the best release on any.
	Strategy string
	// Pre lets a pre-release count like any other.
	Pre bool
	// Constraints names files of them.
	Constraints []string
	Network     fetch.Settings

	// built says, for a name or for allPackages, whether it is built from source even if it has a wheel.
	built map[string]bool
	// logins has the indexes that serve only the packages which a project ties to them. A lock leads to their files.
	logins []string
}

// firstIndex is the strategy by which a package comes only from the first index that has it.
const firstIndex = "first-index"

// URLs returns the indexes in the order in which they are asked.
func (s Settings) URLs() []string {
	if s.NoIndex {
		return nil
	}
	return append(slices.Clone(s.Extra), cmp.Or(s.Default, "https://pypi.org/simple"))
}

const allPackages = ":all:"

// Builds reports whether the installer is told to pass over a package's wheels.
func (s Settings) Builds(name string) bool {
	built, isNamed := s.built[name]
	return built || !isNamed && s.built[allPackages]
}

// An Option is one of a requirements file, by its long name without the dashes.
type Option struct{ Name, Value string }

// With returns the settings once the installer has read some options. pip lets a file's --index-url replace every
// index so far. uv lets its own settings outrank a file's, and passes over --pre.
func (s Settings) With(options []Option) Settings {
	s.Extra, s.FindLinks = slices.Clone(s.Extra), slices.Clone(s.FindLinks)
	s.Network.TrustedHosts, s.built = slices.Clone(s.Network.TrustedHosts), maps.Collect(maps.All(s.built))
	for _, o := range options {
		switch isUV := s.Strategy != ""; {
		case o.Name == "index-url" && isUV:
			s.Default = cmp.Or(s.Default, o.Value)
		case o.Name == "index-url":
			s.Default, s.Extra = o.Value, nil
		case o.Name == "extra-index-url":
			s.Extra = lists.AppendNew(s.Extra, o.Value)
		case o.Name == "find-links":
			s.FindLinks = lists.AppendNew(s.FindLinks, o.Value)
		case o.Name == "no-index":
			s.NoIndex = true
		case o.Name == "trusted-host":
			s.Network.TrustedHosts = append(s.Network.TrustedHosts, o.Value)
		case o.Name == "pre", o.Name == "all-releases" && o.Value == allPackages:
			s.Pre = s.Pre || !isUV
		case o.Name == "no-binary", o.Name == "only-binary":
			s.setBuilt(o.Value, o.Name == "no-binary")
		}
	}
	return s
}

func (s Settings) setBuilt(names string, built bool) {
	for _, name := range words.SplitAny(names, ",") {
		switch name {
		case ":none:":
			maps.DeleteFunc(s.built, func(_ string, was bool) bool { return was == built })
		case allPackages:
			clear(s.built)
			s.built[allPackages] = built
		default:
			s.built[python.NormalName(name)] = built
		}
	}
}

// seconds is 0 for a text that is no number.
func seconds(text string) time.Duration {
	duration, _ := time.ParseDuration(text + "s")
	return duration
}

func isTrue(text string) bool {
	return slices.Contains([]string{"1", "y", "yes", "t", "true", "on"}, strings.ToLower(text))
}

// inHome returns a path in the user's home folder.
func inHome(name string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(home, name)
}

func userConfigFolder() string { return cmp.Or(os.Getenv("XDG_CONFIG_HOME"), inHome(".config")) }

func systemConfigFolders() []string {
	return append(filepath.SplitList(cmp.Or(os.Getenv("XDG_CONFIG_DIRS"), "/etc/xdg")), "/etc")
}
