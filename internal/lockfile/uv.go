package lockfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/simple"
	"github.com/gpuready/gpuready/internal/words"
)

type uvPackage struct {
	Name, Version string
	Source        map[string]string
	Dependencies  []uvEdge
	Extras        map[string][]uvEdge `toml:"optional-dependencies"`
	Groups        map[string][]uvEdge `toml:"dev-dependencies"`
	Forks         []string            `toml:"resolution-markers"`
	Sdist         *struct{ URL, Path string }
	Wheels        []struct {
		URL, Path, Hash string
		Size            int64
	}
}

// A uvEdge names the version and the source only where the lock has several packages of one name. One in the manifest
// never does, and leads to the package whose fork holds.
type uvEdge struct {
	Name, Version, Marker string
	Source                map[string]string
	Extra, Extras         []string
}

// A uvConflict is a package's extra or group, or with neither the package itself.
type uvConflict struct{ Package, Extra, Group string }

// key is how uv's markers name an extra or a group that is chosen.
func (c uvConflict) key() string {
	switch {
	case c.Extra != "":
		return fmt.Sprintf("extra-%d-%s-%s", len(c.Package), c.Package, c.Extra)
	case c.Group != "":
		return fmt.Sprintf("group-%d-%s-%s", len(c.Package), c.Package, c.Group)
	}
	return fmt.Sprintf("project-%d-%s", len(c.Package), c.Package)
}

type uvFile struct {
	Version   int
	Pythons   string   `toml:"requires-python"`
	Supported []string `toml:"supported-markers"`
	// Conflicts lists the sets of extras and groups of which at most one may be chosen.
	Conflicts [][]uvConflict
	Package   []*uvPackage
	Manifest  struct {
		Members []string
		// These are of a script, or of a workspace whose root is no project.
		Requirements []uvEdge
		Groups       map[string][]uvEdge `toml:"dependency-groups"`
	}
}

// roots returns the project in the lock's folder, or else all those of the workspace, and what no project asks for.
func (lock *uvFile) roots() []*uvPackage {
	roots := lists.Where(lock.Package, func(p *uvPackage) bool {
		return cmp.Or(p.Source["editable"], p.Source["virtual"]) == "."
	})
	if members := lists.SortedSet(lock.Manifest.Members); len(roots) == 0 {
		roots = lists.Where(lock.Package, func(p *uvPackage) bool {
			_, isMember := slices.BinarySearch(members, p.Name)
			return isMember
		})
	}
	return append(roots, &uvPackage{Dependencies: lock.Manifest.Requirements, Groups: lock.Manifest.Groups})
}

// uvLock follows the dependencies from the project, as "uv sync" does. A lock has the packages of every platform.
func uvLock(text []byte, dir string, choice Choice) (c Contents, _ error) {
	var lock uvFile
	if err := decodeTOML(text, &lock); err != nil {
		return c, err
	} else if lock.Version != 1 {
		return c, fmt.Errorf("its version is %d, and only version 1 is known", lock.Version)
	}
	edges, chosen, err := c.edgesOf(lock.roots(), choice, defaultGroups(dir))
	if err != nil {
		return c, err
	}
	for _, set := range lock.Conflicts {
		if both := lists.Where(set, func(c uvConflict) bool { return slices.Contains(chosen, c.key()) }); len(both) > 1 {
			names := lists.Map(both, func(c uvConflict) string { return cmp.Or(c.Extra, c.Group, c.Package) })
			return c, fmt.Errorf("it declares that %s conflict: choose one of them", words.List(names))
		}
	}
	markers := pypi.NewMarkers(choice.Platform, chosen, nil)
	if c.Pythons, c.Project = lock.Pythons, dir; !anyHolds(markers, lock.Supported) {
		return lockedForOthers(lock.Supported, lock.Pythons), nil
	}
	byName, taken := map[string][]*uvPackage{}, map[string]*uvPackage{}
	for _, p := range lock.Package {
		byName[p.Name] = append(byName[p.Name], p)
	}
	for i := 0; i < len(edges); i++ {
		edge := edges[i]
		if holds, err := markers.Hold(edge.Marker); err != nil {
			return c, fmt.Errorf("the marker of %s: %w", edge.Name, err)
		} else if !holds {
			continue
		}
		fitting := lists.Where(byName[edge.Name], edge.leadsTo)
		if len(fitting) > 1 {
			fitting = lists.Where(fitting, func(p *uvPackage) bool { return anyHolds(markers, p.Forks) })
		}
		if len(fitting) == 0 {
			return c, fmt.Errorf("it requires %s, and does not lock it", edge.Name)
		}
		p := fitting[0]
		if taken[p.Name] == nil {
			taken[p.Name], edges = p, append(edges, p.Dependencies...)
			p.addTo(&c, dir, choice)
		} else if taken[p.Name] != p {
			return c, twoBuilds(p.Name)
		}
		for _, extra := range slices.Concat(edge.Extra, edge.Extras) {
			edges = append(edges, p.Extras[extra]...)
			delete(p.Extras, extra) // so that a circle ends
		}
	}
	return c, nil
}

