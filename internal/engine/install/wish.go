package install

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/choose"
	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/report"
)

// A term is one argument of an installer.
type term struct {
	pypi.Requirement
	// build is a pattern for conda's builds, or "".
	build string
	// by is the installed package that makes a constraint, or "".
	by string
}

func termOf(name, versions string) term {
	return term{Requirement: pypi.Requirement{Name: name, Versions: versions}}
}

func termOfSpec(spec choose.Spec) term {
	return term{Requirement: pypi.Requirement{Name: spec.Name, Versions: spec.Versions}, build: spec.Build}
}

func (t term) String() string {
	if t.build != "" {
		return choose.Spec{Name: t.Name, Versions: t.Versions, Build: t.build}.String()
	}
	return t.Requirement.String()
}

func isPin(versions string) bool { return strings.HasPrefix(versions, "==") }

func labelOf(version string) string {
	_, label, _ := strings.Cut(version, "+")
	return label
}

// A wish is a package as the user names it, or one that must change with such a package.
type wish struct{ term }

func wishesOf(texts []string) (wishes []wish, _ error) {
	for _, text := range texts {
		// People write conda's torch=2.5 to any installer.
		name, version, _ := strings.Cut(text, "=")
		if python.IsVersion(version) && !strings.ContainsAny(name, "<>!~;@") {
			text = name + "==" + version + ".*"
		}
		r, err := pypi.ParseRequirement(text)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%q is not a package name with an optional version: %w", fetch.Redact(text), err)
		case r.URL != "" || r.Marker != "":
			return nil, fmt.Errorf("%s has a URL or an environment marker: put it in a requirements file, and "+
				"use gpuready check", r.Name)
		}
		if i := slices.IndexFunc(wishes, func(w wish) bool { return w.Name == r.Name }); i >= 0 {
			wishes[i].Versions = choose.Both(wishes[i].Versions, r.Versions)
			wishes[i].Extras = lists.AppendNew(wishes[i].Extras, r.Extras...)
		} else {
			wishes = append(wishes, wish{term: term{Requirement: r}})
		}
	}
	if len(wishes) == 0 {
		return nil, errors.New("name the packages to install")
	}
	host, _ := choose.Host()
	if slices.ContainsFunc(wishes, func(w wish) bool { return w.framework().Builds.BuiltWithHost }) &&
		!slices.ContainsFunc(wishes, wish.isHost) {
		wishes = append(wishes, wish{term: termOf(host, "")})
	}
	return wishes, nil
}

func (w wish) framework() *framework.Framework {
	f, _ := choose.Named(w.Name)
	return f
}

func (w wish) family() string {
	_, name := choose.Named(w.Name)
	return python.FamilyOf(name)
}

func (w wish) isHost() bool { return w.framework().Spec.Host != nil }

// isWithHost reports whether it is the host, or one of the packages that are published with it.
func (w wish) isWithHost() bool { return w.framework().Builds.Index != nil }

// isForCPU reports whether the user asks for the build for the CPU by its name.
func (w wish) isForCPU() bool {
	return choose.BuildOf(w.Requirement).API == report.CPU || strings.HasSuffix(w.Versions, "+cpu")
}

// covers reports whether a package of an environment is what was wished for, or the part of it that computes.
func (w wish) covers(p *python.Package) bool {
	return p != nil && (choose.Everyday(p.Family) == choose.Everyday(w.family()) || p.Conda.Name == w.Name ||
		strings.HasPrefix(p.Name, w.family()+"-cuda"))
}

func (s *search) anyWish(is func(wish) bool) bool { return slices.ContainsFunc(s.wishes, is) }

// hostLast puts the host and its companions after the other packages.
func hostLast(terms []term) []term {
	isWithHost := func(t term) bool { return wish{term: t}.isWithHost() }
	return append(lists.Without(terms, isWithHost), lists.Where(terms, isWithHost)...)
}
