package check

import (
	"cmp"
	"context"
	"iter"
	"path"
	"runtime"
	"slices"
	"sync"

	"github.com/gpuready/gpuready/internal/backend"
	"github.com/gpuready/gpuready/internal/engine/inputs"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/parallel"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/workload"
	"github.com/gpuready/gpuready/report"
)

// A checker puts the files to the rules, each in the process that would load it.
type checker struct {
	*inputs.Set
	program string
	// labels tells apart, by path, the files that share a name. It may be nil.
	labels map[string]string
	// whole means that the folders hold libggml or libllama, and so must hold all that is built with those.
	whole bool
}

// A subject is a file that is judged by itself.
type subject struct {
	inputs.File
	// host is the program that opens it, or "" for any.
	host string
	// lenders yields the libraries with a symbol that its host may have loaded for it. It may be nil.
	lenders func(symbol string) iter.Seq[*loader.Library]
	// backend is nil unless it is one.
	backend *backend.Candidate
	// spared lists the APIs that it is judged without.
	spared []report.API
	loaded *workload.Workload
	trial  *judge.Trial
}

// judge returns a trial for each file that no other of the files loads. The
// rest are judged where they are loaded, since they may lean on their loader's
// RPATH and symbols. The remarks say what does without a GPU.
func (c checker) judge(ctx context.Context, s *system.System) (trials []*judge.Trial, remarks []rules.Finding) {
	var subjects []*subject
	var loose []string
	for _, file := range c.Files {
		if !file.Named && file.Kind == inputs.DeviceCode {
			loose = append(loose, file.Path)
		} else {
			subjects = append(subjects, &subject{File: file, host: c.program})
		}
	}
	each := func(do func(*subject)) {
		parallel.Each(subjects, func(x *subject) {
			if ctx.Err() == nil {
				do(x)
			}
		})
	}
	host, spareCores := c.start(s, c.program), len(subjects) < runtime.GOMAXPROCS(0)
	var ahead sync.WaitGroup
	defer ahead.Wait()
	each(func(x *subject) {
		if spareCores {
			ahead.Go(func() { _, _ = s.Machine.Code(x.Path) }) // the machine remembers it
		}
		if x.Kind == inputs.Library {
			x.backend = backend.Identify(s.Machine, x.Path)
		}
		x.loaded = c.load(s, host, x)
	})
	if ctx.Err() != nil {
		return nil, nil
	}
	neighbours := neighbourhoodOf(s, subjects)
	subjects = outermost(s.Machine, subjects)
	each(func(x *subject) {
		if x.Kind == inputs.Library && !x.Named && c.program == "" {
			c.rehost(s, x, neighbours)
		}
		if spareCores {
			libraries := x.loaded.Libraries()
			ahead.Go(func() { readAhead(s.Machine, libraries) })
			x.loaded.Undefined() // the loader remembers it
		}
		c.try(s, x)
	})
	if ctx.Err() != nil {
		return nil, nil
	}
	subjects, remarks = c.excuse(s, subjects)
	if c.program != "" && s.KnowsSoftware() {
		trials = append(trials, judge.Try(s, func(s *system.System) *workload.Workload {
			return workload.Start(s, path.Base(c.program), c.program)
		}))
	}
	for _, x := range subjects {
		trials = append(trials, x.trial)
	}
	if len(loose) > 0 {
		trials = append(trials, judge.Try(s, c.looseCode(loose, len(subjects) > 0)))
	}
	return trials, remarks
}

func (x *subject) isPlugIn() bool { return x.backend != nil && x.backend.IsPlugIn() }

// try judges a subject as it is loaded.
func (c checker) try(s *system.System, x *subject) {
	x.trial = judge.Try(s, func(again *system.System) *workload.Workload {
		if again == s {
			return x.loaded
		}
		return c.load(again, c.start(again, x.host), x)
	})
}

// outermost leaves the subjects that were named, that are plug-ins, or that no other one loads.
func outermost(m *machine.Machine, subjects []*subject) []*subject {
	// The largest closures go first, so that of a cycle one member is kept.
	slices.SortStableFunc(subjects, func(a, b *subject) int {
		return len(b.loaded.Libraries()) - len(a.loaded.Libraries())
	})
	covered := map[*object.File]bool{}
	subjects = slices.DeleteFunc(subjects, func(x *subject) bool {
		if file, err := m.Object(x.Path); err == nil && covered[file] && !x.Named && !x.isPlugIn() {
			return true
		}
		for _, library := range x.loaded.Libraries() {
			covered[library.File] = true
		}
		return false
	})
	slices.SortStableFunc(subjects, func(a, b *subject) int { return a.Order - b.Order })
	return subjects
}

// readAhead has the machine read and remember the libraries' device code on all
// cores, the largest first, where the rules would ask for one file after another.
func readAhead(m *machine.Machine, libraries []*loader.Library) {
	size := func(library *loader.Library) (sum int64) {
		for _, section := range library.File.Sections {
			sum += section.Size
		}
		return sum
	}
	// The workload's own file is being read already.
	libraries = slices.DeleteFunc(libraries, func(library *loader.Library) bool { return library.Parent == nil })
	slices.SortFunc(libraries, func(a, b *loader.Library) int { return cmp.Compare(size(b), size(a)) })
	parallel.Each(libraries, func(library *loader.Library) { _, _ = m.Code(library.Path) })
}

// looseCode asks about the files of bare device code in a folder. They come as
// one for each GPU, so any will do; beside libraries they are data, and only damage counts.
func (c checker) looseCode(files []string, isData bool) judge.Question {
	return func(s *system.System) *workload.Workload {
		w := workload.New(s, path.Base(files[0]), c.start(s, c.program))
		w.CodeFiles, w.AnyCodeFile = files, true
		if !isData {
			w.Finish()
		}
		return w
	}
}

// QuestionOf returns the question whether one file loads, or nil if it is no program, library or GPU code.
func QuestionOf(m *machine.Machine, file string) judge.Question {
	kind, wanted := inputs.Classify(m, file)
	if !wanted {
		return nil
	}
	c := checker{Set: &inputs.Set{Shelf: loader.IndexFolders(m, []string{path.Dir(file)})}}
	return func(s *system.System) *workload.Workload {
		x := &subject{File: inputs.File{Path: file, Kind: kind, Named: true}}
		if kind == inputs.Library {
			x.backend = backend.Identify(s.Machine, file)
		}
		return c.load(s, c.start(s, ""), x)
	}
}
