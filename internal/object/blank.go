package object

import "slices"

// A download that reserves its space first leaves zeros from where it stopped to the end of the file. So each
// format is asked for the last things in it that cannot be zeros, which costs a few pages however large the file is.

// isBlank reports whether the view has bytes, and only zeros. In a sound file it stops at once.
func (v view) isBlank() bool {
	return v.size() > 0 && !slices.ContainsFunc(v.data, func(b byte) bool { return b != 0 })
}

// endsBlank reports whether the view ends in so many zeros.
func (v view) endsBlank(zeros uint64) bool {
	return v.size() >= zeros && v.from(v.size()-zeros).isBlank()
}

func blank(what string) error { return damaged("it has only zeros where its %s should be", what) }

// checkBlanks looks at the entry point and the directories. The relocations come last of all that Windows maps.
func (f peFile) checkBlanks() error {
	const instructions = 16
	if entry := uint64(f.optional.u32(16)); entry != 0 && f.mapped(entry).slice(0, instructions).isBlank() {
		return blank("code")
	}
	for _, d := range [...]struct {
		index uint64
		name  string
		empty uint64 // the size of one that has nothing but its end
	}{
		{dirExports, "exports", 0}, {dirImports, "imports", 39}, {dirResources, "resources", 16},
		{dirExceptions, "exception tables", 0}, {dirRelocations, "relocations", 8}, {dirCLR, ".NET header", 0},
	} {
		address, size := f.place(d.index)
		content := f.mapped(address).slice(0, size)
		if address != 0 && size > d.empty &&
			(content.isBlank() || d.index == dirRelocations && f.relocationsEndBlank(content)) {
			return blank(d.name)
		}
	}
	return nil
}

// relocationsEndBlank reports whether zeros stand in the place of the last relocations. Loaders stop at a blank
// block, so a linker may count some padding as part of them. Microsoft's and LLVM's do not.
func (f peFile) relocationsEndBlank(blocks view) bool {
	const header, twoEntries, suspect, mostPadding, firstExactLinker = 8, 4, 16, 512, 14
	if !blocks.endsBlank(suspect) {
		return false
	}
	for size := uint64(blocks.u32(4)); size >= header; size = uint64(blocks.u32(4)) {
		if blocks.slice(header, size-header).endsBlank(twoEntries) { // one may be there to align the next block
			return true
		}
		blocks = blocks.from(size)
	}
	return f.optional.u8(2) >= firstExactLinker || blocks.size() > mostPadding || blocks.u32(0) != 0
}

// checkBlanks looks at the symbols, their names and the signature, with which a slice ends.
func (f *machOFile) checkBlanks() error {
	stride := f.image.by(12, 16)
	switch {
	case f.entries.endsBlank(stride):
		return blank("symbols")
	case f.strings.endsBlank(stride) && f.hasNamelessSymbol():
		return blank("symbols' names")
	case signatureIsBlank(f.signature):
		return blank("code signature")
	}
	return nil
}

func (f *machOFile) hasNamelessSymbol() bool {
	const external, debugging = 0x01, 0xe0
	for e, stride := f.entries, f.image.by(12, 16); e.size() >= stride; e = e.from(stride) {
		if e.u8(4)&(external|debugging) == external && e.u32(0) > 1 && f.strings.u8(uint64(e.u32(0))) == 0 {
			return true
		}
	}
	return false
}

// signatureIsBlank follows the index of a signature to each of its parts. A code directory ends in a page's hash.
func signatureIsBlank(signature view) bool {
	const embedded, codeDirectory, shortestHash, mostParts = 0xfade0cc0, 0xfade0c02, 20, 64
	signature.big = true
	if signature.u32(0) != embedded {
		return signature.isBlank()
	}
	count := uint64(min(signature.u32(8), mostParts))
	for i := range count {
		at := uint64(signature.u32(16 + 8*i))
		part := signature.from(at)
		if at == 0 || part.u32(4) == 0 ||
			part.u32(0) == codeDirectory && part.slice(0, uint64(part.u32(4))).endsBlank(shortestHash) {
			return true
		}
	}
	return count == 0
}

// blankPartOfELF names what is zeros of the parts that may end an ELF file, or returns "". Most linkers put the
// section headers last, Go's puts names there, and patchelf adds the tables that it has changed.
func (f *File) blankPartOfELF(headers table, names view) string {
	const symtab, strtab, hash, note, dynsym, gnuHash = 2, 3, 5, 7, 11, 0x6ffffff6
	v := f.image
	if names.size() == 0 || headers.entry(v, headers.count-1).isBlank() {
		return "section headers"
	}
	if names.size() > 1 && names.isBlank() {
		return "sections' names"
	}
	for i := range headers.count {
		h := headers.entry(v, i)
		offset, size := h.word(v.by(16, 24)), h.word(v.by(20, 32))
		isTable := slices.Contains([]uint32{symtab, strtab, hash, note, dynsym, gnuHash}, h.u32(4))
		oneEmptySymbol := v.by(16, 24)
		if offset > headers.offset && isTable && size > oneEmptySymbol && v.slice(offset, size).isBlank() {
			return "last tables"
		}
	}
	return ""
}

// dynamicEndsEarly reports whether a dynamic section that patchelf moved to the end of the file has lost its last tags.
func (f *File) dynamicEndsEarly(t tags) bool {
	const twoTags = 32
	isVersions := func(s Section) bool { return s.Name == ".gnu.version" && s.Size > 0 }
	return !t.has(dtVersym) && slices.ContainsFunc(f.Sections, isVersions) && f.image.endsBlank(twoTags)
}
