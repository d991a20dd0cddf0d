package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"strings"
	"syscall"
	"time"

	"github.com/gpuready/gpuready/internal/cli"
	"github.com/gpuready/gpuready/internal/render"
	"github.com/gpuready/gpuready/report"
)

// doctorOutput says in which forms the doctor's answer goes where, and how often.
type doctorOutput struct {
	*output
	writes []string // each FORMAT=FILE
	every  time.Duration
}

type doctorText = func(*report.Doctor, render.Style) string

// A doctorFile is one --write.
type doctorFile struct {
	name string
	text doctorText
}

// deliver asks once, or with --every until it is told to stop.
func (o *doctorOutput) deliver(ctx context.Context, ask func(context.Context) (*report.Doctor, error)) error {
	switch {
	case o.every < 0:
		return errors.New("--every must be more than 0")
	case o.json && o.format != "text" && o.format != "json":
		return errors.New("give either --json or --format " + o.format)
	}
	files, err := o.files()
	if err != nil {
		return err
	}
	var last report.Summary
	once := func(ctx context.Context) error {
		answer, err := ask(ctx)
		if err != nil {
			return err
		}
		for _, file := range files {
			if err := writeAtomically(file.name, []byte(file.text(answer, render.Style{}))); err != nil {
				return fmt.Errorf("%s cannot be written: %w", file.name, err)
			}
		}
		if len(files) > 0 && reflect.DeepEqual(last, answer.Summary) {
			return nil // the output is then a log, which needs only the changes
		}
		last = answer.Summary
		return show(o.output, answer, answer.Verdict, o.text(o.format))
	}
	if o.every == 0 {
		return once(ctx)
	}
	err = repeat(ctx, o.every, once)
	o.status = cli.OK
	return err
}

// repeat pauses between rounds, and ends at the first error or without one at a signal.
func repeat(ctx context.Context, pause time.Duration, round func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	for ctx.Err() == nil {
		if err := round(ctx); err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return nil
}

func (o *doctorOutput) files() (files []doctorFile, _ error) {
	for _, write := range o.writes {
		format, name, _ := strings.Cut(write, "=")
		file := doctorFile{name, o.text(format)}
		if file.name == "" || file.text == nil {
			return nil, fmt.Errorf("--write %q is not FORMAT=FILE, "+
				"with labels, prometheus, text or markdown as the format", write)
		}
		files = append(files, file)
	}
	return files, nil
}

// text returns what writes a format, or nil for json, which show writes, and for a name that is none.
func (o *doctorOutput) text(format string) doctorText {
	switch format {
	case "text":
		return render.Doctor
	case "markdown":
		return func(r *report.Doctor, _ render.Style) string { return render.DoctorMarkdown(r, cli.Edition()) }
	case "labels":
		return func(r *report.Doctor, _ render.Style) string { return render.Labels(r, time.Now().Add(o.labelLife())) }
	case "prometheus":
		return func(r *report.Doctor, _ render.Style) string { return render.Metrics(r, time.Now()) }
	}
	return nil
}

// labelLife outlasts a slow round or a restart, so that labels go only when nothing renews them.
func (o *doctorOutput) labelLife() time.Duration {
	if o.every == 0 {
		return time.Hour
	}
	return 2*o.every + 5*time.Minute
}
