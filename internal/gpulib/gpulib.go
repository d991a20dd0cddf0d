// Package gpulib is the table of the vendors' libraries: what a file's name says of its product and release, and which
// package installs it. It reads no file.
package gpulib

import (
	"cmp"
	"path"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// A Product is what a library is installed with.
type Product uint8

// The products.
const (
	NVIDIADriver Product = iota + 1
	CUDAToolkit
	CUDAAddOn // cuDNN, NCCL, cuTENSOR, TensorRT and others that are released apart from the toolkit
	ROCm
	Vulkan
	OpenCL
	LevelZero
	SYCL
)

// Library is what a library's name tells.
type Library struct {
	Product   Product
	Component string         // as its maker writes it: "cuBLAS", for cuBLASLt too
	Stem      string         // "cublasLt", also for CUBLASLT64_12.DLL
	Version   compat.Version // what the name carries: "12", "12.1.105", or nothing
	Major     int            // the major of CUDA or ROCm, where the name settles it; else 0
	component *component
}

// Of knows a library by its soname, file name or path, on Linux or Windows,
// with or without the hash that tools such as auditwheel add. The Product of any other is 0.
func Of(name string) Library {
	stem, version, ok := splitLibraryName(name[strings.LastIndexAny(name, `/\`)+1:])
	if !ok {
		return Library{}
	}
	product, c := lookUp(stem)
	if product == 0 {
		return Library{}
	}
	if isDLL(name) {
		stem = c.stems.spell(stem)
	}
	return Library{product, c.name, stem, version, c.major(version), c}
}

var noComponent component

// lookUp returns the component that has a stem, in any case. The product is 0 if none has.
func lookUp(stem string) (Product, *component) {
	for product, group := range &components {
		for i := range group {
			if group[i].stems.spell(stem) != "" {
				return Product(product), &group[i]
			}
		}
	}
	return 0, &noComponent
}

// spell returns a stem in the table's letter case, or "" if it is none of these.
func (s stems) spell(stem string) string {
	const lowerCase = 0x20
	for _, pattern := range s {
		if stem == "" || pattern[0]|lowerCase != stem[0]|lowerCase { // every need of every library is looked up
			continue
		}
		prefix, open := strings.CutSuffix(pattern, "*")
		if (open || len(stem) == len(prefix)) && words.HasPrefixFold(stem, prefix) {
			return prefix + stem[len(prefix):]
		}
	}
	return ""
}

// APIOf returns the API that a library belongs to, by its name, or "".
func APIOf(name string) report.API {
	known := Of(name)
	return [...]report.API{
		NVIDIADriver: report.CUDA, CUDAToolkit: report.CUDA, CUDAAddOn: report.CUDA, ROCm: report.ROCm,
		Vulkan: report.Vulkan, OpenCL: report.OpenCL, LevelZero: report.SYCL, SYCL: report.SYCL,
	}[known.Product]
}

// NeedsGPU tells the libraries that compute from those that only compile, trace or monitor.
func NeedsGPU(name string) bool {
	known := Of(name)
	return known.Product == 0 || !known.component.hostOnly
}

// OnRequest reports whether frameworks link this library and launch its kernels
// only for a feature that a program asks for. If it has no code for a GPU, as
// cuSPARSELt has none for a T4, only that feature fails.
func (l Library) OnRequest() bool { return l.component != nil && l.component.onRequest }

func isDLL(name string) bool { return strings.EqualFold(path.Ext(name), ".dll") }

func splitLibraryName(name string) (stem string, version compat.Version, ok bool) {
	if isDLL(name) { // Windows ignores letter case, and some linkers write imports in capitals
		stem, version = splitDLL(CutHash(strings.TrimSuffix(strings.ToLower(name), ".dll")))
		return stem, version, true
	}
	stem, suffix, ok := strings.Cut(name, ".so")
	stem, isLib := strings.CutPrefix(stem, "lib")
	version, _ = compat.ParseVersion(strings.TrimPrefix(suffix, "."))
	return CutHash(stem), version, ok && isLib && (suffix == "" || !version.IsZero())
}

// minHashLength is that of auditwheel's and torch's hashes; delvewheel's are longer.
const minHashLength = 8

// CutHash returns a library's stem without the hash that tools such as auditwheel add.
func CutHash(stem string) string {
	for {
		at := strings.LastIndexAny(stem, ".-")
		if hash := stem[at+1:]; at < 0 || len(hash) < minHashLength || strings.Trim(hash, "0123456789abcdef") != "" {
			return stem
		}
		stem = stem[:at]
	}
}

// splitDLL reads "cublas64_12", "nvrtc64_120_0", "nvJitLink_130_0", "amdhip64_6" and "hiprtc0604".
func splitDLL(name string) (stem string, version compat.Version) {
	// ROCm appends two digits for the major, and the minor in two or three: 07013 is 7.13, and 0714 is 7.14.
	stem = strings.TrimRight(name, "0123456789")
	if len(name)-len(stem) >= 4 && !strings.HasSuffix(stem, "_") {
		number := func(digits string) string { return cmp.Or(strings.TrimLeft(digits, "0"), "0") }
		version, _ = compat.ParseVersion(number(name[len(stem):][:2]) + "." + number(name[len(stem)+2:]))
		return stem, version
	}
	stem = name
	var number string
	for {
		at := strings.LastIndexByte(stem, '_')
		if at < 0 || !words.IsDigits(stem[at+1:]) {
			break
		}
		stem, number = stem[:at], stem[at+1:]
	}
	if len(number) == 3 {
		number = number[:2] + "." + number[2:]
	}
	if number != "" && stem != "amdhip64" {
		stem = strings.TrimSuffix(stem, "64")
	}
	version, _ = compat.ParseVersion(number)
	return strings.TrimPrefix(stem, "lib"), version
}

// major returns the major of CUDA or ROCm that a soname's version belongs to, or 0 unless there is just one.
func (c *component) major(version compat.Version) (major int) {
	if c.followsCUDA || version.IsZero() {
		return version.Major()
	}
	for _, s := range c.sonames {
		if number, _ := compat.ParseVersion(strings.TrimSuffix(s.number, "*")); number.Major() != version.Major() {
			continue
		}
		if major != 0 {
			return 0
		}
		major = s.major
	}
	return major
}
