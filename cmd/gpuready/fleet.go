package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/render"
	"github.com/gpuready/gpuready/report"
)

// isFleet reports whether the answer is a matrix: of a folder of snapshots, of several images, or as a page.
func (out *output) isFleet(m gpuready.Machine) bool {
	info, err := os.Stat(m.Snapshot)
	return err == nil && info.IsDir() || len(m.Images) > 0 || out.format == "html"
}

// fleetFormatFlag adds --format to a command whose only other format is that of a matrix.
func fleetFormatFlag(cmd *cobra.Command, out *output) {
	out.formatFlag(cmd, "html is for snapshots and images", "html")
}

// showFleet puts a command's question to each node and image.
func showFleet[O any](
	ctx context.Context, out *output, m gpuready.Machine, ask func(context.Context, O) (*report.Fleet, error),
	options O,
) error {
	text := render.Fleet
	if out.format == "html" {
		text = render.FleetHTML
		if m.Snapshot == "" && m.Image == nil || out.json {
			return errors.New("--format html is for --snapshot or --image, and does not go with --json")
		}
	}
	answer, err := withProgress(ctx, ask, options)
	if err != nil {
		return err
	}
	return show(out, answer, answer.Verdict, text)
}
