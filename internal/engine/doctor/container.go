package doctor

import (
	"context"
	"path"
	"slices"

	"github.com/gpuready/gpuready/internal/backend"
	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/engine/check"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/pyimport"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/container"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/report"
)

// contents is the software of a container, by how sure it is to run.
type contents struct {
	*engine.Start
	// main is the environment that the doctor's own exam is of. Named is the same if the user named it.
	// Either may be nil.
	main, named  *python.Environment
	environments []environment
	// cases are those of the programs and environments, once they are judged.
	cases []*rules.Case
}

type environment struct {
	*python.Environment
	// machine has the variables that it would run under.
	machine *machine.Machine
	use     use
}

// A use is how sure it is that a container runs something.
type use int

const (
	unstarted use = iota
	mayStart
	started
)

func useOf(l engine.Launch) use {
	if l.Maybe {
		return mayStart
	}
	return started
}

// contentsOf searches for more environments than the command starts, unless one is named.
func contentsOf(t engine.Target, named *python.Environment) *contents {
	c := &contents{Start: t.Start, main: named, named: named}
	if named != nil {
		c.environments = []environment{{Environment: named, machine: t.Machine, use: started}}
	}
	has := func(prefix string) bool {
		return slices.ContainsFunc(c.environments, func(e environment) bool { return e.Prefix == prefix })
	}
	add := func(m *machine.Machine, name string, use use) {
		env, _ := python.Find(m, name, framework.All.Specs()) // what is no environment has nothing to judge
		if env != nil && !has(env.Prefix) {
			c.environments = append(c.environments, environment{Environment: env, machine: m, use: use})
		}
	}
	for _, l := range slices.Backward(c.Launches) {
		if l.Python {
			add(l.Machine, l.Program, useOf(l))
		}
	}
	if named != nil {
		return c
	}
	rest := unstarted
	if len(c.unfollowed()) > 0 {
		rest = mayStart
	}
	active := rest
	// An image that only waits is for whatever its user runs in it.
	if lists.All(c.Launches, func(l engine.Launch) bool { return l.Idle }) {
		active = started
	}
	add(t.Machine, "", active)
	for _, prefix := range lists.Without(python.Installed(t.Machine), has) {
		add(t.Machine, prefix, rest)
	}
	s := t.System()
	c.environments = lists.Where(c.environments, func(e environment) bool {
		return e.use == started && rest == unstarted ||
			len(pyimport.Workloads(s.On(e.machine), e.Environment, framework.All.Recipes())) > 0
	})
	if len(c.environments) > 0 && c.environments[0].use == started {
		c.main = c.environments[0].Environment
	}
	return c
}

// unfollowed returns the steps that may start any program.
func (c *contents) unfollowed() []string {
	open := lists.Where(c.Gaps, engine.Gap.IsOpen)
	return lists.Map(open, func(g engine.Gap) string { return g.Why })
}

// conclude returns the findings of the doctor's exam, with those of all else in a container.
func (d *doctor) conclude(ctx context.Context, judged *judge.Trial) ([]rules.Finding, error) {
	findings, c, s := judge.Conclude(judged), d.contents, judged.System
	if c == nil {
		return findings, nil
	}
	c.cases = slices.Clone(judged.Cases)
	if b := c.Broken; b != nil {
		findings = append(findings, container.EntryBroken.Raise(rules.Finding{
			Message: "the container exits as soon as it starts: " + b.Program + " " + b.Why,
			Fixes:   rules.Advise(b.Fix),
		}))
	}
	add := func(more []rules.Finding, cases []*rules.Case, use use, name string) {
		for _, f := range more {
			if f.Case == nil || !f.Case.Route {
				findings = append(findings, c.weigh(f, use, name))
			}
		}
		if use != unstarted {
			c.cases = append(c.cases, cases...)
		}
	}
	found, cases := make([][]rules.Finding, len(c.Launches)), make([][]*rules.Case, len(c.Launches))
	for i, l := range c.Launches {
		var err error
		if found[i], cases[i], err = check.Judge(ctx, s.On(l.Machine), withPlugIns(l)); err != nil {
			return nil, err
		}
	}
	// It does not matter which way a script takes if all of them fail.
	allFail := len(found) > 1 && lists.All(found, func(own []rules.Finding) bool {
		return rules.Verdict(own) == report.Fails
	})
	for i, l := range c.Launches {
		l.Maybe = l.Maybe && !allFail
		add(found[i], cases[i], useOf(l), l.Program)
	}
	works := func(l engine.Launch) bool { return !l.Idle && (l.Python || !system.IsTool(l.Program)) }
	if open := c.unfollowed(); len(open) > 0 && c.Broken == nil && len(c.environments) == 0 &&
		!slices.ContainsFunc(c.Launches, works) {
		findings = append(findings, container.EntryUnfollowed.Raise(rules.Finding{
			Unsure: true, Message: "no program was judged, since " + open[len(open)-1],
			Fixes: rules.Advise("name the program or its folder, as in gpuready check --image IMAGE PATH"),
		}))
	}
	for _, e := range c.environments {
		if e.Environment != c.main {
			trial := (&doctor{Request: Request{Require: d.Require}, python: e.Environment}).predict(s.On(e.machine))
			add(judge.Conclude(trial), trial.Cases, e.use, e.Prefix)
		}
	}
	return rules.Fold(lists.Map(findings, func(f rules.Finding) rules.Finding { return c.doubt(ctx, f) })), ctx.Err()
}

