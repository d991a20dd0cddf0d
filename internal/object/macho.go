package object

import "fmt"

// Magic numbers and load commands of Mach-O.
const (
	machO32, machO64, universal32, universal64 = 0xfeedface, 0xfeedfacf, 0xcafebabe, 0xcafebabf

	lcSegment, lcSymtab, lcLoadDylib, lcIDDylib             = 0x1, 0x2, 0xc, 0xd
	lcWeakDylib, lcSegment64, lcRPath, lcSignature          = 0x18, 0x19, 0x1c, 0x1d
	lcReexport, lcLazyDylib, lcDyldInfo, lcUpwardDylib      = 0x1f, 0x20, 0x22, 0x23
	lcLeastMacOS, lcLeastIOS, lcBuildVersion, lcExportsTrie = 0x24, 0x25, 0x32, 0x33
	lcRequired                                              = 1 << 31 // a flag on the others
)

// maxSlices tells a universal file from a Java class, which has the same magic and then a version of at least 45.
const maxSlices = 32

// A Release is a version as Mach-O packs it, so that a later one is a greater number.
type Release uint32

// ReleaseOf packs a version such as "14.2.1", and gives 0 for anything else.
func ReleaseOf(version string) Release {
	parts := append(numbers(version), 0, 0, 0)
	return Release(parts[0]<<16 | parts[1]&0xff<<8 | parts[2]&0xff)
}

// String gives "14.0" or "14.2.1", and "" for 0.
func (r Release) String() string {
	switch {
	case r == 0:
		return ""
	case r&0xff == 0:
		return fmt.Sprintf("%d.%d", r>>16, r>>8&0xff)
	}
	return fmt.Sprintf("%d.%d.%d", r>>16, r>>8&0xff, r&0xff)
}

func hasMachOMagic(data []byte) bool {
	thin, fat := view{data: data}.u32(0), view{data: data, big: true}.u32(0)
	return thin == machO32 || thin == machO64 || fat == universal32 || fat == universal64
}

// parseMachO returns a thin file, or the first slice of a universal one with the others in it.
func parseMachO(data []byte) (*File, error) {
	fat := view{data: data, big: true}
	fat.wide = fat.u32(0) == universal64
	headers := table{8, uint64(fat.u32(4)), fat.by(20, 32)}
	if fat.u32(0) != universal32 && !fat.wide || headers.count == 0 || headers.count > maxSlices {
		return parseSlice(view{data: data}, 0)
	}
	var files []*File
	room := fat.size()
	for i := range headers.count {
		h := headers.entry(fat, i)
		offset, size := h.word(8), h.word(fat.by(12, 16))
		if length := max(headers.end(), endOf(offset, size)); length > fat.size() {
			return nil, cutShort(len(data), length)
		}
		if size > room {
			return nil, damaged("its slices overlap")
		}
		room -= size
		if magic := fat.slice(offset, size).u32(0); magic == machO32 || magic == machO64 {
			continue // big-endian, so for PowerPC, which no system since 10.6 runs
		} else if magic == 0 {
			return nil, blank("code for one processor")
		}
		f, err := parseSlice(view{data: data}.slice(offset, size), offset)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	if files == nil {
		return nil, ErrNotObject
	}
	files[0].slices = files[1:]
	return files[0], nil
}

// A machOFile is one slice that is being read.
type machOFile struct {
	*File
	length                            uint64 // that its commands demand
	base                              uint64 // the address of its header
	twoLevel                          bool
	entries, strings, trie, lazyBinds view
	signature                         view
}

func parseSlice(v view, start uint64) (*File, error) {
	const objectType, programType, dylibType, bundleType, twoLevel = 1, 2, 6, 8, 0x80
	v.wide = v.u32(0) == machO64
	if !v.wide && v.u32(0) != machO32 {
		return nil, ErrNotObject
	}
	f := &machOFile{
		File: &File{
			Format: MachO, OS: "macos", Arch: machOArch(v.u32(4)), Kind: Library, Bits: int(v.by(32, 64)),
			image: v, start: start,
		},
		length: v.by(28, 32) + uint64(v.u32(20)), twoLevel: v.u32(24)&twoLevel != 0,
	}
	switch v.u32(12) {
	case objectType:
		f.Kind = Relocatable
	case programType:
		f.Kind, f.Dynamic = Program, true
	case dylibType, bundleType:
		f.Dynamic = true
	}
	if f.length <= v.size() {
		if err := f.readCommands(v.slice(v.by(28, 32), uint64(v.u32(20))), v.u32(16)); err != nil {
			return nil, err
		}
	}
	if f.length > v.size() {
		return nil, cutShort(len(v.data), f.length)
	}
	if err := f.checkBlanks(); err != nil {
		return nil, err
	}
	f.linkage = lazily(f.readSymbols)
	return f.File, nil
}

func machOArch(cpu uint32) string {
	switch cpu {
	case 7:
		return "x86"
	case 0x1000007:
		return "x86-64"
	case 0x100000c:
		return "aarch64"
	}
	return unknownArch(cpu)
}
