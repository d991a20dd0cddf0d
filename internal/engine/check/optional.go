package check

import (
	"fmt"
	"path"
	"slices"

	"github.com/gpuready/gpuready/internal/backend"
	"github.com/gpuready/gpuready/internal/engine/inputs"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/loading"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/report"
)

// Needing a GPU is not the same as being able to use one. The rules take every file to need the GPU that it is built
// for, and this file says where the rest of a build makes that untrue.

// excuse judges again those of the subjects that do without a GPU, and leaves out the plug-ins that will go unused.
// A machine that --gpu names must have its GPU served all the same, since that is the question.
func (c checker) excuse(s *system.System, subjects []*subject) (kept []*subject, remarks []rules.Finding) {
	// Where a whole release is too new for the glibc that was named, that is its one fault.
	var despite []cause.Code
	if !s.KnowsSoftware() && !slices.ContainsFunc(subjects, func(x *subject) bool { return len(x.served()) > 0 }) {
		despite = []cause.Code{cause.GlibcTooOld}
	}
	servers := lists.Where(subjects, func(x *subject) bool { return len(x.served(despite...)) > 0 })
	onCPU := lists.First(subjects, func(x *subject) bool {
		return s.KnowsHardware() && (x.hasCPUPath() || x.isPlugIn() && backend.IsOllamas(x.Path))
	})
	systems := systemsOf(subjects)
	hasArm := systems[builtFor{object.ELF, true}]
	for _, x := range subjects {
		idle := lists.Where(x.trial.Findings, func(f rules.Finding) bool {
			return f.Is(cause.NoGPU, cause.OtherVendor)
		})
		switch why, unused := x.unused(idle, servers); {
		case !hasArm && slices.ContainsFunc(x.trial.Findings, isForOtherProcessor): // nothing takes its place
		// With nothing else to compute on, the fault stands. A package for several systems still has a part for each.
		case len(servers) == 0 && onCPU == nil && (len(systems) < 2 || why.Key != string(cause.OtherSystem)):
		case len(idle) > 0 && x.hasCPUPath() && why.Key != string(cause.OtherSystem):
			c.spare(s, x, lists.Map(idle, func(f rules.Finding) report.API { return f.API }))
			if len(x.served()) == 0 && rules.Verdict(x.trial.Findings) != report.Fails {
				remarks = append(remarks, runsOnCPU(x, idle[0].API))
			}
		case unused:
			remarks = append(remarks, why)
			if s.KnowsSoftware() {
				continue
			}
			// It will be loaded on other machines, so it must still be whole.
			x.trial.Findings = lists.Where(x.trial.Findings, func(f rules.Finding) bool {
				return judge.StopsLoading(f) && f.Blocks()
			})
			x.loaded.Stacks = nil
		}
		kept = append(kept, x)
	}
	onlyPlugIns := !slices.ContainsFunc(remarks, func(f rules.Finding) bool { return f.Rule == raised.RunsOnCPU })
	if len(servers) == 0 && onCPU != nil && len(remarks) > 0 && onlyPlugIns &&
		!slices.ContainsFunc(kept, (*subject).wantsGPU) {
		remarks = append(remarks, runsOnCPU(onCPU, ""))
	}
	return kept, remarks
}

// builtFor tells a package's builds for different systems apart. Only Linux has GPUs that go with Arm alone.
type builtFor struct {
	format     object.Format
	linuxOnArm bool
}

func systemsOf(subjects []*subject) map[builtFor]bool {
	systems := map[builtFor]bool{}
	for _, x := range subjects {
		if own := x.loaded.Libraries(); len(own) > 0 {
			file := own[0].File
			systems[builtFor{file.Format, file.Format == object.ELF && file.Arch == "aarch64"}] = true
		}
	}
	return systems
}

func isForOtherProcessor(f rules.Finding) bool { return f.Key == loading.GraceOnly }

func (c checker) spare(s *system.System, x *subject, apis []report.API) {
	x.spared = apis
	x.loaded = c.load(s, c.start(s, x.host), x)
	c.try(s, x)
}

func (x *subject) wantsGPU() bool { return len(x.loaded.Stacks) > 0 }

// served returns the APIs through which it computes on one of the machine's GPUs. A vendor's library serves no one.
// Faults with the codes in despite are overlooked.
func (x *subject) served(despite ...cause.Code) (apis []report.API) {
	for _, k := range x.loaded.Stacks {
		stops := func(f rules.Finding) bool {
			return f.Blocks() && (f.API == k.API || f.API == "") && !f.Is(despite...)
		}
		if len(k.Present) > 0 && gpulib.Of(x.Path).Product == 0 && !slices.ContainsFunc(x.trial.Findings, stops) {
			apis = append(apis, k.API)
		}
	}
	return apis
}

