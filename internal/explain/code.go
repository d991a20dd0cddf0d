package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/gpucode"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/report"
)

var (
	// NoCode is for a build that lacks the GPU's architecture.
	NoCode = Sense{
		API:  report.CUDA,
		Says: "the build has no device code for this GPU's architecture",
		Means: "The GPU is newer or older than all that the build was compiled for. Machine code runs on its own " +
			"major version from its minor on, and PTX on later GPUs. No driver changes that.",
		Causes: []string{"no-device-code", "gpu-too-old", "jit-variable"},
		Fixes: []string{"use a build for the GPU's compute capability, or build it on that machine with " +
			"-DCMAKE_CUDA_ARCHITECTURES=native"},
	}
	// GPULacksFeature is for a data type or a kernel that needs a later GPU.
	GPULacksFeature = Sense{
		API:  report.CUDA,
		Says: "the GPU is too old for a feature that the program uses",
		Means: "Triton, FlashAttention, bfloat16 and FP8 each need some least compute capability. No " +
			"driver changes that.",
		Causes: []string{"gpu-too-old", "no-device-code", "below-package-floor"},
		Fixes: []string{"do without it (float16 for bfloat16, another attention backend, no torch.compile), " +
			"or use a newer GPU"},
	}
	// OldGPU is for software that has dropped the GPU altogether.
	OldGPU = Sense{
		Says:   "the GPU is older than any that this release supports",
		Means:  "Releases drop old GPUs as CUDA and ROCm do. No driver changes that.",
		Causes: []string{"gpu-too-old", "no-device-code", "below-package-floor", "below-rapids-floor"},
		Fixes:  []string{"use an earlier release that still supports the GPU, or a newer GPU"},
	}
	noAMDCode = &Sense{
		API:  report.ROCm,
		Says: "the build has no device code for this GPU's gfx target",
		Means: "AMD code runs only on its very target. The build lacks this one, HSA_OVERRIDE_GFX_VERSION names " +
			"another, or device 0 is the processor's integrated GPU.",
		Causes: []string{
			"no-device-code", "igpu-first", "override-stale", "override-invalid", "rocblas-data-missing",
			"kpack-missing",
		},
		Fixes: []string{
			"use a build for the target that rocminfo shows, or build it with -DGPU_TARGETS",
			"beside an integrated GPU, choose the card with HIP_VISIBLE_DEVICES",
			"where the build has a near relative of the GPU, name that in HSA_OVERRIDE_GFX_VERSION",
		},
	}
	badImage = &Sense{
		Says: "the driver cannot read the device code",
		Means: "The code is compressed with zstd, which NVIDIA's drivers before 550 cannot read, or is from a " +
			"newer major of CUDA, for another GPU, or damaged.",
		Causes: []string{"code-compressed", "driver-too-old", "no-device-code", "file-damaged"},
		Fixes: []string{"use driver 550 or later, or a build for an older CUDA or without compression (nvcc " +
			"--compress-mode=speed)"},
	}
	ptxTooNew = &Sense{
		API:  report.CUDA,
		Says: "the driver could not compile the PTX",
		Means: "The PTX is from a toolkit that is newer than the driver. " +
			"Compatibility between minor versions of CUDA covers machine code only.",
		Causes: []string{"ptx-too-new", "compiler-unfit", "toolkit-too-new", "driver-too-old"},
		Fixes: []string{
			"build with machine code for the GPU, or with a toolkit no newer than the CUDA that nvidia-smi shows",
			"or use a newer driver that still supports the GPU",
		},
	}
	noJITLibrary = &Sense{
		Says: "the driver's PTX compiler is missing",
		Means: "libnvidia-ptxjitcompiler is part of the driver, and is opened only for software that has no " +
			"machine code for the GPU.",
		Causes: []string{"jit-library-missing"},
		Fixes:  []string{"install the driver's libraries in full, or pass libnvidia-ptxjitcompiler into the container"},
	}
	jitDisabled = &Sense{
		Says:   "only PTX fits the GPU, and compiling it is turned off",
		Means:  "CUDA_DISABLE_PTX_JIT=1 is for testing a build.",
		Causes: []string{"jit-variable"},
		Fixes:  []string{"unset CUDA_DISABLE_PTX_JIT"},
	}
	noNamedSymbol = &Sense{
		Says: "a kernel, or a part of the driver, was not found",
		Means: "At start-up in a container under WSL, an old container toolkit has left out libnvdxgdmal.so.1. " +
			"At a launch, the build has no code for this GPU, as with a build for Arm servers on a Jetson.",
		Causes: []string{"no-device-code", "wsl-library-missing", "gpu-too-old"},
		Fixes: []string{
			"under WSL, update the NVIDIA container toolkit or Docker Desktop",
			"otherwise use a build for this GPU; on a Jetson, one made for its JetPack",
		},
	}
	compilerLacksGPU = &Sense{
		API:    report.CUDA,
		Says:   "the CUDA compiler does not know the GPU's architecture",
		Means:  "Each toolkit builds for a range of GPUs, and this one is older than the GPU or has dropped it.",
		Causes: []string{"compiler-unfit", "toolkit-drops-gpu", "gpu-too-old"},
		Fixes:  []string{"use a toolkit, or a package built with one, that supports the GPU"},
	}
)

