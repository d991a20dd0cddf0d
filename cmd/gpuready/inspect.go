package main

import (
	"github.com/spf13/cobra"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/render"
)

func inspectCommand(out *output) *cobra.Command {
	var options gpuready.InspectOptions
	cmd := &cobra.Command{
		Use:   "inspect PATH...",
		Short: "Show what a build contains and needs, and which GPUs it serves",
		Long: `List what files need and the device code that they hold, with a support matrix:
how each generation of GPU is served, and the least driver it needs. Nothing is run.

A PATH is a program, a library, a file of GPU code, a folder or an archive.`,
		Example: `  gpuready inspect build/libggml-cuda.so
  gpuready inspect dist/kernels.whl --format markdown >> RELEASE.md
  gpuready inspect ~/venv --json`,
		Args: leastArgs(1, "the files or folders to inspect"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			text := render.Inspect
			if out.format == "markdown" {
				text = render.InspectMarkdown
			}
			options.Paths = paths
			options.Progress = progress()
			answer, err := withProgress(cmd.Context(), gpuready.Inspect, options)
			if err != nil {
				return err
			}
			return show(out, answer, answer.Verdict, text)
		},
	}
	out.formatFlag(cmd, "markdown is for release notes", "markdown")
	machineFlags(cmd, &options.Machine)
	imageFlag(cmd, &options.Machine)
	hideFlags(cmd, "gpu", "driver", "env", "snapshot") // they are taken so that the error can point to check
	staticFlags(cmd)
	return cmd
}
