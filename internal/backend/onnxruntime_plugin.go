package backend

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/locate"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// addPlugIns adds the providers that an application registers by their paths, each for the runtime nearest to it.
func (s *search) addPlugIns(offer *Offer, runtimes []string) {
	// A wheel holds no links, so libx.so and libx.so.1 are two copies of one plug-in.
	identity := func(name string) string { return path.Join(path.Dir(name), stemOf(name)) }
	taken := map[string]bool{}
	for _, c := range offer.Candidates {
		taken[identity(c.Path)] = true
	}
	mayBePlugIn := func(base string) bool { return words.ContainsAny(base, "onnxruntime", "ep") }
	for _, name := range s.Machine.Distinct(s.forThisSystem(s.named(mayBePlugIn))) {
		if taken[identity(name)] || !isPlugIn(s.Machine, name) {
			continue
		}
		taken[identity(name)] = true
		nearest := slices.MaxFunc(runtimes, func(a, b string) int {
			return locate.Nearness(a, name) - locate.Nearness(b, name)
		})
		offer.Candidates = append(offer.Candidates, plugIn(s.Machine, name, nearest)...)
	}
}

func isPlugIn(m *machine.Machine, name string) bool {
	file, err := m.Object(name)
	return err == nil && file.Exports(plugInEntry)
}

// plugIn returns the candidates in a library, if that is a plug-in. OpenVINO's has one for GPUs and one for the CPU.
func plugIn(m *machine.Machine, name, runtime string) []*Candidate {
	if !isPlugIn(m, name) {
		return nil
	}
	file, _ := m.Object(name)
	stem := strings.TrimSuffix(strings.TrimPrefix(stemOf(name), providerStem), "_plugin")
	known := lists.Where(sharedProviders[:], func(p provider) bool { return p.stem == stem })
	found := lists.Map(known, func(p provider) *Candidate { return p.in(name, runtime) })
	if len(found) == 0 {
		found = append(found, otherPlugIn(file, stem, name, runtime))
	}
	for _, c := range found {
		c.Test.Provider.Library = name
		if file.Exports(ownProviderEntry) && runtime != "" {
			c.Shared = []string{besideRuntime(runtime, "shared")}
		}
		c.useCuDNN(m)
	}
	return found
}

// otherPlugIn takes the API from the file's content. Until the plug-in has said its name, the stem stands for that.
func otherPlugIn(file *object.File, stem, name, runtime string) *Candidate {
	shown := cmp.Or(append([]report.API{gpuapi.OfCode(file)}, lists.Map(file.Needs, gpulib.APIOf)...)...)
	if shown == "" && holdsDawn(file) {
		return webGPU(file, stem, name, runtime)
	}
	c := provider{stem: stem, api: cmp.Or(shown, gpuapi.Other)}.in(name, runtime)
	c.Test.Provider.Name = stem
	return c
}
