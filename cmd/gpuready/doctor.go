package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/image"
	"github.com/gpuready/gpuready/report"
)

func doctorCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check this machine and the active Python environment (the default)",
		Long: `Check this machine's GPUs, drivers and toolkits, and the GPU packages of the
active Python environment. Each driver runs a test kernel in a child process.
Nothing is changed, and Python is run only with --deep: each package is then
imported in a child, and computes on each GPU, or else on the CPU.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || cmd.Flags().Changed("container") {
				return nil
			}
			return fmt.Errorf("doctor takes no argument: name %q with --python, --image, --snapshot or --root, "+
				"or use gpuready check", args[0])
		},
	}
	makeDoctor(cmd, out)
	return cmd
}

// makeDoctor gives a command the doctor's flags and work. The bare command has them too.
func makeDoctor(cmd *cobra.Command, out *output) {
	var options gpuready.DoctorOptions
	var require []string
	var inContainer bool
	delivery := doctorOutput{output: out}
	cmd.Example = `  gpuready                               is this machine in order?
  gpuready doctor --require cuda         fail unless CUDA works, as in CI
  gpuready doctor --python ~/venv -v     one environment, and where each library comes from
  gpuready doctor --deep                 does each package really import and compute?
  gpuready doctor --gpu "RTX 5090"       would the active environment run on that GPU?
  gpuready doctor --format markdown      a report to paste into a bug
  gpuready doctor --drivers-only --expect-gpus 8 --format prometheus`
	cmd.RunE = func(cmd *cobra.Command, command []string) error {
		options.Require = apis(require)
		if inContainer {
			if options.Machine.Image != nil || options.Machine.Snapshot != "" {
				return errors.New("--container is about this container: leave out --image and --snapshot")
			}
			options.Machine.Image = image.Running(command...)
		}
		if out.isFleet(options.Machine) {
			if !slices.Contains([]string{"text", "json", "html"}, out.format) || delivery.writes != nil ||
				delivery.every != 0 {
				return errors.New("a folder of snapshots, or several images, can be shown only as text, json or " +
					"html: leave out --write, --every and any other --format")
			}
			return showFleet(cmd.Context(), out, options.Machine, gpuready.DoctorFleet, options)
		}
		options.Probing.Progress = progress()
		return delivery.deliver(cmd.Context(), func(ctx context.Context) (*report.Doctor, error) {
			if options.Deep && delivery.every == 0 {
				var done func()
				ctx, done = deferInterrupt(ctx)
				defer done()
			}
			return withProgress(ctx, gpuready.Doctor, options)
		})
	}
	flags := cmd.Flags()
	requireFlag(cmd, &require, "fail")
	pythonFlag(cmd, &options.Python)
	flags.BoolVar(&options.Deep, "deep", false, "also run Python: import each package, and compute with it")
	flags.BoolVar(&inContainer, "container", false,
		"judge this container as an image is judged, by the ENTRYPOINT and CMD that follow --")
	flags.StringArrayVar(&options.Loaded, "loaded", nil,
		"a library that a running Python has loaded from this `path`; repeat for more")
	flags.BoolVar(&options.Software, "software", false,
		"also run the tests that need no GPU: software devices and run-time compilers")
	flags.IntVar(&options.ExpectGPUs, "expect-gpus", 0, "fail if fewer than this `number` of GPUs are usable")
	flags.BoolVar(&options.DriversOnly, "drivers-only", false,
		"judge only drivers and devices, as a health check: no Python, toolkits or optional APIs")
	flags.StringArrayVar(&delivery.writes, "write", nil,
		"also replace a file with the answer, as `FORMAT=FILE`; repeat for more")
	flags.DurationVar(&delivery.every, "every", 0, "repeat at this `interval`, such as 1m, until stopped")
	out.formatFlag(cmd, "markdown has no user and host names, labels are for node-feature-discovery, "+
		"and html is for snapshots and images", "markdown", "labels", "prometheus", "html")
	probeFlags(cmd, &options.Probing, nil)
	machineFlags(cmd, &options.Machine)
	imageFlag(cmd, &options.Machine)
}
