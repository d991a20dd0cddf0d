package render

import (
	"cmp"
	"fmt"
	"html"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// The page has no script and loads nothing, and its policy holds it to that.
const pageHead = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { margin: 1.5rem; overflow-wrap: anywhere }
h1 { font-size: 1.4rem } h2 { font-size: 1.1rem; margin-bottom: .3rem }
.matrix { overflow-x: auto } table { border-collapse: collapse; width: 100%; table-layout: fixed }
th, td { border: 1px solid #8885; padding: .6rem .7rem; text-align: left; vertical-align: top; width: 18rem }
th:first-child { width: 14rem } p { margin: .3rem 0 } ul { margin: .3rem 0; padding-left: 1.2rem }
small { display: block; font-weight: normal; opacity: .75 } summary { cursor: pointer; opacity: .75 }
pre { margin: .2rem 0; padding: .3rem .5rem; background: #8882; white-space: pre-wrap; font-size: .85rem }
.ok { background: #2a42 } .fails { background: #e332 } .unknown { background: #fb03 }
</style>
`

// A sheet is a page of HTML.
type sheet struct{ strings.Builder }

// add writes markup, with each value as text.
func (s *sheet) add(markup string, values ...string) {
	escaped := func(value string) any { return html.EscapeString(words.Printable(value)) }
	fmt.Fprintf(s, markup+"\n", lists.Map(values, escaped)...)
}

// FleetHTML writes the matrix of groups against images as one page that needs no other file.
func FleetHTML(r *report.Fleet, _ Style) string {
	s, all := &sheet{}, Style{Verbose: true}
	s.WriteString(pageHead)
	s.add("<title>%s</title>\n<h1>%[1]s</h1>", fmt.Sprintf("gpuready: %s, with %s", r.Verdict, countNodes(r)))
	if r.Driver != "" {
		s.add("<h2>With driver %s</h2>\n<ul>", r.Driver)
		for _, line := range (Style{}).upgradeLines(r) {
			s.add("<li>%s</li>", line)
		}
		s.add("</ul>")
	}
	s.add(`<div class="matrix"><table>` + "\n" + `<tr><th scope="col">Nodes</th>`)
	for _, name := range r.Images {
		s.add(`<th scope="col">%s</th>`, name)
	}
	if len(r.Images) == 0 {
		s.add(`<th scope="col">Verdict</th>`)
	}
	s.add("</tr>")
	told := map[string]bool{}
	for _, g := range r.Groups {
		s.add(`<tr><th scope="row">%s<small>%s</small>`, Style{}.nodeNames(g.Nodes), describeGroup(g))
		if names := all.nodeNames(g.Nodes); names != (Style{}).nodeNames(g.Nodes) {
			s.add("<details><summary>%s</summary><small>%s</small></details>", words.Count(len(g.Nodes), "node"), names)
		}
		s.add("</th>")
		for _, cell := range g.AllCells() {
			s.cell(cell, len(g.Machine.GPUs) > 0)
		}
		s.add("</tr>")
		for _, f := range g.Findings {
			told[f.Code] = true
		}
	}
	s.add("</table></div>")
	if rest := lists.Without(r.Findings, func(f report.Finding) bool { return told[f.Code] }); len(rest) > 0 {
		s.add("<h2>About the fleet</h2>")
		s.findings(rest)
	}
	return s.String()
}

func (s *sheet) cell(cell report.Cell, hasGPU bool) {
	was := ""
	if cell.Verdict == report.OK && !hasGPU {
		was = " only for work on the CPU"
	}
	if cmp.Or(cell.Before, cell.Verdict) != cell.Verdict {
		was += " (today: " + string(cell.Before) + ")"
	}
	s.add(`<td class="%s"><strong>%[1]s</strong>%s`, string(cell.Verdict), was+labelled(", selects ", cell.Selected))
	grave := func(f report.Finding) bool {
		return f.Severity == report.Error || f.Severity == report.Warning && cell.Verdict == report.Unknown
	}
	s.findings(lists.Where(cell.Findings, grave))
	if rest := lists.Without(cell.Findings, grave); len(rest) > 0 {
		s.add("<details><summary>%s</summary>", words.List(lists.NonEmpty([]string{
			counted(rest, report.Warning), counted(rest, report.Note),
		})))
		s.findings(rest)
		s.add("</details>")
	}
	s.add("</td>")
}

func counted(findings []report.Finding, severity report.Severity) string {
	if n := count(findings, severity); n > 0 {
		return words.Count(n, string(severity))
	}
	return ""
}

func (s *sheet) findings(findings []report.Finding) {
	for _, f := range findings {
		s.add("<p>%s <small>%s</small></p>\n<ul>", f.Message, f.Code)
		for _, fix := range f.Fixes {
			s.add("<li>Fix: %s", fix.Text)
			if fix.Command != "" {
				s.add("<pre>%s</pre>", fix.Command)
			}
		}
		s.add("</ul>")
	}
}
