package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gpuready/gpuready/internal/choose"
	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/rules/cause"
)

// The limits of a search. Streaming a set's device code may take a minute.
const (
	maxTrials   = 30
	maxStreamed = 4
	streamed    = 50 << 20
)

// onOwnIndex returns the newest set on the user's own index that fits, or nil.
func (s *search) onOwnIndex(ctx context.Context) (*trial, error) {
	lines, heavy := s.lines(), 0
	guess := s.guessAmong(ctx, lines)
	defer guess.stop()
	// For one package that has a build for each major, the newest major has the newest release.
	hasBuilds := s.wishes[0].isWithHost() || s.wishes[0].framework().Builds.Variants != nil
	inOrder := len(s.wishes) == 1 && hasBuilds && !s.tool.IsConda()
	for len(lines) > 0 {
		const current = 12 // no new release is built for an earlier major
		considered := lists.Where(lines, func(l *line) bool { return l.major >= current })
		if inOrder || len(considered) == 0 {
			considered = lines[:1]
		}
		ended, err := s.resolveAll(ctx, considered)
		if err != nil {
			return nil, err
		} else if lines = lists.Except(lines, ended); len(lists.Except(considered, ended)) == 0 {
			continue
		}
		l := slices.MaxFunc(lists.Except(considered, ended), s.compare)
		before := s.Reader.Client.Bytes()
		t, err := guess.try(ctx, l)
		if err != nil || t.fault == nil {
			return t, err
		}
		if s.rejected = append(s.rejected, t); s.Reader.Client.Bytes()-before > streamed {
			heavy++
		}
		if !s.stepBack(l, t) {
			lines = lists.Except(lines, []*line{l})
		} else if len(s.rejected) == maxTrials || heavy == maxStreamed {
			s.unfinished = t
			break
		}
	}
	return nil, nil
}

// compare orders two lines by the releases of the wishes: the first wish first, and the host's last.
func (s *search) compare(a, b *line) int {
	var ofHost int
	for i, w := range s.wishes {
		order := python.CompareVersions(s.versionIn(a.set, a.asked[i].Name), s.versionIn(b.set, b.asked[i].Name))
		if w.isWithHost() {
			ofHost = cmp.Or(ofHost, order)
		} else if order != 0 {
			return order
		}
	}
	return ofHost
}

// stepBack keeps a line from the set that has just failed. It reports false if no older release can do better.
func (s *search) stepBack(l *line, t *trial) bool {
	const blackwell = 100
	onlyNewGPUs := s.needs.Vendor() != compat.NVIDIA || slices.Min(append(s.needs.SMs(), blackwell)) >= blackwell
	if t.fault.Is(cause.CompilerUnfit) && s.holdCompilers(l) {
		return true
	} else if t.culprit == nil || t.culprit.Version == "" {
		return false
	}
	name, version := t.culprit.Name, t.culprit.Version
	// If it only came along, nothing has chosen its build.
	if t.fault.Is(cause.CPUOnlyBuild) && s.tool.IsConda() && l.major != 0 {
		isNew := false
		for _, spec := range choose.ForConda(termOf(t.culprit.Family, "").Requirement, true, s.needs) {
			isAsked := slices.ContainsFunc(l.asked, func(asked term) bool { return asked.Name == spec.Name })
			isNew = !isAsked && l.limit(termOfSpec(spec)) || isNew
		}
		return isNew
	} else if t.culprit.Conda.Name != "" {
		name, version = t.culprit.Conda.Name, t.culprit.Conda.Version
	}
	switch {
	case labelOf(version) != "": // the same release may have another build
		return l.limit(termOf(name, "!="+version))
	case t.fault.Is(cause.CPUOnlyBuild, cause.OtherVendor, cause.PackagesOverlap, cause.MajorsMixed, cause.CuDNNMixed),
		t.fault.Is(cause.NoDeviceCode) && onlyNewGPUs:
		return false
	}
	// The targets of a build seldom change within a series.
	if series := python.SeriesOf(version); series != "0.0" {
		version = series
	}
	return l.limit(termOf(name, "<"+version))
}

// holdCompilers keeps CUDA's compilers to the release that the driver knows, and reports whether that is new.
func (s *search) holdCompilers(l *line) (isNew bool) {
	known := cudaOf(s.needs)
	if known.Major() != l.major {
		return false
	} else if s.tool.IsConda() {
		return l.limit(termOfSpec(choose.CondaCUDA(l.major, s.needs.Driver, true)))
	}
	for _, stem := range []string{"nvrtc", "nvvm"} {
		wheel := gpulib.Of(gpulib.InCUDA(stem, l.major).On("linux")).Wheel(l.major)
		isNew = l.limit(termOf(wheel, fmt.Sprintf("<%d.%d", known.Major(), known.Minor()+1))) || isNew
	}
	return isNew
}
