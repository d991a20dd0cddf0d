package simple

import (
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/python"
)

// A Release is one version of a package, with its files for all platforms.
type Release struct {
	Name, Version   string
	Wheels, Sources []File
}

func releasesOf(name string, files []File) []Release {
	byVersion := map[string]*Release{}
	var all []*Release
	for _, f := range files {
		w, isWheel := pypi.ParseWheelName(f.Name)
		if stem := strings.TrimSuffix(strings.TrimSuffix(f.Name, ".tar.gz"), ".zip"); stem != f.Name {
			cut := max(strings.LastIndexByte(stem, '-'), 0)
			w.Name, w.Version = python.NormalName(stem[:cut]), strings.TrimPrefix(stem[cut:], "-")
		}
		r := byVersion[w.Version]
		if w.Name != name || r == nil && !python.IsVersion(w.Version) {
			continue
		} else if r == nil {
			r = &Release{Name: name, Version: w.Version}
			byVersion[w.Version], all = r, append(all, r)
		}
		if isWheel {
			r.Wheels = append(r.Wheels, f)
		} else {
			r.Sources = append(r.Sources, f)
		}
	}
	slices.SortStableFunc(all, func(a, b *Release) int { return python.CompareVersions(b.Version, a.Version) })
	return lists.Map(all, func(r *Release) Release { return *r })
}

// Wheel returns the one that an installer takes for a platform.
func (r Release) Wheel(on plan.Platform) (plan.Wheel, bool) {
	suited := lists.Where(r.Wheels, func(f File) bool { return f.suits(on) })
	if kept := lists.Without(suited, isYanked); len(kept) > 0 {
		suited = kept
	}
	f, found := pypi.Best(suited, func(f File) string { return f.Name }, on)
	return plan.Wheel{Name: r.Name, Version: r.Version, URL: f.URL, Size: f.Size, SHA256: f.SHA256}, found
}

// HasSource reports whether an installer could build it on a platform.
func (r Release) HasSource(on plan.Platform) bool {
	return slices.ContainsFunc(r.Sources, func(f File) bool { return f.suits(on) })
}

func (f File) suits(on plan.Platform) bool {
	return python.Requirement{Versions: strings.ReplaceAll(f.RequiresPython, " ", "")}.Accepts(pypi.FullPython(on))
}

func isYanked(f File) bool { return f.Yanked }

// Meeting returns the releases that the installer would consider for a specifier. A withdrawn one needs an exact pin,
// and a pre-release counts only where it is named, where all are allowed, or where there is no other.
func (s Settings) Meeting(releases []Release, versions string) []Release {
	clauses := strings.Split(versions, ",")
	isPin := func(clause string) bool { return strings.HasPrefix(clause, "==") && !strings.HasSuffix(clause, "*") }
	namesPrerelease := func(clause string) bool {
		version := strings.TrimLeft(clause, "<>=~")
		return python.IsVersion(version) && python.IsPrerelease(version) && !strings.HasPrefix(clause, "<")
	}
	met := lists.Where(releases, func(r Release) bool {
		withdrawn := lists.All(slices.Concat(r.Wheels, r.Sources), isYanked)
		return python.Requirement{Versions: versions}.Accepts(r.Version) &&
			(!withdrawn || slices.ContainsFunc(clauses, isPin))
	})
	final := lists.Without(met, func(r Release) bool { return python.IsPrerelease(r.Version) })
	if s.Pre || len(final) == 0 || slices.ContainsFunc(clauses, namesPrerelease) {
		return met
	}
	return final
}

// WhyNoWheel completes "it has no wheel", for a release that has none for a platform.
func (r Release) WhyNoWheel(on plan.Platform) string {
	anyGlibc, system := on, on.System()
	anyGlibc.Glibc = plan.Platform{}.Glibc
	has := func(on plan.Platform) bool {
		return slices.ContainsFunc(r.Wheels, func(f File) bool {
			w, _ := pypi.ParseWheelName(f.Name)
			return w.SuitsSystem(on)
		})
	}
	switch {
	case has(on):
		return "for Python " + on.Python
	case has(anyGlibc):
		return "for glibc " + on.Glibc.String()
	}
	return "for " + system
}
