package object

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/parallel"
)

// A Watch notes what is asked of some files, so that just those answers can be stored.
type Watch struct {
	mu sync.Mutex
	// names holds the symbols that were looked for, in whichever file.
	names map[string]bool
	// hashes holds what GNU hash tables keep of those names. It is made once the questions are over.
	hashes parallel.Once[map[uint32]bool]
}

// watched is what was asked of one file. Its methods do nothing on nil.
type watched struct {
	*Watch
	whole, imports, listed bool
	constants, sections    []string
	searches               []Search
	// missed holds the indices of the imports that some process could not find.
	missed map[uint32]bool
}

// Of returns a copy of a file whose questions are noted.
func (w *Watch) Of(f *File) *File {
	file := *f
	file.watched, file.slices = &watched{Watch: w, missed: map[uint32]bool{}}, lists.Map(f.slices, w.Of)
	return &file
}

func (w *watched) note(change func(*watched)) {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		change(w)
	}
}

func (w *watched) noteName(name string) {
	w.note(func(w *watched) {
		if w.names == nil {
			w.names = map[string]bool{}
		}
		w.names[name] = true
	})
}

// KeepWhole asks for all of a watched file's symbols to be among its Facts.
func (f *File) KeepWhole() {
	f.watched.note(func(w *watched) { w.whole, w.imports = true, true })
	for symbol := range f.Imports() {
		f.watched.noteName(symbol.Name)
	}
}

// AllFacts returns all of a file's symbols, and the content of the sections that are wanted.
func (f *File) AllFacts(wanted func(Section) bool) Facts {
	whole := new(Watch).Of(f)
	whole.watched.whole, whole.watched.imports = true, true
	whole.watched.sections = lists.Map(lists.Where(f.Sections, wanted), func(s Section) string { return s.Name })
	return whole.Facts()
}

// Facts returns the answers that a watched file has given. No file of its watch may be asked anything new from then on.
func (f *File) Facts() Facts {
	w, plain := f.watched, *f
	plain.watched = nil
	facts := Facts{
		Hybrid: f.hybrid, Slices: f.slices, Forwards: map[string]Forward{},
		Constants: map[string]int{}, Strings: map[Search][]string{}, Sections: map[string][]byte{},
	}
	plain.collectExports(&facts, w)
	if w.imports {
		// A framework's parts take megabytes of long names from each other. Those that were always found can go.
		const long = 20
		symbols := slices.DeleteFunc(slices.Collect(plain.Imports()), func(s Symbol) bool {
			return f.Format == ELF && !w.whole && s.Version == "" && len(s.Name) > long && !w.missed[s.Index]
		})
		for i, use := range plain.Uses(symbols) {
			facts.Imports = append(facts.Imports, Import{symbols[i], use})
		}
	}
	if w.listed {
		for symbol := range plain.Exported() {
			facts.Names = append(facts.Names, symbol.Name)
		}
	}
	for _, function := range w.constants {
		if value, ok := plain.Constant(function); ok {
			facts.Constants[function] = value
		}
	}
	for _, search := range w.searches {
		if _, done := facts.Strings[search]; !done {
			facts.Strings[search] = plain.Strings(search.Section, search.Part)
		}
	}
	for _, name := range w.sections {
		facts.Sections[name] = plain.SectionData(name)
	}
	return facts
}

// mayBeWanted spares reading the names of a large library's exports, of which few were ever looked for.
func (w *watched) mayBeWanted(t *symbolTable) func(index uint32) bool {
	if w.whole || t.gnuHash.size() == 0 {
		return func(uint32) bool { return true }
	}
	table, wanted := t.gnu(), w.hashes.Get(func() map[uint32]bool {
		hashes := make(map[uint32]bool, len(w.names))
		for name := range w.names {
			hashes[Default(name).hash|1] = true
		}
		return hashes
	})
	return func(index uint32) bool {
		hash, _ := table.link(index)
		return index < table.first || wanted[hash|1]
	}
}

func (f *File) collectExports(facts *Facts, w *watched) {
	defer survive(trapFaults())
	type kind struct {
		version       string
		hidden, first bool
	}
	groups := map[kind][]uint32{}
	add := func(name string, k kind) {
		if !w.whole && !w.names[name] {
			facts.Partial = true
			return
		}
		groups[k] = append(groups[k], Hash(name))
		if forward, _ := f.Export(name); forward.Library != "" {
			facts.Forwards[name] = forward
		}
	}
	mayBeWanted := w.mayBeWanted(&f.symbols)
	for symbol := range f.exportedIf(func(index uint32) bool {
		wanted := mayBeWanted(index)
		facts.Partial = facts.Partial || !wanted
		return wanted
	}) {
		_, index, hidden := f.symbols.version(symbol.Index)
		add(symbol.Name, kind{symbol.Version, hidden, hidden && index <= firstVersion})
	}
	if f.linkage != nil {
		for i, e := range f.linkage().ordinals {
			if e.address != 0 {
				add("#"+strconv.FormatUint(f.linkage().firstOrdinal+uint64(i), 10), kind{})
			}
		}
	}
	order := func(k kind) string { return k.version + strconv.FormatBool(k.hidden) + strconv.FormatBool(k.first) }
	inOrder := func(a, b kind) int { return cmp.Compare(order(a), order(b)) }
	for _, k := range lists.Sorted(slices.Collect(maps.Keys(groups)), inOrder) {
		slices.Sort(groups[k])
		facts.Exports = append(facts.Exports, ExportGroup{k.version, k.hidden, k.first, slices.Compact(groups[k])})
	}
}
