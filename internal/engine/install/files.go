package install

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/gpuready/gpuready/internal/choose"
	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/lockfile"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/resolve"
	"github.com/gpuready/gpuready/internal/simple"
	"github.com/gpuready/gpuready/report"
)

// readFiles joins what the files ask for. If they exclude the Python that was found, it takes one that they allow.
func (s *site) readFiles(request CheckRequest) (all lockfile.Contents, _ error) {
	for _, file := range request.Files {
		request.Choice.Platform = s.platform
		c, err := lockfile.Read(file, request.Choice)
		if err != nil {
			return all, err
		}
		if len(request.Files) > 1 && len(c.Wheels)+len(c.Conda)+len(c.Specs) > 0 {
			return all, fmt.Errorf("%s is an environment of its own: check it alone", file)
		}
		if other := s.pythonFor(file, c); other != s.platform.Python && request.Python == "" {
			s.platform.Python, s.assumed, request.Python = other, nil, other
			return s.readFiles(request)
		} else if other != s.platform.Python && c.Pythons != "" {
			why := fmt.Sprintf("it is for Python %s, and this is %s", c.Pythons, s.platform.Python)
			c.Set = plan.Set{Unread: []plan.Unread{{Name: file, Why: why, Impossible: true}}}
		}
		c.Requirements = append(all.Requirements, c.Requirements...)
		c.Constraints = append(all.Constraints, c.Constraints...)
		c.Unread, c.Options = append(all.Unread, c.Unread...), append(all.Options, c.Options...)
		c.Ignored = lists.AppendNew(all.Ignored, c.Ignored...)
		all = c
	}
	if len(all.Names())+len(all.Requirements)+len(all.Specs)+len(all.Unchosen) == 0 {
		return all, fmt.Errorf("%s names no package for %s", strings.Join(request.Files, " and "), s.platform.System())
	}
	return all, nil
}

// pythonFor returns the site's Python if a file allows it, and otherwise the nearest that it does.
func (s *site) pythonFor(file string, c lockfile.Contents) string {
	wheel, isWheel := pypi.ParseWheelName(pypi.FileOf(file))
	allows := func(version string) bool {
		versions := python.Requirement{Versions: strings.ReplaceAll(c.Pythons, " ", "")}
		if isWheel {
			return wheel.SuitsPython(version)
		}
		return versions.Accepts(pypi.FullPython(plan.Platform{Python: version})) ||
			versions.Floor().Major() == 3 && python.SeriesOf(versions.Floor().String()) == version
	}
	return cmp.Or(lists.First(append([]string{s.platform.Python}, pythons...), allows), s.platform.Python)
}

// pythons has those that wheels are made for, the best served first.
var pythons = []string{
	"3.12", "3.13", "3.11", "3.14", "3.10", "3.15", "3.9", "3.8", "3.7", "3.16", "3.14t", "3.13t", "3.15t",
}

// complete resolves what the files leave open: conda's part first, since that has the Python.
func (s *site) complete(
	ctx context.Context, c lockfile.Contents, request CheckRequest, by *report.Planned,
) (_ plan.Set, err error) {
	var resolvers []string
	installed := c.Conda
	if len(c.Specs) > 0 {
		channels := resolve.Conda{Channels: c.Channels, OnlyChannels: c.OnlyChannels}
		resolver, err := s.forConda(channels, needsOf([]node{nodeOf(s.target)}, s.platform))
		if err != nil {
			return plan.Set{}, err
		}
		solved, err := resolver.Resolve(ctx, resolve.Request{Requirements: c.Specs})
		if installed, resolvers = solved.Conda, []string{resolver.String()}; err != nil {
			return plan.Set{}, err
		}
	}
	if own, found := lists.Find(installed, func(p plan.CondaPackage) bool { return p.Name == "python" }); found {
		s.platform.Python, s.assumed = python.SeriesOf(own.Version), nil
		if len(c.Specs) > 0 { // the markers in the list for pip were held against another Python
			if c, err = s.readFiles(request); err != nil {
				return plan.Set{}, err
			}
		}
	}
	set, resolver := c.Set, s.forWheels(c.Options) // a lock's files need the installer's credentials too
	if set.Conda = installed; c.Project != "" {
		simple.OfUV(c.Project).Teach(s.Reader.Client)
	}
	s.lookIntoSources(ctx, set.Unread)
	if len(c.Requirements) > 0 {
		solved, err := resolver.Resolve(ctx, resolve.Request{Requirements: c.Requirements, Constraints: c.Constraints})
		if err != nil {
			return set, err
		}
		set.Wheels = s.besideConda(ctx, installed, solved.Wheels, c.Requirements)
		set.Unread = append(set.Unread, solved.Unread...)
		resolvers = append(resolvers, resolver.String())
	}
	by.Resolver, by.Count = strings.Join(resolvers, " and "), len(set.Names())
	return set, nil
}

// lookIntoSources notes which of the source archives in a lock have kernels, or cannot be read.
func (s *site) lookIntoSources(ctx context.Context, unread []plan.Unread) {
	var archives []*plan.Unread
	for i := range unread {
		if unread[i].Source != "" {
			archives = append(archives, &unread[i])
		}
	}
	fetch.Each(archives, func(u *plan.Unread) {
		source, err := s.index.ReadSource(ctx, u.Source)
		u.MayUseGPU = err != nil || source.HasKernels
	})
}

// besideConda leaves out the wheels that pip would not fetch, because conda has installed a release that will do.
func (s *site) besideConda(
	ctx context.Context, installed []plan.CondaPackage, wheels []plan.Wheel, requirements []string,
) []plan.Wheel {
	if len(installed) == 0 {
		return wheels
	}
	have := map[string]string{}
	for _, p := range installed {
		_, name := choose.Named(python.NormalName(p.Name))
		have[name] = p.Version
	}
	isMet := func(r pypi.Requirement) bool { return have[r.Name] != "" && r.URL == "" && r.Accepts(have[r.Name]) }
	asked := pypi.Holding(requirements, s.platform, nil)
	// What no wheel leads to is there for a package that is built from source.
	ofWheels := s.reached(ctx, wheels, asked, func(pypi.Requirement) bool { return false })
	for _, w := range lists.Except(wheels, ofWheels) {
		asked = append(asked, pypi.Requirement{Name: w.Name})
	}
	return s.reached(ctx, wheels, asked, isMet)
}
