// Package lockfile reads the files that say what to install: requirements, and the lock files of uv, pip, conda and
// pixi. It fetches nothing.
package lockfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/simple"
	"github.com/gpuready/gpuready/internal/words"
)

// A Choice says which part of a file is installed.
type Choice struct {
	Platform       plan.Platform
	Extras, Groups []string
	// Environment is one of pixi's, or "" for its default.
	Environment string
}

// Contents are what a file asks for.
type Contents struct {
	// Set has what is locked.
	plan.Set
	// Requirements and Constraints are for pip, and Specs for conda. They must still be resolved.
	Requirements, Constraints []string
	Specs, Channels           []string
	// Options change the installer's settings. Ignored names those that stand where they have no effect.
	Options []simple.Option
	Ignored []string
	// OnlyChannels means that conda's settings add no channel.
	OnlyChannels bool
	// Project is the folder of a lock of uv's, whose settings have the credentials for its files.
	Project string
	// Pythons is the specifier of those that the file is for, or "".
	Pythons string
	// Unchosen names the extras, groups or environments that the file has, and that were not asked for.
	Unchosen []string
}

// A kind of file is known by the patterns of its name, in lower case.
type kind struct {
	patterns []string
	read     func(text []byte, dir string, choice Choice) (Contents, error)
}

func kindOf(name string) *kind {
	return lists.First([]*kind{
		{[]string{"uv*.lock", "*uv.lock", "*.py.lock"}, uvLock},
		{[]string{"pylock*.toml"}, Pylock},
		{[]string{"pixi*.lock", "*pixi.lock"}, pixiLock},
		{[]string{"*.yml", "*.yaml"}, environmentFile},
		{[]string{"*.txt", "*.in", "req*.lock"}, requirementsFile},
		{[]string{"*.toml", "*.lock"}, otherFile},
	}, func(k *kind) bool {
		return slices.ContainsFunc(k.patterns, func(pattern string) bool {
			matches, _ := filepath.Match(pattern, strings.ToLower(filepath.Base(name))) // the patterns are sound
			return matches
		})
	})
}

func otherFile([]byte, string, Choice) (Contents, error) {
	return Contents{}, errors.New("that kind is not read: check a requirements.txt, uv.lock, pylock.toml, " +
		"environment.yml or pixi.lock that is made from it")
}

// IsURL reports whether an argument is an address on the web.
func IsURL(name string) bool { return words.HasAnyPrefix(strings.ToLower(name), "http://", "https://") }

// Is reports whether an argument is a file of one of those kinds, or a URL.
func Is(name string) bool {
	info, err := os.Stat(name)
	return IsURL(name) || kindOf(name) != nil && err == nil && !info.IsDir()
}

// Read returns what such a file, or the wheel at a URL, asks for.
func Read(name string, choice Choice) (c Contents, err error) {
	if IsURL(name) {
		w, isWheel := pypi.ParseWheelName(pypi.FileOf(name))
		if !isWheel {
			return c, fmt.Errorf("%s is not the address of a wheel: download it, and name the file", fetch.Redact(name))
		}
		return Contents{Requirements: []string{w.Name + " @ " + name}}, nil
	}
	text, err := readText(name)
	if err != nil {
		return c, err
	}
	c, err = cmp.Or(kindOf(name), &kind{read: otherFile}).read(text, filepath.Dir(name), choice)
	if err == nil && len(c.Names())+len(c.Specs) > maxPackages {
		err = errTooMany
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", name, err)
	}
	return c, nil
}

// The limits. A large project locks some hundred packages in a few megabytes.
const (
	maxSize     = 64 << 20
	maxPackages = 20_000
	// maxValues bounds a parser's memory, which grows by some hundred bytes with each line or item of a list.
	maxValues = 2_000_000
)

var errTooMany = errors.New("it has more than the limit of 20,000 packages")

func readText(name string) ([]byte, error) {
	text, err := fetch.ReadFile(name, maxSize)
	if bytes.Count(text, []byte("\n"))+bytes.Count(text, []byte(",")) > maxValues {
		return nil, fmt.Errorf("%s has more than the limit of 2 million lines and commas", name)
	}
	return words.Decode(text), err
}

// A locked package has files for all platforms.
type locked struct {
	simple.Release
	// source is the URL of its source archive. isProject means that its source is a folder or a repository.
	source    string
	isProject bool
}

// addLocked adds the one of a package's wheels that suits the platform, or else says why the package is not read.
func (c *Contents) addLocked(p locked, on plan.Platform) {
	wheel, found := p.Wheel(on)
	unread := plan.Unread{Name: p.Name, Version: p.Version, Source: p.source, Why: plan.FromSource}
	switch {
	case found:
		name, _ := pypi.ParseWheelName(pypi.FileOf(wheel.URL))
		wheel.Version = cmp.Or(wheel.Version, name.Version)
		c.Wheels = append(c.Wheels, wheel)
		return
	case p.source == "" && !p.isProject:
		unread.Why, unread.Impossible = "it has no wheel "+p.WhyNoWheel(on), true
	}
	c.Unread = append(c.Unread, unread)
}

// anyHolds reports whether one of some markers does, or there is none.
func anyHolds(markers pypi.Markers, some []string) bool {
	return len(some) == 0 || slices.ContainsFunc(some, func(marker string) bool {
		holds, _ := markers.Hold(marker)
		return holds
	})
}

// lockedForOthers is all that a lock has for a platform which none of its markers allows.
func lockedForOthers(markers []string, pythons string) Contents {
	why := "it is only for " + words.Clip(strings.Join(markers, ", or "), 200)
	unread := plan.Unread{Name: "the lock", Why: why, Impossible: true}
	return Contents{Set: plan.Set{Unread: []plan.Unread{unread}}, Pythons: pythons}
}

// offered returns an error for the first of some names that a file does not have.
func offered(what string, wanted, have []string) error {
	for _, name := range wanted {
		if !slices.Contains(lists.Map(have, python.NormalName), python.NormalName(name)) {
			return fmt.Errorf("it has no %s %q; it has %s", what, name, cmp.Or(strings.Join(have, ", "), "none"))
		}
	}
	return nil
}

func twoBuilds(name string) error {
	return fmt.Errorf("the extras and groups that were chosen ask for two builds of %s", name)
}
