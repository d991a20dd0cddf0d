package resolve

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/lockfile"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/plan"
)

// Conda says what conda's packages are resolved for.
type Conda struct {
	Platform plan.Platform
	// Program is the user's own: conda, mamba, micromamba or pixi.
	Program string
	// Prefix is an environment on this machine to install in, or "" for a new one.
	Prefix   string
	Channels []string
	// OnlyChannels leaves out those of the user's settings.
	OnlyChannels bool
	// CUDA is the release that the driver runs, or zero without one. SM is the least compute capability, or 0.
	CUDA compat.Version
	SM   int
}

// Resolver returns the user's own installer, or else any other that is there. They share their solvers.
func (c Conda) Resolver() (Resolver, error) {
	for _, name := range []string{c.Program, "micromamba", "mamba", "conda", "pixi"} {
		if program, err := exec.LookPath(name); err == nil {
			return conda{c, name, program}, nil
		}
	}
	// After "conda init", the names are functions of the shell, and these have the programs.
	for _, program := range lists.NonEmpty([]string{os.Getenv("MAMBA_EXE"), os.Getenv("CONDA_EXE")}) {
		return conda{c, strings.TrimSuffix(filepath.Base(program), ".exe"), program}, nil
	}
	return nil, fmt.Errorf("%w: none of conda, mamba, micromamba and pixi is on the PATH", ErrOffline)
}

type conda struct {
	Conda
	name, program string
}

func (c conda) String() string { return c.name }

// Resolve takes constraints as requirements, since these installers have no others.
func (c conda) Resolve(ctx context.Context, request Request) (plan.Set, error) {
	r, err := newRun()
	if err != nil {
		return plan.Set{}, err
	}
	defer r.close()
	// The machine that is asked about need not be this one.
	r.environ = append(r.environ, "CONDA_OVERRIDE_CUDA="+c.CUDA.String(), "CONDA_SUBDIR="+c.Platform.Subdir())
	if c.SM != 0 {
		r.environ = append(r.environ, "CONDA_OVERRIDE_CUDA_ARCH="+compat.Dotted(c.SM))
	}
	switch {
	case c.Platform.OS == machine.Linux:
		r.environ = append(r.environ, "CONDA_OVERRIDE_GLIBC="+c.glibc())
	case c.Platform.OS == machine.MacOS && runtime.GOOS != "darwin":
		r.environ = append(r.environ, "CONDA_OVERRIDE_OSX="+recentMacOS)
	}
	specs := slices.Concat(request.Requirements, request.Constraints)
	if c.name == "pixi" {
		return c.byPixi(ctx, r, specs)
	}
	args := []string{"install", "--prefix", c.Prefix}
	if c.Prefix == "" {
		args = []string{"create", "--prefix", filepath.Join(r.dir, "new")}
	}
	for _, channel := range c.Channels {
		args = append(args, "--channel", channel)
	}
	if c.OnlyChannels {
		args = append(args, "--override-channels")
	}
	output, complaints, err := r.call(ctx, c.program,
		slices.Concat(args, []string{"--dry-run", "--json", "--yes"}, specs)...)
	var answer condaAnswer
	if unread := json.Unmarshal(output, &answer); err != nil {
		return plan.Set{}, failure(c.name, answer.complaints(complaints), err, "Could not solve for environment specs",
			"PackagesNotFoundError", "Encountered problems while solving")
	} else if unread != nil {
		return plan.Set{}, fmt.Errorf("%s's answer cannot be read: %w", c.name, unread)
	}
	return answer.set(), nil
}

func (c conda) glibc() string {
	if c.Platform.Glibc.IsZero() {
		return "2.39"
	}
	return c.Platform.Glibc.String()
}

// A condaAnswer is what conda and mamba print. Only conda's FETCH has the details, and its LINK says where the others
// are.
type condaAnswer struct {
	Actions struct{ Link, Unlink, Fetch []condaRecord }
	Error   string
	Log     []struct{ Message string } `json:"log_history"`
}

type condaRecord struct {
	Name, Version, URL, SHA256, Platform string
	Build                                string `json:"build_string"`
	Channel                              string `json:"base_url"`
	Size                                 int64
	Depends                              []string
}

func (a condaAnswer) complaints(more string) string {
	for _, entry := range a.Log {
		a.Error += " " + entry.Message
	}
	return oneLine(a.Error + " " + more)
}

func (a condaAnswer) set() (set plan.Set) {
	fetched := map[string]condaRecord{}
	for _, r := range a.Actions.Fetch {
		fetched[r.Name] = r
	}
	for _, link := range a.Actions.Link {
		r, found := fetched[link.Name]
		if !found {
			r = link
		}
		if r.URL == "" {
			r.URL = fmt.Sprintf("%s/%s/%s-%s-%s.conda", r.Channel, r.Platform, r.Name, r.Version, r.Build)
		}
		set.Conda = append(set.Conda, plan.CondaPackage{
			Name: r.Name, Version: r.Version, Build: link.Build, URL: r.URL, Size: r.Size, SHA256: r.SHA256,
			Depends: r.Depends,
		})
	}
	set.Removed = lists.Map(a.Actions.Unlink, func(r condaRecord) string { return r.Name })
	return set
}

// byPixi locks a workspace of its own, since pixi has no dry run of "add".
func (c conda) byPixi(ctx context.Context, r *run, specs []string) (plan.Set, error) {
	quoted, _ := json.Marshal(c.Channels) // a list of strings is the same in TOML
	if len(c.Channels) == 0 {             // pixi's settings give a workspace none
		quoted = []byte(`["conda-forge"]`)
	}
	lines := []string{
		"[workspace]", "channels = " + string(quoted), fmt.Sprintf("platforms = [%q]", c.Platform.Subdir()),
		"[system-requirements]",
	}
	if !c.CUDA.IsZero() {
		lines = append(lines, fmt.Sprintf("cuda = %q", c.CUDA))
	}
	if c.Platform.OS == machine.Linux {
		lines = append(lines, fmt.Sprintf("libc = %q", c.glibc()))
	}
	args := []string{"add", "--no-install", "--no-progress", "--manifest-path", r.file("pixi.toml", lines)}
	if _, complaints, err := r.call(ctx, c.program, append(args, specs...)...); err != nil {
		return plan.Set{}, failure("pixi", complaints, err, "Cannot solve the request because of")
	}
	locked, err := lockfile.Read(filepath.Join(r.dir, "pixi.lock"), lockfile.Choice{Platform: c.Platform})
	return locked.Set, err
}
