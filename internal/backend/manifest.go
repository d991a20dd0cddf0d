package backend

import (
	"path"
	"slices"

	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/input"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/probe/wire"
	"github.com/gpuready/gpuready/manifest"
	"github.com/gpuready/gpuready/report"
)

var declaredFamily = Family{Name: report.Manifest, find: findDeclared}

func findDeclared(s *search) (offer Offer, err error) {
	if s.Manifest != nil {
		s.declare(&offer, s.Manifest, s.ManifestDir)
		return offer, nil
	}
	for _, name := range s.Machine.Distinct(s.manifests) {
		m, err := input.Manifest.Read(s.Machine, name)
		if err != nil {
			return offer, err
		}
		s.declare(&offer, m, path.Dir(name))
	}
	return offer, nil
}

// declare adds a manifest's backends to the offer.
func (s *search) declare(offer *Offer, m *manifest.Manifest, dir string) {
	os := string(s.Machine.OS)
	for _, b := range m.Backends {
		build, ok := b.Platforms[os+"-"+s.arch()]
		if !ok {
			build, ok = b.Platforms[os]
		}
		if ok {
			offer.Candidates = append(offer.Candidates, declared(s.Machine, dir, b, build))
		} else {
			offer.Absent = append(offer.Absent, b.Name)
		}
	}
}

func declared(m *machine.Machine, dir string, b manifest.Backend, build manifest.Build) *Candidate {
	locate := func(name string) string {
		if !m.IsAbs(name) {
			name = dir + "/" + name
		}
		return m.Tidy(name)
	}
	c := &Candidate{
		Name: b.Name, API: b.API, Path: locate(build.File), Priority: b.Priority,
		Preload: lists.Map(build.Preload, locate), Opens: build.Opens,
		Test: wire.Request{Task: wire.Declared, Calls: wire.Calls{Count: b.DeviceCount, Test: b.SelfTest}},
	}
	symbols := append([]string{b.DeviceCount, b.SelfTest}, b.Symbols...)
	c.Defect = lacking(m, c.Path, "use the build that "+manifest.FileName+" describes, or correct that", symbols...)
	if len(build.Command) > 0 {
		c.Test.Calls.Command = append([]string{m.Native(locate(build.Command[0]))}, build.Command[1:]...)
		c.Test.Calls.Dir = m.Native(dir)
	}
	c.Hosted, c.Test.Calls.Unopened = build.Hosted, build.Hosted
	if file, err := m.Object(c.Path); err == nil && IsAddOn(c.Path) {
		c.host(file)
		c.Test.Calls.Unopened = len(build.Command) > 0 && b.DeviceCount == ""
	}
	// Its test does not show that there is a GPU, so the driver must be at hand to ask.
	if api := gpuapi.Of(b.API); c.MayPassAnywhere() && api.HasRegistry() && m.OS != machine.MacOS {
		c.Opens = lists.AppendNew(slices.Clip(c.Opens), api.Entry.On(string(m.OS)))
	}
	return c
}
