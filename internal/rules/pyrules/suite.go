package pyrules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/cause"
	"github.com/gpuready/gpuready/report"
)

var majorsMixed = &rules.Rule{
	Code: cause.MajorsMixed,
	Explanation: "The packages of RAPIDS call into each other's libraries, so they must all be built for one major " +
		"of CUDA. Unrelated packages may differ.",
	HiddenBy: []cause.Code{cause.PackagesOverlap},
	Judge: func(general *rules.Case) []rules.Finding {
		c := asPackage(general)
		groups := suiteByMajor(c)
		if len(groups) < 2 {
			return besideHost(c)
		}
		sides := lists.Map(groups, func(group []*python.Package) string {
			return fmt.Sprintf("%s for CUDA %d", rules.Some(packageNames(group)), group[0].BuiltFor.CUDA())
		})
		return []rules.Finding{{
			API: report.CUDA,
			Message: c.Framework.Builds.Suite + " is installed for two major versions of CUDA: " +
				strings.Join(sides, ", but "),
			Fixes: variantFor(c, majorToKeep(c, groups)),
		}}
	},
}

var releasesMixed = &rules.Rule{
	Code: cause.ReleasesMixed,
	Explanation: "The packages of RAPIDS are released together, and the names of their symbols and modules change " +
		"with each release. A package from a different release than the others require fails at import.",
	HiddenBy: []cause.Code{cause.PackagesOverlap, cause.MajorsMixed},
	Judge: func(general *rules.Case) []rules.Finding {
		c := asPackage(general)
		odd := outOfStep(c)
		if len(odd) == 0 {
			return nil
		}
		members := lists.Where(c.Package.Env.Packages, func(p *python.Package) bool { return inSuite(c, p) })
		releases := lists.GroupBy(members, seriesOf)
		lists.Sort(releases, func(a, b []*python.Package) int {
			return cmp.Or(len(b)-len(a), b[0].Release().Compare(a[0].Release()))
		})
		sides := lists.Map(releases, func(group []*python.Package) string {
			return rules.Some(packageNames(group)) + " of " + seriesOf(group[0])
		})
		kept := seriesOf(releases[0][0])
		wanted := lists.Map(slices.Concat(releases[1:]...), func(p *python.Package) string {
			return p.Name + "==" + kept + ".*"
		})
		return []rules.Finding{{
			Subject: packageNames(odd), API: report.CUDA,
			Message: c.Framework.Builds.Suite + " is installed in several releases: " + strings.Join(sides, ", but "),
			Fixes:   rules.AdviseCommand("bring them all to "+kept, installerOf(c, odd[0]).Add(wanted...)),
		}}
	},
}

func seriesOf(p *python.Package) string {
	return fmt.Sprintf("%d.%d", p.Release().Major(), p.Release().Minor())
}

// outOfStep returns the packages of the case's suite that it loads, and that are of another release than it is.
func outOfStep(c packageCase) []*python.Package {
	own := c.Package.Package
	if c.Framework.Builds.Suite == "" { // which spares following its requirements
		return nil
	}
	return lists.Where(c.Package.Env.Required(own), func(p *python.Package) bool {
		return inSuite(c, p) && !p.Release().IsZero() && !own.Release().IsZero() && seriesOf(p) != seriesOf(own)
	})
}

// besideHost notes a package that stands alone, and is for another major than the environment's host.
func besideHost(c packageCase) []rules.Finding {
	p := c.Package
	if p.Host == nil || p.ExtendsHost || !p.OnGPU || p.CUDA == 0 || p.Host.CUDA == 0 || p.CUDA == p.Host.CUDA {
		return nil
	}
	message := fmt.Sprintf("%s is built for CUDA %d and %s for CUDA %d, so each needs its own libraries",
		c.Name, p.CUDA, p.Host, p.Host.CUDA)
	return []rules.Finding{{Key: p.Host.Name, API: report.CUDA, Severity: report.Note, Message: message}}
}

// majorToKeep returns that of the largest group that suits the machine.
func majorToKeep(c packageCase, groups [][]*python.Package) int {
	fitting := fittingMajors(c.Case, gpusFor(c.Case, report.CUDA), c.System.Module.Version)
	lists.Sort(groups, func(a, b []*python.Package) int { return len(b) - len(a) })
	suits := func(group []*python.Package) bool { return slices.Contains(fitting, group[0].BuiltFor.CUDA()) }
	return groups[max(0, slices.IndexFunc(groups, suits))][0].BuiltFor.CUDA()
}

// suiteByMajor groups the packages of the case's suite, if it is part of one.
func suiteByMajor(c packageCase) [][]*python.Package {
	members := lists.Without(c.Package.Env.Packages, func(p *python.Package) bool {
		return p.BuiltFor.CUDA() == 0 || !inSuite(c, p)
	})
	return lists.GroupBy(members, func(p *python.Package) int { return p.BuiltFor.CUDA() })
}

func inSuite(c packageCase, p *python.Package) bool {
	suite := c.Framework.Builds.Suite
	return suite != "" && framework.Of(p.Family).Builds.Suite == suite
}
