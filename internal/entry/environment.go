package entry

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/words"
)

// The scripts and programs here do their work through other programs' output, so their effect is known by name.

const (
	ngcEntry        = "/opt/nvidia/nvidia_entrypoint.sh"
	ngcInit         = "/etc/shinit_v2"
	mambaActivation = "/usr/local/bin/_activate_current_env.sh"
)

// sourceKnown has the effect of one of those scripts, and reports whether the file is one.
func (p *process) sourceKnown(file string, args []string) bool {
	prefix := path.Dir(path.Dir(file))
	switch name := path.Base(file); {
	case name == path.Base(ngcInit):
		p.useCompat()
	case name == path.Base(ngcEntry):
		p.useCompat()
		for _, part := range p.Machine.Below(path.Dir(file), "entrypoint.d/*.sh") {
			p.source(part, nil)
		}
		if command := p.args(); len(command) > 0 {
			p.execute(command, true)
		} else {
			p.execute([]string{"/bin/bash"}, true)
		}
	case name == path.Base(mambaActivation):
		if p.value("MAMBA_SKIP_ACTIVATE") != "1" {
			p.activateConda(p.value("ENV_NAME"))
		}
	case name == "conda.sh" || name == "mamba.sh" || name == "micromamba.sh":
		p.vars["CONDA_EXE"] = text(path.Dir(prefix) + "/bin/conda") // it lies in etc/profile.d
	case name == "activate" && p.Machine.Exists(prefix+"/pyvenv.cfg"):
		p.activateVenv(cmp.Or(p.namedVenv(file), prefix))
	case name == "activate" && p.Machine.IsDir(prefix+"/conda-meta"):
		p.vars["CONDA_EXE"] = text(prefix + "/bin/conda")
		p.activateConda(append(args, prefix)[0])
	default:
		return false
	}
	return true
}

// useCompat does as NGC's images do: they try their compat driver, and put it first if it works.
func (p *process) useCompat() {
	dir := cmp.Or(p.value("_CUDA_COMPAT_PATH"), "/usr/local/cuda/compat") + "/lib.real"
	if !strings.Contains(p.value("LD_LIBRARY_PATH"), dir) && p.RunsCompat(dir) {
		p.prepend("LD_LIBRARY_PATH", dir)
	}
}

func isCondaProgram(name string) bool {
	return slices.Contains([]string{"conda", "mamba", "micromamba"}, path.Base(name))
}

// isCondaHook reports whether an eval only defines conda's shell function.
func isCondaHook(c *syntax.CallExpr) bool {
	var code strings.Builder
	_ = syntax.NewPrinter().Print(&code, c) // a builder takes all
	lower := strings.ToLower(code.String())
	return words.ContainsAny(lower, "conda", "mamba") && words.ContainsAny(lower, "hook", "_setup")
}

// activates has the effect of "conda activate", and reports whether the command is that.
func (p *process) activates(args []string) bool {
	is := len(args) > 1 && isCondaProgram(args[0]) && args[1] == "activate"
	if is {
		p.activateConda(append(operands(args[2:]), "")[0])
	}
	return is
}

// namedVenv returns the folder that an activate script spells out, or "". A venv that was moved has its old one there.
func (p *process) namedVenv(script string) (prefix string) {
	for line := range strings.Lines(p.Machine.Text(script)) {
		value, sets := strings.CutPrefix(strings.TrimPrefix(strings.TrimSpace(line), "export "), "VIRTUAL_ENV=")
		if value = strings.Trim(value, `"'`); sets && path.IsAbs(value) {
			prefix = value
		}
	}
	return prefix
}

func (p *process) activateVenv(prefix string) {
	p.export("VIRTUAL_ENV", prefix)
	p.prepend("PATH", prefix+"/bin")
}

func (p *process) activateConda(name string) {
	prefix := p.condaPrefix(name)
	if prefix == "" {
		p.gap("activates the environment "+cmp.Or(name, "base")+", which is not in the image", false)
		return
	}
	p.export("CONDA_PREFIX", prefix)
	p.prepend("PATH", prefix+"/bin")
	var state struct {
		Variables map[string]string `json:"env_vars"`
	}
	_ = json.Unmarshal([]byte(p.Machine.Text(prefix+"/conda-meta/state")), &state) // most have no such file
	for variable, value := range state.Variables {
		p.export(variable, value)
	}
	for _, script := range p.Machine.Below(prefix, "etc/conda/activate.d/*.sh") {
		p.source(script, nil)
	}
}

