package entry

import (
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/words"
)

// launchers only start the command among their arguments.
var launchers = []string{
	"tini", "tini-static", "dumb-init", "catatonit", "docker-init", "gosu", "su-exec", "setpriv", "runuser", "su",
	"sudo", "chroot", "nohup", "setsid", "nice", "ionice", "chrt", "prlimit", "setarch", "x86_64", "aarch64", "linux64",
	"stdbuf", "timeout", "taskset", "numactl", "flock", "xargs", "mpirun", "mpiexec", "xvfb-run", "time",
}

// passOn follows a launcher, and reports whether the program is one.
func (p *process) passOn(name string, args []string, final bool) bool {
	switch {
	case name == "env":
		p.env(args, final)
		return true
	case name == "run-parts" && len(args) > 0:
		for _, part := range p.Machine.Below(p.abs(args[len(args)-1]), "*") {
			p.execute([]string{part}, false)
		}
		return true
	case !slices.Contains(launchers, name) && !words.HasAnyPrefix(name, "ld-linux", "ld.so"):
		return false
	case name == "sudo" || name == "su" && lists.Overlap(args, []string{"-", "-l", "--login"}):
		delete(p.vars, "LD_LIBRARY_PATH")
	}
	// Their options differ, so the command starts at the first word that names a program.
	for i, arg := range args {
		isUser := i == 0 && (name == "gosu" || name == "su-exec") || i > 0 && args[i-1] == "-u"
		switch takesScript := name == "su" || name == "runuser" || name == "flock"; {
		case arg == "-c" && takesScript && i+1 < len(args):
			p.execute([]string{"/bin/sh", "-c", args[i+1]}, final)
			return true
		case isUser, isOption(arg), name == "su", i > 0 && args[i-1] == "-s" && takesScript:
		case p.lookUp(arg) != "" || i > 0 && args[i-1] == "--" ||
			strings.Contains(arg, "/") && path.Base(path.Dir(arg)) == "bin":
			p.execute(args[i:], final)
			return true
		}
	}
	p.gap("leaves it to "+name+" what to start", false)
	return true
}

func (p *process) env(args []string, final bool) {
	for ; len(args) > 0; args = args[1:] {
		name, value, sets := strings.Cut(args[0], "=")
		if !sets && len(args) > 1 && slices.Contains([]string{"-u", "--unset", "-C", "--chdir"}, name) {
			args, value = args[1:], args[1]
		}
		switch {
		case name == "-i" || name == "-" || name == "--ignore-environment":
			p.vars = variables{}
			p.export("PATH", "/bin:/usr/bin")
		case name == "-u" || name == "--unset":
			delete(p.vars, value)
		case name == "-C" || name == "--chdir":
			p.dir = p.abs(value)
		case isOption(name):
		case sets:
			p.export(name, value)
		default:
			p.execute(args, final)
			return
		}
	}
}
