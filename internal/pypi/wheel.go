package pypi

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/python"
)

// A WheelName is what a wheel's file name says.
type WheelName struct {
	Name, Version string
	// Each of these may have several tags.
	Pythons, ABIs, Platforms []string

	build int
}

// ParseWheelName reads a name such as torch-2.5.1-cp312-cp312-manylinux1_x86_64.whl.
func ParseWheelName(file string) (w WheelName, ok bool) {
	stem, isWheel := strings.CutSuffix(strings.ToLower(file), ".whl")
	parts := strings.Split(stem, "-")
	if !isWheel || len(parts) != 5 && len(parts) != 6 {
		return w, false
	}
	tags := lists.Map(parts[len(parts)-3:], func(part string) []string { return strings.Split(part, ".") })
	w = WheelName{
		Name: python.NormalName(parts[0]), Version: parts[1], Pythons: tags[0], ABIs: tags[1], Platforms: tags[2],
	}
	if len(parts) == 6 {
		letters := strings.TrimLeft(parts[2], "0123456789")
		w.build, _ = strconv.Atoi(strings.TrimSuffix(parts[2], letters))
	}
	return w, true
}

// Best returns the file that an installer takes for a platform, among some of one release.
func Best[T any](files []T, nameOf func(T) string, on plan.Platform) (best T, found bool) {
	var highest []int
	for _, file := range files {
		w, _ := ParseWheelName(nameOf(file))
		rank := []int{w.rankForPython(on.Python), w.rankForSystem(on), w.build + 1}
		if !slices.Contains(rank, 0) && slices.Compare(rank, highest) > 0 {
			best, highest, found = file, rank, true
		}
	}
	return best, found
}

// SuitsPython reports whether it installs on a version such as "3.12" or "3.13t".
func (w WheelName) SuitsPython(version string) bool { return w.rankForPython(version) > 0 }

// SuitsSystem is the same for all else of a platform.
func (w WheelName) SuitsSystem(on plan.Platform) bool { return w.rankForSystem(on) > 0 }

// rankForPython is 0 if the wheel does not install, and higher the more closely it is made for the version.
func (w WheelName) rankForPython(version string) (rank int) {
	number, threaded := strings.CutSuffix(strings.TrimPrefix(version, "3."), "t")
	minor, _ := strconv.Atoi(number)
	own, stable := "cp3"+number, "abi3"
	if threaded {
		own, stable = own+"t", "abi3t"
	}
	for _, tag := range w.Pythons {
		since, err := strconv.Atoi(cmp.Or(strings.TrimPrefix(strings.TrimPrefix(tag, "cp3"), "py3"), "0"))
		switch isCPython := strings.HasPrefix(tag, "cp"); {
		case err != nil || since > minor:
		case isCPython && since == minor && (slices.Contains(w.ABIs, own) || slices.Contains(w.ABIs, own+"m")):
			return 300
		case isCPython && slices.Contains(w.ABIs, stable):
			rank = max(rank, 200+since)
		case slices.Contains(w.ABIs, "none") && (!isCPython || since == minor):
			rank = max(rank, 100+since)
		}
	}
	return rank
}

func (w WheelName) rankForSystem(on plan.Platform) (rank int) {
	arch := strings.Replace(on.Arch, "x86-64", "x86_64", 1)
	for _, tag := range w.Platforms {
		system, forArch := strings.CutSuffix(tag, "_"+arch)
		switch {
		case tag == "any":
			rank = max(rank, 1)
		case on.OS == machine.Windows && tag == map[string]string{"x86_64": "win_amd64", "aarch64": "win_arm64"}[arch]:
			return 2
		case on.OS == machine.MacOS && strings.HasPrefix(tag, "macosx_") && (forArch ||
			strings.HasSuffix(tag, "_universal2") || arch == "aarch64" && strings.HasSuffix(tag, "_arm64")):
			least, _ := strconv.Atoi(strings.Split(tag, "_")[1])
			rank = max(rank, 2+least)
		case on.OS != machine.Linux || !forArch:
		case system == "linux", on.Musl && strings.HasPrefix(system, "musllinux_"):
			rank = max(rank, 2)
		case !on.Musl:
			if least := glibcOf(system); !least.IsZero() && (on.Glibc.IsZero() || !on.Glibc.Less(least)) {
				rank = max(rank, 3+least.Minor())
			}
		}
	}
	return rank
}

// glibcOf returns the least glibc of a tag such as manylinux_2_28 or manylinux2014, or zero for another tag.
func glibcOf(system string) compat.Version {
	older := map[string]string{"manylinux1": "2_5", "manylinux2010": "2_12", "manylinux2014": "2_17"}
	numbers := cmp.Or(older[system], strings.TrimPrefix(system, "manylinux_"))
	least, _ := compat.ParseVersion(strings.ReplaceAll(numbers, "_", "."))
	return least
}

// FileOf returns the name of the file that a URL or a path leads to.
func FileOf(address string) string {
	if at, err := url.Parse(address); err == nil && len(at.Scheme) > 1 {
		address = at.Path
	}
	return address[strings.LastIndexAny(address, `/\`)+1:]
}
