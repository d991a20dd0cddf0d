// Command gpuready says whether GPU software will run on a machine, which
// backend it should load, and if it will not run, why and what the fix is.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpuready/gpuready/internal/cli"
)

func main() {
	cli.TuneCollector()
	leaveOwnEnvironment()
	os.Exit(run())
}

// run needs no signal handler: an interrupt ends the process, and its probes die with it.
func run() int {
	out := output{format: "text"}
	if err := newRoot(&out).ExecuteContext(context.Background()); err != nil {
		return cli.Complain(err)
	}
	return out.status
}

// noCommand refuses a word that is no command, on one line.
func noCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	advice := "see gpuready --help"
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		advice = "did you mean " + strings.Join(near, " or ") + "?"
	}
	return fmt.Errorf("unknown command %q; %s", args[0], advice)
}

func newRoot(out *output) *cobra.Command {
	root := &cobra.Command{
		Use:   "gpuready",
		Short: "Will this GPU software run on this machine? If not, why, and what is the fix?",
		Long: `Will this GPU software run on this machine? If not, why, and what is the fix?

Exit status: 0 ok, 1 fails, 2 bad usage or unreadable input, 3 unknown.`,
		Version:       cli.Edition(),
		SilenceErrors: true,
		SilenceUsage:  true,

		Args:                       noCommand,
		SuggestionsMinimumDistance: 2,
		PersistentPreRun:           out.notePlaces,
	}
	root.SetUsageFunc(usage)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return errors.Join(err, fmt.Errorf("see %s --help", cmd.CommandPath()))
	})
	root.PersistentFlags().BoolVar(&out.json, "json", false, "print one JSON object")
	root.PersistentFlags().BoolVarP(&out.verbose, "verbose", "v", false, "show all the evidence and detail")
	makeDoctor(root, out)
	root.AddCommand(doctorCommand(out), aliveCommand(), suggestCommand(out), pickCommand(out), checkCommand(out),
		runCommand(out), inspectCommand(out), explainCommand(out), abiCommand(out), snapshotCommand(out))
	return root
}
