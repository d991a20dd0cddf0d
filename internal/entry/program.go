package entry

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/shell"
)

var (
	shells = []string{"sh", "bash", "dash", "ash", "zsh"}
	// supervisors start what their own settings name.
	supervisors = []string{
		"supervisord", "s6-svscan", "s6-overlay-suexec", "runsvdir", "systemd", "init", "make", "pipenv", "pdm",
		"hatch",
	}
	// writers make or change the files that they name.
	writers    = []string{"cp", "mv", "ln", "rsync", "install", "sed", "tee", "tar", "unzip", "git", "curl", "wget"}
	installers = []string{"pip", "pip3", "uv", "conda", "mamba", "micromamba", "apt", "apt-get", "dnf", "yum", "poetry"}
)

// execute starts a program. Final means that it takes the shell's place.
func (p *process) execute(args []string, final bool) status {
	if len(args) == 0 || !p.spend() {
		return perhaps
	}
	name := path.Base(args[0])
	p.noteWrites(name, args[1:])
	switch {
	case !final && p.activates(args):
		return succeeds
	case p.output != nil:
		p.print(args)
		return perhaps
	case isUnknown(args[0]):
		return p.gap("computes the name of a program", false)
	case name == "nvidia-smi": // the runtime adds it
		return perhaps
	case installs(args):
		p.gap("runs "+shell.Command(lists.Take(args, 2)...), true)
		return succeeds
	}
	file := p.lookUp(args[0])
	switch {
	case file == "" && final && len(args) == 1 && slices.Contains(shells, name): // a CMD that is there to be replaced
		return perhaps
	case file == "":
		return p.cannotStart(args[0], final)
	case slices.Contains(supervisors, name):
		return p.gap("leaves it to "+name+" what to start", false)
	}
	child := p.fork()
	maps.DeleteFunc(child.vars, func(_ string, v expand.Variable) bool { return !v.Exported })
	child.functions, child.end = map[string]*syntax.Stmt{}, running
	if head, _ := p.Machine.Head(file, 2); p.machine().LookPath(file) == "" && string(head) != "#!" {
		p.gap("makes "+file+" executable", true)
	}
	child.become(file, args[1:], final)
	if slices.Contains(writers, name) ||
		slices.Contains([]string{"mkdir", "chmod", "chown", "touch", "rm", "sleep"}, name) {
		return succeeds // scripts do not use these to decide anything
	}
	return perhaps
}

func (p *process) lookUp(name string) string {
	if strings.Contains(name, "/") {
		if name = p.abs(name); slices.Contains(p.allowed, name) && p.Machine.Exists(name) {
			return name
		}
	}
	return p.machine().LookPath(name)
}

func (p *process) noteWrites(program string, args []string) {
	names := lists.Map(lists.Without(args, isOption), p.abs)
	switch {
	case len(names) == 0:
	case program == "chmod":
		p.allowed = append(p.allowed, names...)
	case slices.Contains([]string{"tar", "unzip", "git", "curl", "wget"}, program):
		p.written = lists.AppendNew(p.written, append(names, p.dir)...)
	case slices.Contains(writers, program) || python.IsInterpreter(program) && slices.Contains(args, "venv"):
		p.written = lists.AppendNew(p.written, names[len(names)-1])
	}
}

// installs reports whether a command adds software, or changes what the loader finds.
func installs(args []string) bool {
	name := path.Base(args[0])
	if python.IsInterpreter(name) && len(args) > 2 && args[1] == "-m" {
		name = args[2]
	}
	isLibrary := func(arg string) bool { return strings.Contains(arg, ".so") }
	return name == "ldconfig" && !slices.Contains(args, "-p") ||
		name == "tar" || name == "unzip" || slices.Contains(writers, name) && slices.ContainsFunc(args, isLibrary) ||
		slices.Contains(installers, name) && !slices.Contains(args, "run") &&
			lists.Overlap(args, []string{"install", "sync", "create", "update"})
}

const toLF = "save it with LF line endings"

// become goes on as a file that is known to be executable.
func (p *process) become(file string, args []string, final bool) {
	name := path.Base(file)
	head, _ := p.Machine.Head(file, shell.ScriptHead) // one that cannot be read is judged as a program
	interpreter := shell.InterpreterOf(string(head))
	target, _ := p.Machine.Resolve(file)
	isPython := python.IsInterpreter(name) || python.IsInterpreter(path.Base(target))
	_, err := p.Machine.Object(file)
	switch first, _, _ := strings.Cut(string(head), "\n"); {
	case p.runsInEnvironment(name, args, final):
	case interpreter != nil && strings.HasSuffix(first, "\r"):
		p.fail(final, engine.Breakage{
			Program: file, Why: "has Windows line endings, so its interpreter is not found",
			Fix: toLF,
		})
	case interpreter != nil && path.Base(path.Dir(file)) == "shims" && p.Machine.Exists(path.Dir(file)+"/python"):
		p.launch(engine.Launch{Program: path.Dir(file) + "/python", Python: true}, final)
	case interpreter != nil && p.lookUp(interpreter[0]) == "":
		p.fail(final, engine.Breakage{
			Program: file, Why: "is a script for " + interpreter[0] + ", which is not in the image",
			Fix: "install that, or change the script's first line",
		})
	case interpreter != nil:
		p.execute(slices.Concat(interpreter, []string{file}, args), final)
	case p.passOn(name, args, final):
	case slices.Contains(shells, name):
		p.shell(file, args, final)
	case errors.Is(err, fs.ErrPermission):
		p.gap("starts "+file+", which its user may not read", false)
	case errors.Is(err, object.ErrNotObject) && p.depth > 1 && !slices.Contains(head, 0): // a shell then reads it
		p.shell("/bin/sh", append([]string{file}, args...), final)
	case errors.Is(err, object.ErrNotObject):
		p.fail(final, engine.Breakage{
			Program: file, Why: "is neither a program nor a script with a #! line", Fix: "start it with #!/bin/sh",
		})
	case isPython && !final && (len(args) == 0 || slices.Contains([]string{"-c", "-V", "--version", "-"}, args[0]) ||
		slices.Contains(args, "venv")):
		p.optional = true // it only prepares the work
		fallthrough
	default:
		p.launch(engine.Launch{Program: file, Python: isPython, Idle: name == "sleep" || name == "tail"}, final)
	}
}

