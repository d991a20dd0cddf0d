// Package words decodes text, and puts numbers, lists and tables into it.
package words

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// List joins items as "a, b and c".
func List(items []string) string { return series(items, " and ") }

// Either joins choices as "a, b or c".
func Either(items []string) string { return series(items, " or ") }

func series(items []string, beforeLast string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + beforeLast + items[last]
}

// Some is List for at most limit items, and counts the rest.
func Some(items []string, limit int) string {
	if len(items) <= limit+1 {
		return List(items)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

// Count returns "1 file" or "2 files".
func Count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ry"):
		return fmt.Sprintf("%d %sies", n, strings.TrimSuffix(noun, "y"))
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Is returns the verb for n things.
func Is(n int) string {
	if n == 1 {
		return "is"
	}
	return "are"
}

// Bytes returns an amount of memory, such as "512 MiB" or "7.8 GiB".
func Bytes(n uint64) string {
	if n < 1<<30 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/(1<<30)), ".0") + " GiB"
}

// Columns returns the rows as lines with their cells aligned. A row's last
// cell does not widen its column.
func Columns(rows [][]string) []string {
	var widths []int
	for _, row := range rows {
		for i := range len(row) - 1 {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		for i, cell := range row {
			if i < len(row)-1 {
				cell = fmt.Sprintf("%-*s  ", widths[i], cell)
			}
			lines[n] += cell
		}
		lines[n] = strings.TrimRight(lines[n], " ")
	}
	return lines
}

// Clip shortens text to at most limit characters.
func Clip(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
