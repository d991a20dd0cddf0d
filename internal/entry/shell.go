package entry

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/words"
)

// A status is how a command ends.
type status int

const (
	fails status = iota
	perhaps
	succeeds
)

func (s status) not() status { return succeeds - s }

func statusOf(holds bool) status {
	if holds {
		return succeeds
	}
	return fails
}

// spend counts a step, and reports whether there is room for it.
func (p *process) spend() bool {
	p.steps++
	if p.steps <= maxSteps && p.depth <= maxDepth {
		return true
	}
	p.gap("is too long to follow", false)
	return false
}

// read returns a file's text, or else unknown and a clause that says why not.
func (p *process) read(file string) (text, whyNot string) {
	switch data, err := p.Machine.Head(p.abs(file), maxScript+1); {
	case err != nil:
		return unknown, "is not in the image"
	case len(data) > maxScript:
		return unknown, fmt.Sprintf("is larger than %d MiB", maxScript>>20)
	default:
		return string(data), ""
	}
}

// source runs a file in this shell.
func (p *process) source(file string, args []string) status {
	if !strings.Contains(file, "/") {
		inFolder := func(dir string) string { return path.Join(dir, file) }
		onPath := lists.Map(strings.Split(p.value("PATH"), ":"), inFolder)
		file = cmp.Or(lists.First(onPath, p.Machine.Exists), file)
	}
	if file = p.abs(file); p.sourceKnown(file, args) {
		return succeeds
	}
	code, whyNot := p.read(file)
	if slices.Contains(p.written, file) {
		p.gap("reads "+file+", which it writes first", false)
	}
	if whyNot != "" {
		return p.gap("reads "+file+", which "+whyNot, false)
	}
	outer := p.script
	defer func() { p.script = outer }()
	p.script = file
	return p.call(args, func() status { return p.eval(code) })
}

// call runs a function or a sourced file. Arguments that are not nil replace the shell's meanwhile.
func (p *process) call(args []string, body func() status) status {
	if outer := p.vars["@"]; args != nil {
		defer func() { p.vars["@"] = outer }()
		p.vars["@"] = array(args)
	}
	p.depth++
	result := body()
	p.depth--
	if p.end == returned {
		p.end = running
	}
	return result
}

func (p *process) eval(code string) status {
	if strings.TrimSpace(strings.ReplaceAll(code, unknown, "")) == "" && isUnknown(code) {
		return p.gap("runs what another program prints", false)
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(code), "")
	if err != nil {
		return p.gap("cannot be read as a shell script", false)
	}
	return p.run(file.Stmts)
}

func (p *process) run(statements []*syntax.Stmt) status {
	result := succeeds
	for _, s := range statements {
		if p.end != running {
			break
		} else if !p.spend() {
			return perhaps
		}
		for _, r := range s.Redirs {
			if r.Op == syntax.RdrOut || r.Op == syntax.AppOut {
				p.written = lists.AppendNew(p.written, p.abs(p.word(r.Word)))
			}
		}
		switch {
		case s.Background:
			child := p.fork()
			child.background = true
			child.command(s.Cmd)
		case s.Negated:
			result = p.command(s.Cmd).not()
		default:
			result = p.command(s.Cmd)
		}
	}
	return result
}

func (p *process) one(s *syntax.Stmt) status { return p.run([]*syntax.Stmt{s}) }

// try runs commands whose failure the script is ready for.
func (p *process) try(statements ...*syntax.Stmt) status {
	defer func(outer bool) { p.optional = outer }(p.optional)
	p.optional = true
	return p.run(statements)
}

// onlyInBash fails as dash does on one of bash's words.
func (p *process) onlyInBash(word string) status {
	p.fail(p.vars[exitOnError].IsSet() && !p.optional, engine.Breakage{
		Program: p.script, Why: "uses " + word + ", which the image's /bin/sh does not have", Fix: "run it with bash",
	})
	return fails
}

func (p *process) command(command syntax.Command) status {
	switch c := command.(type) {
	case *syntax.CallExpr:
		return p.simple(c)
	case *syntax.DeclClause:
		exported := c.Variant.Value == "export"
		for _, a := range c.Args {
			exported = exported || a.Name == nil && a.Value.Lit() == "-x"
			p.assign(a, exported)
		}
		return succeeds
	case *syntax.Block:
		return p.run(c.Stmts)
	case *syntax.Subshell:
		return p.fork().run(c.Stmts)
	case *syntax.FuncDecl:
		if c.Name != nil {
			p.functions[c.Name.Value] = c.Body
		}
		return succeeds
	case *syntax.BinaryCmd:
		return p.binary(c)
	case *syntax.IfClause:
		return p.ifClause(c)
	case *syntax.CaseClause:
		return p.caseClause(p.word(c.Word), c.Items)
	case *syntax.ForClause:
		return p.forClause(c)
	case *syntax.WhileClause:
		return p.whileClause(c)
	case *syntax.TestClause:
		if p.isDash {
			return p.onlyInBash("[[")
		}
		return p.test(c.X)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return p.one(c.Stmt)
		}
	}
	return perhaps
}

