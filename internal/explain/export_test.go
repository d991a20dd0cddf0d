package explain

import (
	"slices"

	"github.com/gpuready/gpuready/internal/errcode"
	"github.com/gpuready/gpuready/report"
)

const (
	ChunkSize     = chunkSize
	Reach         = reach
	MaxFruitless  = maxFruitless
	MaxPerWording = maxPerWording
	MinPhrase     = minPhrase
)

// Phrases returns all that is searched for, and the wording of each of the first ones.
func Phrases(dialects []*Dialect) (phrases []string, wordings []*Wording) {
	s := newScanner(dialects)
	for _, t := range s.tallies {
		wordings = append(wordings, t.Wording)
	}
	return s.finder.phrases, wordings
}

// StyleOf returns the title and the API under which a table's errors are read.
func StyleOf(table errcode.API) (title string, api report.API, found bool) {
	for _, style := range errorStyles {
		if slices.Contains(style.tables, table) {
			return style.title, style.api, true
		}
	}
	return "", "", false
}

func IsError(r *Reading) bool { return r.isError() }