func codeWordings() []Wording {
	return []Wording{
		when(", compute capability ").with("device ").lookingAround().readBy(noteGPU),
		when("has no device code compatible with").back(5).readBy(readGGMLKernel),
		when("no kernel image is available", "no kernel image available").
			unless("for execution on the device", "hip error", "rocm").means(&NoCode),
		when("unable to find code object for all current devices").means(noAMDCode),
		when("are not supported on").with("supported on gfx").means(noAMDCode),
		when("unsupported pal device").means(&Sense{
			API: report.ROCm, Depth: Passing, Foreign: true,
			Says:   "AMD's HIP runtime passed over a GPU that it does not know",
			Means:  "The GPU is newer or older than the runtime. It may be only the processor's integrated one.",
			Causes: []string{"no-device-code", "gpu-too-old"},
			Fixes:  []string{"update AMD's display driver, and use a ROCm release that lists the GPU"},
		}),
		when("operation cannot be performed in the present state", "hiperrorillegalstate", "pcie atomics not enabled",
			"pci rejects atomics").with("hip error", "hiperror", "atomics").means(&Sense{
			API: report.ROCm, Depth: Numbered,
			Says:   "ROCm could not launch a kernel, most often as the GPU's slot has no PCIe atomics",
			Means:  "Some builds need them, and slots behind the chipset and virtual machines often lack them.",
			Causes: []string{"driver-failed", "override-stale", "igpu-first"},
			Fixes:  []string{"use a build for a current ROCm, or move the card to a slot that is wired to the CPU"},
		}),
		when("cudnn_status_arch_mismatch").means(&NoCode),
		when("amdgpu is not supported").unless("llvm", "supported yet").means(noAMDCode),
		when("too old to be supported by the triton", "only supports ampere gpus",
			"only supported on gpus with compute capability", "only supported on devices with compute capability",
			"requires .target").means(&GPULacksFeature),
		when("requires compute capability", "requires cuda compute capability",
			"requires a gpu with compute capability",
			"requires gpu with compute capability").with("error", "exception").means(&GPULacksFeature),
		when("this program was not compiled for sm").means(&NoCode),
		when("mismatched gpu architecture").readBy(readCompiledFor),
		when("installation with arch:").with("not compatible").readBy(readCompiledFor),
		when("is not a recognized processor for this target").with("'sm_").back(1).readBy(readCompilerTarget),
		when("does not support .target", "cannot be compiled for architecture").readBy(readCompilerTarget),
		when("tensilelibrary", "tensilelibrary_").with("cannot read", "could not load", "illegal seek").
			readBy(readTensile),
		when("unsupported .version").readBy(readPTXVersion),
		when("compiled with an unsupported toolchain").unless("the provided ptx").means(ptxTooNew),
		when("unsupported gpu architecture", "is not defined for option 'gpu-name'",
			"invalid value for --gpu-architecture", "unknown cuda arch").unless("'compute_'", "'compute_native'").
			back(1).readBy(readCompilerTarget),
	}
}

