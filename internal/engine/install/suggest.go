package install

import (
	"context"
	"path"
	"slices"

	"github.com/gpuready/gpuready/internal/choose"
	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/engine/doctor"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/planned"
	"github.com/gpuready/gpuready/internal/resolve"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/internal/simple"
	"github.com/gpuready/gpuready/report"
)

// A SuggestRequest asks what to install.
type SuggestRequest struct {
	Settings
	Packages []string
	// NoExtraIndex leaves out the makers' own indexes.
	NoExtraIndex bool
}

// A search is the state of one Suggest.
type search struct {
	*site
	noExtraIndex bool
	wishes       []wish
	nodes        []node
	needs        choose.Needs
	resolver     resolve.Resolver
	// before is the judgement of the environment as it is.
	before *doctor.Forecast
	// held has what the packages that stay require.
	held []term
	// hostIsUsual means that the index has PyPI's builds of the host, which the table knows.
	hostIsUsual bool

	// rejected has each trial that did not fit, in order, and unsolved the installer's first refusal.
	rejected []*trial
	unsolved error
	// unfinished is the trial at which the search gave up.
	unfinished *trial
}

// Suggest finds the newest set of packages that works.
func Suggest(ctx context.Context, t engine.Target, request SuggestRequest) (*report.Suggest, error) {
	at, err := newSite(t, request.Settings)
	if err != nil {
		return nil, err
	}
	return suggestAt(ctx, at, []node{nodeOf(t)}, request)
}

func suggestAt(ctx context.Context, at *site, nodes []node, request SuggestRequest) (_ *report.Suggest, err error) {
	s := &search{site: at, noExtraIndex: request.NoExtraIndex, nodes: nodes}
	if s.wishes, err = wishesOf(request.Packages); err != nil {
		return nil, err
	}
	s.settleNeeds()
	answer := &report.Suggest{
		Machines: lists.Map(s.nodes, func(n node) report.Machine { return n.described }),
		Python:   s.platform.Python, Platform: s.describePlatform(), Installer: string(s.tool.Name),
		Alternatives: []report.Install{},
	}
	findings, err := s.answer(ctx, answer)
	if err != nil {
		return nil, err
	}
	answer.Summary = rules.Summarise(append(findings, s.assumed...))
	return answer, ctx.Err()
}

// settleNeeds notes what it takes for granted of the machine.
func (s *search) settleNeeds() {
	s.needs = needsOf(s.nodes, s.platform)
	_, index := choose.Host()
	switch {
	case len(s.nodes) == 1 && s.nodes[0].onlyIntegrated && len(choose.Wheels(index, s.needs, nil)) == 0:
		s.assume(nameOf(s.needs.GPUs[0])+" is an integrated GPU for which no builds exist, so this is for the CPU",
			"to ask about it anyway, name it with --gpu")
		s.needs.GPUs, s.nodes[0].gpus = nil, nil
	case len(s.needs.GPUs) == 0:
		s.assume("no GPU was found, so this is for the CPU", "name the GPU that it is meant for with --gpu")
	case s.needs.Vendor() == compat.NVIDIA && s.needs.Driver.IsZero():
		s.assume("no driver was found or named, so this assumes the newest driver for the GPU",
			"name one with --driver")
	}
}

func (s *search) answer(ctx context.Context, answer *report.Suggest) ([]rules.Finding, error) {
	if refusal := s.refusal(); refusal != nil {
		return refusal, nil
	}
	found, err := s.find(ctx)
	if resolve.IsOffline(err) {
		return s.fromTable(answer, err), nil
	} else if err != nil {
		return nil, err
	}
	if answer.Resolver = s.resolver.String(); len(found) == 0 {
		return s.nothingFits(ctx), nil
	}
	installs := lists.Map(found, func(t *trial) report.Install { return s.installOf(ctx, t) })
	answer.Install, answer.Alternatives = &installs[0], installs[1:]
	return s.remarks(found[0])
}

var condaForge = resolve.Conda{Channels: []string{"conda-forge"}}

// find returns the sets that fit, the best first.
func (s *search) find(ctx context.Context) (found []*trial, err error) {
	if !s.tool.IsConda() {
		s.resolver = s.forWheels(nil)
	} else if s.resolver, err = s.forConda(condaForge, s.needs); err != nil {
		return nil, err
	}
	if s.before = (&doctor.Forecast{}); s.into != nil {
		nothing, _ := s.read(ctx, plan.Set{}, planned.Options{}) // which cannot fail
		if s.before, err = s.onNodes(nothing, s.nodes); err != nil {
			return nil, err
		}
		s.respectInstalled()
	}
	s.hostIsUsual = s.isHostUsual(ctx)
	usual, err := s.onOwnIndex(ctx)
	if err != nil {
		return nil, err
	}
	makers, err := s.onMakersIndex(ctx, usual)
	found = []*trial{makers, usual}
	// A set that was judged whole is better.
	if makers != nil && usual != nil && rules.Verdict(makers.remarks) != report.OK {
		slices.Reverse(found)
	}
	return lists.Where(found, func(t *trial) bool { return t != nil }), err
}

// remarks returns what the user must know of a set that fits: its own warnings and doubts, and what this very machine
// would still lack.
func (s *search) remarks(t *trial) ([]rules.Finding, error) {
	findings := slices.Concat(t.remarks, t.doubts())
	if !s.target.Imagined() && !s.foreign && s.target.Saved == nil {
		here, err := s.foresee(t.reading, s.target, nil)
		if err != nil {
			return nil, err
		}
		// What it requires of any machine is now known to be there, or missing.
		findings = lists.Without(findings, func(f rules.Finding) bool { return f.Is(cause.Requires) })
		for _, f := range here.Findings {
			if f.Severity != report.Note && t.isAbout(here.Env, f) && !slices.ContainsFunc(findings, isLike(f)) {
				f.Message = "once it is installed, " + f.Message
				findings = append(findings, f)
			}
		}
	}
	onGPU := func(p report.Package) bool { return p.RunsOn == report.RunsOnGPU }
	if len(s.needs.GPUs) > 0 && t.wheel == nil && !slices.ContainsFunc(t.forecast.Packages, onGPU) &&
		!s.anyWish(wish.isForCPU) && rules.Verdict(findings) == report.OK {
		findings = append(findings, raised.NoGPUPackage("none of these packages appears to have "+
			"code for "+s.nameGPUs(),
			"if they run on a framework, name that too", false))
	}
	if env := s.into; env != nil && env.Base == env.Prefix && !s.tool.IsConda() &&
		s.target.Machine.Exists(path.Join(env.Prefix, "lib/python"+env.Version, "EXTERNALLY-MANAGED")) {
		findings = append(findings, raised.SystemsPython())
	}
	return findings, nil
}

func isLike(f rules.Finding) func(rules.Finding) bool {
	return func(other rules.Finding) bool { return other.Rule == f.Rule && other.Text() == f.Text() }
}

// isHostUsual is false where the user's index has the maker's own builds, whose versions have labels.
func (s *search) isHostUsual(ctx context.Context) bool {
	if s.tool.IsConda() {
		return false
	}
	if x := s.index; x.Default == "" && len(x.Extra)+len(x.FindLinks) == 0 {
		return true
	}
	host, _ := choose.Host()
	releases, _ := s.index.Releases(ctx, host) // the dry run meets the same fault
	return !slices.ContainsFunc(releases, func(r simple.Release) bool { return labelOf(r.Version) != "" })
}
