package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/cli"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/lockfile"
	"github.com/gpuready/gpuready/internal/render"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
	"github.com/gpuready/gpuready/suggest"
)

func checkCommand(out *output) *cobra.Command {
	c := checking{out: out}
	var each bool
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Say whether files will load and run, here or on another GPU",
		Long: `Work out what the loader would load, whether every symbol resolves, and whether
the device code suits the GPU and its driver. Nothing is run.

A PATH is a program, a library, a file of GPU code, a folder or an archive.
Every file must run, except a folder's plug-ins that have no GPU here. Each
--gpu gets its own verdict, and the build must then ship its own libraries.

A requirements.txt, uv.lock, pylock.toml, environment.yml, pixi.lock or a wheel's
URL is judged before it is installed, from parts of its packages' files.

With --image and no PATH, what the image starts is judged.`,
		Example: `  gpuready check build/libggml-cuda.so
  gpuready check plugin.so --program ./host -v
  gpuready check dist/kernels.whl --gpu T4 --gpu "RTX 5090" --driver 570
  gpuready check uv.lock --gpu T4 --driver 550 --require cuda`,
		Args: func(cmd *cobra.Command, paths []string) error {
			if c.files.Machine.Image != nil {
				return nil
			}
			return leastArgs(1, "the files or folders to check")(cmd, paths)
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			if each && len(paths) > 1 {
				return oneByOne(out, paths, func(path string) error { return c.check(cmd, []string{path}) })
			}
			return c.check(cmd, paths)
		},
	}
	cmd.Flags().StringVar(&c.files.Program, "program", "", "the `executable` that will open the libraries")
	cmd.Flags().BoolVar(&each, "each", false, "judge each path by itself, as for the lock files of several projects")
	machineFlags(cmd, &c.files.Machine)
	glibcFlag(cmd, &c.files.Machine)
	imageFlag(cmd, &c.files.Machine)
	fleetFormatFlag(cmd, out)
	targetFlags(cmd, &c.planned.Target)
	requireFlag(cmd, &c.require, "for packages, fail")
	cmd.Flags().StringSliceVar(&c.planned.Extras, "extra", nil, "also install these `extras` of a lock file")
	cmd.Flags().StringSliceVar(&c.planned.Groups, "group", nil, "also install these dependency `groups` of a lock file")
	cmd.Flags().StringVar(&c.planned.Environment, "environment", "", "the `name` of one of a pixi.lock's environments")
	needlessFlag(cmd, "no-probe")
	return cmd
}

// checking holds check's flags. Files that are there and packages that are not yet have a call each.
type checking struct {
	out     *output
	files   gpuready.CheckOptions
	planned suggest.CheckOptions
	require []string
}

// plannedFlags mean nothing for files that are there already.
var plannedFlags = []string{"python", "platform", "installer", "index-url", "require", "extra", "group", "environment"}

func (c checking) check(cmd *cobra.Command, paths []string) error {
	const kinds = "requirements, a lock file or a wheel's URL"
	m, flag := c.files.Machine, lists.First(plannedFlags, cmd.Flags().Changed)
	others := lists.Without(paths, suggest.Takes)
	switch {
	case len(others) == 0 && m.Image == nil && c.files.Program == "":
		c.planned.Files, c.planned.Machine, c.planned.Require = paths, m, apis(c.require)
		c.planned.Progress = progress()
		return showCheck(cmd.Context(), c.out, m, suggest.Check, suggest.CheckFleet, c.planned)
	case m.Image != nil && len(c.require) > 0:
		return errors.New("to require an API of an image, use gpuready doctor --image with --require")
	case flag != "" && len(others) > 0:
		return fmt.Errorf("--%s is only for %s, and %s is something else or does not exist", flag, kinds, others[0])
	case flag != "":
		return fmt.Errorf("--%s is only for %s, without --image and --program", flag, kinds)
	case slices.ContainsFunc(paths, lockfile.IsURL):
		return errors.New("a URL cannot be checked together with other kinds of file: check it separately")
	}
	c.files.Paths, c.files.Progress = paths, progress()
	return showCheck(cmd.Context(), c.out, m, gpuready.Check, gpuready.CheckFleet, c.files)
}

func showCheck[O any](
	ctx context.Context, out *output, m gpuready.Machine,
	ofOne func(context.Context, O) (*report.Check, error), ofFleet func(context.Context, O) (*report.Fleet, error),
	options O,
) error {
	if out.isFleet(m) {
		return showFleet(ctx, out, m, ofFleet, options)
	}
	answer, err := withProgress(ctx, ofOne, options)
	if err != nil {
		return err
	}
	return show(out, answer, answer.Verdict, render.Check)
}

// oneByOne gives each path an answer of its own, and leaves the exit status of the worst.
func oneByOne(out *output, paths []string, check func(path string) error) error {
	if out.json || out.format != "text" {
		return errors.New("--each prints several answers, so it cannot be used with --json or --format")
	}
	byGravity, worst := []int{cli.OK, cli.Unknown, cli.Fails, cli.Usage}, 0
	for i, path := range paths {
		if i > 0 {
			fmt.Println()
		}
		fmt.Printf("==> %s <==\n", words.Printable(path))
		if err := check(path); err != nil {
			out.status = cli.Complain(err)
		}
		worst = max(worst, slices.Index(byGravity, out.status))
	}
	out.status = byGravity[worst]
	return nil
}
