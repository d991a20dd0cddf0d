// Package entry works out what a container's command starts, and under which variables. It reads the entry scripts as a
// shell would, but runs nothing: what only a program's output could tell is carried along as unknown.
package entry

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/words"
)

// The limits on following one command. Past them, the rest is a gap.
const (
	maxScript = 1 << 20
	maxSteps  = 20_000
	maxDepth  = 32
	maxValue  = 16 << 10
)

// unknown stands in a value for text that cannot be told. It is a character that no real value has.
const unknown = "\ue000"

func isUnknown(text string) bool { return strings.Contains(text, unknown) }

// A Container is about to start.
type Container struct {
	Machine *machine.Machine
	// RunsCompat reports whether NVIDIA's entry script would turn on the compat driver in a folder.
	RunsCompat func(dir string) bool
}

// A trace gathers what all the processes of one command do.
type trace struct {
	Container
	engine.Start
	// last is the latest program of any kind, and lost the latest that could not be started.
	last  *engine.Launch
	lost  *engine.Breakage
	steps int
	// written are the files and folders that the scripts make or change, and allowed those that they make executable.
	written, allowed []string
}

// Follow returns what a command starts, and the machine as the program that does the work sees it.
func (c Container) Follow(command []string) (*engine.Start, *machine.Machine) {
	return c.follow(command, func(p *process) {
		if len(command) > 0 {
			p.execute(command, true)
		}
	})
}

// FollowScript is Follow for a runtime that has a shell of its own, and runs a script in it to start a command.
func (c Container) FollowScript(command []string, script string) (*engine.Start, *machine.Machine) {
	return c.follow(command, func(p *process) { p.eval(script) })
}

// Guess is Follow for a running container whose command is not known. It applies the usual entry scripts that it has.
func (c Container) Guess() (*engine.Start, *machine.Machine) {
	return c.follow(nil, func(p *process) {
		for _, script := range [...]string{ngcInit, mambaActivation} {
			if c.Machine.Exists(script) {
				p.source(script, nil)
			}
		}
		if c.Machine.Exists(ngcEntry) {
			p.useCompat()
		}
		p.Gaps = append(p.Gaps, engine.Gap{Why: "the container's command is not known"})
	})
}

func (c Container) follow(command []string, run func(*process)) (*engine.Start, *machine.Machine) {
	t := &trace{Container: c, Start: engine.Start{Command: command, SetBy: map[string]string{}}}
	p := &process{trace: t, vars: variables{}, dir: c.Machine.Dir, functions: map[string]*syntax.Stmt{}}
	for _, pair := range c.Machine.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		p.export(name, value)
	}
	run(p)
	switch {
	case len(t.Launches) > 0 || t.Broken != nil:
	case t.lost != nil:
		t.Broken = t.lost
	case t.last != nil:
		t.Launches = append(t.Launches, *t.last)
	}
	if len(t.Launches) == 0 {
		return &t.Start, p.machine()
	}
	// What is sure to run comes last.
	t.Launches = slices.Concat(lists.Where(t.Launches, isMaybe), lists.Without(t.Launches, isMaybe))
	return &t.Start, t.Launches[len(t.Launches)-1].Machine
}

func isMaybe(l engine.Launch) bool { return l.Maybe }

// A process is the state of one shell or launcher.
type process struct {
	*trace
	vars variables
	// dir is the current folder, and pushed are those that popd goes back to.
	dir       string
	pushed    []string
	functions map[string]*syntax.Stmt
	// script is the file that is being read, or "".
	script string
	depth  int
	// maybe is set in a branch that may not be taken, and background in a command that is not waited for.
	maybe, background bool
	// optional is set in a command whose failure the script is ready for, and isDash in a shell without bash's words.
	optional, isDash bool
	// output is not nil inside $(...), where what is started only computes a value.
	output *strings.Builder
	end    ending
}

// An ending says why the statements that follow are not reached.
type ending int

const (
	running ending = iota
	broke
	continued
	returned
	exited
)

// fork returns a subshell.
func (p *process) fork() *process {
	child := *p
	child.vars, child.functions, child.depth = maps.Clone(p.vars), maps.Clone(p.functions), p.depth+1
	return &child
}

// machine returns the container with the variables that a program gets. Of a list, it keeps the entries that are known.
func (p *process) machine() *machine.Machine {
	var environ []string
	for name, v := range p.vars {
		known := strings.Join(lists.Without(strings.Split(v.Str, ":"), isUnknown), ":")
		if v.Exported && v.IsSet() && (known != "" || v.Str == "") {
			environ = append(environ, name+"="+known)
		}
	}
	m := p.Machine.WithOnlyEnv(environ)
	m.Dir = p.dir
	return m
}

// launch notes a program. A script's use of the system's tools counts only if it starts nothing else.
func (p *process) launch(l engine.Launch, final bool) {
	if p.output != nil {
		return
	}
	l.Machine, l.Maybe = p.machine(), p.maybe
	p.last, p.lost = &l, nil
	if !final && (system.IsTool(l.Program) && !l.Python && !p.background || l.Idle || p.optional && !p.background) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(p.vars)) {
		if v := p.vars[name]; v.Exported && isUnknown(v.Str) {
			p.Gaps = lists.AppendNew(p.Gaps, engine.Gap{Why: "an entry script computes " + name, Variable: name})
		}
	}
	const mostLaunches = 16
	others := lists.Without(p.Launches, func(other engine.Launch) bool {
		return other.Program == l.Program && (other.Maybe || !l.Maybe)
	})
	p.Launches = others[max(0, len(others)-mostLaunches):]
	p.Launches = append(p.Launches, l)
}

// gap notes a step that may do anything.
func (p *process) gap(what string, installs bool) status {
	if p.output == nil {
		who := p.script
		if who == "" {
			who = "the image's command"
		}
		const longest = 200
		why := who + " " + words.Clip(strings.ReplaceAll(what, unknown, "…"), longest)
		p.Gaps = lists.AppendNew(p.Gaps, engine.Gap{Why: why, Installs: installs})
	}
	return perhaps
}

// isWritten reports whether an earlier step may have made or changed a file.
func (p *process) isWritten(file string) bool {
	return slices.ContainsFunc(p.written, func(place string) bool { return machine.Within(p.abs(file), place) })
}

// abs reads a name against the process's folder.
func (p *process) abs(name string) string {
	if !path.IsAbs(name) {
		name = p.dir + "/" + name
	}
	if isUnknown(name) { // which ".." must not take away
		return text(name).Str
	}
	return text(path.Clean(name)).Str
}
