package planned

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/remotezip"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// A reading decides which of a wheel's libraries are read for one set, and reads them.
type reading struct {
	*wheel
	Options
	// whole sets its framework's sketch aside.
	whole bool

	err      error
	evidence report.Evidence
	// opened has the libraries that were read, and sketched those whose code is for targets.
	opened   map[string]bool
	sketched []string
	targets  []string
}

// small is the packed size of a library that costs too little to leave unread.
const small = 1 << 20

func (x *reading) isHost() bool { return x.framework.Spec.Host != nil }

func (x *reading) read(ctx context.Context) {
	if x.err = x.open(ctx); x.err != nil {
		return
	}
	// These are sure to be asked for, and one at a time each would wait for the server.
	declared, sketch := x.framework, x.framework.Sketch
	wanted := slices.Concat(python.Specs{&declared.Spec}.Files().VitalFiles, []string{declared.Spec.BuildFile.Path})
	if sketch != nil {
		wanted = append(wanted, sketch.File)
	}
	isWanted := func(m remotezip.Member) bool { return slices.Contains(wanted, m.Name) }
	if x.err = x.fetchTexts(ctx, lists.Where(x.Members, isWanted)...); x.err != nil {
		return
	}
	chosen := x.choose(x.libraries)
	x.opened, x.err = map[string]bool{}, x.fetchLibraries(ctx, chosen)
	for _, m := range chosen {
		x.opened[m.Name] = true
	}
}

// choose returns the libraries to read, and notes what the answer then rests on.
func (x *reading) choose(libraries []remotezip.Member) []remotezip.Member {
	x.evidence, x.sketched, x.targets = report.EvidenceDeclared, nil, nil
	switch {
	case len(libraries) == 0 || !x.isWorthReading(libraries):
		return nil
	case isVendors(x.Name, libraries):
		x.evidence = report.EvidenceTable
		return nil
	}
	// A framework's own code decides before that of the vendor's libraries which it carries, as on Windows.
	sketch := x.framework.Sketch
	carried := func(m remotezip.Member) bool { return gpulib.APIOf(m.Name) == report.CUDA && m.Packed > small }
	libraries = lists.Without(libraries, carried)
	if x.evidence = report.EvidenceRead; sketch == nil || x.whole || x.Platform.OS == machine.MacOS {
		return libraries
	}
	holdsCode := func(m remotezip.Member) bool { return m.Packed > small && matchesAny(sketch.Code, m.Name) }
	x.sketched = lists.Map(lists.Where(libraries, holdsCode), func(m remotezip.Member) string { return m.Name })
	switch {
	case sketch.Targets == nil:
		if !slices.ContainsFunc(libraries, func(m remotezip.Member) bool { return m.Packed > sketch.Above<<20 }) {
			return libraries
		}
	case len(x.sketched) > 0:
		text, _ := x.text(sketch.File)
		x.targets = sketch.Targets(string(text), x.release(), majorInName(x.Name))
		if len(x.targets) == 0 {
			x.sketched = nil
			return libraries
		}
	case x.namesOtherVendor(libraries) || sketch.Above == 0:
		return libraries
	}
	if x.evidence = report.EvidenceTable; sketch.File != "" {
		x.evidence = report.EvidenceDeclared
	}
	return lists.Without(libraries, func(m remotezip.Member) bool {
		return holdsCode(m) || sketch.Above > 0 && m.Packed > sketch.Above<<20
	})
}

// isWorthReading is false only for libraries that cost much to read, in a package that nobody asked about and that
// shows no sign of a GPU. A huge library is a sign of its own, as little but device code makes one: CatBoost gives no
// other.
func (x *reading) isWorthReading(libraries []remotezip.Member) bool {
	const cheap, huge = 4 << 20, 64 << 20
	var all, largest int64
	for _, m := range libraries {
		all, largest = all+m.Packed, max(largest, m.Packed)
	}
	return x.AllNamed || all <= cheap || largest > huge || slices.Contains(x.Named, x.Name) || x.showsGPU()
}

// namesOtherVendor tells a build for AMD's or Intel's GPUs, which no sketch describes, from one for the CPU.
func (x *reading) namesOtherVendor(libraries []remotezip.Member) bool {
	return slices.ContainsFunc(libraries, func(m remotezip.Member) bool {
		return m.Packed > small && words.ContainsAny(path.Base(m.Name), "_hip.", "_xpu.")
	})
}

// showsGPU reports whether a package's name, the names of its libraries or its metadata speak of a GPU.
func (x *reading) showsGPU() bool {
	signs := []string{"cuda", "gpu", "rocm", "nvidia", "cublas", "requires-dist: " + framework.All.Specs().Host().Name}
	hasSign := func(text string) bool { return words.ContainsAny(strings.ToLower(text), signs...) }
	inName := func(m remotezip.Member) bool { return hasSign(m.Name) }
	return x.framework.Spec.Families != nil || python.FamilyOf(x.Name) != x.Name ||
		strings.Contains(x.Version, "+") ||
		hasSign(x.Name+string(x.metadata())) || slices.ContainsFunc(x.libraries, inName)
}

// isVendors reports whether a package only holds a vendor's libraries, or is NVIDIA's bindings to them.
func isVendors(name string, libraries []remotezip.Member) bool {
	isModule := func(m remotezip.Member) bool { return python.Library{Path: m.Name}.IsModule() }
	return strings.HasPrefix(name, "cuda-") || !slices.ContainsFunc(libraries, isModule) &&
		(words.HasAnyPrefix(name, "nvidia-", "cutensor", "intel-", "onemkl-") || strings.HasSuffix(name, "-libs"))
}

// takesSymbolsOf reports whether the package is an extension that no exact requirement ties to the host's release, so
// that only the host's symbols can tell whether the two fit.
func (x *reading) takesSymbolsOf(host *reading) bool {
	spec := host.framework.Spec.Host
	if x == host || x.err != nil || x.framework.Builds.PinsHost || x.pins(host.Name) {
		return false
	}
	for name := range x.opened {
		isHosts := func(i object.Import) bool {
			return words.HasAnyPrefix(i.Name, "_Z", "?") && !i.Weak && spec.OwnsSymbol(i.Name)
		}
		// A plain library is not loaded by the import, and may be one of several, each for another release.
		if !strings.HasPrefix(path.Base(name), "lib") && slices.ContainsFunc(x.summary(name).Facts.Imports, isHosts) {
			return true
		}
	}
	return false
}

func (x *reading) pins(name string) bool {
	return slices.ContainsFunc(x.requires(), func(line string) bool {
		r, err := pypi.ParseRequirement(line)
		return err == nil && r.Name == name && strings.HasPrefix(r.Versions, "==")
	})
}

func isLibraryName(name string) bool {
	ending := path.Ext(name)
	return ending != ".py" && ending != ".h" && (object.IsLibraryName(name) || strings.EqualFold(ending, ".pyd"))
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}