// withPlugIns returns a program, and the folder from which it takes ggml's backends.
func withPlugIns(l engine.Launch) []string {
	return append([]string{l.Program}, backend.OpenedBy(l.Machine, l.Program)...)
}

// weigh lowers an error in what may not be started.
func (c *contents) weigh(f rules.Finding, use use, name string) rules.Finding {
	switch {
	case use == started || !f.Blocks():
		return f
	case use == unstarted:
		f.Add("; the image does not start "+name, name)
		return judge.Spared(f)
	}
	f.Add("; the image may start "+name, name)
	f.Evidence = append(slices.Clip(f.Evidence), c.unfollowed()...)
	return judge.Doubted(f)
}

// doubt makes an error unsure if a step that could not be followed may mend it.
func (c *contents) doubt(ctx context.Context, f rules.Finding) rules.Finding {
	if f.Severity != report.Error || f.Case == nil || container.Images.Has(f.Rule) {
		return f
	}
	gap, found := lists.Find(c.Gaps, func(g engine.Gap) bool {
		sets := func(fix rules.Fix) bool {
			_, named := fix.Env[g.Variable]
			return named || g.Variable == "" && fix.Env != nil
		}
		searches := g.Variable == "" || g.Variable == f.Case.System.Loader.PathVariable()
		return slices.ContainsFunc(f.Fixes, sets) || g.Installs && (judge.StopsLoading(f) || f.Case.Package != nil) ||
			searches && f.Is(cause.LibraryMissing) && holdsAny(ctx, f.Case.Machine, f.Subject)
	})
	if !found {
		return f
	}
	f.Evidence = append(slices.Clip(f.Evidence), gap.Why+", and that may fix this")
	f.Advise("if the entry script does fix it, pass the variables that it sets with --env")
	return judge.Doubted(f)
}

// holdsAny reports whether there is a file of one of some names anywhere.
func holdsAny(ctx context.Context, m *machine.Machine, names []string) bool {
	names = lists.Map(names, path.Base)
	found, _, err := m.Walk(ctx, []string{"/"}, func(e machine.Entry) bool {
		return slices.Contains(names, e.Name)
	})
	return err != nil || len(found) > 0
}

func (c *contents) describe() *report.Container {
	described := &report.Container{
		Command: append([]string{}, c.Command...), Programs: []string{}, Started: []string{}, Unstarted: []string{},
		Unfollowed: append([]string{}, c.unfollowed()...),
	}
	for _, l := range c.Launches {
		described.Programs = lists.AppendNew(described.Programs, l.Program)
	}
	for _, e := range c.environments {
		if e.use == unstarted {
			described.Unstarted = append(described.Unstarted, e.Prefix)
		} else {
			described.Started = append(described.Started, e.Prefix)
		}
	}
	return described
}

// Check is the doctor's answer about a container, in the form of a check of what it starts.
func Check(ctx context.Context, t engine.Target) (*report.Check, error) {
	d := &doctor{}
	answer, err := d.answer(ctx, t)
	if err != nil {
		return nil, err
	}
	used := lists.Without(d.contents.cases, func(c *rules.Case) bool { return c.Route })
	return &report.Check{
		Summary: answer.Summary, Machine: answer.Machine, Matrix: answer.Matrix, Container: answer.Container,
		Files: append(slices.Clone(answer.Container.Programs), answer.Container.Started...),
		APIs:  check.APIsOf(used), Libraries: engine.Closure(used),
	}, nil
}
