package diagnose

import (
	"context"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/explain"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/report"
)

// A standing says how the machine bears on a reading. The better ones come first in the answer.
type standing uint8

const (
	diagnosed    standing = iota // the doctor finds one of its causes
	open                         // the machine says nothing against it
	contradicted                 // the machine, as it is, would not give it
	aside                        // it is no error
)

// An inquiry is a reading that follows from no other, with what the machine says of it.
type inquiry struct {
	*explain.Reading
	consequences []*explain.Reading
	standing     standing
	// found are the machine's findings that account for it, and holding the codes of its causes that hold.
	found   []rules.Finding
	holding []string
	// facts hold its particulars against the machine, and confirmed means that they show the error.
	facts     []string
	confirmed bool
}

// inquire holds each of a log's causes against the machine, and puts the one to act on first.
func (e *explainer) inquire(ctx context.Context, log *explain.Log) (all []*inquiry, err error) {
	for _, r := range log.Readings {
		if r.Root == nil {
			all = append(all, &inquiry{Reading: r})
		} else {
			last := all[len(all)-1]
			last.consequences = append(last.consequences, r)
		}
	}
	for _, q := range all {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		e.weigh(q)
	}
	settles := func(q *inquiry) bool { return q.standing == diagnosed || q.Kind == report.ProgramError }
	if !slices.ContainsFunc(all, settles) {
		all = append(e.followHints(log.Hints), all...)
	}
	slices.SortStableFunc(all, func(a, b *inquiry) int { return int(a.standing) - int(b.standing) })
	// What the machine contradicts is no error of its own beside one that it does not, and a crash or a failed import
	// whose cause is known accounts for the errors around it.
	return lists.Without(all, func(q *inquiry) bool {
		lead := all[0]
		isSymptom := q.standing == contradicted && lead.standing != contradicted ||
			q.standing == open && lead.Depth == explain.Hint
		if !isSymptom {
			return false
		}
		lead.consequences = append(append(lead.consequences, q.Reading), q.consequences...)
		return true
	}), nil
}

// weigh gives an inquiry its standing.
func (e *explainer) weigh(q *inquiry) {
	q.standing = open
	if q.Kind == report.Harmless {
		q.standing = aside
	}
	if q.Kind == report.Harmless || e.otherSystem(q.Reading) != "" {
		return
	}
	q.found, q.holding = e.search(q.Reading)
	// A later line that names its package may lead to what the first leaves out.
	for _, r := range q.consequences {
		if q.found == nil && r.About != "" && q.Kind == report.SetupError {
			found, _ := e.search(r)
			q.found = lists.Where(found, func(f rules.Finding) bool {
				return f.Blocks() && f.Involves(r.About) && !isNoGPU(f)
			})
		}
	}
	// A machine with no GPU is more likely the reader's than the text's, so its finding does not outrank the others,
	// or make an error of a doubt.
	switch {
	case q.found == nil:
		q.found, q.holding = e.tryNamed(q.Reading)
	case !lists.All(q.found, isNoGPU):
		q.standing = diagnosed
	case q.Kind == report.Doubtful:
		q.found = nil
	}
	q.facts, q.confirmed = e.compare(q.Reading)
	switch {
	case q.found != nil, q.confirmed:
	case q.Depth == explain.Passing && q.About != "" && e.packageRuns(q.About):
		q.Dismiss("the installed " + q.About + " has all that it needs")
		q.standing = aside
	case q.Kind == report.Doubtful:
		q.standing = aside
	case q.Kind != report.SetupError:
	case e.takeBackCPUOnly(q.Reading), q.Codes[0] == string(cause.NoDevices) && e.hasGPU(q.API):
		q.standing = contradicted
	case q.facts != nil && q.Codes[0] == string(cause.CodeCompressed):
		// The driver is new enough, and the text has a cause that it does not rule out.
		next := []string{string(cause.NoDeviceCode)}
		q.Codes = slices.Concat(next, lists.Except(q.Codes, next))
		q.Fixes = []report.Fix{{Text: "use a build for this GPU, and for a CUDA no newer than nvidia-smi shows"}}
	case q.facts != nil && (q.Codes[0] != string(cause.DriverTooOld) || q.Particulars.LeastDriver != ""):
		q.standing = contradicted
	}
}

func isNoGPU(f rules.Finding) bool { return f.Is(cause.NoHardware...) }

// followHints returns an inquiry for the first hint whose cause the machine shows, or none.
func (e *explainer) followHints(hints []*explain.Reading) []*inquiry {
	for _, r := range hints {
		if found, holding := e.search(r); found != nil {
			return []*inquiry{{Reading: r, standing: diagnosed, found: found, holding: holding}}
		}
	}
	return nil
}

// takeBackCPUOnly rewrites a reading that calls a package CPU-only, if the installed one is built for the GPU.
// Its advice would replace a sound package.
func (e *explainer) takeBackCPUOnly(r *explain.Reading) bool {
	usual := cause.Code(r.Codes[0])
	blamesBuild := usual == cause.CPUOnlyBuild || usual == cause.PackagesOverlap && mayBe(r, cause.CPUOnlyBuild)
	if !blamesBuild || r.About == "" || e.python() == nil {
		return false
	}
	p := lists.First(e.python().Packages, func(p *python.Package) bool {
		api := p.BuiltFor.API
		isNamed := p.Family == r.About || p.Family == r.About+"-plugin"
		return isNamed && api != "" && api != report.CPU && (r.API == "" || r.API == api)
	})
	if p == nil {
		return false
	}
	r.Message = "the program did not get the GPU code of " + p.String() + ", which is installed here"
	r.Meaning = "The text calls it a CPU-only build, and this one is not. The program ran in another environment, " +
		"or the GPU code failed to start."
	r.Codes = append([]string{string(raised.FellBack.Code)}, r.Codes...)
	r.Fixes = []report.Fix{{
		Text:    "check that the program runs with this Python, then see whether the package computes",
		Command: "gpuready doctor --deep",
	}}
	return true
}

func (e *explainer) hasGPU(api report.API) bool {
	return api != "" && len(e.system.Stack(api, nil).Present) > 0
}

// otherSystem returns the operating system that a text is from, if that is not the machine's.
func (e *explainer) otherSystem(r *explain.Reading) string {
	switch onWindows := e.system.Is(machine.Windows); {
	case r.Foreign && r.Mac && !e.system.IsMac():
		return "macOS"
	case r.Foreign && !r.Mac && !onWindows:
		return "Windows"
	case onWindows && strings.Contains(r.Particulars.Library, ".so"):
		return "Linux"
	}
	return ""
}

// packageRuns reports whether the environment has a package of that name which the doctor would pass on some GPU.
func (e *explainer) packageRuns(name string) bool {
	t := e.exam(report.CUDA)
	return slices.ContainsFunc(t.Cases, func(c *rules.Case) bool {
		k := c.Stack(report.CUDA)
		faults := func(f rules.Finding) bool { return f.Case == c && f.Blocks() }
		return c.Package != nil && c.Package.Project == name && k != nil && len(k.Present) > 0 &&
			!slices.ContainsFunc(t.Findings, faults)
	})
}
