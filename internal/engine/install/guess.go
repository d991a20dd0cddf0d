package install

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/gpuready/gpuready/internal/cache"
	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/version"
)

// A guess judges the set that a question led to last time, while the installer is still resolving. Only the set is
// kept, and its trial counts only if the installer names the very same, so a guess can save time but change no answer.
type guess struct {
	search *search
	// key is nil once the guess is spent, and where nothing is kept.
	key  []string
	last guessed

	running sync.WaitGroup
	cancel  func()
	trial   *trial
}

type guessed struct {
	Major int
	Set   plan.Set
}

// guessAmong starts one. The context must last as long as the trials are used.
func (s *search) guessAmong(ctx context.Context, lines []*line) *guess {
	g := &guess{search: s, cancel: func() {}}
	if s.Reader.NoCache || s.tool.IsConda() { // beside conda's solver, judging takes no time
		return g
	}
	g.key = []string{version.String(), "guess", fmt.Sprint(s.wishes, s.needs, s.Python, s.index.URLs())}
	if json.Unmarshal(cache.Kept(g.key...), &g.last) != nil {
		return g
	}
	if l := lists.First(lines, func(l *line) bool { return l.major == g.last.Major }); l != nil {
		copied := line{major: l.major, asked: l.asked, set: g.last.Set}
		ctx, g.cancel = context.WithCancel(ctx)
		g.running.Go(func() { g.trial, _ = s.try(ctx, &copied) }) // a fault is met again in the real trial
	}
	return g
}

// try is that of the search.
func (g *guess) try(ctx context.Context, l *line) (*trial, error) {
	now, key := guessed{l.major, l.set}, g.key
	hasSecret := func(w plan.Wheel) bool { return fetch.Redact(w.URL) != w.URL }
	switch g.key = nil; {
	case key == nil:
	case reflect.DeepEqual(now, g.last):
		if g.running.Wait(); g.trial != nil {
			g.trial.line, g.cancel = *l, func() {}
			return g.trial, nil
		}
	case !slices.ContainsFunc(l.set.Wheels, hasSecret):
		data, _ := json.Marshal(now) // it has only texts and numbers
		cache.Keep(data, key...)
	}
	g.stop()
	return g.search.try(ctx, l)
}

// stop ends a guess that was not taken.
func (g *guess) stop() {
	g.cancel()
	g.running.Wait()
}
