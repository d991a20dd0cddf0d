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
	"github.com/gpuready/gpuready/suggest"
)

func checkCommand(out *output) *cobra.Command {
	var options gpuready.CheckOptions
	var planned suggest.CheckOptions
	var require []string
	var each bool
	check := func(cmd *cobra.Command, paths []string) error {
		if options.Machine.Image == nil && options.Program == "" && lists.All(paths, suggest.Takes) {
			planned.Files, planned.Machine, planned.Require = paths, options.Machine, apis(require)
			return checkPlanned(cmd.Context(), out, planned)
		} else if options.Machine.Image != nil && len(require) > 0 {
			return errors.New("to require an API of an image, use gpuready doctor --image with --require")
		} else if flag := lists.First(plannedFlags, cmd.Flags().Changed); flag != "" {
			return fmt.Errorf("--%s is only for requirements, a lock file or a wheel's URL, but one of the "+
				"paths is something else or does not exist", flag)
		} else if slices.ContainsFunc(paths, lockfile.IsURL) {
			return errors.New("a URL cannot be checked together with other kinds of file: check it separately")
		}
		options.Paths = paths
		if out.isFleet(options.Machine) {
			return showFleet(cmd.Context(), out, options.Machine, gpuready.CheckFleet, options)
		}
		options.Progress = progress()
		answer, err := withProgress(cmd.Context(), gpuready.Check, options)
		if err != nil {
			return err
		}
		return show(out, answer, answer.Verdict, render.Check)
	}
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
			if options.Machine.Image != nil {
				return nil
			}
			return leastArgs(1, "the files or folders to check")(cmd, paths)
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			if each && len(paths) > 1 {
				return oneByOne(out, paths, func(path string) error { return check(cmd, []string{path}) })
			}
			return check(cmd, paths)
		},
	}
	cmd.Flags().StringVar(&options.Program, "program", "", "the `executable` that will open the libraries")
	cmd.Flags().BoolVar(&each, "each", false, "judge each path by itself, as for the lock files of several projects")
	machineFlags(cmd, &options.Machine)
	glibcFlag(cmd, &options.Machine)
	imageFlag(cmd, &options.Machine)
	fleetFormatFlag(cmd, out)
	targetFlags(cmd, &planned.Target)
	requireFlag(cmd, &require, "for packages, fail")
	cmd.Flags().StringSliceVar(&planned.Extras, "extra", nil, "also install these `extras` of a lock file")
	cmd.Flags().StringSliceVar(&planned.Groups, "group", nil, "also install these dependency `groups` of a lock file")
	cmd.Flags().StringVar(&planned.Environment, "environment", "", "the `name` of one of a pixi.lock's environments")
	needlessFlag(cmd, "no-probe")
	return cmd
}

// plannedFlags mean nothing for files that are there already.
var plannedFlags = []string{"python", "platform", "installer", "index-url", "require", "extra", "group", "environment"}

func checkPlanned(ctx context.Context, out *output, options suggest.CheckOptions) error {
	if out.isFleet(options.Machine) {
		return showFleet(ctx, out, options.Machine, suggest.CheckFleet, options)
	}
	options.Progress = progress()
	answer, err := withProgress(ctx, suggest.Check, options)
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
