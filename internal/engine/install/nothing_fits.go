package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gpuready/gpuready/internal/choose"
	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/internal/simple"
	"github.com/gpuready/gpuready/internal/words"
)

// refusal returns why nothing can fit, where the tables alone show that, or nil.
func (s *search) refusal() []rules.Finding {
	refuse := func(message string, fixes ...string) []rules.Finding {
		return []rules.Finding{raised.NothingFits(message, nil, rules.Advise(fixes...)...)}
	}
	for _, n := range s.nodes {
		for _, gpu := range n.gpus {
			generation, _ := compat.GenerationOf(gpu.SM)
			switch {
			case gpu.Vendor != s.needs.Vendor():
				return refuse("no single build supports GPUs from two vendors",
					"keep one environment for each vendor, and run suggest for each separately")
			case gpu.Vendor != compat.NVIDIA || n.driver.IsZero():
			case n.driver.Less(generation.FirstDriver):
				return refuse(fmt.Sprintf("driver %s is older than %s", n.driver, nameOf(gpu)),
					fmt.Sprintf("upgrade the driver to %s or later", generation.FirstDriver))
			case generation.DroppedBy(n.driver):
				return refuse(fmt.Sprintf("driver %s no longer supports %s", n.driver, nameOf(gpu)),
					fmt.Sprintf("go back to a driver of the branch %s", generation.LastDriver))
			}
		}
	}
	for _, w := range lists.Without(s.wishes, wish.isForCPU) {
		f := w.framework()
		old, isOld := lists.Find(s.needs.GPUs, func(gpu compat.GPU) bool {
			return gpu.SM != 0 && gpu.SM < f.Builds.OldestSM
		})
		switch {
		case f.Builds.NoneForWindows && s.platform.OS == machine.Windows && len(s.needs.GPUs) > 0:
			return refuse(w.Name+" has no build for a GPU on Windows", "run it in WSL 2")
		case isOld:
			least := "compute capability " + compat.Dotted(f.Builds.OldestSM)
			return refuse(fmt.Sprintf("no release of %s runs on %s: it needs %s", w.Name, nameOf(old), least),
				"use a GPU of "+least+" or later; no driver or Python changes this")
		}
	}
	return nil
}

// nothingFits says why the search found nothing, and what would change that.
func (s *search) nothingFits(ctx context.Context) []rules.Finding {
	names := words.List(lists.Map(s.wishes, wish.String))
	evidence := lists.Distinct(s.rejected, func(t *trial) string { return t.fault.Text() })
	if t := s.unfinished; t != nil {
		message := fmt.Sprintf("the newest %s of %s do not fit: %s", words.Count(len(s.rejected), "set"), names,
			evidence[0])
		older := fmt.Sprintf("'%s<%s'", t.culprit.Name, python.SeriesOf(t.culprit.Version))
		return []rules.Finding{raised.SearchEnded(message, evidence[1:], older)}
	}
	var why string
	var fixes []rules.Fix
	hostless := s.anyWish(wish.isWithHost) && s.hostIsUsual
	switch floor := s.floorOf(); {
	// After a build for the CPU, conda was asked for that for CUDA, so its refusal of that is the reason.
	case len(evidence) > 0 && (!s.tool.IsConda() || s.unsolved == nil || !s.rejected[0].fault.Is(cause.CPUOnlyBuild)):
		why, evidence = evidence[0], evidence[1:]
		if fault := s.rejected[0].fault; fault.Is(cause.CPUOnlyBuild, cause.BelowFloor, cause.BelowRAPIDSFloor) {
			fixes = lists.Where(fault.Fixes, func(fix rules.Fix) bool { return fix.Command == "" })
		}
	case floor != "":
		why = floor
	case len(s.pythonsFor(ctx, 0)) > 0:
		why = fmt.Sprintf("those that run on %s have no wheels for Python %s", s.nameGPUs(), s.platform.Python)
	case s.unsolved != nil && s.tool.IsConda() && len(s.needs.Majors()) > 0:
		why = fmt.Sprintf("conda-forge has no build for CUDA %d or earlier that goes with Python %s and the rest",
			s.needs.Majors()[0], s.platform.Python)
		evidence = []string{s.reasonOf(s.unsolved)}
	case s.unsolved != nil && (!hostless || s.hostReason(s.allowedHost()) == ""):
		why = s.reasonOf(s.unsolved)
	case hostless:
		why = cmp.Or(s.hostReason(s.allowedHost()), "gpuready's table has no build of that release for "+s.nameGPUs())
	default:
		why = "it has no build for " + s.nameGPUs() + " on Python " + s.platform.Python
	}
	fixes = append(s.whatWouldHelp(ctx), fixes...)
	if len(fixes) == 0 && len(s.wishes) > 1 {
		fixes = rules.Advise("run suggest for each package separately, and give each its own environment")
	} else if len(fixes) == 0 {
		fixes = rules.Advise("check its name and version, try another Python, or see whether its makers have an index")
	}
	return []rules.Finding{raised.NothingFits("no release of "+names+" fits: "+why, evidence, fixes...)}
}