// noteGPU keeps the GPU that ggml lists at its start, for the errors that follow.
func noteGPU(p *Passage) *Reading {
	if capability := p.Find(`^(\d{1,2}\.\d)\b`, p.Rest()); capability != "" {
		p.gpu = smOf(capability)
	}
	return nil
}

func smOf(capability string) string { return "sm_" + strings.ReplaceAll(capability, ".", "") }

func readGGMLKernel(p *Passage) *Reading {
	kernel, source := p.Find(`(\w+) $`, p.Before()), p.Find(`([\w.-]+\.\w+:\d+): +error`, p.Before())
	where := strings.TrimSuffix("ggml's kernel "+kernel+" at "+source, " at ")
	const why = "ggml compiles a kernel as a trap for the architectures that lack what it needs, and chooses " +
		"kernels by the real GPU. "
	var r *Reading
	if p.Has("hip arch") {
		r = noAMDCode.Saying("%s was compiled without a body for this AMD GPU", where)
		r.Meaning = why + "The HIP arch that it prints is a constant, 1300, and says nothing of the GPU."
		r.Codes = []string{"no-device-code", "override-stale"}
		r.Fixes = advise("build a current release with -DGGML_HIP=ON and -DGPU_TARGETS set to the target that " +
			"rocminfo shows, and unset HSA_OVERRIDE_GFX_VERSION")
	} else {
		r = readGGMLTargets(p, where)
		r.Meaning = why + "The arch that it prints is that of the compiled code that ran, which is older than the " +
			"GPU's if the build lacks the GPU's own."
	}
	if strings.Contains(strings.ToLower(kernel), "flash_attn") {
		r.advise("until then, turn flash attention off (llama.cpp: -fa off; ollama: OLLAMA_FLASH_ATTENTION=0)")
	}
	r.Particulars.Kernel, r.Particulars.Source, r.About, r.Group = kernel, source, "ggml", "ggml"
	return r
}

func readGGMLTargets(p *Passage, where string) *Reading {
	name := func(arch string) string { return "sm_" + strings.TrimSuffix(arch, "0") }
	r := NoCode.Saying("%s has no device code for this GPU", where)
	if arch := p.Find(`arch (\d{3,4})\b`, p.Rest()); arch != "" {
		r.Particulars.Ran = name(arch)
		r.Message = fmt.Sprintf("%s has no device code for %s (arch %s), the compiled architecture that ran",
			where, name(arch), arch)
	}
	list := p.Find(`compiled for: *(\d[\d, ]*)`, p.Rest())
	r.Particulars.Compiled = lists.Map(p.FindAll(`\d{3,4}`, list), name)
	if r.Particulars.Compiled != nil {
		r.Message += fmt.Sprintf("; the build has %s (%s)",
			strings.Join(r.Particulars.Compiled, ", "), strings.Trim(list, ", "))
	}
	r.Particulars.GPU = p.gpu
	r.advise("if the build has the GPU's own architecture, ggml chose the wrong kernel: update it, and build it " +
		"without GGML_CUDA_FORCE_MMQ")
	return r
}

// readCompiledFor reads a list of bare numbers, as in "compiled for 70 80, but your current GPU is 120".
func readCompiledFor(p *Passage) *Reading {
	name := func(number string) string { return "sm_" + number }
	compiled := lists.Map(p.FindAll(`\d{2,3}`, p.Find(`(?:compiled for|with arch:) ([\d ]+)`, p.Line())), name)
	r := NoCode.Reading()
	if gpu := p.Find(`current gpu is (\d{2,3})\b`, p.Rest()); gpu != "" && compiled != nil {
		r.Message = fmt.Sprintf("the build has no code for %s: it has %s", name(gpu), strings.Join(compiled, " "))
		r.Particulars.GPU = name(gpu)
	}
	r.Particulars.Compiled, r.Prebuilt = compiled, true
	r.Fixes = advise("install a build of the package for this GPU; a new GPU needs one for a newer CUDA")
	return r
}

