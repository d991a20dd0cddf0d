package main

import (
	"flag"

	"github.com/spf13/cobra"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/backend"
	"github.com/gpuready/gpuready/internal/cli"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/render"
)

func pickCommand(out *output) *cobra.Command {
	var options gpuready.PickOptions
	cmd := &cobra.Command{
		Use:   "pick DIR...",
		Short: "Choose the backend that really works here",
		Long: `Find the backends in the folders, test them in a child process, and print
how to load the best one that computes correctly. Every other one gets a reason.
They may be ggml's, ONNX Runtime's, ArrayFire's, or any that a gpuready.toml
describes. For an archive the answer is a prediction.

The order is a discrete GPU before an integrated one, then Metal, CUDA, ROCm, SYCL,
Vulkan, OpenCL and the CPU. Repeat --gpu for one machine with several GPUs.`,
		Example: `  gpuready pick /usr/local/lib/ollama
  gpuready pick node_modules/@node-llama-cpp --json
  gpuready pick ./llama.cpp/build/bin --backend cuda    # CUDA or nothing
  gpuready pick ./backends --gpu "GTX 1080" --driver 580`,
		Args: func(cmd *cobra.Command, dirs []string) error {
			if options.Family != "" {
				return nil // ArrayFire has places of its own
			}
			return leastArgs(1, "the folders that hold the backends")(cmd, dirs)
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			options.Dirs = dirs
			if out.isFleet(options.Machine) {
				return showFleet(cmd.Context(), out, options.Machine, gpuready.PickFleet, options)
			}
			options.Probing.Progress = progress()
			answer, err := withProgress(cmd.Context(), gpuready.Pick, options)
			if err != nil {
				return err
			}
			return show(out, answer, answer.Verdict, render.Pick)
		},
	}
	addShared(cmd, func(flags *flag.FlagSet) { cli.PickFlags(flags, &options) })
	complete(cmd, backend.FamilyNames(), "family")
	complete(cmd, gpuapi.BackendNames(), "backend", "prefer", "exclude")
	probeFlags(cmd, &options.Probing, &options.NoCache)
	machineFlags(cmd, &options.Machine)
	glibcFlag(cmd, &options.Machine)
	imageFlag(cmd, &options.Machine)
	fleetFormatFlag(cmd, out)
	return cmd
}
