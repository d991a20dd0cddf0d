package main

import (
	"errors"
	"flag"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/image"
	"github.com/gpuready/gpuready/internal/cli"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/report"
)

// machineFlags adds the flags that choose which machine is asked about.
func machineFlags(cmd *cobra.Command, m *gpuready.Machine) {
	flags := cmd.Flags()
	flags.StringVar(&m.Root, "root", "", "ask about the machine that has this `folder` as its /")
	flags.StringArrayVar(&m.Env, "env", nil,
		"a variable of the machine in --root, --snapshot or --image, as `KEY=VALUE`; repeat for more")
	flags.StringArrayVar(&m.GPUs, "gpu", nil,
		"ask about any machine with this GPU, by `name` or architecture; repeat for more")
	flags.Func("driver",
		"ask about any machine with this NVIDIA driver `version`, such as 550, or about --snapshot upgraded to it",
		func(version string) error {
			// Beside --gpu, which repeats, it would seem that both were judged.
			if m.Driver != "" && m.Driver != version {
				return errors.New("only one driver can be judged at a time")
			}
			m.Driver = version
			return nil
		})
	flags.StringVar(&m.DriverRoot, "driver-root", "",
		"the `folder` in which this node keeps NVIDIA's driver for its containers")
	flags.StringVar(&m.Snapshot, "snapshot", "",
		"ask about the machine saved in this `file`, or about a folder of them")
	_ = cmd.MarkFlagDirname("root") // fails only for a flag that does not exist
}

func glibcFlag(cmd *cobra.Command, m *gpuready.Machine) {
	cmd.Flags().StringVar(&m.Glibc, "glibc", "", "ask about any machine with this `version` of glibc, such as 2.28")
}

// addShared adds flags that gpuready-pick has too.
func addShared(cmd *cobra.Command, declare func(*flag.FlagSet)) {
	var flags flag.FlagSet
	declare(&flags)
	cmd.Flags().AddGoFlagSet(&flags)
}

// probeFlags adds the flags of the commands that run foreign code. For one that never uses the cache, noCache is nil.
func probeFlags(cmd *cobra.Command, probing *gpuready.Probing, noCache *bool) {
	addShared(cmd, func(flags *flag.FlagSet) { cli.ProbeFlags(flags, probing, noCache) })
	if noCache == nil {
		needlessFlag(cmd, "no-cache")
	}
}

// staticFlags lets a command that never probes or caches take the flags that turn those off.
func staticFlags(cmd *cobra.Command) {
	needlessFlag(cmd, "no-probe")
	needlessFlag(cmd, "no-cache")
}

// needlessFlag accepts a flag that asks for what the command does anyway, and leaves it out of the help.
func needlessFlag(cmd *cobra.Command, name string) {
	cmd.Flags().Bool(name, false, "")
	hideFlags(cmd, name)
}

func hideFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flags().Lookup(name).Hidden = true
	}
}

func pythonFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "python", "", "the interpreter or environment at this `path`, not the active one")
}

// requireFlag adds --require. The consequence is what the command does if it is not met.
func requireFlag(cmd *cobra.Command, require *[]string, consequence string) {
	names := gpuapi.RequirementNames()
	usage := consequence + " unless these `APIs` work on a GPU: gpu (any), " + strings.Join(names, ", ")
	cmd.Flags().StringSliceVar(require, "require", nil, usage)
	complete(cmd, append([]string{string(report.AnyGPU)}, names...), "require")
}

func apis(names []string) []report.API {
	return lists.Map(names, func(name string) report.API { return report.API(name) })
}

// complete completes flags with fixed values.
func complete(cmd *cobra.Command, values []string, flags ...string) {
	fixed := cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	for _, name := range flags {
		_ = cmd.RegisterFlagCompletionFunc(name, fixed) // fails only for a flag that does not exist
	}
}

// leastArgs is cobra.MinimumNArgs with a message that says what to give.
func leastArgs(n int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < n {
			return fmt.Errorf("name %s; see %s --help", what, cmd.CommandPath())
		}
		return nil
	}
}

// imageFlag adds --image. Its temporary files have no names, and go with the process.
func imageFlag(cmd *cobra.Command, m *gpuready.Machine) {
	const usage = "ask about a container of this image: an OCI layout, a docker save archive, a .sif, a .sqsh " +
		"or a registry `reference`"
	cmd.Flags().Func("image", usage, func(ref string) error {
		debug.SetGCPercent(50) // an image's summaries stay, and are large enough for memory to matter
		switch named := image.Named(cmd.Context(), ref, showStep); {
		case m.Image == nil:
			m.Image = named
		case cmd.Name() == "inspect" || cmd.Name() == "explain":
			return errors.New("only doctor, check and pick take several images")
		default:
			m.Images = append(m.Images, named)
		}
		return nil
	})
}