// unused says why a folder's application will do without one of its libraries, if it will.
func (x *subject) unused(idle []rules.Finding, servers []*subject) (rules.Finding, bool) {
	c := x.trial.Cases[0]
	forOtherSystem := func(f rules.Finding) bool { return f.Is(cause.OtherSystem) || isForOtherProcessor(f) }
	// A package for several systems has a folder for each.
	if !x.Named && slices.ContainsFunc(x.trial.Findings, forOtherSystem) {
		return raised.PlugInUnused.Raise(rules.Finding{
			Key: string(cause.OtherSystem), Case: c, Message: c.Name + " is not used, since it is for another system",
		}), true
	} else if x.Named || x.Kind != inputs.Library {
		return rules.Finding{}, false
	}
	if len(idle) > 0 && len(x.served()) == 0 {
		return raised.PlugInUnused.Raise(rules.Finding{
			Key: string(idle[0].API), Case: c,
			Message: fmt.Sprintf("%s is not used, since there is no GPU for %s", c.Name, idle[0].API.Title()),
		}), true
	}
	fault, faulty := lists.Find(rules.Fold(x.trial.Findings), rules.Finding.Blocks)
	if !faulty || slices.Contains(servers, x) && fault.Is(cause.GlibcTooOld) || !x.isPlugIn() ||
		x.backend.API == report.CPU {
		return rules.Finding{}, false
	}
	peers := lists.Where(servers, func(other *subject) bool { return other.backend != nil && other.fits(x) })
	instead := func(other *subject) rules.Finding {
		return raised.PlugInUnused.Raise(rules.Finding{
			Key: x.Path, Case: c, Fixes: fault.Fixes,
			Message: fmt.Sprintf("%s is used instead of %s: %s", other.loaded.Name, c.Name, fault.Text()),
		})
	}
	// Builds for one API are alternatives, as those for CUDA 12 and 13 are.
	if twin := lists.First(peers, func(other *subject) bool {
		return other.backend.API == x.backend.API
	}); twin != nil {
		return instead(twin), true
	}
	// One that does load is used, and what is wrong with it then ends the application.
	if len(peers) > 0 && c.System.KnowsSoftware() && !c.Opens() {
		return judge.Noticed(instead(peers[0])), true
	}
	return rules.Finding{}, false
}

// fits reports whether two libraries could be opened by one program.
func (x *subject) fits(other *subject) bool {
	a, b := x.loaded.Libraries(), other.loaded.Libraries()
	return len(a) > 0 && len(b) > 0 && a[0].File.Format == b[0].File.Format && a[0].File.Arch == b[0].File.Arch
}

// hasCPUPath reports whether it is known to compute on the CPU, with all of its own code for GPUs being optional.
// The files of other software do not show that.
func (x *subject) hasCPUPath() bool {
	if x.isPlugIn() {
		return x.backend.API == report.CPU
	} else if path.Base(path.Dir(x.Path)) == "plugins" && x.wantsGPU() { // the CPU's is another file
		return false
	}
	libraries := x.loaded.Libraries()
	linked := backend.LinkedAmong(libraries)
	known := func(l *loader.Library) bool {
		return gpuapi.OfCode(l.File) == "" || gpulib.Of(l.Name).Product != 0 || framework.OfLibrary(l.Path) != nil ||
			slices.ContainsFunc(linked, func(b backend.Linked) bool { return b.Library == l })
	}
	onCPU := slices.ContainsFunc(linked, func(b backend.Linked) bool { return b.API == report.CPU }) ||
		slices.ContainsFunc(libraries, func(l *loader.Library) bool {
			return framework.ComputesOnCPU(l.Path) || backend.IsArrayFireCPU(l.Path)
		})
	return onCPU && lists.All(libraries, known)
}

// runsOnCPU says that a subject does without the one API that it has, or for "" without its plug-ins.
func runsOnCPU(x *subject, api report.API) rules.Finding {
	c := x.trial.Cases[0]
	f := rules.Finding{Key: string(api), Case: c,
		Message: "it runs on the CPU, since none of its plug-ins can use a GPU here"}
	if api != "" {
		f.Message = fmt.Sprintf("%s runs on the CPU, since there is no GPU for %s", c.Name, api.Title())
	}
	if f.Named = c.System.Own(0); len(f.Named) == 0 {
		return raised.RunsOnCPU.Raise(f)
	}
	f.Add(", only " + rules.TheGPUs)
	f.Advise("use a build for that GPU")
	return judge.Noticed(raised.RunsOnCPU.Raise(f))
}