// branch takes one of two ways. If the condition cannot be told, it takes both, and keeps what they agree on.
func (p *process) branch(condition status, then, otherwise func(*process) status) status {
	switch condition {
	case succeeds:
		return then(p)
	case fails:
		return otherwise(p)
	}
	a, b := p.fork(), p.fork()
	a.maybe, b.maybe = true, true
	first, second := then(a), otherwise(b)
	if b.end > a.end {
		a, b = b, a
	}
	p.vars, p.dir, p.pushed, p.functions, p.end = b.vars, b.dir, b.pushed, b.functions, b.end
	if a.end != exited {
		maps.Copy(p.functions, a.functions)
		p.merge(a.vars)
		if a.dir != b.dir {
			p.dir = "/" + unknown
		}
	}
	if first == second {
		return first
	}
	return perhaps
}

func (p *process) merge(other variables) {
	either := maps.Clone(p.vars)
	maps.Copy(either, other)
	for name := range either {
		if own, v := p.vars[name], other[name]; own.String() != v.String() {
			merged := text(unknown)
			if strings.HasSuffix(name, "PATH") { // what both ways have in the list is still there
				merged = text(strings.Join(append(slices.DeleteFunc(strings.Split(own.Str, ":"), func(dir string) bool {
					return dir == "" || !slices.Contains(strings.Split(v.Str, ":"), dir)
				}), unknown), ":"))
			}
			merged.Exported = own.Exported || v.Exported
			p.vars[name] = merged
		}
	}
}

func always(s status) func(*process) status { return func(*process) status { return s } }

func (p *process) binary(c *syntax.BinaryCmd) status {
	second := func(p *process) status { return p.one(c.Y) }
	switch c.Op {
	case syntax.AndStmt:
		return p.branch(p.one(c.X), second, always(fails))
	case syntax.OrStmt:
		return p.branch(p.try(c.X), always(succeeds), second)
	}
	if p.output != nil {
		p.output.WriteString(unknown)
	} else {
		p.fork().one(c.X)
		second(p.fork())
	}
	return perhaps
}

func (p *process) ifClause(c *syntax.IfClause) status {
	if c == nil {
		return succeeds
	}
	return p.branch(p.try(c.Cond...), func(p *process) status { return p.run(c.Then) },
		func(p *process) status { return p.ifClause(c.Else) })
}

func (p *process) caseClause(word string, items []*syntax.CaseItem) status {
	if len(items) == 0 {
		return succeeds
	}
	matches := fails
	for _, pattern := range items[0].Patterns {
		matches = max(matches, p.matches(word, pattern))
	}
	return p.branch(matches, func(p *process) status { return p.run(items[0].Stmts) },
		func(p *process) status { return p.caseClause(word, items[1:]) })
}

// round runs a loop's body, and reports whether the loop goes on.
func (p *process) round(body []*syntax.Stmt) bool {
	p.run(body)
	goesOn := p.end == running || p.end == continued
	if p.end < returned {
		p.end = running
	}
	return goesOn
}

func (p *process) forClause(c *syntax.ForClause) status {
	loop, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		return p.perhapsOnce(c.Do)
	}
	items := p.args()
	if loop.InPos.IsValid() {
		items = p.fields(loop.Items)
	}
	for _, item := range items {
		if _ = p.Set(loop.Name.Value, text(item)); !p.round(c.Do) {
			break
		}
	}
	return succeeds
}

func (p *process) whileClause(c *syntax.WhileClause) status {
	const rounds = 64 // more than any script has arguments
	for range rounds {
		condition := p.run(c.Cond)
		if c.Until {
			condition = condition.not()
		}
		if condition == perhaps {
			return p.perhapsOnce(c.Do)
		} else if condition == fails || !p.round(c.Do) {
			break
		}
	}
	return succeeds
}

func (p *process) perhapsOnce(body []*syntax.Stmt) status {
	return p.branch(perhaps, func(p *process) status { return statusOf(p.round(body)) }, always(succeeds))
}

