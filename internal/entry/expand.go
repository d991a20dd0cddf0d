package entry

import (
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
)

// variables holds a shell's. Its arguments are the array "@", and its own name is "0".
type variables map[string]expand.Variable

func text(value string) expand.Variable {
	if len(value) > maxValue {
		value = unknown
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func array(items []string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, items...)}
}

func (p *process) args() []string { return p.vars["@"].List }

func (p *process) value(name string) string { return p.vars[name].String() }

func (p *process) export(name, value string) {
	v := text(value)
	v.Exported = true
	p.vars[name] = v
}

// prepend puts a folder first in a list such as PATH.
func (p *process) prepend(name, dir string) {
	p.export(name, strings.TrimSuffix(dir+":"+p.value(name), ":"))
}

// Get, Set and Each make a process the environment of its expansions.
func (p *process) Get(name string) expand.Variable {
	switch name {
	case "*":
		return p.vars["@"]
	case "#":
		return text(strconv.Itoa(len(p.args())))
	case "PWD":
		return text(p.dir)
	case "BASH_SOURCE":
		return array([]string{p.script})
	case "UID", "EUID":
		return text(strconv.Itoa(p.Machine.User.UID))
	case "?", "$", "!", "RANDOM", "HOSTNAME":
		return text(unknown)
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 && n <= len(p.args()) {
		return text(p.args()[n-1])
	} else if strings.HasPrefix(name, "HOME ") { // else ~user would be looked up among this machine's users
		return text(unknown)
	}
	// Long values count as steps, so that a word which repeats one cannot fill the memory.
	v := p.vars[name]
	if p.steps += len(v.Str)>>10 + len(v.List)>>4; p.steps > maxSteps {
		return text(unknown)
	}
	return v
}

func (p *process) Set(name string, v expand.Variable) error {
	v.Exported = v.Exported || p.vars[name].Exported || p.vars[exportAll].IsSet()
	p.vars[name] = v
	if path.IsAbs(p.script) {
		p.SetBy[name] = p.script
	}
	return nil
}

func (p *process) Each(yield func(string, expand.Variable) bool) {
	for name, v := range p.vars {
		if !yield(name, v) {
			return
		}
	}
}

// These are set among the variables while the shell's options of those letters are on.
const (
	exportAll   = "-a"
	exitOnError = "-e"
	noUnset     = "-u"
)

// checkUnset ends the script where "set -u" meets a search path that the image does not have. Any other variable is
// taken to come with the real container.
func (p *process) checkUnset(w *syntax.Word) {
	if w == nil || !p.vars[noUnset].IsSet() {
		return
	}
	syntax.Walk(w, func(node syntax.Node) bool {
		use, ok := node.(*syntax.ParamExp)
		if ok && use.Param != nil && use.Exp == nil && !p.Get(use.Param.Value).IsSet() &&
			slices.Contains([]string{"LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH"}, use.Param.Value) {
			p.fail(true, engine.Breakage{
				Program: p.script, Why: "uses $" + use.Param.Value + " under set -u, and that is not set",
				Fix: "write ${" + use.Param.Value + ":-} there",
			})
		}
		return !ok
	})
}

func (p *process) config() *expand.Config {
	return &expand.Config{
		Env: p,
		CmdSubst: func(to io.Writer, command *syntax.CmdSubst) error {
			child := p.fork()
			child.output = &strings.Builder{}
			child.run(command.Stmts)
			_, err := io.WriteString(to, text(child.output.String()).Str)
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknown, nil },
		ReadDir2: func(dir string) ([]fs.DirEntry, error) {
			if !p.spend() {
				return nil, fs.ErrNotExist
			}
			entries, err := p.Machine.List(p.abs(filepath.ToSlash(dir)))
			return lists.Map(entries, func(e machine.Entry) fs.DirEntry { return dirEntry{e} }), err
		},
	}
}

type dirEntry struct{ entry machine.Entry }

func (d dirEntry) Name() string               { return d.entry.Name }
func (d dirEntry) IsDir() bool                { return d.entry.Type.IsDir() }
func (d dirEntry) Type() fs.FileMode          { return d.entry.Type }
func (d dirEntry) Info() (fs.FileInfo, error) { return nil, fs.ErrInvalid }

func (p *process) fields(words []*syntax.Word) (fields []string) {
	for field, err := range expand.FieldsSeq(p.config(), words...) {
		if p.steps += len(field) >> 10; err != nil || !p.spend() {
			return append(fields, unknown)
		}
		fields = append(fields, text(field).Str)
	}
	return fields
}

func (p *process) word(w *syntax.Word) string {
	value, err := expand.Literal(p.config(), w)
	if p.steps += len(value) >> 10; err != nil {
		return unknown
	}
	return value
}

func (p *process) assign(a *syntax.Assign, exported bool) {
	if a.Name == nil { // as in: export "$setting"
		for _, field := range p.fields([]*syntax.Word{a.Value}) {
			if name, value, ok := strings.Cut(field, "="); isUnknown(name) {
				p.gap("sets variables that it computes", false)
			} else if ok && exported {
				p.export(name, value)
			}
		}
		return
	}
	p.checkUnset(a.Value)
	name := a.Name.Value
	old, v := p.vars[name], p.vars[name]
	switch {
	case a.Index != nil:
		v = text(unknown)
	case a.Array != nil:
		items := p.fields(lists.FlatMap(a.Array.Elems, func(e *syntax.ArrayElem) []*syntax.Word {
			return lists.Except([]*syntax.Word{e.Value}, []*syntax.Word{nil})
		}))
		if a.Append {
			items = slices.Concat(old.List, items)
		}
		v = array(items)
	case a.Append:
		v = text(old.String() + p.word(a.Value))
	case !a.Naked:
		v = text(p.word(a.Value))
	}
	v.Exported = exported
	_ = p.Set(name, v) // it never fails
}

// print gives the output of the few tools with which scripts find their own folders. That of any other is unknown.
func (p *process) print(args []string) {
	last, operands := args[len(args)-1], lists.Without(args[1:], isOption)
	out := unknown
	switch name := path.Base(args[0]); {
	case name == "echo":
		out = strings.Join(operands, " ")
	case name == "pwd":
		out = p.dir
	case name == "id" && last == "-u":
		out = p.Get("UID").Str
	case len(operands) != 1 || isUnknown(last):
	case name == "dirname":
		out = path.Dir(last)
	case name == "basename":
		out = path.Base(last)
	case name == "realpath" || name == "readlink" && slices.Contains(args, "-f"):
		out, _ = p.Machine.Resolve(p.abs(last))
	case name == "which" || name == "command":
		out = p.machine().LookPath(last)
	case name == "cat" && p.Machine.Exists(p.abs(last)):
		out, _ = p.read(last)
	}
	p.output.WriteString(out + "\n")
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

func isShortOption(arg string) bool { return isOption(arg) && arg[1] != '-' }
