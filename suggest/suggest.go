// Package suggest answers before anything is installed: what to install for a machine, and whether the packages of a
// requirements or lock file would run on it.
//
// It uses the network, and runs the user's installer as a dry run. It is a package of its own so that a program which
// only picks a backend links none of that.
package suggest

import (
	"context"
	"errors"
	"os"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/engine/fleet"
	"github.com/gpuready/gpuready/internal/engine/install"
	"github.com/gpuready/gpuready/internal/lockfile"
	"github.com/gpuready/gpuready/internal/planned"
	"github.com/gpuready/gpuready/report"
)

// A Target says where packages would be installed. The zero value is the active environment of this machine.
type Target struct {
	// Machine may not have an Image.
	Machine gpuready.Machine
	// Python is an interpreter or an environment's folder, or a version such as "3.12" for a new environment.
	Python string
	// Platform is "linux", "linux-aarch64", "windows" or "macos", if it is not the machine's own.
	Platform string
	// Installer is "pip", "uv", "conda", "mamba", "micromamba" or "pixi", if it is not the environment's own.
	Installer string
	// IndexURL takes the place of the installer's default index.
	IndexURL string
	// NoCache neither uses nor keeps what was read of the packages.
	NoCache bool
	// Progress is called with each step, from one goroutine at a time.
	Progress func(step string)
}

// Options asks what to install.
type Options struct {
	Target
	// Packages are names with any extras and versions, such as "torch>=2.5". Everyday names, such as "cupy", stand for
	// the build that fits.
	Packages []string
	// NoExtraIndex advises only what the installer's own index has.
	NoExtraIndex bool
}

// Install returns the command that gets the newest set of packages which works on every GPU of the machine, or of a
// folder of snapshots. It installs nothing.
func Install(ctx context.Context, options Options) (*report.Suggest, error) {
	reader := planned.NewReader(options.NoCache, options.Progress)
	defer reader.Close()
	request := install.SuggestRequest{
		Settings: options.settings(reader), Packages: options.Packages, NoExtraIndex: options.NoExtraIndex,
	}
	if info, err := os.Stat(options.Machine.Snapshot); err == nil && info.IsDir() {
		return install.SuggestForFleet(ctx, options.choice(), request)
	}
	return ask(options.Target, nil, func(t engine.Target) (*report.Suggest, error) {
		return install.Suggest(ctx, t, request)
	})
}

// CheckOptions asks whether the packages of some files would run.
type CheckOptions struct {
	Target
	// Files are requirements files and wheels' URLs, or one uv.lock, pylock.toml, environment.yml or pixi.lock.
	Files []string
	// Extras and Groups add those of a lock file. Environment is one of pixi's, if it is not the default.
	Extras, Groups []string
	Environment    string
	// Require lists the APIs that must work, so that a build for the CPU fails.
	Require []report.API
}

// Takes reports whether Check takes an argument: a URL, or a file that has the name of one of its kinds.
func Takes(name string) bool { return lockfile.Is(name) }

// Check judges the packages as gpuready.Doctor would judge a new environment that has them.
func Check(ctx context.Context, options CheckOptions) (*report.Check, error) {
	reader := planned.NewReader(options.NoCache, options.Progress)
	defer reader.Close()
	return options.check(ctx, reader, nil)
}

// CheckFleet is Check for each node in a folder of snapshots.
func CheckFleet(ctx context.Context, options CheckOptions) (*report.Fleet, error) {
	reader := planned.NewReader(options.NoCache, options.Progress)
	defer reader.Close()
	return fleet.Of(ctx, options.choice(),
		fleet.Request{Ask: func(m engine.Choice, node *engine.Target) (report.Cell, error) {
			options.Machine.Driver = m.Driver
			answer, err := options.check(ctx, reader, node)
			if err != nil {
				return report.Cell{}, err
			}
			return report.Cell{Verdict: answer.Verdict, Findings: answer.Findings}, nil
		}})
}

func (o CheckOptions) check(ctx context.Context, reader *planned.Reader, node *engine.Target) (*report.Check, error) {
	return ask(o.Target, node, func(t engine.Target) (*report.Check, error) {
		return install.Check(ctx, t, install.CheckRequest{
			Settings: o.settings(reader), Files: o.Files, Require: o.Require,
			Choice: lockfile.Choice{Extras: o.Extras, Groups: o.Groups, Environment: o.Environment},
		})
	})
}

func ask[T any](t Target, node *engine.Target, question func(engine.Target) (*T, error)) (*T, error) {
	if t.Machine.Image != nil {
		return nil, errors.New("nothing is installed in an image: ask about the machine or the GPU that it will run on")
	}
	return engine.Ask(t.choice(), node, question)
}

func (t Target) choice() engine.Choice {
	m := t.Machine
	return engine.Choice{
		Root: m.Root, Env: m.Env, GPUs: m.GPUs, Driver: m.Driver, DriverRoot: m.DriverRoot, Snapshot: m.Snapshot,
	}
}

func (t Target) settings(reader *planned.Reader) install.Settings {
	return install.Settings{
		Python: t.Python, Platform: t.Platform, Installer: t.Installer, IndexURL: t.IndexURL, Reader: reader,
	}
}
