package resolve

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/simple"
)

// fromIndex stands in where no installer can be asked. It is no resolver: it takes the newest release of each package
// that meets what is asked of it so far. Where two demands clash, it keeps the later one in mind and starts again, and
// where they cannot both hold, it goes back one release of the package that made the later one.
type fromIndex struct{ Python }

func (fromIndex) String() string { return "the index's metadata" }

// A demand is a requirement, with the release that makes it. That is zero for the user.
type demand struct {
	pypi.Requirement
	by release
}

type release struct{ name, version string }

func (r release) String() string { return r.name + " " + r.version }

// A choice is the release that is taken for a name.
type choice struct {
	release
	// wheel has no URL for one that is installed, or is built from source.
	wheel    plan.Wheel
	isSource bool
	requires []string
	extras   []string
}

// A walk is what is learned from one start to the next.
type walk struct {
	fromIndex
	Request
	// limits has the demands that came too late, and the constraints. refused has the releases that were given up.
	limits  []demand
	refused map[release]string
}

func (f fromIndex) Resolve(ctx context.Context, request Request) (plan.Set, error) {
	const maxStarts = 200
	w := &walk{fromIndex: f, Request: request, refused: map[release]string{}}
	w.limits = w.demands(request.Constraints, release{}, nil)
	for range maxStarts {
		if chosen, settled, err := w.start(ctx); err != nil || settled {
			return setOf(chosen), err
		}
	}
	return plan.Set{}, fmt.Errorf("these requirements need a real resolver: install uv, or pip %s",
		pipWithoutDownloads)
}

func setOf(chosen map[string]*choice) (set plan.Set) {
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		if c := chosen[name]; c.isSource {
			set.Unread = append(set.Unread, plan.Unread{Name: name, Version: c.version, Why: plan.FromSource})
		} else if c.wheel.URL != "" {
			set.Wheels = append(set.Wheels, c.wheel)
		}
	}
	return set
}

// demands returns those of some lines that hold here.
func (w *walk) demands(lines []string, by release, extras []string) []demand {
	return lists.Map(pypi.Holding(lines, w.Platform, extras), func(r pypi.Requirement) demand { return demand{r, by} })
}

// start follows the requirements level by level, so that each level's pages are fetched at once.
func (w *walk) start(ctx context.Context) (chosen map[string]*choice, settled bool, _ error) {
	chosen = map[string]*choice{}
	on := map[string][]demand{}
	note := func(demands []demand) {
		for _, d := range demands {
			on[d.Name] = append(on[d.Name], d)
		}
	}
	note(w.limits)
	for level := w.demands(w.Requirements, release{}, nil); len(level) > 0; {
		note(level)
		names := lists.Distinct(level, func(d demand) string { return d.Name })
		picks := make([]*choice, len(names))
		var group errgroup.Group
		group.SetLimit(fetch.AtOnce)
		for i, name := range names {
			if picks[i] = chosen[name]; picks[i] == nil {
				group.Go(func() (err error) {
					picks[i], err = w.pick(ctx, name, on[name])
					return err
				})
			}
		}
		if err := group.Wait(); err != nil {
			return nil, false, err
		}
		level, settled = nil, true
		for i, c := range picks {
			demands := on[names[i]]
			if c == nil {
				return nil, false, w.giveUp(ctx, demands)
			}
			late := lists.Without(demands, func(d demand) bool { return d.Accepts(c.version) })
			w.limits, settled = append(w.limits, late...), settled && len(late) == 0
			extras := lists.SortedSet(lists.FlatMap(demands, func(d demand) []string { return d.Extras }))
			if chosen[c.name] == nil || !slices.Equal(extras, c.extras) {
				chosen[c.name], c.extras = c, extras
				level = append(level, w.demands(c.requires, c.release, extras)...)
			}
		}
		if !settled {
			return nil, false, nil
		}
	}
	return chosen, true, nil
}