func readTensile(p *Passage) *Reading {
	gfx := strings.ToLower(p.Find(`(gfx[0-9a-f]{3,4})`, p.Rest()))
	r := noAMDCode.Saying("rocBLAS has no kernels for %s", cmp.Or(gfx, "this GPU's gfx target"))
	r.Meaning = "rocBLAS keeps its kernels in Tensile files beside the library, one set for each target, and aborts " +
		"without the GPU's."
	r.Codes, r.Particulars.GPU = []string{"rocblas-data-missing", "igpu-first", "override-stale", "no-device-code"}, gfx
	present := p.FindAll(`gfx[0-9a-f]{3,4}`, p.Find(`(?s)list of available(.*)`, p.Onward()))
	if as, safety := compat.BestOverride(gfx, present); safety != compat.NeverWorks {
		value, _ := compat.OverrideValue(as)
		r.Fixes[len(r.Fixes)-1].Text = fmt.Sprintf("try the kernels for %s, which AMD does not support on this GPU: "+
			"HSA_OVERRIDE_GFX_VERSION=%s", as, value)
	}
	return r
}

func readPTXVersion(p *Passage) *Reading {
	needed, known := p.Find(`^ (\d{1,2}\.\d)\b`, p.Rest()), p.Find(`current version is '?(\d{1,2}\.\d)`, p.Rest())
	if needed == "" {
		return nil
	}
	releaseOf := func(isa string) (compat.Release, bool) {
		tenths, _ := strconv.Atoi(strings.ReplaceAll(isa, ".", ""))
		return compat.ReleaseOfISA(tenths)
	}
	r := ptxTooNew.Saying("PTX %s is newer than the driver or ptxas that must compile it", needed)
	r.Fixes = r.Fixes[:1]
	if release, ok := releaseOf(needed); ok {
		r.Message = fmt.Sprintf("PTX %s is from CUDA %s, and needs driver %s or later",
			needed, release.Version, release.Driver)
		r.Particulars.LeastDriver = release.Driver.String()
	}
	if release, ok := releaseOf(known); ok && known != "" {
		r.Message += fmt.Sprintf("; the driver or ptxas that got it knows PTX %s, of CUDA %s", known, release.Version)
		r.Fixes[0].Text = fmt.Sprintf("compile with CUDA %s or older, or to machine code for the GPU", release.Version)
	}
	return r
}

func readCompilerTarget(p *Passage) *Reading {
	sm, _ := strconv.Atoi(p.Find(`(?:sm|compute)_(\d{2,3})`, p.Line()))
	first, last, known := compat.ReleasesFor(sm)
	if !known {
		return compilerLacksGPU.Reading()
	}
	releases := fmt.Sprintf("CUDA %s or later", first)
	if !last.IsZero() {
		releases = fmt.Sprintf("CUDA %s to %s", first, last)
	}
	return compilerLacksGPU.Saying("the CUDA compiler cannot build for %s, which takes %s", compat.SMName(sm), releases)
}

// Runs reports whether a GPU can run code for one of some targets, such as sm_80 and compute_90.
func Runs(sm int, targets []string) bool {
	var container gpucode.Container
	for _, target := range targets {
		kind, number, _ := strings.Cut(target, "_")
		digits := strings.TrimRight(number, "af")
		entry := gpucode.Entry{Kind: gpucode.Cubin, Arch: "sm_" + number}
		if kind == "compute" {
			entry.Kind = gpucode.PTX
		}
		entry.SM, _ = strconv.Atoi(digits)
		if digits != number {
			entry.Variant = number[len(digits)]
		}
		container.Entries = append(container.Entries, entry)
	}
	fit := compat.CUDATarget{SM: sm}.Cover(&gpucode.Code{Containers: []gpucode.Container{container}}).Fit
	return fit == compat.Native || fit == compat.JIT
}

// FixesBesidesRebuilding leaves out NoCode's general advice, for a caller that knows the GPU and gives better.
func (r *Reading) FixesBesidesRebuilding() []report.Fix {
	return lists.Without(r.Fixes, func(fix report.Fix) bool { return slices.Contains(NoCode.Fixes, fix.Text) })
}
