package fleet

import (
	"fmt"
	"slices"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/option"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

func fleetReport(members []*member, passedOver []string, areNodes bool) *report.Fleet {
	r := &report.Fleet{Nodes: []report.Node{}, Odd: []report.Oddity{}, Unreadable: []report.Unreadable{}}
	own := raised.NotNodes(passedOver)
	var judged []*member
	for _, m := range members {
		if m.err == nil {
			judged = append(judged, m)
		} else {
			r.Unreadable = append(r.Unreadable, report.Unreadable{File: m.file, Reason: option.Flagged(m.err)})
			own = append(own, raised.NotJudged(m.file, m.err, m.fix()))
		}
	}
	groups, places := groupMembers(judged)
	for _, m := range judged {
		r.Nodes = append(r.Nodes, report.Node{
			Name: m.node.Name, File: m.file, Taken: m.node.Taken, Verdict: m.kind.answer.Verdict, Group: places[m.kind],
		})
	}
	if areNodes { // GPUs that were named are meant to differ
		for _, t := range traits() {
			for _, odd := range oddOnesOut(groups, t) {
				r.Odd, own = append(r.Odd, odd), append(own, raised.OddOneOut(t.title, odd))
			}
		}
	}
	r.Groups, r.Summary = groups, rules.Summarise(append(own, oldSnapshots(r.Nodes)...))
	r.Findings = append(sharedFindings(groups), r.Findings...)
	slices.SortStableFunc(r.Findings, func(a, b report.Finding) int {
		order := []report.Severity{report.Error, report.Warning, report.Note}
		return slices.Index(order, a.Severity) - slices.Index(order, b.Severity)
	})
	for _, g := range groups {
		r.Verdict = worse(r.Verdict, g.Verdict)
	}
	return r
}

// groupMembers joins the kinds that differ in nothing that a report shows, and says which group has each kind.
func groupMembers(members []*member) ([]report.Group, map[*kind]int) {
	var groups []*report.Group
	byKind, byLikeness := map[*kind]*report.Group{}, map[string]*report.Group{}
	for _, m := range members {
		if byKind[m.kind] == nil {
			key := likeness(m.kind.answer)
			if byLikeness[key] == nil {
				byLikeness[key] = new(m.kind.answer)
				groups = append(groups, byLikeness[key])
			}
			byKind[m.kind] = byLikeness[key]
		}
		byKind[m.kind].Nodes = append(byKind[m.kind].Nodes, m.node.Name)
	}
	slices.SortStableFunc(groups, func(a, b *report.Group) int { return len(b.Nodes) - len(a.Nodes) })
	sorted, indices, places := []report.Group{}, map[*report.Group]int{}, map[*kind]int{}
	for i, g := range groups {
		sorted, indices[g] = append(sorted, *g), i
	}
	for k, g := range byKind {
		places[k] = indices[g]
	}
	return sorted, places
}

func likeness(g report.Group) string {
	parts := []string{string(g.Verdict), g.Selected}
	for _, t := range traits() {
		parts = append(parts, t.of(g))
	}
	for _, cell := range g.AllCells() {
		parts = append(parts, string(cell.Before), cell.Selected)
		parts = append(parts, lists.Map(cell.Findings, findingKey)...)
	}
	if u := g.Machine.Upgrade; u != nil {
		parts = append(append(parts, u.From), u.Along...)
	}
	return fmt.Sprintf("%q", parts)
}

// findingKey includes the fixes, which differ between systems that have the same fault.
func findingKey(f report.Finding) string {
	parts := []string{f.Code, string(f.Severity), f.Message}
	for _, fix := range f.Fixes {
		parts = append(parts, fix.Text, fix.Command)
	}
	return fmt.Sprintf("%q", parts)
}

// sharedFindings tells each error and warning once, with its nodes first in the evidence. Notes stay in their groups.
func sharedFindings(groups []report.Group) []report.Finding {
	const namesShown = 6
	findings, nodes, images := []report.Finding{}, map[string][]string{}, map[string][]string{}
	for _, g := range groups {
		told := map[string]bool{}
		for _, cell := range g.AllCells() {
			for _, f := range lists.Without(cell.Findings, func(f report.Finding) bool {
				return f.Severity == report.Note
			}) {
				key := findingKey(f)
				if nodes[key] == nil {
					findings = append(findings, f)
				}
				if !told[key] {
					told[key], nodes[key] = true, append(nodes[key], g.Nodes...)
				}
				if len(g.Cells) > 1 {
					images[key] = lists.AppendNew(images[key], cell.Image)
				}
			}
		}
	}
	for i, f := range findings {
		where := "on " + words.Some(nodes[findingKey(f)], namesShown)
		if in := images[findingKey(f)]; len(in) > 0 {
			where += ", in " + words.Some(in, namesShown)
		}
		findings[i].Evidence = append([]string{where}, f.Evidence...)
	}
	return findings
}

// worse returns the graver of two verdicts. The first may be empty.
func worse(a, b report.Verdict) report.Verdict {
	order := []report.Verdict{report.OK, report.Unknown, report.Fails}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// shifts gathers the cells whose verdict another driver changes, what newly fails first.
func shifts(groups []report.Group) (all []report.Shift) {
	for _, g := range groups {
		for _, cell := range g.Cells {
			i := slices.IndexFunc(all, func(s report.Shift) bool {
				return s.Image == cell.Image && s.From == cell.Before && s.To == cell.Verdict
			})
			if i >= 0 {
				all[i].Nodes = append(all[i].Nodes, g.Nodes...)
			} else if cell.Before != cell.Verdict {
				all = append(all, report.Shift{Image: cell.Image, From: cell.Before, To: cell.Verdict,
					Nodes: slices.Clone(g.Nodes)})
			}
		}
	}
	order := []report.Verdict{report.Fails, report.Unknown, report.OK}
	slices.SortStableFunc(all, func(a, b report.Shift) int {
		return slices.Index(order, a.To) - slices.Index(order, b.To)
	})
	return all
}