func (p *process) simple(c *syntax.CallExpr) status {
	args := p.fields(c.Args)
	if len(args) > 0 && len(c.Assigns) > 0 { // they hold for this command alone
		outer, child := p, p.fork()
		defer func() { outer.end = child.end }()
		p = child
	}
	for _, a := range c.Assigns {
		p.assign(a, len(args) > 0)
	}
	if len(args) == 0 {
		return succeeds
	} else if body := p.functions[args[0]]; body != nil && !isCondaProgram(args[0]) {
		return p.call(args[1:], func() status { return p.one(body) })
	} else if words.HasAnyPrefix(args[0], "eval") && isCondaHook(c) {
		return succeeds
	}
	return p.builtin(args)
}

// builtin runs one of the shell's own commands, or else a program.
func (p *process) builtin(args []string) status {
	rest := args[1:]
	switch args[0] {
	case "true", ":":
	case "false":
		return fails
	case "[", "test":
		return p.testCommand(slices.DeleteFunc(rest, func(arg string) bool { return arg == "]" }))
	case "exec":
		if rest = operands(rest, "-a"); len(rest) > 0 {
			p.execute(rest, true)
			p.end = exited
		}
	case "eval":
		return p.call(nil, func() status { return p.eval(strings.Join(rest, " ")) })
	case ".", "source":
		if p.isDash && args[0] == "source" {
			return p.onlyInBash("source")
		} else if len(rest) > 0 {
			return p.source(rest[0], append([]string(nil), rest[1:]...))
		}
	case "exit":
		// A script that gives up does so for want of a variable or a volume, which the real container will have.
		if len(rest) == 0 || rest[0] == "0" || p.maybe {
			p.end = exited
		}
	case "return":
		p.end = returned
		return statusOf(len(rest) == 0 || rest[0] == "0")
	case "break":
		p.end = broke
	case "continue":
		p.end = continued
	case "cd", "pushd", "popd":
		p.changeFolder(args[0], append(operands(rest), p.value("HOME"))[0])
	case "set":
		p.set(rest)
	case "shift":
		n, _ := strconv.Atoi(append(rest, "1")[0])
		p.vars["@"] = array(p.args()[min(max(n, 0), len(p.args())):])
	case "unset":
		for _, name := range rest {
			delete(p.vars, name)
		}
	case "read", "getopts", "mapfile", "readarray":
		for _, name := range operands(rest) {
			p.vars[name] = text(unknown)
		}
		return perhaps
	case "command", "type", "hash":
		if args[0] == "command" && len(rest) > 0 && !isOption(rest[0]) {
			return p.execute(rest, false)
		} else if p.output != nil {
			p.print(args)
		}
		return statusOf(p.machine().LookPath(args[len(args)-1]) != "")
	case "echo", "printf", "pwd", "shopt", "trap", "ulimit", "umask", "wait", "alias", "kill", "disown":
		if p.output != nil {
			p.print(args)
		}
	default:
		return p.execute(args, false)
	}
	return succeeds
}

func (p *process) changeFolder(command, to string) {
	switch last := len(p.pushed) - 1; {
	case command == "popd" && last < 0:
		return
	case command == "popd":
		to, p.pushed = p.pushed[last], p.pushed[:last]
	case command == "pushd":
		p.pushed = append(slices.Clip(p.pushed), p.dir)
	case to == "-":
		to = p.value("OLDPWD")
	}
	p.vars["OLDPWD"], p.dir = text(p.dir), p.abs(to)
}

func (p *process) set(args []string) {
	for ; len(args) > 0 && args[0] != "--" && words.HasAnyPrefix(args[0], "-", "+"); args = args[1:] {
		letters := args[0]
		if strings.HasSuffix(letters, "o") && len(args) > 1 {
			args = args[1:]
			letters += map[string]string{"allexport": "a", "errexit": "e", "nounset": "u"}[args[0]]
		}
		for _, option := range [...]string{exportAll, exitOnError, noUnset} {
			if !strings.Contains(letters, option[1:]) {
				continue
			} else if delete(p.vars, option); letters[0] == '-' {
				p.vars[option] = text("")
			}
		}
	}
	if len(args) > 0 && args[0] == "--" {
		p.vars["@"] = array(args[1:])
	} else if len(args) > 0 {
		p.vars["@"] = array(args)
	}
}

// operands returns the arguments after the leading options, of which some take a value.
func operands(args []string, valued ...string) []string {
	for len(args) > 0 && isOption(args[0]) {
		option := args[0]
		if args = args[1:]; option == "--" {
			break
		} else if slices.Contains(valued, option) && len(args) > 0 {
			args = args[1:]
		}
	}
	return args
}
