// Package planned shows packages that are not installed yet as a Python environment behind a machine, so that the same
// rules judge them. It fetches each one's list of files and small members. Of the large libraries it streams those
// that nothing smaller settles, and gives the others as outlines.
package planned

import (
	"context"
	"slices"
	"sync"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/report"
)

// A Reader reads packages, each once however many sets it is in. Close it to keep what was read.
type Reader struct {
	Client *fetch.Client
	// NoCache neither uses nor keeps what other runs have read.
	NoCache bool
	// progress may be nil. It is called from one goroutine at a time.
	progress func(step string)

	mu     sync.Mutex
	wheels map[string]*wheel // by URL, as are
	condas map[string]*condaPackage
	meter  meter
	// streams has a token for each wheel whose libraries are being read, as that takes up to 200 MB.
	streams chan struct{}
}

// NewReader returns one that the caller closes.
func NewReader(noCache bool, progress func(step string)) *Reader {
	return &Reader{
		Client: &fetch.Client{}, NoCache: noCache, progress: progress,
		wheels: map[string]*wheel{}, condas: map[string]*condaPackage{}, streams: make(chan struct{}, 3),
	}
}

// Options says how much is read.
type Options struct {
	Platform plan.Platform
	// Named has the packages that are asked about, whose libraries are read even if they show no sign of a GPU.
	Named []string
	// AllNamed says that of every package, so that a gate rests on no guess.
	AllNamed bool
}

// A Set is some packages, as far as they were read.
type Set struct {
	Packages []*Package
	// Removed names the installed packages that go.
	Removed []string

	platform plan.Platform
}

// A Package is one of a set.
type Package struct {
	Name, Version, URL string
	Size               int64
	Evidence           report.Evidence
	// SpeaksOfGPU means that its name, its files or its description do.
	SpeaksOfGPU bool
	// Err is why it could not be read. It is then left out of the environment.
	Err error

	// install puts its files in a tree.
	install func(*tree, layout)
}

// Package returns the one of that name, or nil.
func (s *Set) Package(name string) *Package {
	return lists.First(s.Packages, func(p *Package) bool { return p.Name == name })
}

// Read fetches what is needed to judge a set. The context also ends any later reading of a member.
func (r *Reader) Read(ctx context.Context, set plan.Set, options Options) (*Set, error) {
	readings := lists.Map(set.Wheels, func(w plan.Wheel) *reading {
		return &reading{wheel: r.wheel(w), Options: options}
	})
	fetch.Each(readings, func(x *reading) { x.read(ctx) })
	host := lists.First(readings, (*reading).isHost)
	needsHost := func(x *reading) bool { return x.takesSymbolsOf(host) }
	if host != nil && host.err == nil && slices.ContainsFunc(readings, needsHost) {
		host.whole = true
		host.read(ctx)
	}
	read := &Set{platform: options.Platform, Removed: set.Removed}
	condas := lists.Map(set.Conda, r.conda)
	fetch.Each(condas, func(c *condaPackage) { c.read(ctx) })
	for _, c := range condas {
		read.Packages = append(read.Packages, c.asPackage(options.Platform))
	}
	for _, x := range readings {
		read.Packages = append(read.Packages, x.asPackage(ctx))
	}
	return read, ctx.Err()
}

// Requires returns the lines of Requires-Dist in a wheel.
func (r *Reader) Requires(ctx context.Context, file plan.Wheel) ([]string, error) {
	w := r.wheel(file)
	if err := w.open(ctx); err != nil {
		return nil, err
	}
	return w.requires(), nil
}

func (r *Reader) wheel(file plan.Wheel) *wheel {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.wheels[file.URL] == nil {
		r.wheels[file.URL] = &wheel{Wheel: file, reader: r, framework: framework.Of(python.FamilyOf(file.Name))}
	}
	return r.wheels[file.URL]
}

// Close keeps what was read, by the files' hashes.
func (r *Reader) Close() {
	for _, w := range r.wheels {
		w.close()
	}
}
