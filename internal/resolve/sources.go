package resolve

import (
	"context"
	"slices"
	"sync"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/simple"
)

// withoutSources sets aside the packages that an installer would build from source, and asks for what they require in
// their place. A dry run may not build, and would go back to some ancient release that happens to have a wheel.
type withoutSources struct {
	Python
	inner Resolver
}

// A source is a package that would be built, with what it says that it requires.
type source struct {
	plan.Unread
	requires []pypi.Requirement
}

func (w withoutSources) String() string { return w.inner.String() }

// Resolve ends, since each round that is not the last finds another source, or drops one from the requirements.
func (w withoutSources) Resolve(ctx context.Context, request Request) (plan.Set, error) {
	var aside []plan.Unread
	isAside, isDropped := map[string]bool{}, map[string]bool{}
	for {
		set, sources, err := w.try(ctx, request)
		if err != nil {
			return set, err
		}
		for _, s := range sources {
			isDropped[s.Name] = true
		}
		if len(sources) == 0 {
			sources = w.sourcesIn(ctx, &set, isAside)
		}
		next := slices.Clone(request.Requirements)
		for _, s := range sources {
			if !isAside[s.Name] {
				aside, isAside[s.Name] = append(aside, s.Unread), true
				next = append(next, lists.Map(s.requires, pypi.Requirement.String)...)
			}
		}
		next = lists.Without(next, func(text string) bool {
			r, _ := pypi.ParseRequirement(text)
			return isDropped[r.Name]
		})
		if slices.Equal(next, request.Requirements) {
			set.Unread = aside
			return set, ctx.Err()
		}
		request.Requirements = next
	}
}

// try returns the sources among the requirements themselves or, if there are none, the dry run's set.
func (w withoutSources) try(ctx context.Context, request Request) (set plan.Set, sources []source, err error) {
	if len(request.Requirements) == 0 {
		return set, nil, nil
	}
	// The dry run starts at once, as most requirements have wheels.
	early, stop := context.WithCancel(ctx)
	defer stop()
	var run sync.WaitGroup
	run.Go(func() { set, err = w.inner.Resolve(early, request) })
	sources = collect(pypi.Holding(request.Requirements, w.Platform, nil), func(r pypi.Requirement) source {
		release, isBuilt := w.builtFor(ctx, r, request.Upgrade)
		if !isBuilt {
			return source{}
		}
		return w.read(ctx, release, r.Extras)
	})
	if len(sources) > 0 {
		stop()
		run.Wait() // its answer is to another question
		return plan.Set{}, sources, nil
	}
	run.Wait()
	return set, nil, err
}

// collect returns the sources that are found for some requirements, in their order.
func collect(wanted []pypi.Requirement, find func(pypi.Requirement) source) []source {
	sources, places := make([]source, len(wanted)), make([]int, len(wanted))
	for i := range places {
		places[i] = i
	}
	fetch.Each(places, func(i int) { sources[i] = find(wanted[i]) })
	return lists.Where(sources, func(s source) bool { return s.Name != "" })
}

// builtFor returns the release that would be built for a requirement, unless that gets a wheel.
func (w withoutSources) builtFor(ctx context.Context, r pypi.Requirement, upgrade []string) (simple.Release, bool) {
	if have := w.installed(r.Name); r.URL != "" || have != "" && r.Accepts(have) && !slices.Contains(upgrade, r.Name) {
		return simple.Release{}, false
	}
	releases, _ := w.Index.Releases(ctx, r.Name) // the dry run meets the same fault
	met := w.Index.Meeting(releases, r.Versions)
	first, found := lists.Find(met, func(r simple.Release) bool { return w.hasWheel(r) || r.HasSource(w.Platform) })
	// One that has wheels for others is seldom meant to be built, so an earlier release is better, if there is one.
	return first, found && !w.hasWheel(first) && (len(first.Wheels) == 0 || !slices.ContainsFunc(met, w.hasWheel))
}

// sourcesIn takes the packages out of a set that only came along and have no wheel, or whose wheels the installer is
// told to pass over. It returns those that are new.
func (w withoutSources) sourcesIn(ctx context.Context, set *plan.Set, isKnown map[string]bool) []source {
	isBuilt := func(wheel plan.Wheel) bool { return w.Index.Builds(wheel.Name) }
	built := plan.Set{Wheels: lists.Where(set.Wheels, isBuilt), Unread: set.Unread}
	set.Wheels = lists.Without(set.Wheels, isBuilt)
	names := lists.Without(built.Names(), func(name string) bool { return isKnown[name] })
	wanted := lists.Map(names, func(name string) pypi.Requirement { return pypi.Requirement{Name: name} })
	return collect(wanted, func(r pypi.Requirement) source {
		version, _ := built.Version(r.Name)
		releases, _ := w.Index.Releases(ctx, r.Name)
		release, found := lists.Find(releases, func(r simple.Release) bool {
			return r.HasSource(w.Platform) && (version == r.Version || version == "")
		})
		if !found {
			return source{Unread: plan.Unread{Name: r.Name, Version: version, Why: plan.FromSource, MayUseGPU: true}}
		}
		s := w.read(ctx, release, nil)
		if s.Version = version; version == "" { // the newest stands in, and may ask for other releases
			for i := range s.requires {
				s.requires[i].Versions = ""
			}
		}
		return s
	})
}

func (w withoutSources) read(ctx context.Context, r simple.Release, extras []string) source {
	inside, err := w.Index.ReadSource(ctx, r.Sources[0].URL)
	isOnIndex := func(r pypi.Requirement) bool { return r.URL == "" }
	return source{
		plan.Unread{Name: r.Name, Version: r.Version, Why: plan.FromSource, MayUseGPU: err != nil || inside.HasKernels},
		lists.Where(pypi.Holding(inside.Requires, w.Platform, extras), isOnIndex),
	}
}
