// Package object summarises a program or library: its processor, what it needs
// and which symbols it has. It reads in place and touches few pages, and no
// input can crash it, not even a file that shrinks under its mapping.
package object

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/gpuready/gpuready/internal/lists"
)

// The errors of Parse.
var (
	ErrNotObject = errors.New("not a program or library")
	ErrEmpty     = errors.New("the file is empty")
	ErrDamaged   = errors.New("the file is damaged")
	// These two are kinds of ErrNotObject: what lies in the place of a file that never arrived.
	ErrPointer = fmt.Errorf("a Git LFS pointer, %w", ErrNotObject)
	ErrBlank   = fmt.Errorf("zeros, %w", ErrNotObject)
)

// A Format is a kind of object file.
type Format string

// The formats.
const (
	ELF   Format = "elf"
	PE    Format = "pe"
	MachO Format = "macho"
)

// A Kind says what a file is for.
type Kind string

// The kinds of file.
const (
	Library     Kind = "library"
	Program     Kind = "program"
	Relocatable Kind = "relocatable"
)

// A File is the summary of a program or library. It is safe for concurrent use.
type File struct {
	Format Format
	OS     string // "linux", "windows", "macos", "ios", "freebsd"; "" for a GPU or an unknown system
	Arch   string // "x86-64", "aarch64", "x86", "cuda", "amdgpu" and others
	Bits   int
	Kind   Kind
	// Damage says what is wrong with a file that would load all the same.
	Damage string

	Dynamic     bool // it has a dynamic section
	Interpreter string
	Soname      string   // or a Mach-O file's install name
	Needs       []string // that it cannot load without
	// RPath and RunPath are as written, with $ORIGIN and empty entries.
	RPath, RunPath []string
	VersionNeeds   []VersionNeed
	VersionDefs    []string
	Sections       []Section // those that have bytes in the file

	ExecStack    bool // it asks for an executable stack
	NoDefaultLib bool // its needs are not looked for in the default folders
	NoOpen       bool // it was linked to refuse dlopen
	BindNow      bool // none of its symbols is bound lazily
	PIE          bool // it is a program that can be mapped at any address

	// The rest is of PE and Mach-O files only.
	Links           []Link  // Needs, and those that it can do without
	Version         string  // a DLL's file version, such as "14.40.33810.0", or a dylib's current version
	Linker          string  // the version of a PE file's linker, such as "14.44"
	Managed         bool    // it holds only .NET's intermediate language
	Compatibility   Release // of a dylib
	LeastMacOS, SDK Release

	hybrid    bool    // ARM64X: it also serves x86-64 processes on ARM
	slices    []*File // the others of a universal file
	start     uint64  // of image in the file
	linkage   func() *linkage
	image     view
	segments  []segment
	symbols   symbolTable
	constants map[string]int                           // of a detached file
	kept      map[string][]byte                        // the sections that a detached file still has
	assumed   func(symbol string, versioned bool) bool // answers for a file that was never read
	stored    *stored
	watched   *watched
}

// A VersionNeed is a symbol version that a file asks of one of its libraries.
type VersionNeed struct {
	Library, Version string
	Weak             bool
}

// A Section is a named range of the file.
type Section struct {
	Name         string
	Offset, Size int64
}

// Parse summarises a file. The data must outlive the File, unless it is detached.
func Parse(data []byte) (file *File, err error) {
	err = damaged("it shrank while it was being read") // stands only after a fault
	defer survive(trapFaults())
	parse, refusal := parserOf(data)
	if refusal != nil {
		return nil, refusal
	}
	return parse(data)
}

// HeadSize is enough of a file to tell its format, or that it was never written.
const HeadSize = 512

// Refuse returns the error that Parse gives for any file that starts with some HeadSize bytes, or nil.
func Refuse(head []byte) error {
	_, err := parserOf(head)
	return err
}

