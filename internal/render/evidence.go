package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/words"
)

// evidence writes the lines under a finding. Without -v, those that few need are left out, and a long list is cut.
func (p *page) evidence(lines []string, indent string) {
	const linesShown = 5
	// A chain of libraries comes first, and is the only evidence that is set in columns.
	depth := 0
	for depth < len(lines) && strings.Contains(lines[depth], "  ") && !strings.HasPrefix(lines[depth], words.Printed) {
		depth++
	}
	p.chain(p.shortChain(lines[:depth]), indent)
	if lines = lines[depth:]; !p.Verbose {
		p.folded = p.folded || slices.ContainsFunc(lines, words.IsDetail)
		lines = lists.Without(lines, words.IsDetail)
		if more := len(lines) - linesShown; more > 1 {
			lines = append(slices.Clip(lines[:linesShown]), fmt.Sprintf("and %d more, which -v lists", more))
		}
	}
	for _, line := range lines {
		if !strings.HasPrefix(line, words.Printed) { // a quotation stays as it is
			line = p.short(line)
		}
		p.prose(len(indent)+2, span{plain, line}, span{plain, indent})
	}
}

// chain writes a tree of libraries in columns. The last wraps, in the page's last third if it starts further right.
func (p *page) chain(rows [][]string, indent string) {
	for i, line := range words.Columns(rows) {
		last := rows[i][len(rows[i])-1]
		lead := indent + strings.TrimSuffix(line, last)
		p.prose(min(columns(lead), p.Width*2/3), span{plain, last}, span{plain, lead})
	}
}

// shortChain returns the cells of a chain, with its folders shortened.
func (p *page) shortChain(lines []string) [][]string {
	rows := lists.Map(lines, func(line string) []string {
		text := strings.TrimLeft(line, " ")
		cells := strings.Split(text, "  ")
		cells[0] = line[:len(line)-len(text)] + cells[0]
		return append(cells[:1:1], lists.NonEmpty(lists.Map(cells[1:], strings.TrimSpace))...)
	})
	// A single site-packages is that of the environment. Where there are two, which is which may be the very fault.
	sites := lists.NonEmpty(lists.Distinct(slices.Concat(rows...), func(cell string) string {
		if above, _, found := strings.Cut(cell, "/site-packages/"); found {
			return above + "/"
		}
		return ""
	}))
	for _, row := range rows {
		for i, cell := range row {
			if len(sites) == 1 && !p.Verbose && strings.HasPrefix(cell, sites[0]+"site-packages/") {
				row[i], p.folded = cell[len(sites[0]):], true
			}
			row[i] = p.short(row[i])
		}
	}
	return rows
}
