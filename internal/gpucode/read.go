package gpucode

import (
	"fmt"
	"io"
	"slices"

	"github.com/gpuready/gpuready/internal/object"
)

// maxPadding is more than any ELF linker leaves between containers. A longer
// run of zeros is a hole where containers were.
const maxPadding = 64 << 10

// Read lists a file's device code from its headers. The file is nil for what
// is not an object. A file without device code gives an empty Code.
func Read(from io.ReaderAt, size int64, file *object.File) (*Code, error) {
	r := &reader{file: from, size: size, left: maxEntries}
	defer r.inflater.close()
	var containers []Container
	var format string
	var err error
	switch {
	case file == nil:
		format, containers, err = r.bare(size)
	case file.Arch == "cuda":
		format = string(Cubin)
		containers, err = r.codeObject(size, file, r.cubinTarget)
	case file.Arch == "amdgpu":
		format = string(AMDGPU)
		containers, err = r.codeObject(size, file, amdTarget)
	default:
		return r.sections(size, file)
	}
	if err != nil {
		return nil, err
	}
	if len(containers) == 0 {
		format = ""
	}
	return r.finish(&Code{Containers: containers, Bare: format})
}

func (r *reader) finish(code *Code) (_ *Code, err error) {
	if code.Toolkit, err = r.toolkit(code.Containers); err != nil {
		return nil, err
	}
	return code, nil
}

// bare reads a file that is no object, and names its form.
func (r *reader) bare(size int64) (format string, containers []Container, err error) {
	head, err := r.peek(0, HeadSize, size)
	if err != nil {
		return "", nil, err
	}
	switch format = bareForm(head); format {
	case "fatbin":
		containers, err = r.series(Span{0, size}, maxPadding, r.fatbin)
	case "bundle":
		containers, err = r.series(Span{0, size}, maxPadding, r.bundle)
	case "kpack":
		containers, err = r.kpackArchive(size)
	case string(PTX):
		containers, err = r.ptxFile(size)
	}
	if err == nil {
		err = r.checkEnd(containers)
	}
	return format, containers, err
}

// MayBeBare reports whether a file that is no object, and starts with some HeadSize bytes, may hold device code.
func MayBeBare(head []byte) bool { return bareForm(head) != "" }

func bareForm(head []byte) string {
	switch {
	case hasMagic(head, fatbinMagic):
		return "fatbin"
	case hasMagic(head, bundleMagic), hasMagic(head, compressedMagic):
		return "bundle"
	case hasMagic(head, kpackMagic):
		return "kpack"
	case mayBePTX(head):
		return string(PTX)
	}
	return ""
}

// checkEnd finds the zeros of an unfinished download where they start after the last header. No code ends in
// many: an ELF file ends with its tables, PTX with a brace, and a compressor would have squeezed them.
func (r *reader) checkEnd(containers []Container) error {
	const tooMany = 64
	var last Span
	for _, container := range containers {
		for _, entry := range container.Entries {
			if entry.Kind != Other && entry.Stored.Size >= tooMany && entry.Stored.end() > last.end() {
				last = entry.Stored
			}
		}
	}
	if last.Size == 0 {
		return nil
	}
	at, err := r.skipZeros(last.end()-tooMany, last.end())
	if err == nil && at == last.end() {
		return damaged("the code at byte %d ends in zeros", last.Offset)
	}
	return err
}

// A role is what a section holds.
type role int

const (
	unrelated role = iota
	fatbins
	relocatableFatbins
	privateFatbins
	bundles
	kpackReference
)

// roleOf knows ELF's names, PE's, which are cut to eight bytes, and Mach-O's.
func roleOf(section string) role {
	switch section {
	case ".nv_fatbin", ".nv_fatb", "__nv_fatbin":
		return fatbins
	case "__nv_relfatbin", "__nv_rel":
		return relocatableFatbins
	case ".cask_resource", ".cask_re":
		return privateFatbins
	case ".hip_fatbin", ".hip_fat":
		return bundles
	case ".rocm_kpack_ref", ".kpackrf":
		return kpackReference
	}
	return unrelated
}

func (r *reader) sections(size int64, file *object.File) (*Code, error) {
	// Splitting the code off into kpack archives wipes the bundles' section.
	split := slices.ContainsFunc(file.Sections, func(s object.Section) bool { return roleOf(s.Name) == kpackReference })
	padding := int64(maxPadding)
	if file.Format == object.PE {
		padding = size // an incremental link leaves room to grow
	}
	code, room := &Code{}, size
	for _, section := range file.Sections {
		role := roleOf(section.Name)
		if role == unrelated || section.Size == 0 || role == bundles && split {
			continue
		}
		if section.Offset < 0 || section.Size < 0 || section.Size > size-section.Offset {
			return nil, damaged("section %s runs past the end of the file", section.Name)
		}
		room -= section.Size
		if room < 0 {
			return nil, damaged("section %s overlaps another", section.Name)
		}
		if err := r.section(code, section, role, padding); err != nil {
			return nil, fmt.Errorf("section %s: %w", section.Name, err)
		}
	}
	return r.finish(code)
}

func (r *reader) section(code *Code, section object.Section, role role, padding int64) (err error) {
	span := Span{section.Offset, section.Size}
	var found []Container
	switch role {
	case kpackReference:
		code.Kpack, err = r.kpackReference(span)
	case bundles:
		found, err = r.series(span, padding, r.bundle)
	case fatbins, relocatableFatbins:
		found, err = r.series(span, padding, r.fatbin)
	default:
		found, err = r.scattered(span)
	}
	for i := range found {
		found[i].Section = section.Name
		found[i].Relocatable = role == relocatableFatbins
	}
	code.Containers = append(code.Containers, found...)
	return err
}

// series reads containers that follow one another with only zeros between.
// parse returns the container at an offset, and where it ends.
func (r *reader) series(
	span Span, padding int64, parse func(offset, end int64) (Container, int64, error),
) ([]Container, error) {
	var containers []Container
	for offset, end := span.Offset, span.end(); ; {
		start, err := r.skipZeros(offset, offset+min(end-offset, padding+1))
		switch {
		case err != nil:
			return nil, err
		case start-offset > padding, start == end && containers == nil:
			return nil, damaged("the %d bytes at byte %d are blank", start-offset, offset)
		case start == end:
			return containers, nil
		}
		var container Container
		if container, offset, err = parse(start, end); err != nil {
			return nil, err
		}
		containers = append(containers, container)
	}
}

// scattered finds fatbins among other data.
func (r *reader) scattered(span Span) ([]Container, error) {
	var containers []Container
	for offset, end := span.Offset, span.end(); ; {
		start, err := r.find(fatbinMagic+fatbinVersion, offset, end)
		if err != nil || start == end {
			return containers, err
		}
		container, next, err := r.fatbinThatIs(Container{Private: true}, start, end)
		if err != nil {
			return nil, err
		}
		containers, offset = append(containers, container), next
	}
}