func parserOf(data []byte) (func([]byte) (*File, error), error) {
	switch {
	case len(data) == 0:
		return nil, ErrEmpty
	case bytes.HasPrefix([]byte(elfMagic), data[:min(len(data), len(elfMagic))]):
		return parseELF, nil
	case bytes.HasPrefix(data, []byte("MZ")):
		return parsePE, nil
	case hasMachOMagic(data):
		return parseMachO, nil
	case bytes.HasPrefix(data, []byte("version https://git-lfs.")):
		return nil, ErrPointer
	case view{data: data}.slice(0, HeadSize).isBlank():
		return nil, ErrBlank
	}
	return nil, ErrNotObject
}

// damage is an ErrDamaged whose message is the particulars alone.
type damage string

func (d damage) Error() string { return string(d) }

func (damage) Unwrap() error { return ErrDamaged }

func damaged(format string, args ...any) error { return damage(fmt.Sprintf(format, args...)) }

func cutShort(have int, want uint64) error { return damaged("cut short: %d of %d bytes", have, want) }

func tooMany(limit int, what string) error { return damaged("it claims more than %d %s", limit, what) }

// Describe names the sort of file in a phrase, such as "a Windows DLL for x86-64".
func (f *File) Describe() string {
	system, kind := "an ELF", string(f.Kind)
	switch f.OS {
	case "linux":
		system = "a Linux"
	case "windows":
		system = "a Windows"
	case "macos":
		system = "a macOS"
	case "ios":
		system = "an iOS"
	case "freebsd":
		system = "a FreeBSD"
	}
	if f.Kind == Relocatable {
		kind = "object file"
	} else if f.Kind == Library && f.Format == PE {
		kind = "DLL"
	}
	return system + " " + kind + " for " + f.Processors()
}

// SectionData returns a copy of a section, or nil if there is none or the file
// is detached. To search a large section, use Strings.
func (f *File) SectionData(name string) []byte {
	f.watched.note(func(w *watched) { w.sections = append(w.sections, name) })
	defer survive(trapFaults())
	return bytes.Clone(f.section(name))
}

// Strings returns the NUL-terminated strings of a section that contain part, in
// the file's order. A string starts after the last byte that is not printable.
func (f *File) Strings(section, part string) []string {
	return slices.Collect(f.EachString(section, part))
}

// EachString is Strings for a caller that may stop early, and so leave megabytes unread.
func (f *File) EachString(section, part string) iter.Seq[string] {
	if f.stored != nil && f.stored.Sections[section] == nil {
		return slices.Values(f.stored.Strings[Search{section, part}])
	}
	f.watched.note(func(w *watched) { w.searches = append(w.searches, Search{section, part}) })
	return func(yield func(string) bool) {
		defer survive(trapFaults())
		for rest := f.section(section); ; {
			start := bytes.Index(rest, []byte(part))
			if start < 0 {
				return
			}
			length := bytes.IndexByte(rest[start:], 0)
			if length < 0 {
				return
			}
			end := start + length
			for start > 0 && rest[start-1] >= ' ' && rest[start-1] <= '~' {
				start--
			}
			if !yield(string(rest[start:end])) {
				return
			}
			rest = rest[end+1:]
		}
	}
}

func (f *File) section(name string) []byte {
	if f.stored != nil {
		return f.stored.Sections[name]
	} else if f.kept != nil {
		return f.kept[name]
	}
	i := slices.IndexFunc(f.Sections, func(s Section) bool { return s.Name == name })
	if i < 0 {
		return nil
	}
	return f.image.slice(uint64(f.Sections[i].Offset)-f.start, uint64(f.Sections[i].Size)).data
}

func (f *File) detach(keep func([]byte) []byte) *File {
	detached := *f
	detached.image, detached.segments = view{}, nil
	detached.symbols = f.symbols.detach(keep)
	if f.linkage != nil {
		read := f.linkage()
		detached.linkage = func() *linkage { return read }
	}
	detached.slices = lists.Map(f.slices, func(slice *File) *File { return slice.detach(keep) })
	if f.constants == nil {
		detached.constants = f.allConstants()
	}
	return &detached
}

// Mentions reports whether one of an ELF file's constant strings holds a text.
func (f *File) Mentions(text string) bool {
	for range f.EachString(".rodata", text) {
		return true
	}
	return false
}
