// Package deep imports a Python package in a child of its own interpreter, and has it compute. It judges nothing.
package deep

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/probe"
	"github.com/gpuready/gpuready/internal/probe/wire"
)

//go:embed gpuready_job.py
var runner string

// A Job is what one child does: it imports some modules, and then runs a framework's job if there is one.
type Job struct {
	Imports []string
	Source  string
}

// IsZero reports whether there is nothing to do.
func (j Job) IsZero() bool { return j.Source == "" && j.Imports == nil }

// A Python runs jobs. It is safe for concurrent use.
type Python struct {
	// Interpreter is the program, and Env all its variables.
	Interpreter string
	Env         []string
	// Version is such as "3.12", or "".
	Version string
	// Timeout is for each child.
	Timeout time.Duration

	folder string
}

// Run does a job on each GPU, or else on the CPU. After a failure on one GPU, the others get a new child.
func (p *Python) Run(ctx context.Context, job Job, progress func(step string)) *Outcome {
	all := p.once(ctx, job, 0, progress)
	for rest := all; len(rest.Devices) > 0 && len(all.Devices) < len(all.GPUs) && ctx.Err() == nil; {
		if last := rest.Devices[len(rest.Devices)-1].Failure; last == nil || last.Kind == wire.TimedOut {
			break
		}
		rest = p.once(ctx, job, len(all.Devices), progress)
		all.Devices = append(all.Devices, lists.Where(rest.Devices, func(d Device) bool { return d.GPU })...)
		all.Optional, all.Output = append(all.Optional, rest.Optional...), all.Output+rest.Output
		all.Mapped, all.Steps = lists.AppendNew(all.Mapped, rest.Mapped...), lists.AppendNew(all.Steps, rest.Steps...)
		if len(rest.GPUs) == 0 {
			break
		}
	}
	return all
}

// A request is what gpuready_job.py reads.
type request struct {
	Scratch  string   `json:"scratch"`
	File     string   `json:"file"`
	Imports  []string `json:"imports"`
	FirstGPU int      `json:"first_gpu"`
}

func (p *Python) once(ctx context.Context, job Job, firstGPU int, progress func(step string)) *Outcome {
	cmd, asked, err := p.prepare(job)
	if err != nil {
		return &Outcome{Failure: &Failure{Kind: NotRun, Error: err.Error()}}
	}
	asked.FirstGPU = firstGPU
	began := time.Now()
	ended, state := probe.Converse(ctx, cmd, asked, probe.Options{Timeout: p.Timeout, Progress: progress})
	if f := ended.Failure; f != nil && f.Kind == wire.NotStarted && time.Since(began) >= p.Timeout {
		f.Kind = wire.TimedOut
	}
	o := outcomeOf(state, ended.Failure)
	o.Output = ended.Output
	return o
}

// prepare gives a child a folder of its own. The sources lie in files, since compilers of kernels read them.
func (p *Python) prepare(job Job) (*exec.Cmd, request, error) {
	if version, known := compat.ParseVersion(p.Version); known && version.Major() == 3 && version.Minor() < 8 {
		return nil, request{}, errors.New("a deep check needs Python 3.8 or later, and this is " + p.Version)
	}
	scratch, err := os.MkdirTemp(p.folder, "")
	if err != nil {
		return nil, request{}, err
	}
	asked := request{Scratch: scratch, Imports: append([]string{}, job.Imports...)}
	// Python puts a script's folder first on sys.path, so nothing else lies there.
	script := filepath.Join(scratch, "runner", "gpuready_job.py")
	err = errors.Join(os.Mkdir(filepath.Dir(script), 0o700), os.WriteFile(script, []byte(runner), 0o600))
	if job.Source != "" {
		asked.File = filepath.Join(scratch, "runner", "package-job.py")
		err = errors.Join(err, os.WriteFile(asked.File, []byte(job.Source), 0o600))
	}
	cmd := &exec.Cmd{
		Path: p.Interpreter, Args: []string{p.Interpreter, "-B", script}, Dir: scratch, Env: confined(p.Env, scratch),
	}
	return cmd, asked, err
}
