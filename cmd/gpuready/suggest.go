package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/gpuready/gpuready/internal/engine/install"
	"github.com/gpuready/gpuready/internal/installer"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/render"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
	"github.com/gpuready/gpuready/suggest"
)

func suggestCommand(out *output) *cobra.Command {
	var options suggest.Options
	cmd := &cobra.Command{
		Use:   "suggest PACKAGE...",
		Short: "Say what to install so that it runs on this machine's GPUs",
		Long: `Print the command, for your own installer, that gets the newest set of packages
which works on every GPU, with this driver, Python and system. Nothing is
installed: the installer does a dry run, and only parts of each file are read.`,
		Example: `  gpuready suggest torch torchvision
  gpuready suggest jax cupy "onnxruntime>=1.20"
  gpuready suggest vllm --gpu L4 --gpu H100 --driver 570 --python 3.12
  gpuready suggest torch --snapshot nodes/ --format requirements`,
		Args: leastArgs(1, "the packages to install"),
		RunE: func(cmd *cobra.Command, packages []string) error {
			options.Packages, options.Progress = packages, progress()
			answer, err := withProgress(cmd.Context(), suggest.Install, options)
			if err != nil {
				return err
			}
			return showSuggestion(out, answer)
		},
	}
	cmd.Flags().BoolVar(&options.NoExtraIndex, "no-extra-index", false,
		"suggest only what your own index has, and never PyTorch's index")
	out.formatFlag(cmd, "pyproject is for uv", "requirements", "pyproject")
	targetFlags(cmd, &options.Target)
	machineFlags(cmd, &options.Machine)
	needlessFlag(cmd, "no-probe")
	return cmd
}

func showSuggestion(out *output, answer *report.Suggest) error {
	asFile := map[string]func(*report.Suggest) string{
		"requirements": render.Requirements, "pyproject": render.Pyproject,
	}[out.format]
	if asFile != nil && !out.json && installer.Name(answer.Installer).IsConda() {
		return fmt.Errorf("the format %s is for pip's packages: add --installer pip, or uv", out.format)
	}
	return show(out, answer, answer.Verdict, func(answer *report.Suggest, style render.Style) string {
		switch {
		case asFile == nil:
			return render.Suggest(answer, style)
		case answer.Install == nil: // so that the reason does not end up in the file
			fmt.Fprint(os.Stderr, render.Suggest(answer, out.style(os.Stderr)))
			return ""
		}
		return asFile(answer)
	})
}

// targetFlags adds the flags that say where packages would be installed.
func targetFlags(cmd *cobra.Command, t *suggest.Target) {
	flags := cmd.Flags()
	installers := lists.Map(installer.Names, func(name installer.Name) string { return string(name) })
	flags.StringVar(&t.Python, "python", "", "the interpreter or environment at this `path`, or a version such as 3.12")
	flags.StringVar(&t.Platform, "platform", "", "answer for another `system`: "+words.Either(install.Platforms))
	flags.StringVar(&t.Installer, "installer", "", "use this `program` instead of the environment's "+
		"installer: "+words.Either(installers))
	flags.StringVar(&t.IndexURL, "index-url", "", "the `URL` of an index, in place of the installer's default")
	flags.BoolVar(&t.NoCache, "no-cache", false, "do not use or store cached facts about packages")
	complete(cmd, install.Platforms, "platform")
	complete(cmd, installers, "installer")
}
