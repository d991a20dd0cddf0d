package render

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/shell"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// Saved says where a snapshot is, and how to use it.
func Saved(r *report.Saved, style Style) string {
	p := &page{Style: style}
	p.field("Saved", r.File, fmt.Sprintf("%d kB", (r.Size+999)/1000))
	command := shell.Command
	if runtime.GOOS == "windows" {
		command = shell.PowerShellCommand
	}
	if use := command("gpuready", "doctor", "--snapshot", r.File); shell.Printable(use) {
		p.unbroken("Use", use)
	}
	return p.out.String()
}

// Fleet writes the verdict for each group of like nodes, then the causes and the odd ones out.
func Fleet(r *report.Fleet, style Style) string {
	p := &page{Style: style}
	indent := strings.Repeat(" ", labelWidth)
	for _, g := range r.Groups {
		what := dotted(words.Count(len(g.Nodes), "node"), describeGroup(g), labelled("selects ", g.Selected))
		if passesWithoutGPU(g) {
			what = dotted(what, "ok only for work on the CPU")
		}
		p.prose(labelWidth, span{plain, what}, verdictSpan(g.Verdict, fmt.Sprintf("%-8s ", g.Verdict)))
		p.prose(labelWidth, span{faint, p.nodeNames(g.Nodes)}, span{plain, indent})
		for _, cell := range g.Cells {
			if len(g.Cells) > 1 {
				p.line(span{plain, indent}, verdictSpan(cell.Verdict, fmt.Sprintf("%-8s ", cell.Verdict)),
					span{plain, dotted(cell.Image, causeOf(cell).Code, labelled("selects ", cell.Selected))})
			}
		}
	}
	if r.Driver != "" {
		p.gap()
		p.line(span{bold, "With driver " + r.Driver})
		for _, line := range p.upgradeLines(r) {
			p.prose(4, span{plain, line}, span{plain, "  "})
		}
	}
	p.findings(r.Findings)
	grounds := "; judged from snapshots"
	if len(r.Nodes) > 0 && r.Nodes[0].File == "" {
		grounds = "; judged from the files"
	}
	p.verdict(r.Verdict, countNodes(r)+grounds)
	return p.out.String()
}

// passesWithoutGPU reports whether a group's ok says nothing of the software's GPU code.
func passesWithoutGPU(g report.Group) bool { return g.Verdict == report.OK && len(g.Machine.GPUs) == 0 }

// countNodes returns such as "3 of 4 nodes ok, 1 failing".
func countNodes(r *report.Fleet) string {
	nodes, onCPU := map[report.Verdict]int{}, 0
	for _, g := range r.Groups {
		if nodes[g.Verdict] += len(g.Nodes); passesWithoutGPU(g) {
			onCPU += len(g.Nodes)
		}
	}
	counts := []string{
		fmt.Sprintf("%d of %s ok", nodes[report.OK], words.Count(len(r.Nodes), "node")),
		tally(onCPU, "of them with no GPU"),
		tally(nodes[report.Fails], "failing"), tally(nodes[report.Unknown], "unknown"),
	}
	if len(r.Unreadable) > 0 {
		counts = append(counts, words.Count(len(r.Unreadable), "file")+" not judged")
	}
	return strings.Join(lists.NonEmpty(counts), ", ")
}

func (s Style) nodeNames(nodes []string) string {
	const namesShown = 6
	if s.Verbose {
		return words.List(nodes)
	}
	return words.Some(nodes, namesShown)
}

func describeGroup(g report.Group) string {
	driver := g.Machine.Driver
	if u := g.Machine.Upgrade; u != nil {
		driver = cmp.Or(u.From, "none") + " → " + u.To
	}
	return dotted(gpuModels(g.Machine.GPUs), labelled("driver ", driver), labelled("kernel ", g.Kernel))
}

// causeOf returns the finding that keeps a cell from being ok, or the zero one.
func causeOf(cell report.Cell) report.Finding {
	if cell.Verdict == report.OK || len(cell.Findings) == 0 {
		return report.Finding{}
	}
	return cell.Findings[0]
}

// upgradeLines says what another driver changes, and what must go along with it.
func (s Style) upgradeLines(r *report.Fleet) (lines []string) {
	for _, shift := range r.Shifts {
		change := map[report.Verdict]string{report.Fails: "newly fails", report.Unknown: "becomes unknown",
			report.OK: "newly works"}
		where := strings.TrimPrefix(shift.Image+" on ", " on ") + s.nodeNames(shift.Nodes)
		lines = append(lines, change[shift.To]+": "+where)
	}
	if len(lines) == 0 {
		lines = []string{"no verdict changes"}
	}
	along := map[string][]string{}
	for _, g := range r.Groups {
		if u := g.Machine.Upgrade; u != nil {
			for _, name := range u.Along {
				along[name] = append(along[name], g.Nodes...)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(along)) {
		lines = append(lines, "upgrade "+name+" to the same version on "+s.nodeNames(along[name]))
	}
	return lines
}

func gpuModels(gpus []report.Device) string {
	var counted []string
	for _, same := range lists.GroupBy(gpus, func(d report.Device) string { return d.Name }) {
		counted = append(counted, fmt.Sprintf("%d × %s", len(same), same[0].Name))
	}
	return cmp.Or(strings.Join(counted, ", "), "no GPU")
}
