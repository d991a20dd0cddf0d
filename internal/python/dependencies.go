package python

import (
	"slices"

	"github.com/gpuready/gpuready/internal/lists"
)

// Needs reports whether the package always requires another.
func (p *Package) Needs(name string) bool {
	return slices.ContainsFunc(p.Requires, func(r Requirement) bool { return r.Name == name && !r.Optional })
}

// Requiring returns the packages that always require p.
func (e *Environment) Requiring(p *Package) []*Package {
	return lists.Where(e.Packages, func(other *Package) bool { return other.Needs(p.Name) })
}

// Required returns some packages and the installed ones that they always require, directly or not.
func (e *Environment) Required(packages ...*Package) []*Package {
	return e.closure(packages, func(*Package) bool { return false })
}

// Dependencies returns the installed packages that p asks for, directly or not, extras included.
func (e *Environment) Dependencies(p *Package) []*Package {
	// The extras of a dependency are mostly for its own tests and documents.
	return e.closure([]*Package{p}, func(user *Package) bool { return user == p || user.Name == "cuda-toolkit" })[1:]
}

func (e *Environment) closure(packages []*Package, withExtras func(*Package) bool) []*Package {
	all, listed := slices.Clone(packages), map[*Package]bool{nil: true}
	for _, p := range all {
		listed[p] = true
	}
	for i := 0; i < len(all); i++ {
		for _, r := range all[i].Requires {
			if other := e.Package(r.Name); !listed[other] && (!r.Optional || withExtras(all[i])) {
				all, listed[other] = append(all, other), true
			}
		}
	}
	return all
}