// allGroups stands in a list for every group. No group can have that name.
const allGroups = "*"

// defaultGroups returns those that uv installs unasked, which only the project's own file says.
func defaultGroups(dir string) []string {
	var project struct {
		Tool struct {
			UV struct {
				Groups any `toml:"default-groups"` // a list, or "all"
			}
		}
	}
	text := fetch.ReadSettings(filepath.Join(dir, "pyproject.toml"))
	_ = decodeTOML(text, &project) // a lock may be checked without it
	switch groups := project.Tool.UV.Groups.(type) {
	case string:
		return []string{allGroups}
	case []any:
		return lists.Map(groups, func(name any) string { return fmt.Sprint(name) })
	}
	return []string{"dev"}
}

// edgesOf returns what the projects ask for, and the names by which markers test for the chosen extras and groups.
func (c *Contents) edgesOf(
	roots []*uvPackage, choice Choice, always []string,
) (edges []uvEdge, chosen []string, _ error) {
	var extras, groups []string
	for _, root := range roots {
		edges = append(edges, root.Dependencies...)
		chosen = append(chosen, uvConflict{Package: root.Name}.key())
		for _, name := range lists.Map(choice.Extras, python.NormalName) {
			edges = append(edges, root.Extras[name]...)
			chosen = append(chosen, uvConflict{Package: root.Name, Extra: name}.key())
		}
		extras = append(extras, slices.Sorted(maps.Keys(root.Extras))...)
		if groups = append(groups, slices.Sorted(maps.Keys(root.Groups))...); slices.Contains(always, allGroups) {
			always = append(always, groups...)
		}
		for _, name := range lists.Map(slices.Concat(always, choice.Groups), python.NormalName) {
			edges = append(edges, root.Groups[name]...)
			chosen = append(chosen, uvConflict{Package: root.Name, Group: name}.key())
		}
	}
	c.Unchosen = append(lists.Except(extras, choice.Extras),
		lists.Except(groups, slices.Concat(always, choice.Groups))...)
	return edges, chosen, errors.Join(offered("extra", choice.Extras, extras), offered("group", choice.Groups, groups))
}

func (e uvEdge) leadsTo(p *uvPackage) bool {
	return (e.Version == "" || e.Version == p.Version) && (e.Source == nil || maps.Equal(e.Source, p.Source))
}

func (p *uvPackage) addTo(c *Contents, dir string, choice Choice) {
	if p.Source["virtual"] != "" || p.Source["editable"] != "" { // they are the project's own
		return
	}
	addressOf := func(url, path string) string {
		if path != "" && p.Source["registry"] != "" { // it lies in a folder that serves as an index
			folder, _ := fetch.LocalPath(fetch.AddressOf(p.Source["registry"], dir))
			return fetch.AddressOf(path, folder)
		}
		return fetch.AddressOf(cmp.Or(url, p.Source["url"], p.Source["path"]), dir)
	}
	l := locked{isProject: len(p.Wheels) == 0 && p.Source["registry"] == ""}
	if l.Name, l.Version = p.Name, p.Version; p.Sdist != nil {
		l.source = addressOf(p.Sdist.URL, p.Sdist.Path)
	}
	for _, w := range p.Wheels {
		file := simple.File{URL: addressOf(w.URL, w.Path), Size: w.Size}
		if hash, isSHA256 := strings.CutPrefix(w.Hash, "sha256:"); isSHA256 {
			file.SHA256 = hash
		}
		file.Name = pypi.FileOf(file.URL)
		l.Wheels = append(l.Wheels, file)
	}
	c.addLocked(l, choice.Platform)
}
