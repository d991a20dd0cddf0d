package install

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/choose"
	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/engine/doctor"
	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/planned"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// A reading is a set with what was read of it.
type reading struct {
	plan.Set
	read *planned.Set
}

func (s *site) read(ctx context.Context, set plan.Set, options planned.Options) (reading, error) {
	options.Platform = s.platform
	read, err := s.Reader.Read(ctx, set, options)
	return reading{set, read}, err
}

// foresee judges a set as if it were installed on a target: in the site's environment, or else in a new one.
func (s *site) foresee(r reading, t engine.Target, require []report.API) (*doctor.Forecast, error) {
	recorded, prefix := "pip", ""
	if !s.tool.IsConda() {
		recorded = string(s.tool.Name)
	}
	switch base := s.env; {
	case s.into != nil:
		t.Machine, prefix = r.read.Into(t.Machine, s.into, recorded), cmp.Or(s.into.Interpreter, s.into.Prefix)
	case t.Imagined() || s.foreign:
		t = engine.Target{GPUs: t.GPUs, Driver: t.Driver}
		t.Machine, prefix = r.read.Anew(planned.Plain(s.platform), nil, recorded)
	default:
		if base != nil && base.Version != s.platform.Python || len(r.Conda) > 0 {
			base = nil
		}
		t.Machine, prefix = r.read.Anew(t.Machine, base, recorded)
	}
	f, err := doctor.Foresee(t, prefix, require)
	if err != nil {
		return nil, err
	}
	// A machine that is named has its driver.
	f.Findings = lists.Without(f.Findings, func(f rules.Finding) bool {
		return f.Is(cause.Requires) && len(f.Subject) > 0 && lists.All(f.Subject, rules.IsDriverPart)
	})
	return f, nil
}

// onNodes judges a set on each node's GPUs and driver, whatever else may be wrong with the node.
func (s *site) onNodes(r reading, nodes []node) (*doctor.Forecast, error) {
	var all *doctor.Forecast
	for _, n := range nodes {
		t := engine.Target{Machine: s.target.Machine, GPUs: n.gpus}
		if len(n.gpus) > 0 {
			t.Driver = n.driver
		} else if s.into == nil {
			t.Machine = planned.Plain(s.platform)
		}
		f, err := s.foresee(r, t, nil)
		if err != nil {
			return nil, err
		} else if all == nil {
			all = f
			continue
		}
		all.Findings = rules.AcrossMachines(append(all.Findings, f.Findings...))
		for _, p := range f.Packages {
			all.Packages = doctor.WithWorst(all.Packages, p)
		}
	}
	return all, nil
}

// packageIn returns the one of a set that a package of its environment comes from, or nil.
func (r reading) packageIn(env *python.Environment, name string) *planned.Package {
	if p := env.Package(name); p != nil && p.Conda.Name != "" {
		name = p.Conda.Name
	}
	return r.read.Package(name)
}

// describe returns the packages of a set that the doctor has a line for.
func (r reading) describe(f *doctor.Forecast) []report.PlannedPackage {
	described := []report.PlannedPackage{}
	for _, line := range f.Packages {
		p := report.PlannedPackage{
			Name: line.Name, Version: line.Version, BuiltFor: line.BuiltFor, RunsOn: line.RunsOn,
			Evidence: report.EvidenceRead, // as it is installed
		}
		if own := r.packageIn(f.Env, line.Name); own != nil {
			p.Index, p.Evidence = hostOf(own.URL), own.Evidence
			// Its code may be in a package of its own, as that of cudf is in libcudf.
			if holder := r.read.Package("lib" + line.Name); holder != nil {
				p.Evidence = holder.Evidence
			}
		}
		described = append(described, p)
	}
	return described
}

func hostOf(address string) string {
	at, err := url.Parse(address)
	if err != nil || at.Host == "" {
		return "this machine"
	}
	return at.Host
}

// doubts returns a finding for each reason why some packages were not read. They matter if they may use a GPU.
func (r reading) doubts() (findings []rules.Finding) {
	type doubt struct {
		name, why, fix string
		matters        bool
	}
	var all []doubt
	host, _ := choose.Host()
	for _, u := range r.Unread {
		named := strings.TrimSpace(u.Name + " " + u.Version)
		if f, _ := choose.Named(u.Name); u.Impossible {
			findings = append(findings, raised.NotInstallable(named+" cannot be installed: "+u.Why,
				"name the Python and system that the file is for with --python and --platform, or lock it again"))
		} else {
			matters := u.MayUseGPU || f.Spec.Families != nil ||
				words.ContainsAny(u.Name, host, "cuda", "gpu", "rocm", "attn", "nvidia")
			all = append(all, doubt{named, u.Why, "install it, and run gpuready doctor", matters})
		}
	}
	for _, p := range r.read.Packages {
		if p.Err != nil { // whatever it holds, the installer would meet the same fault
			all = append(all, doubt{
				p.Name + " " + p.Version, fetch.Redact(p.Err.Error()), "run this again on a machine that can " +
					"download its file", true,
			})
		}
	}
	for _, alike := range lists.GroupBy(all, func(d doubt) doubt { d.name = ""; return d }) {
		names := lists.Map(alike, func(d doubt) string { return d.name })
		findings = append(findings, raised.PackageUnread(names, alike[0].why, alike[0].matters, alike[0].fix))
	}
	return findings
}

// mayMislead reports whether a finding may only come from a file that could not be fetched, as a missing library may.
func (r reading) mayMislead(f rules.Finding) bool {
	return !f.Is(cause.NoDeviceCode, cause.DriverTooOld, cause.GPUTooOld) && !r.isWhole()
}

// isWhole reports whether each file could be fetched.
func (r reading) isWhole() bool {
	return !slices.ContainsFunc(r.read.Packages, func(p *planned.Package) bool { return p.Err != nil })
}
