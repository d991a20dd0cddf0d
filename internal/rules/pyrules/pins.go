package pyrules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/words"
)

// pinOf returns what the package always requires of another, if anything.
func pinOf(c packageCase, name string) python.Requirement {
	return named(alwaysRequired(c.Package.Env, c.Package.Package), name)
}

func named(requirements []python.Requirement, name string) python.Requirement {
	return lists.First(requirements, func(r python.Requirement) bool { return r.Name == name && r.Versions != "" })
}

// alwaysRequired returns a package's requirements, and then those of the extras that they name. From CUDA 13 that is
// how NVIDIA's wheels are pinned, as in cuda-toolkit[cublas]==13.0.2.
func alwaysRequired(env *python.Environment, p *python.Package) []python.Requirement {
	all := lists.Without(p.Requires, func(r python.Requirement) bool { return r.Optional })
	for _, r := range lists.Where(all, func(r python.Requirement) bool { return r.Extras != "" }) {
		if other := env.Package(r.Name); other != nil && r.Accepts(other.Version) {
			for _, brought := range other.Requires {
				if slices.Contains(strings.Split(r.Extras, ","), brought.ForExtra) {
					brought.Optional = false
					all = append(all, brought)
				}
			}
		}
	}
	return all
}

// wheelToInstall returns the requirement for the one of NVIDIA's wheels that holds a library, at a version that fits
// what is installed, or "". The newest would not do: an installer leaves an old nvJitLink beside a cuSPARSE that
// cannot load with it, and does not look at the pins of packages that the command does not name.
func wheelToInstall(c packageCase, known gpulib.Library) string {
	p, major := c.Package, c.CUDAMajor()
	wheel, newest := known.Wheel(major), known.Packages(major).Pip
	if newest == "" || words.HasAnyPrefix(newest, wheel+"==", wheel+"<") { // the library's name has settled it
		return newest
	}
	asked := alwaysRequired(p.Env, p.Package)
	for _, other := range p.Env.Packages {
		asked = append(asked, alwaysRequired(p.Env, other)...)
	}
	asked = append(asked, lists.Where(p.Requires, func(r python.Requirement) bool { return r.ForExtra != "" })...)
	if pin := named(asked, wheel); pin.Versions != "" {
		return wheel + pin.Versions
	}
	if have := p.Env.Package(wheel); have != nil && known.Component == "cuDNN" { // of another major, and would be left
		return fmt.Sprintf("%s>=%d", wheel, known.Version.Major())
	}
	if release := releaseOfWheels(p.Env, major); !release.IsZero() && known.Stem != "nvJitLink" { // a newer one serves
		return cmp.Or(known.WheelOfRelease(release), newest)
	}
	return newest
}

// releaseOfWheels returns the oldest release of a major of CUDA that the installed wheels show, or zero.
func releaseOfWheels(env *python.Environment, major int) (oldest compat.Version) {
	for _, name := range [...]string{"libcudart.so", "libnvrtc.so", "libnvJitLink.so"} { // numbered as the toolkit is
		have := env.Package(gpulib.Of(name).Wheel(major))
		if have != nil && have.Release().Major() == major && (oldest.IsZero() || have.Release().Less(oldest)) {
			oldest = have.Release()
		}
	}
	return oldest
}

// isOlderMinor reports whether a package is of an older minor version than a requirement allows. Patch releases
// merely differ.
func isOlderMinor(have *python.Package, r python.Requirement) bool {
	floor := r.Floor()
	return have.Before(fmt.Sprintf("%d.%d", floor.Major(), floor.Minor()))
}