func (p *process) condaPrefix(name string) string {
	if strings.Contains(name, "/") {
		return lists.First([]string{p.abs(name)}, p.Machine.IsDir)
	}
	roots := []string{p.value("MAMBA_ROOT_PREFIX")}
	for _, program := range [...]string{p.value("CONDA_EXE"), p.lookUp("conda"), p.lookUp("mamba")} {
		if resolved, err := p.Machine.Resolve(program); program != "" && err == nil {
			roots = append(roots, path.Dir(path.Dir(resolved)))
		}
	}
	home := p.value("HOME")
	roots = append(lists.NonEmpty(roots), "/opt/conda", home+"/.conda", home+"/micromamba", home+"/.local/share/mamba")
	for _, prefix := range slices.Concat(roots, p.Machine.Glob("/opt/mini*"), p.Machine.Below(home, "mini*")) {
		if name != "" && name != "base" {
			prefix += "/envs/" + name
		}
		if p.Machine.IsDir(prefix + "/conda-meta") {
			return prefix
		}
	}
	return ""
}

// valuedInRun are the options of "conda run", "uv run" and their like that take a value.
const valuedInRun = `-n --name -p --prefix --cwd -r --root-prefix --relocate-prefix -a --attach -e --env --label
	--environment --manifest-path --project --directory -C -P --python --python-platform --package --env-file
	--extra --no-extra --group --no-group --only-group -w --with --with-editable --with-requirements
	-i --index --index-url --default-index --extra-index-url -f --find-links --index-strategy --keyring-provider
	--upgrade-package --upgrade-group --resolution --prerelease --prerelease-package --fork-strategy --link-mode
	--exclude-newer --exclude-newer-package --reinstall-package --refresh-package --no-editable-package
	--no-sources-package --no-build-package --no-binary-package --no-build-isolation-package --config-setting
	--config-settings-package --cache-dir --color --allow-insecure-host --config-file`

// runsInEnvironment follows "uv run" and its like, and reports whether the command is one.
func (p *process) runsInEnvironment(name string, args []string, final bool) bool {
	if !isCondaProgram(name) && name != "uv" && name != "pixi" && name != "poetry" {
		return false
	}
	valued := strings.Fields(valuedInRun)
	if name == "uv" { // to which -n means no cache
		valued = lists.Except(valued, []string{"-n"})
	}
	verb := operands(args, valued...)
	if len(verb) == 0 || verb[0] != "run" {
		return false
	}
	command := operands(verb[1:], valued...)
	options := args[:len(args)-len(command)]
	option := func(names ...string) string {
		for i, arg := range options {
			if key, value, joined := strings.Cut(arg, "="); slices.Contains(names, key) && joined {
				return value
			} else if slices.Contains(names, arg) && i+1 < len(options) {
				return options[i+1]
			}
		}
		return ""
	}
	p.dir = p.abs(option("--directory", "--cwd"))
	switch {
	case isCondaProgram(name):
		p.activateConda(cmp.Or(option("-n", "--name", "-p", "--prefix"), p.value("CONDA_PREFIX")))
	case name == "pixi":
		project := p.above(option("--manifest-path"), ".pixi")
		p.activateConda(project + "/.pixi/envs/" + cmp.Or(option("-e", "--environment"), "default"))
		if len(command) > 0 && p.lookUp(command[0]) == "" { // a task of the project's
			command = []string{"python"}
		}
	case !p.enterProject(name, option("--project"), options):
		return true
	}
	if len(command) > 0 && (strings.HasSuffix(command[0], ".py") ||
		lists.Overlap(options, []string{"-m", "--module"})) {
		command = append([]string{"python"}, command...)
	}
	p.execute(command, final)
	return true
}

// enterProject activates the environment that uv or Poetry would use, and reports whether there is one yet.
func (p *process) enterProject(tool, from string, options []string) bool {
	project := p.above(from, "pyproject.toml")
	places := []string{p.value("VIRTUAL_ENV"), path.Join(p.above(from, ".venv"), ".venv")}
	isProject := project != "" && !slices.Contains(options, "--no-project")
	if isProject && tool == "uv" && !slices.Contains(options, "--active") {
		places = []string{cmp.Or(p.value("UV_PROJECT_ENVIRONMENT"), ".venv")}
		if !path.IsAbs(places[0]) {
			places[0] = path.Join(project, places[0])
		}
	}
	switch prefix := lists.First(lists.Where(places, path.IsAbs), p.Machine.IsDir); {
	case prefix != "":
		p.activateVenv(prefix)
	case isProject:
		p.gap("has "+tool+" make or find its environment when it starts", tool == "uv")
		return false
	}
	if slices.ContainsFunc(options, func(o string) bool { return words.HasAnyPrefix(o, "--with", "-w") }) {
		p.gap("has uv add packages when it starts", true)
	}
	return true
}

// above returns the nearest folder that has a name, from a place or else from the current folder upwards, or "".
func (p *process) above(from, name string) string {
	for dir, last := p.abs(from), ""; dir != last; dir, last = path.Dir(dir), dir {
		if p.Machine.Exists(path.Join(dir, name)) {
			return dir
		}
	}
	return ""
}