func (p *process) cannotStart(name string, final bool) status {
	b := engine.Breakage{Program: name, Why: "is not in the image", Fix: "add it to the image, or mount it"}
	if !strings.Contains(name, "/") {
		b.Why, b.Fix = "is not on the image's PATH, which is "+p.machine().Getenv("PATH"),
			"install it, or add its folder to PATH"
	} else if p.Machine.Exists(p.abs(name)) {
		b.Why, b.Fix = "is not executable", "run chmod +x on it in the image"
	} else if link, err := p.Machine.Lstat(p.abs(name)); err == nil {
		b.Why, b.Fix = "is a link to "+link.Target+", which is not in the image", "add that to the image too"
	}
	switch isPath := strings.Contains(name, "/"); {
	case isUnknown(p.value("PATH")):
		return p.gap("computes PATH", false)
	case isPath && isUnknown(p.abs(name)):
		return p.gap("computes the folder of "+path.Base(name), false)
	case isPath && p.isWritten(name):
		return p.gap("starts "+name+", which it makes first", false)
	}
	p.fail(final, b)
	return perhaps
}

func (p *process) fail(final bool, b engine.Breakage) {
	// An earlier step that could not be followed may have supplied it.
	if p.maybe || slices.ContainsFunc(p.Gaps, func(g engine.Gap) bool { return g.Variable == "" }) {
		if final && !p.maybe {
			p.gap("starts "+b.Program+", which "+b.Why, false)
		}
		return
	} else if p.lost = &b; final {
		p.Broken = cmp.Or(p.Broken, &b)
	}
}

// shell starts as sh or bash does, with the files that each reads first.
func (p *process) shell(file string, args []string, final bool) {
	// A cluster such as -euxo takes a value, as -o does.
	valued := lists.Where(args, func(arg string) bool {
		return arg == "--rcfile" || arg == "--init-file" || isShortOption(arg) && strings.ContainsAny(arg, "oO")
	})
	rest := operands(args, valued...)
	options := args[:len(args)-len(rest)]
	has := func(letter string) bool {
		return slices.ContainsFunc(options, func(option string) bool {
			return isShortOption(option) && strings.Contains(option, letter)
		})
	}
	home, isBash, interactive := p.value("HOME"), path.Base(file) == "bash", has("i") || len(rest) == 0
	target, _ := p.Machine.Resolve(file)
	p.isDash = path.Base(target) == "dash"
	p.set(lists.Without(options, func(option string) bool { return strings.HasPrefix(option, "--") }))
	if interactive {
		p.vars["PS1"], p.vars["-"] = text("$ "), text("i")
	}
	var first []string
	switch isLogin := has("l") || slices.Contains(options, "--login"); {
	case slices.Contains(options, "--noprofile") && isLogin, slices.Contains(options, "--norc") && !isLogin:
	case isLogin && isBash:
		own := []string{home + "/.bash_profile", home + "/.bash_login", home + "/.profile"}
		first = []string{"/etc/profile", lists.First(own, p.Machine.Exists)}
	case isLogin:
		first = []string{"/etc/profile", home + "/.profile"}
	case isBash && interactive:
		first = []string{"/etc/bash.bashrc", home + "/.bashrc"}
	}
	if isBash && !interactive {
		first = append(first, p.value("BASH_ENV"))
	}
	for _, name := range lists.Where(lists.NonEmpty(first), p.Machine.Exists) {
		p.source(name, nil)
	}
	switch {
	case len(rest) == 0:
		p.launch(engine.Launch{Program: file, Idle: true}, final)
	case has("c"):
		p.vars["0"], p.vars["@"] = text(append(slices.Clone(rest), file)[1]), array(rest[min(2, len(rest)):])
		p.script = cmp.Or(p.script, "the image's command")
		p.eval(rest[0])
	case !p.Machine.Exists(p.abs(rest[0])) && !isUnknown(rest[0]):
		p.cannotStart(p.abs(rest[0]), final)
	default:
		if code, _ := p.read(rest[0]); strings.Count(code, "\r\n") > 1 && strings.HasSuffix(code, "\r\n") {
			p.fail(final, engine.Breakage{Program: p.abs(rest[0]), Why: "has Windows line endings", Fix: toLF})
		}
		p.vars["0"], p.vars["@"] = text(rest[0]), array(rest[1:])
		p.source(p.abs(rest[0]), nil)
	}
}
