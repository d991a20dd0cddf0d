package install

import (
	"net/url"
	"slices"

	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/installer"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/report"
)

// command installs some requirements in place of some packages. Those from a maker's index go first, and those that
// are compiled as they are installed go last.
func (s *search) command(requirements []report.Requirement, removed []string, major int) string {
	tool, host := s.tool, requirements[0]
	textOf := func(r report.Requirement) string { return r.Text }
	makers := lists.Where(requirements, func(r report.Requirement) bool { return r.Index != "" })
	compiled := lists.Where(requirements, func(r report.Requirement) bool {
		builds := framework.Of(r.Name).Builds
		return !tool.IsConda() && (builds.BuiltWithHost || builds.Source != nil && major != 0)
	})
	plain := lists.Map(lists.Except(requirements, slices.Concat(makers, compiled)), textOf)
	var steps []string
	if len(makers) > 0 && !s.hasInstalled(makers) {
		for _, r := range makers[1:] { // a companion's version may stay the same, although its build must not
			if s.into != nil && s.into.Package(r.Name) != nil {
				removed = lists.AppendNew(removed, r.Name)
			}
		}
		steps = []string{tool.Add(append(lists.Map(makers, textOf), "--index-url", host.Index)...)}
	}
	if len(removed) > 0 {
		steps = slices.Insert(steps, 0, tool.Remove(removed...))
	}
	if s.IndexURL != "" && !tool.IsConda() {
		tool.Always = []string{"--index-url", withoutLogin(s.IndexURL)}
	}
	if len(plain) > 0 && len(makers) > 0 { // which keeps this step from replacing it
		plain = append(plain, pypi.Public(host.Text))
	}
	if len(plain) > 0 {
		steps = append(steps, s.withCUDA(tool, tool.Add(plain...), major))
	}
	for _, r := range compiled {
		steps = append(steps, s.compile(tool, r))
	}
	return tool.Then(steps...)
}

// hasInstalled reports whether the environment has that very host, and its companions.
func (s *search) hasInstalled(makers []report.Requirement) bool {
	host := makers[0]
	return host.Text == host.Name+"=="+s.versionIn(plan.Set{}, host.Name) &&
		lists.All(makers[1:], func(r report.Requirement) bool { return s.into.Package(r.Name) != nil })
}

// compile builds a package for the GPUs, or against the host that is installed by then.
func (s *search) compile(tool installer.Tool, r report.Requirement) string {
	if source := framework.Of(r.Name).Builds.Source; source != nil {
		options := source.ForCUDA(s.needs.SMs())
		return tool.With(source.Variable, options, tool.Add("--no-cache-dir", "--no-binary", r.Name, r.Text))
	}
	tools := tool.Add("setuptools", "wheel", "ninja", "packaging", "psutil")
	return tool.Then(tools, tool.Add("--no-build-isolation", r.Text))
}

// withCUDA tells conda or pixi of the driver, where they would not find it by themselves.
func (s *search) withCUDA(tool installer.Tool, command string, major int) string {
	cuda := cudaOf(s.needs).String()
	switch {
	case major == 0 || !tool.IsConda():
		return command
	case tool.Name == installer.Pixi:
		return tool.Then(tool.Command("workspace", "system-requirements", "add", "cuda", cuda), command)
	case s.target.IsHere() && !s.needs.Driver.IsZero():
		return command
	}
	return tool.With("CONDA_OVERRIDE_CUDA", cuda, command)
}

func withoutLogin(address string) string {
	at, err := url.Parse(address)
	if err != nil {
		return "URL"
	}
	at.User, at.RawQuery = nil, ""
	return at.String()
}
