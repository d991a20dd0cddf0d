package image

import (
	"io"
	"strings"

	"github.com/gpuready/gpuready/internal/input"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/shell"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/unpack"
)

const (
	apptainerFolder    = "/.singularity.d"
	apptainerLibraries = apptainerFolder + "/libs"
	runscript          = apptainerFolder + "/runscript"
	enrootScript       = "/etc/rc"
)

// mounted reads a volume's settings. Both runtimes start it as the user who calls them, who is taken to own its files.
func mounted(volume unpack.Volume, closer io.Closer) (*content, error) {
	c := &content{files: unpack.Mount(volume), closer: closer, runtime: system.Enroot}
	m := machine.Made(machine.Linux, c.files.As(machine.User{}))
	if m.IsDir(apptainerFolder) {
		c.runtime, c.Config.Cmd = system.ApptainerNV, []string{runscript}
	} else {
		for name, value := range input.Fields(m.Text("/etc/environment"), "=") {
			if !strings.ContainsAny(name, "# ") {
				c.Config.Env = append(c.Config.Env, name+"="+unquoted(value))
			}
		}
		if m.Exists(enrootScript) {
			c.Config.Cmd = []string{enrootScript}
		}
	}
	c.Architecture = loader.Of(m).Arch
	if err := c.files.Err(); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// unquoted takes off one pair of quotes, as Enroot does.
func unquoted(value string) string {
	if last := len(value) - 1; last > 0 && strings.Trim(value[:1]+value[last:], `"'`) == "" {
		return value[1:last]
	}
	return value
}

// script returns what a volume's runtime does to start it with some more variables, or "" for an image of layers.
func (c *content) script(environ []string) string {
	switch {
	case c.runtime == system.ApptainerNV:
		return asApptainerRun(environ)
	case c.runtime == system.Enroot && c.Config.Cmd != nil:
		return ". " + enrootScript
	}
	return ""
}

// asApptainerRun follows Apptainer's action script. It adds the usual folders to the PATH of an image from Docker, and
// sets the variables of --env after the image's own.
func asApptainerRun(environ []string) string {
	given := lists.Map(environ, func(pair string) string { return "export " + shell.Quote(pair) })
	return `append() { case ":${!1}:" in *":$2:"*) ;; *) export "$1=${!1:+${!1}:}$2" ;; esac; }
		for f in ` + apptainerFolder + `/env/*.sh; do
			if [ -f "$f" ]; then . "$f"; fi
			case $f in */10-docker*.sh) for d in ` + strings.ReplaceAll(defaultPath, ":", " ") + `; do
				append PATH $d
			done; esac
		done
		` + strings.Join(given, "; ") + `
		append LD_LIBRARY_PATH ` + apptainerLibraries + `
		if [ -x ` + runscript + ` ]; then exec ` + runscript + `; fi`
}
