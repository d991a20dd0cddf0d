package driver

import (
	"fmt"

	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/advice"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/devicecode"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

var gpusHidden = &rules.Rule{
	Code: cause.GPUsHidden,
	Explanation: "A visibility variable leaves the program no GPU. An empty value hides them all, and the first item " +
		"that names no GPU ends the list. ROCm obeys CUDA_VISIBLE_DEVICES too. " +
		"Schedulers set these for a task that asked for no GPU.",
	Judge: rules.EachStack(func(c *rules.Case, k *system.Stack) []rules.Finding {
		if k.Filter == "" || len(k.Visible) > 0 {
			return nil
		}
		f := rules.Finding{
			Key: k.Filter, Named: k.Granted,
			Message: fmt.Sprintf("%s %s, which hides %s",
				k.Filter, rules.IsSetTo(c.Machine.Getenv(k.Filter)), rules.TheGPUs),
		}
		if k.BadItem != "" {
			f.Evidence = []string{badItem(k)}
		}
		switch jobs := c.System.Jobs(); {
		case len(jobs) > 0: // unsetting it would take another job's GPU
			f.Message += " from " + jobs[0].String()
			leave := rules.Fix{
				Text: "leave " + k.Filter + " as the scheduler sets it; a job's own GPUs are numbered from 0",
			}
			f.Fixes = append(advice.AskScheduler(c.System, 1), leave)
		case c.System.Scheduler() != nil:
			f.Fixes = append(unhide(c, k), advice.AskScheduler(c.System, 1)...)
		case k.BadItem == "" || k.BadItem == "NoDevFiles": // what schedulers write for a task without a GPU
			f.Fixes = append(unhide(c, k), rules.Fix{Text: "if a scheduler started this process, ask it for a GPU"})
		default:
			f.Fixes = unhide(c, k)
		}
		return []rules.Finding{f}
	}),
}

// unhide unsets the variable that hides the GPUs. ROCm has three, and the next may then do the same.
func unhide(c *rules.Case, k *system.Stack) []rules.Fix {
	fixes := []rules.Fix{{
		Text:    "unset " + k.Filter + ", if you set it yourself",
		Env:     rules.Unset(k.Filter),
		Instead: true,
	}}
	all := lists.SortedSet(lists.Where(gpuapi.Of(k.API).Filters, func(variable string) bool {
		_, set := c.Machine.LookupEnv(variable)
		return set
	}))
	if len(all) > 1 {
		fixes = append(fixes, rules.Fix{
			Text:    "unset " + words.List(all) + ", if you set them yourself",
			Env:     rules.Unset(all...),
			Instead: true,
		})
	}
	return fixes
}

// WithHiddenGPUs adds a fix for each other kind of GPU that a visibility variable hides.
// The judge keeps those that help.
func WithHiddenGPUs(c *rules.Case, k *system.Stack, fixes []rules.Fix) []rules.Fix {
	if k.Filter == "" || len(k.Visible) == 0 || len(c.System.Jobs()) > 0 { // the others are another job's
		return fixes
	}
	var others []rules.Fix
	for _, gpus := range c.ByArchitecture(k.Granted) {
		if !lists.Overlap(gpus, k.Visible) {
			variable, value := k.Reveal(gpus[0])
			others = append(others, rules.Fix{
				Text: fmt.Sprintf("use %s, which %s hides", gpus[0], k.Filter),
				Env:  rules.Set(variable, value),
			})
		}
	}
	// A variable that mends the chosen GPU comes first.
	return lists.InsertBefore(fixes, func(fix rules.Fix) bool { return fix.Env == nil }, others...)
}

func badItem(k *system.Stack) string {
	return fmt.Sprintf("%q names no GPU or repeats one, so the rest of the list is ignored; this process has "+
		"%s, numbered from 0",
		k.BadItem, words.Count(len(k.Granted), "GPU"))
}

var visibleListCut = &rules.Rule{
	Code: "visible-list-cut",
	Explanation: "The first item of a visibility variable that names no GPU ends the list, silently. " +
		"The program then has fewer GPUs than it was meant to.",
	Judge: rules.EachStack(func(c *rules.Case, k *system.Stack) []rules.Finding {
		if k.BadItem == "" || k.BadItem == "-1" || len(k.Visible) == 0 { // -1 is the usual way to end a list on purpose
			return nil
		}
		return []rules.Finding{{
			Key: k.Filter, Severity: report.Warning,
			Named: k.Visible,
			Message: fmt.Sprintf("%s is %q, which leaves only %s: %s",
				k.Filter, c.Machine.Getenv(k.Filter), rules.TheGPUs, badItem(k)),
			Fixes: rules.Advise(fmt.Sprintf("take %q out of %s, or correct it", k.BadItem, k.Filter)),
		}}
	}),
}

var igpuFirst = &rules.Rule{
	Code: cause.IGPUFirst,
	For:  rules.OnReal,
	Explanation: "HIP programs use device 0 unless told otherwise. Where that is the processor's integrated GPU, " +
		`for which the software has no code, they fail with "invalid device function" although a ` +
		"supported card is there.",
	HiddenBy: append([]cause.Code{cause.OverrideInvalid}, cause.DriverFaults...),
	Judge: rules.EachStack(func(c *rules.Case, k *system.Stack) []rules.Finding {
		if c.ChoosesGPUs || len(k.Visible) < 2 || !k.Visible[0].Integrated ||
			devicecode.HasCodeFor(c, k, k.Visible[0]) {
			return nil
		}
		good := lists.Where(k.Visible, func(g *system.GPU) bool { return devicecode.HasCodeFor(c, k, g) })
		if len(good) == 0 {
			return nil
		}
		variable, value := k.Only(good)
		software := c.Name
		if c.Route {
			software = "this ROCm"
		}
		return []rules.Finding{{
			Named: good,
			Message: fmt.Sprintf("ROCm's device 0 is the integrated %s, for which %s has no code, and not %s",
				k.Visible[0], software, rules.TheGPUs),
			Fixes: []rules.Fix{{Text: "hide the integrated GPU from ROCm", Env: rules.Set(variable, value)}},
		}}
	}, report.ROCm),
}
