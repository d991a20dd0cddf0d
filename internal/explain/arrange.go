package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/report"
)

// arrange puts the earliest cause first, and each cause's consequences after it.
func (l *Log) arrange() {
	rank := func(r *Reading) int {
		if !r.isError() {
			return int(Hint)
		}
		return int(r.Depth)
	}
	all := slices.Clone(l.Readings)
	l.Readings = slices.DeleteFunc(l.Readings, func(r *Reading) bool { return slices.ContainsFunc(all, r.settledBy) })
	slices.SortStableFunc(l.Readings, func(a, b *Reading) int { return rank(a) - rank(b) })
	for _, r := range l.Readings[min(len(l.Readings), maxReadings):] {
		l.Omitted += r.Count
	}
	l.Readings = lists.Take(l.Readings, maxReadings)

	var roots, arranged []*Reading
	for _, r := range l.Readings {
		if i := slices.IndexFunc(roots, r.followsFrom); i >= 0 {
			r.Root, r.FollowsFrom = roots[i], roots[i].Message
		} else {
			roots = append(roots, r)
		}
	}
	// Of two errors that each say something of their own, the earlier may have caused the later, and not the reverse.
	slices.SortStableFunc(roots, func(a, b *Reading) int {
		return cmp.Or(max(rank(a), int(Numbered))-max(rank(b), int(Numbered)), a.Line-b.Line)
	})
	for _, root := range roots {
		arranged = append(arranged, root)
		arranged = append(arranged, lists.Where(l.Readings, func(r *Reading) bool { return r.Root == root })...)
	}
	l.Readings = arranged
}

// settledBy reports whether another line has what a doubtful one leaves out.
func (r *Reading) settledBy(other *Reading) bool {
	sameGPU := r.Particulars.GPU == "" || r.Particulars.GPU == other.Particulars.GPU
	return r.Kind == report.Doubtful && other.Kind != report.Doubtful && other.About == r.About && sameGPU
}

// followsFrom reports whether an error that is no further from the root accounts for this one.
func (r *Reading) followsFrom(cause *Reading) bool {
	switch {
	case r.Group != "" && r.Group == cause.Group && r.isError() == cause.isError():
		return true
	case r.Kind == report.Doubtful && r.Depth == Passing:
		return cause.Kind == report.SetupError
	case !r.isError() || !cause.isError() || r.API != "" && cause.API != "" && r.API != cause.API:
		return false
	case r.Depth >= Aftermath:
		return true
	case r.Codes[0] == "no-devices" && cause.Kind == report.SetupError && cause.API == r.API && cause.Line < r.Line:
		return true // software that has failed to start an API goes on to count no GPU
	}
	return (r.About == "" || r.About == cause.About) && slices.Contains(r.Codes, cause.Codes[0])
}

// settlePassing takes back what the program said in passing, if it then used a GPU or ended over something else.
func (l *Log) settlePassing(usedGPU bool) {
	ofGPU := func(f Failure) bool { return hasAny([]byte(strings.ToLower(f.Text)), "cuda", "gpu", "rocm", "device") }
	isRaised := func(f Failure) bool { return strings.Contains(strings.ToLower(f.Text), "traceback (") }
	isProgramError := func(r *Reading) bool { return r.Kind == report.ProgramError && r.Depth < Aftermath }
	for _, r := range l.Readings {
		switch {
		case r.Depth != Passing:
		case usedGPU:
			r.Dismiss("the log shows that the program used a GPU all the same")
		case slices.ContainsFunc(l.Readings, isProgramError),
			slices.ContainsFunc(l.Failures, isRaised) && !slices.ContainsFunc(l.Failures, ofGPU):
			r.Dismiss("the program went on, and failed for another reason")
		}
	}
}

// Dismiss makes a reading harmless, for a reason that lies outside its line.
func (r *Reading) Dismiss(reason string) {
	r.Kind, r.Codes, r.Fixes = report.Harmless, []string{"harmless-message"}, advise()
	r.Message += "; that is harmless here, as " + reason
}