func versionsOf(demands []demand) string {
	return strings.Join(lists.NonEmpty(lists.Distinct(demands, func(d demand) string { return d.Versions })), ",")
}

// pick returns nil if no release meets the demands.
func (w *walk) pick(ctx context.Context, name string, demands []demand) (c *choice, err error) {
	wanted := pypi.Requirement{Versions: versionsOf(demands)}
	have := release{name, w.installed(name)}
	mayStay := have.version != "" && wanted.Accepts(have.version) && w.refused[have] == ""
	hasExtras := slices.ContainsFunc(demands, func(d demand) bool { return len(d.Extras) > 0 })
	if mayStay && !slices.Contains(w.Upgrade, name) {
		if wanted.Versions = "==" + have.version; !hasExtras {
			return &choice{release: have}, nil
		}
	}
	releases, err := w.releases(ctx, name, demands)
	if err != nil {
		return nil, err
	}
	met := w.Index.Meeting(releases, wanted.Versions)
	isLeft := func(r simple.Release) bool { return w.refused[release{name, r.Version}] == "" && w.hasWheel(r) }
	hasSource := func(r simple.Release) bool { return r.HasSource(w.Platform) }
	if r, found := lists.Find(met, isLeft); found {
		c = &choice{release: release{name, r.Version}}
		c.wheel, _ = r.Wheel(w.Platform)
		if c.requires, err = w.Requires(ctx, c.wheel); err != nil && ctx.Err() == nil {
			err = fmt.Errorf("%w: the file of %s: %w", ErrOffline, c.release, err)
		} else if c.release == have {
			c.wheel = plan.Wheel{}
		}
	} else if mayStay {
		c = &choice{release: have}
	} else if r, found := lists.Find(met, hasSource); found && !slices.ContainsFunc(met, w.hasWheel) {
		c = &choice{release: release{name, r.Version}, isSource: true}
	}
	return c, err
}

// releases returns the index's, or the one file that a demand names.
func (w *walk) releases(ctx context.Context, name string, demands []demand) ([]simple.Release, error) {
	direct, found := lists.Find(demands, func(d demand) bool { return d.URL != "" })
	if !found {
		return w.Index.Releases(ctx, name)
	}
	file := []simple.File{{Name: pypi.FileOf(direct.URL), URL: direct.URL}}
	if wheel, isWheel := pypi.ParseWheelName(file[0].Name); isWheel {
		return []simple.Release{{Name: name, Version: wheel.Version, Wheels: file}}, nil
	}
	return []simple.Release{{Name: name, Version: "0", Sources: file}}, nil
}

// giveUp refuses the release that made the last of some demands which cannot all hold. If only the user made them,
// there is no solution.
func (w *walk) giveUp(ctx context.Context, demands []demand) error {
	name, versions := demands[0].Name, versionsOf(demands)
	releases, _ := w.releases(ctx, name, demands) // they have just been read
	why := "the index has no release of " + name + versions
	if met := w.Index.Meeting(releases, versions); len(met) > 0 {
		newest := release{name, met[0].Version}
		if why = w.refused[newest]; why == "" {
			why = fmt.Sprintf("%s has no wheel %s", newest, met[0].WhyNoWheel(w.Platform))
		}
	}
	blamable := lists.Where(demands, func(d demand) bool { return d.by.name != "" })
	if limiting := lists.Where(blamable, func(d demand) bool { return d.Versions != "" }); len(limiting) > 0 {
		blamable = limiting
	}
	if len(blamable) == 0 {
		return fmt.Errorf("%w: %s", ErrNoSolution, why)
	}
	last := blamable[len(blamable)-1]
	w.refused[last.by] = fmt.Sprintf("%s requires %s%s, and %s", last.by, name, last.Versions, why)
	w.limits = lists.Without(w.limits, func(d demand) bool { return d.by == last.by })
	return nil
}
