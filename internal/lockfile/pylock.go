package lockfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/simple"
)

type pylockFile struct {
	Name, URL, Path string
	Size            int64
	Hashes          map[string]string
}

type pylockPackage struct {
	Name, Version, Marker string
	Wheels                []pylockFile
	Archive, Sdist        *pylockFile
	VCS, Directory        map[string]any
}

// Pylock reads the format of PEP 751.
func Pylock(text []byte, dir string, choice Choice) (c Contents, _ error) {
	var lock struct {
		Version              string   `toml:"lock-version"`
		Pythons              string   `toml:"requires-python"`
		DefaultGroups        []string `toml:"default-groups"`
		Groups               []string `toml:"dependency-groups"`
		Extras, Environments []string
		Packages             []pylockPackage
	}
	if err := decodeTOML(text, &lock); err != nil {
		return c, err
	} else if !strings.HasPrefix(lock.Version, "1.") {
		return c, fmt.Errorf("its lock-version is %q, and only version 1 is known", lock.Version)
	}
	groups := slices.Concat(lock.DefaultGroups, lock.Groups)
	err := errors.Join(offered("extra", choice.Extras, lock.Extras), offered("group", choice.Groups, groups))
	if err != nil {
		return c, err
	}
	chosen := slices.Concat(lock.DefaultGroups, choice.Groups)
	c.Pythons = lock.Pythons
	c.Unchosen = append(lists.Except(lock.Extras, choice.Extras), lists.Except(lock.Groups, chosen)...)
	markers := pypi.NewMarkers(choice.Platform, choice.Extras, chosen)
	if !anyHolds(markers, lock.Environments) {
		return lockedForOthers(lock.Environments, lock.Pythons), nil
	}
	seen := map[string]bool{}
	for _, p := range lock.Packages {
		name := python.NormalName(p.Name)
		switch holds, err := markers.Hold(p.Marker); {
		case err != nil:
			return c, fmt.Errorf("the marker of %s: %w", name, err)
		case holds && seen[name]:
			return c, twoBuilds(name)
		case holds:
			seen[name] = true
			c.addLocked(p.locked(dir), choice.Platform)
		}
	}
	return c, nil
}

func (p pylockPackage) locked(dir string) locked {
	l := locked{isProject: p.VCS != nil || p.Directory != nil}
	l.Name, l.Version = python.NormalName(p.Name), p.Version
	fileOf := func(f pylockFile) simple.File {
		address := fetch.AddressOf(cmp.Or(f.URL, f.Path), dir)
		return simple.File{
			Name: cmp.Or(f.Name, pypi.FileOf(address)), URL: address, Size: f.Size, SHA256: f.Hashes["sha256"],
		}
	}
	l.Wheels = lists.Map(p.Wheels, fileOf)
	if other := cmp.Or(p.Archive, p.Sdist); other != nil && strings.HasSuffix(fileOf(*other).Name, ".whl") {
		l.Wheels = append(l.Wheels, fileOf(*other))
	} else if other != nil {
		l.source = fileOf(*other).URL
	}
	return l
}
