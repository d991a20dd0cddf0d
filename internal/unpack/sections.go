package unpack

import (
	"strings"

	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/object"
)

// detach returns a copy of a file's summary that lasts as long as the image's files.
func (f *Filesystem) detach(name string, file *object.File) *object.File {
	keep := func(data []byte) []byte {
		const worthAMapping = 16 << 10
		if len(data) < worthAMapping {
			return f.budget.clone(data)
		}
		return f.spill.keep(data)
	}
	return file.DetachTo(keep, func(s object.Section) bool { return sectionIsRead(name, s) })
}

// sectionIsRead reports whether a rule may want a section's content. A search of one that is not kept finds nothing,
// so the strings of every file are kept, but for the vendors' libraries of kernels, where they run to gigabytes.
func sectionIsRead(file string, s object.Section) bool {
	const largestNote, small = 4 << 10, 1 << 20
	if s.Name != ".rodata" && s.Name != ".rdata" && s.Name != "__cstring" {
		return strings.HasPrefix(s.Name, ".note.") && s.Size <= largestNote
	}
	switch known := gpulib.Of(file); known.Product {
	case gpulib.CUDAToolkit, gpulib.CUDAAddOn, gpulib.ROCm, gpulib.SYCL:
		// Those two tell cuDNN's release, and whether ROCm is the one for WSL.
		return s.Size <= small || !gpulib.NeedsGPU(file) || known.Stem == "cudnn_graph" || known.Stem == "hsa-runtime64"
	default:
		return true
	}
}
