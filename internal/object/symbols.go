package object

import (
	"iter"
	"slices"
)

// Fields of a symbol table entry.
const (
	bindLocal, bindWeak         = 0, 2
	typeFunc, typeFile, typeTLS = 2, 4, 6
	// bindableTypes has a bit for no type, object, function, common, TLS and indirect function.
	bindableTypes                  = 1<<0 | 1<<1 | 1<<typeFunc | 1<<5 | 1<<typeTLS | 1<<10
	visibleInternal, visibleHidden = 1, 2
	shnAbsolute                    = 0xfff1
)

// A Symbol is an import or an export.
type Symbol struct {
	Name, Version string
	// Library is the need that an import's version belongs to, or that a PE or Mach-O file takes it from.
	Library string
	Weak    bool
	// Lazy marks an import of a PE or Mach-O file that is bound at its first call.
	Lazy bool
	// Index is the symbol's place in the file's table.
	Index uint32
}

// symbolTable is the dynamic symbol table and what goes with it. ELF records
// the length of few of these, so most views run to the end of their segment.
type symbolTable struct {
	entries, names    view
	gnuHash, sysvHash view
	versionOf         view      // an index into versions for each entry
	versions          []version // needed and defined alike
	relocations       [3]relocationTable
}

type version struct{ name, library string }

func (t *symbolTable) setVersion(index uint16, v version) {
	index &^= verIndexHidden
	if more := int(index) + 1 - len(t.versions); more > 0 {
		t.versions = append(t.versions, make([]version, more)...)
	}
	t.versions[index] = v
}

// version returns an entry's version, its index, and whether it is other than the default one.
func (t *symbolTable) version(i uint32) (v version, index uint16, hidden bool) {
	raw := t.versionOf.u16(2 * uint64(i))
	index = raw &^ verIndexHidden
	if int(index) < len(t.versions) {
		v = t.versions[index]
	}
	return v, index, raw != index
}

// An entry is one record of the symbol table.
type entry struct{ view }

func (t *symbolTable) stride() uint64 { return t.entries.by(16, 24) }

func (t *symbolTable) entry(i uint32) entry { return entry{t.entries.from(uint64(i) * t.stride())} }

func (e entry) name() uint64    { return uint64(e.u32(0)) }
func (e entry) binding() byte   { return e.u8(e.by(12, 4)) >> 4 }
func (e entry) kind() byte      { return e.u8(e.by(12, 4)) & 0xf }
func (e entry) other() byte     { return e.u8(e.by(13, 5)) }
func (e entry) section() uint16 { return e.u16(e.by(14, 6)) }
func (e entry) address() uint64 { return e.word(e.by(4, 8)) }
func (e entry) length() uint64  { return e.word(e.by(8, 16)) }

func (e entry) global() bool {
	visibility := e.other() & 3
	return e.binding() != bindLocal && visibility != visibleInternal && visibility != visibleHidden
}

func (e entry) exported() bool {
	placed := e.address() != 0 || e.section() == shnAbsolute || e.kind() == typeTLS
	return e.section() != 0 && placed && e.global() && bindableTypes>>e.kind()&1 != 0
}

// count returns the number of entries, which only the hash tables give away.
func (t *symbolTable) count() uint32 {
	n := t.sysvHash.u32(4)
	if t.gnuHash.size() > 0 {
		n = t.gnuCount()
	}
	if n == 0 { // nothing is exported, and an empty hash table says nothing of the imports
		for r := range t.allRelocations() {
			n = max(n, r.symbol+1)
		}
	}
	return min(n, t.room())
}

// room returns the most entries that there can be.
func (t *symbolTable) room() uint32 { return uint32(min(t.entries.size()/t.stride(), maxSymbols)) }

// each yields the symbols that keep accepts.
func (t *symbolTable) each(keep func(uint32, entry) bool, yield func(Symbol) bool) {
	names := readNames(t.names, maxNameBytes)
	for i := range t.count() {
		e := t.entry(i)
		if !keep(i, e) {
			continue
		}
		v, _, _ := t.version(i)
		name := names.at(e.name())
		if name != "" &&
			!yield(Symbol{Name: name, Version: v.name, Library: v.library, Weak: e.binding() == bindWeak, Index: i}) {
			return
		}
	}
}

// Imports yields the symbols that the file takes from others. For a program
// these include the variables that it copies from its libraries.
func (f *File) Imports() iter.Seq[Symbol] {
	if f.stored != nil {
		return f.stored.imports
	}
	f.watched.note(func(w *watched) { w.imports = true })
	if f.linkage != nil {
		return slices.Values(f.linkage().imports)
	}
	return func(yield func(Symbol) bool) {
		defer survive(trapFaults())
		var copied map[uint32]bool
		if f.Kind == Program {
			copied = f.copiedSymbols()
		}
		count := 0
		f.symbols.each(func(i uint32, e entry) bool {
			imported := e.section() == 0 && e.global() || copied != nil && copied[i]
			if imported {
				count++
			}
			return imported && count <= maxImports
		}, yield)
	}
}

// Exported yields the symbols that the file offers, each version of a name apart.
func (f *File) Exported() iter.Seq[Symbol] { return f.exportedIf(func(uint32) bool { return true }) }

// exportedIf asks about each export of an ELF file by its index, before reading its name.
func (f *File) exportedIf(keep func(index uint32) bool) iter.Seq[Symbol] {
	if f.stored != nil {
		return f.stored.exported
	}
	f.watched.note(func(w *watched) { w.listed = true })
	return func(yield func(Symbol) bool) {
		if f.linkage != nil {
			for _, name := range f.linkage().exported {
				if !yield(Symbol{Name: name}) {
					return
				}
			}
		}
		defer survive(trapFaults())
		f.symbols.each(func(i uint32, e entry) bool { return e.exported() && keep(i) }, yield)
	}
}

func (t *symbolTable) detach(keep func([]byte) []byte) symbolTable {
	defer survive(trapFaults())
	n, d := uint64(t.count()), *t
	d.entries = t.entries.slice(0, n*t.stride()).clone(keep)
	d.names = t.names.clone(keep)
	d.versionOf = t.versionOf.slice(0, 2*n).clone(keep)
	d.gnuHash = t.gnuHash.slice(0, t.gnu().chains+4*n).clone(keep)
	d.sysvHash = t.sysvHash.slice(0, 4*(2+uint64(t.sysvHash.u32(0))+n)).clone(keep)
	for i, r := range t.relocations {
		d.relocations[i].view = r.clone(keep)
	}
	return d
}
