package main

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gpuready/gpuready/internal/cli"
	"github.com/gpuready/gpuready/internal/render"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// output is how a command's answer leaves the program.
type output struct {
	json, verbose bool
	// format is the value of --format, which is text for a command that has none.
	format string
	status int
	// home and given are where paths are shown from.
	home  string
	given []render.Given
}

// formatFlag adds --format, with the formats that a command has besides text and json, and a remark on them.
func (out *output) formatFlag(cmd *cobra.Command, remark string, more ...string) {
	formats := append([]string{"text", "json"}, more...)
	cmd.Flags().Func("format", "the `form` of the answer: "+words.Either(formats)+"; "+remark,
		func(format string) error {
			if !slices.Contains(formats, format) {
				return errors.New("use " + words.Either(formats))
			}
			out.format = format
			return nil
		})
	complete(cmd, formats, "format")
}

func (out *output) isJSON() bool { return out.json || out.format == "json" }

// show prints an answer, and sets the exit status from its verdict.
func show[T any](out *output, answer *T, verdict report.Verdict, text func(*T, render.Style) string) error {
	out.status = cli.Status(verdict)
	if out.isJSON() {
		return cli.PrintJSON(answer)
	}
	_, err := io.WriteString(os.Stdout, text(answer, out.style(os.Stdout)))
	return err
}
