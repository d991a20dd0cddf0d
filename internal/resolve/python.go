package resolve

import (
	"context"
	"os/exec"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/lockfile"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/simple"
)

// Python says what wheels are resolved for.
type Python struct {
	Platform plan.Platform
	// Env is the environment to install in, or nil for a new one. Live means that its interpreter runs here.
	Env  *python.Environment
	Live bool
	// UsesUV means that uv is the user's own installer, and so finds its own settings.
	UsesUV bool
	// Index is where the user's installer looks. Named means that those are not all its own settings.
	Index *simple.Index
	Named bool
	// Requires returns the lines of Requires-Dist in a wheel.
	Requires func(context.Context, plan.Wheel) ([]string, error)
}

// pipWithoutDownloads is the first release whose dry run fetches no whole wheel.
const pipWithoutDownloads = "25.3"

// Resolver returns the user's own installer where its dry run is harmless, or else uv, or else the index alone.
func (p Python) Resolver() Resolver {
	var chosen Resolver = fromIndex{p}
	// uv is told of another platform by a version, which cannot name a free-threaded build.
	program, err := exec.LookPath("uv")
	if err == nil && (p.Live || p.Env == nil && !strings.HasSuffix(p.Platform.Python, "t")) {
		chosen = uv{p, program, chosen}
	}
	if p.Live && !p.UsesUV {
		if own := p.Env.Package("pip"); own != nil && !own.Before(pipWithoutDownloads) {
			chosen = pip{p, chosen}
		}
	}
	if _, isOurs := chosen.(fromIndex); !isOurs {
		chosen = notHeldBack{chosen, p}
	}
	constraints := lists.FlatMap(p.Index.Constraints, func(file string) []string {
		return lockfile.Constraints(file, p.Platform)
	})
	return constrained{withoutSources{p, chosen}, constraints}
}

// constrained adds the constraints that the installer's settings name, which whoever stands in for it would miss.
type constrained struct {
	Resolver
	always []string
}

func (c constrained) Resolve(ctx context.Context, request Request) (plan.Set, error) {
	request.Constraints = slices.Concat(request.Constraints, c.always)
	return c.Resolver.Resolve(ctx, request)
}

func (p Python) hasWheel(r simple.Release) bool {
	_, found := r.Wheel(p.Platform)
	return found
}

// installed returns the version of a package in the environment, or "".
func (p Python) installed(name string) string {
	if p.Env == nil || p.Env.Package(name) == nil {
		return ""
	}
	return p.Env.Package(name).Version
}
