// Package resolve asks an installer what it would install. A dry run builds nothing, runs no code of the packages that
// are asked about, and changes nothing but the installer's cache.
package resolve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/words"
)

// A Resolver is one installer, set up for one environment or platform. It is safe for concurrent use.
type Resolver interface {
	// Resolve returns what would be installed. Packages that are installed and would stay are not in it.
	Resolve(ctx context.Context, request Request) (plan.Set, error)
	// String says who resolves, such as "uv".
	String() string
}

// A Request is in the installer's own syntax.
type Request struct {
	Requirements []string
	// Constraints limit packages without asking for them.
	Constraints []string
	// Upgrade names the packages whose newest releases are wanted, even where installed ones would do.
	Upgrade []string
}

// The errors that a Resolver wraps. Any other means that it could not be asked.
var (
	// ErrNoSolution comes with the installer's reason, in a line or two.
	ErrNoSolution = errors.New("no set of releases meets the requirements")
	// ErrOffline means that the index did not answer, or refused the user.
	ErrOffline = errors.New("the index cannot be reached")
)

// IsOffline reports whether an error is the network's or the index's, and says nothing of the packages.
func IsOffline(err error) bool {
	return errors.Is(err, ErrOffline) || errors.Is(err, fetch.ErrUnreachable) || errors.Is(err, fetch.ErrDenied)
}

// recentMacOS is what an installer is told of a Mac that it does not run on.
const recentMacOS = "26.0"

// longestRun is far more than the slowest solver needs, so that one which hangs ends in an answer.
const longestRun = 10 * time.Minute

// A run is one call of an installer, with a folder for the files that it is handed.
type run struct {
	dir     string
	environ []string
	// inDir keeps the files of the user's folder from standing in for the installer's own modules.
	inDir bool
}

func newRun() (*run, error) {
	dir, err := os.MkdirTemp("", "gpuready-")
	return &run{dir: dir, environ: append(os.Environ(), "NO_COLOR=1")}, err
}

func (r *run) close() { _ = os.RemoveAll(r.dir) }

// file writes some lines and returns the file's name. If it cannot, the installer says that the file is missing.
func (r *run) file(name string, lines []string) string {
	name = filepath.Join(r.dir, name)
	_ = os.WriteFile(name, []byte(strings.Join(lines, "\n")+"\n"), 0o600)
	return name
}

// call returns what a program prints. Its complaints are on one line, and hold no credentials.
func (r *run) call(ctx context.Context, program string, args ...string) (output []byte, complaints string, err error) {
	limited, cancel := context.WithTimeout(ctx, longestRun)
	defer cancel()
	stdout, stderr := &bounded{stop: cancel}, &bounded{stop: cancel}
	cmd := exec.CommandContext(limited, program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = r.environ, stdout, stderr, time.Second
	if r.inDir {
		cmd.Dir = r.dir
	}
	switch err = cmd.Run(); {
	case ctx.Err() != nil:
		return nil, "", ctx.Err()
	case max(len(stdout.data), len(stderr.data)) > maxOutput:
		return nil, "", fmt.Errorf("%s printed more than the limit of %d MiB", filepath.Base(program), maxOutput>>20)
	case limited.Err() != nil:
		return nil, "", fmt.Errorf("%w: %s gave no answer in %v", ErrOffline, filepath.Base(program), longestRun)
	}
	return stdout.data, oneLine(string(stderr.data)), err
}

// maxOutput leaves room for pip's report, which has each package's whole description.
const maxOutput = 128 << 20

// A bounded writer stops the program that gives it too much.
type bounded struct {
	data []byte
	stop func()
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.data = append(b.data, p...); len(b.data) > maxOutput {
		b.stop()
		return 0, io.ErrShortWrite
	}
	return len(p), nil
}

func oneLine(text string) string {
	return fetch.Redact(strings.Join(words.SplitAny(text, " \t\r\n│├└╰─▶×"), " "))
}

// failure wraps an installer's complaints in the error that they stand for.
func failure(who, complaints string, err error, noSolution ...string) error {
	const longest = 400
	offline := []string{
		"Failed to fetch", "error sending request", "Retrying (Retry", "401 Unauthorized", "401 Error", "403 Forbidden",
		"Network connectivity", "Download error", "CondaHTTPError", "Could not resolve host", "not loaded",
		"Failed to download",
	}
	switch _, ran := errors.AsType[*exec.ExitError](err); {
	case !ran:
		return err
	case words.ContainsAny(complaints, offline...):
		return fmt.Errorf("%w: %s says: %s", ErrOffline, who, words.Clip(complaints, longest))
	}
	for _, phrase := range noSolution {
		if _, reason, found := strings.Cut(complaints, phrase); found {
			reason = strings.TrimPrefix(strings.TrimLeft(reason, ":. "), "cause: ")
			for _, aside := range []string{" hint:", " And because you require", ", we can conclude that your"} {
				reason, _, _ = strings.Cut(reason, aside)
			}
			return fmt.Errorf("%w: %s", ErrNoSolution, words.Clip(reason, longest))
		}
	}
	return fmt.Errorf("the dry run of %s failed: %s", who, words.Clip(complaints, longest))
}
