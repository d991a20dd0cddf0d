package lockfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/python"
)

// environmentFile reads conda's environment.yml. Its dependencies are specs, a list for pip, which conda runs in the
// file's folder, and for mamba entries such as "sel(linux): spec".
func environmentFile(text []byte, dir string, choice Choice) (Contents, error) {
	var file struct {
		Channels     []string
		Dependencies []yaml.Node
	}
	if err := decodeYAML(text, &file); err != nil {
		return Contents{}, err
	} else if file.Dependencies == nil {
		return Contents{}, errors.New("it is no environment of conda's: it has no dependencies")
	}
	r := newRequirements(choice.Platform, dir)
	r.Channels = lists.Except(file.Channels, []string{"nodefaults"})
	r.OnlyChannels = len(r.Channels) > 0 && len(r.Channels) < len(file.Channels)
	system, _, _ := strings.Cut(choice.Platform.Subdir(), "-")
	for _, entry := range file.Dependencies {
		key, value := "", &entry
		if entry.Kind == yaml.MappingNode && len(entry.Content) == 2 {
			key, value = entry.Content[0].Value, entry.Content[1]
		}
		var lines []string
		isForHere := key == "" || key == "sel("+system+")" || key == "sel(unix)" && system != "win"
		switch {
		case key == "pip" && value.Decode(&lines) == nil:
			if err := r.read(strings.Join(lines, "\n"), dir, false); err != nil {
				return Contents{}, fmt.Errorf("its list for pip: %w", err)
			}
		case !isForHere && strings.HasPrefix(key, "sel("):
		case !isForHere || value.Kind != yaml.ScalarNode || strings.HasPrefix(value.Value, "-"):
			return Contents{}, fmt.Errorf("line %d is neither a package nor a list for pip", entry.Line)
		case value.Value != "":
			r.Specs = append(r.Specs, value.Value)
		}
	}
	return r.Contents, nil
}

// A pixiEntry has an address under one of its first two keys.
type pixiEntry struct {
	Conda, PyPI           string
	Name, Version, SHA256 string
	Size                  int64
	Depends               []string
}

// pixiLock reads versions 6 and 7, in which each environment lists its files for each platform.
func pixiLock(text []byte, dir string, choice Choice) (c Contents, _ error) {
	var lock struct {
		Version      int
		Platforms    []struct{ Name, Subdir string }
		Environments map[string]struct{ Packages map[string][]pixiEntry }
		Packages     []pixiEntry
	}
	if err := decodeYAML(text, &lock); err != nil {
		return c, err
	} else if lock.Version != 6 && lock.Version != 7 {
		return c, fmt.Errorf("its version is %d, and only versions 6 and 7 are known", lock.Version)
	}
	name, names := cmp.Or(choice.Environment, "default"), slices.Sorted(maps.Keys(lock.Environments))
	if err := offered("environment", []string{name}, names); err != nil {
		return c, err
	}
	c.Unchosen = lists.Except(names, []string{name})
	subdir, byPlatform := choice.Platform.Subdir(), lock.Environments[name].Packages
	entries, found := byPlatform[subdir]
	for _, platform := range lock.Platforms {
		if !found && platform.Subdir == subdir {
			entries, found = byPlatform[platform.Name]
		}
	}
	if !found {
		why := fmt.Sprintf("it is locked for %s, and not for %s",
			cmp.Or(strings.Join(slices.Sorted(maps.Keys(byPlatform)), ", "), "nothing"), subdir)
		c.Unread = []plan.Unread{{Name: "the environment " + name, Why: why, Impossible: true}}
	}
	details := map[string]pixiEntry{}
	for _, entry := range lock.Packages {
		details[entry.Conda+entry.PyPI] = entry
	}
	for _, entry := range entries {
		c.addFromPixi(details[entry.Conda+entry.PyPI],
			fetch.AddressOf(strings.TrimPrefix(entry.Conda+entry.PyPI, "direct+"), dir))
	}
	return c, nil
}

func (c *Contents) addFromPixi(entry pixiEntry, address string) {
	file := pypi.FileOf(address)
	w, isWheel := pypi.ParseWheelName(file)
	stem := strings.TrimSuffix(strings.TrimSuffix(file, ".conda"), ".tar.bz2")
	switch parts := strings.Split(stem, "-"); {
	case isWheel:
		c.Wheels = append(c.Wheels, plan.Wheel{Name: w.Name, Version: w.Version, URL: address, SHA256: entry.SHA256})
	case stem != file && len(parts) >= 3:
		last := len(parts) - 1
		c.Conda = append(c.Conda, plan.CondaPackage{
			Name: strings.Join(parts[:last-1], "-"), Version: parts[last-1], Build: parts[last],
			URL: address, Size: entry.Size, SHA256: entry.SHA256, Depends: entry.Depends,
		})
	default:
		name := python.NormalName(cmp.Or(entry.Name, file))
		unread := plan.Unread{Name: name, Version: entry.Version, Why: plan.FromSource}
		if strings.HasSuffix(file, ".tar.gz") {
			unread.Source = address
		}
		c.Unread = append(c.Unread, unread)
	}
}
