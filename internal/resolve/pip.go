package resolve

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/shell"
	"github.com/gpuready/gpuready/internal/simple"
)

// pip asks the environment's own.
type pip struct {
	Python
	// otherwise answers where pip finds no wheel for something, since pip cannot be told to leave that out.
	otherwise Resolver
}

func (pip) String() string { return "pip" }

func (p pip) Resolve(ctx context.Context, request Request) (set plan.Set, err error) {
	r, err := newRun()
	if err != nil {
		return set, err
	}
	defer r.close()
	wanted := request.Requirements
	if p.Named {
		wanted = append(asOptions(p.Index.Settings), wanted...)
	}
	args := []string{
		"-m", "pip", "install", "--dry-run", "--quiet", "--report", "-", "--only-binary", ":all:", "--no-input",
		"--use-feature", "fast-deps", "--disable-pip-version-check", "--break-system-packages", "--retries", "2",
		"-r", r.file("wanted.txt", wanted), "-c", r.file("constraints.txt", request.Constraints),
	}
	if len(request.Upgrade) > 0 {
		args = append(args, "--upgrade")
	}
	r.inDir = true
	output, complaints, err := r.call(ctx, p.Env.Interpreter, args...)
	if err != nil && strings.Contains(complaints, "No matching distribution") &&
		!strings.Contains(complaints, "Retrying") {
		return p.otherwise.Resolve(ctx, request)
	} else if err != nil {
		return set, failure("pip", complaints, err, "ERROR: Cannot install", "ResolutionImpossible")
	}
	return setInReport(output)
}

// asOptions returns the lines of a requirements file that set pip to some indexes. Other users cannot read them there.
func asOptions(s simple.Settings) (lines []string) {
	add := func(option string, values ...string) {
		for _, value := range values {
			lines = append(lines, option+" "+shell.Quote(value))
		}
	}
	if urls := s.URLs(); len(urls) > 0 {
		add("--index-url", urls[len(urls)-1]) // which drops those of its own settings
		add("--extra-index-url", s.Extra...)
	} else {
		lines = append(lines, "--no-index")
	}
	add("--find-links", s.FindLinks...)
	if add("--trusted-host", s.Network.TrustedHosts...); s.Pre {
		lines = append(lines, "--pre")
	}
	return lines
}

func setInReport(output []byte) (set plan.Set, _ error) {
	var report struct {
		Install []struct {
			Metadata struct{ Name, Version string }
			Download struct {
				URL     string
				Archive struct{ Hashes map[string]string } `json:"archive_info"`
			} `json:"download_info"`
		}
	}
	if err := json.Unmarshal(output, &report); err != nil {
		return set, fmt.Errorf("pip's report cannot be read: %w", err)
	}
	for _, item := range report.Install {
		set.Wheels = append(set.Wheels, plan.Wheel{
			Name: python.NormalName(item.Metadata.Name), Version: item.Metadata.Version,
			URL: item.Download.URL, SHA256: item.Download.Archive.Hashes["sha256"],
		})
	}
	return set, nil
}