func (s *search) nameGPUs() string {
	return cmp.Or(words.List(lists.Distinct(s.needs.GPUs, nameOf)), "the CPU")
}

// whatWouldHelp names the driver, the Python or the index with which there would be more to choose from.
func (s *search) whatWouldHelp(ctx context.Context) (fixes []rules.Fix) {
	advise := func(format string, args ...any) { fixes = append(fixes, rules.Fix{Text: fmt.Sprintf(format, args...)}) }
	host, index := choose.Host()
	wishesHost := s.anyWish(wish.isWithHost)
	if wheels := s.makersWheels(); wishesHost && s.noExtraIndex && len(wheels) > 0 {
		advise("leave out --no-extra-index: %s%s has a %s %s that fits", index.URL, wheels[0].Name, host,
			wheels[0].Series())
	}
	other := *s
	other.needs.Driver = compat.Version{}
	blamesDriver := slices.ContainsFunc(s.rejected, func(t *trial) bool {
		return t.fault.Is(cause.DriverTooOld, cause.PTXTooNew)
	})
	if more := lists.Except(other.needs.Majors(), s.needs.Majors()); len(more) > 0 && s.floorOf() == "" &&
		(blamesDriver || len(s.rejected) == 0 && other.resolvesFor(ctx, more)) {
		major := more[len(more)-1]
		advise("upgrade the driver to %s or later, which runs the builds for CUDA %d", driverFor(major), major)
	}
	for i, w := range s.wishes {
		if served := s.pythonsFor(ctx, i); len(served) > 0 {
			advise("use Python %s, for which %s has wheels", words.Either(served), w)
		}
	}
	if s.floorOf() != "" {
		floor := lists.First(s.wishes, func(w wish) bool { return w.framework().Recipe.Floor != nil })
		advise("%s", floor.framework().Recipe.Floor.Advice)
	}
	return fixes
}

// resolvesFor reports whether the wishes can be installed for one of some majors of CUDA.
func (s *search) resolvesFor(ctx context.Context, majors []int) bool {
	if s.tool.IsConda() {
		s.resolver, _ = s.forConda(condaForge, s.needs) // it was found before
	}
	return slices.ContainsFunc(s.lines(), func(l *line) bool {
		return slices.Contains(majors, l.major) && s.resolve(ctx, l) == nil
	})
}

// pythonsFor returns those that a wish has fitting wheels for, if it has none for this one.
func (s *search) pythonsFor(ctx context.Context, wish int) []string {
	serves := func(version string) bool {
		other, at := *s, *s.site
		other.site, other.needs.Python, at.platform.Python = &at, version, version
		return slices.ContainsFunc(other.lines(), func(l *line) bool {
			asked := l.asked[wish]
			for _, limit := range lists.Where(l.limits, func(limit term) bool { return limit.Name == asked.Name }) {
				asked.Versions = choose.Both(asked.Versions, limit.Versions)
			}
			return slices.ContainsFunc(s.releases(ctx, asked), func(r simple.Release) bool {
				_, found := r.Wheel(at.platform)
				return found
			})
		})
	}
	if serves(s.platform.Python) {
		return nil
	}
	return lists.Take(lists.Where(pythons, serves), 3)
}

// releases returns those on the user's index that meet a term, the newest first. It is empty if they cannot be listed.
func (s *search) releases(ctx context.Context, t term) []simple.Release {
	if s.index == nil {
		return nil
	}
	all, _ := s.index.Releases(ctx, t.Name)
	return s.index.Meeting(all, t.Versions)
}
