// Package plan describes packages that are not installed yet: what a lock file or an installer's dry run names, and
// the platform that they are for.
package plan

import (
	"cmp"
	"slices"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/machine"
)

// A Platform is what decides which of a release's files an installer takes.
type Platform struct {
	OS machine.OS
	// Arch is "x86-64" or "aarch64".
	Arch string
	// Python is such as "3.12", or "3.13t" for a free-threaded build. Patch is its third number, or "" if not known.
	Python, Patch string
	// Glibc is zero where it is not known, which stands for a recent one, and where Musl is set.
	Glibc compat.Version
	Musl  bool
}

// System returns such as "Linux x86-64".
func (p Platform) System() string {
	name := map[machine.OS]string{machine.Windows: "Windows", machine.MacOS: "macOS"}[p.OS]
	if p.Musl {
		return "Linux " + p.Arch + " with musl"
	}
	return cmp.Or(name, "Linux") + " " + p.Arch
}

// Subdir returns conda's name for it, such as "linux-64".
func (p Platform) Subdir() string {
	system := cmp.Or(map[machine.OS]string{machine.Windows: "win", machine.MacOS: "osx"}[p.OS], "linux")
	if p.Arch == "x86-64" {
		return system + "-64"
	} else if system != "linux" {
		return system + "-arm64"
	}
	return system + "-" + p.Arch
}

// A Set is what an installer would put in an environment.
type Set struct {
	Wheels []Wheel
	Conda  []CondaPackage
	// Unread are the packages of which nothing can be read beforehand.
	Unread []Unread
	// Removed names the installed packages that would go, other than those that Wheels and Conda replace.
	Removed []string
}

// Names returns those of all its packages.
func (s Set) Names() (names []string) {
	s.each(func(name, _ string) { names = append(names, name) })
	return names
}

// Version returns that of one of its packages. It may be "" for one that is not read.
func (s Set) Version(of string) (version string, found bool) {
	s.each(func(name, own string) {
		if name == of {
			version, found = own, true
		}
	})
	return version, found
}

// Has reports whether a package is in it.
func (s Set) Has(name string) bool { return slices.Contains(s.Names(), name) }

func (s Set) each(visit func(name, version string)) {
	for _, w := range s.Wheels {
		visit(w.Name, w.Version)
	}
	for _, c := range s.Conda {
		visit(c.Name, c.Version)
	}
	for _, u := range s.Unread {
		visit(u.Name, u.Version)
	}
}

// A Wheel is one file on an index.
type Wheel struct {
	// Name is in lower case, with hyphens.
	Name, Version string
	// URL may hold credentials. Show it only through fetch.Redact.
	URL string
	// Size and SHA256 are zero if they are not known.
	Size   int64
	SHA256 string
}

// A CondaPackage is one build in a channel.
type CondaPackage struct {
	Name, Version, Build string
	// URL, Size and SHA256 are as a Wheel's.
	URL     string
	Size    int64
	SHA256  string
	Depends []string
}

// An Unread is a package that has no wheel for the platform.
type Unread struct {
	Name, Version string
	// Source is the URL of its source archive, if a lock names that.
	Source string
	// Why completes "it cannot be read, because", as in "it is built from source".
	Why string
	// Impossible means that it cannot be installed at all: it has no source either.
	Impossible bool
	// MayUseGPU means that it has the source of kernels, or that not even what it requires is known.
	MayUseGPU bool
}

// FromSource is the usual Why.
const FromSource = "it is built from source"
