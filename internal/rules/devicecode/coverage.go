package devicecode

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/gpucode"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// A Coverage is how one file's device code suits the GPUs of one architecture.
type Coverage struct {
	compat.Coverage
	Stack *system.Stack
	GPUs  []*system.GPU
	File  string
	// target is what code must be compiled for, which an override may have changed.
	target string
}

// coverages has an entry for each file with device code and each kind of GPU.
var coverages = rules.Fact[[]Coverage]{Find: findCoverages}

func findCoverages(c *rules.Case) (all []Coverage) {
	for _, k := range c.Stacks {
		if !gpuapi.Of(k.API).Compute {
			continue
		}
		if !c.System.KnowsHardware() && len(c.System.GPUs) == 0 && k.API == report.CUDA {
			all = append(all, coverAnyGPU(c, k)...)
		}
		for _, alike := range c.ByArchitecture(rules.WouldUse(k)) {
			var covers []Coverage
			for _, file := range c.FilesWithCode() {
				if v := cover(c, k, alike, file); v.Total > 0 {
					covers = append(covers, v)
				}
			}
			if i := slices.IndexFunc(covers, func(v Coverage) bool { return v.Reason == "" }); i >= 0 && c.AnyCodeFile {
				covers = covers[i : i+1]
			}
			all = append(all, covers...)
		}
	}
	return all
}

// LeastDriver returns the driver that the device code needs, where the stack's is too old to read or compile it.
func LeastDriver(c *rules.Case, k *system.Stack) (least compat.Version) {
	for _, v := range coverages.Of(c) {
		if v.Stack == k && (v.Reason == compat.PTXTooNew || v.Reason == compat.Compressed) &&
			Severity(c, v) == report.Error && least.Less(v.LeastDriver) {
			least = v.LeastDriver
		}
	}
	return least
}

// coverAnyGPU is for a driver that was named without a GPU. It returns the first
// file that the driver keeps from running on every GPU that it has code for.
func coverAnyGPU(c *rules.Case, k *system.Stack) []Coverage {
	for _, file := range c.FilesWithCode() {
		var covers []Coverage
		for _, generation := range compat.Generations() {
			if !generation.DroppedBy(k.Driver) && !generation.FirstDriver.IsZero() {
				gpu := &system.GPU{GPU: compat.GPU{Vendor: compat.NVIDIA, Name: generation.Name, SM: generation.SM}}
				covers = append(covers, cover(c, k, []*system.GPU{gpu}, file))
			}
		}
		covers = slices.DeleteFunc(covers, func(v Coverage) bool { return v.Reason == compat.NoCode })
		if len(covers) > 0 && !slices.ContainsFunc(covers, func(v Coverage) bool { return v.Fit != compat.None }) {
			return covers[:1]
		}
	}
	return nil
}

func cover(c *rules.Case, k *system.Stack, gpus []*system.GPU, file string) Coverage {
	m, gpu := c.Machine, gpus[0]
	cover := Coverage{Stack: k, GPUs: gpus, File: file, target: gpu.Arch()}
	code, err := m.Code(file)
	if err != nil {
		return cover
	}
	if k.API == report.CUDA {
		target := compat.CUDATarget{
			SM: gpu.SM, Tegra: gpu.Tegra, Driver: k.Driver,
			ForceJIT: m.Getenv(forceJIT) == "1", DisableJIT: m.Getenv(disableJIT) == "1",
		}
		if cover.Coverage = target.Cover(code); lacksOnlyTables(c, cover) {
			rest := *code
			rest.Containers = lists.Without(code.Containers, func(other gpucode.Container) bool {
				return slices.Equal(other.Entries, cover.Lacking[0].Entries)
			})
			cover.Coverage = target.Cover(&rest)
		}
		return cover
	}
	target := c.System.AMDTarget(gpu)
	cover.target = target.GFX
	if code.Kpack == nil {
		cover.Coverage = target.Cover(code)
	}
	return cover
}

// lacksOnlyTables reports whether all that a vendor's library lacks is one container with variables and no kernel,
// which nothing would load. From CUDA 13.4, cuRAND has one for sm_75 alone.
func lacksOnlyTables(c *rules.Case, v Coverage) bool {
	const surelyRead = 16 << 20 // one that is too large to unpack names no kernel either
	small := func(e gpucode.Entry) bool { return e.Kind != gpucode.LTO && e.Plain.Size < surelyRead }
	if len(v.Lacking) != 1 || v.Native == 0 || gpulib.Of(v.File).Product == 0 ||
		!lists.All(v.Lacking[0].Entries, small) {
		return false
	}
	units, err := c.Machine.Kernels(v.File, v.Lacking)
	return err == nil && len(units) == 1 && len(units[0].Kernels) == 0
}

const (
	forceJIT   = "CUDA_FORCE_PTX_JIT"
	disableJIT = "CUDA_DISABLE_PTX_JIT"
)

// eachGap makes a Judge that is called once for each architecture that the
// workload falls short of for one of the reasons, with the file that matters most.
func eachGap(say func(*rules.Case, Coverage) rules.Finding, reasons ...compat.Reason) rules.Judge {
	return func(c *rules.Case) (findings []rules.Finding) {
		gaps := lists.Where(coverages.Of(c), func(v Coverage) bool { return slices.Contains(reasons, v.Reason) })
		for _, group := range lists.GroupBy(gaps, func(v Coverage) *system.GPU { return v.GPUs[0] }) {
			rank := func(v Coverage) int { return rules.Rank(rules.Finding{Severity: Severity(c, v)}) }
			lists.Sort(group, func(a, b Coverage) int { return rank(b) - rank(a) })
			first := group[0]
			f := say(c, first)
			f.Key, f.API, f.GPUs, f.Local = first.File+" "+first.GPUs[0].Arch(), first.Stack.API, first.GPUs, true
			f.Subject, f.Severity = fileNames(group), Severity(c, first)
			if f.Severity == report.Note {
				f.Unsure, f.Fixes = false, nil
				if isByChoice(c, first) {
					f.Message, f.Evidence = f.Message+"; that is harmless, because it calls them only on GPUs "+
						"that they support", nil
				} else {
					f.Message += "; this affects only code that calls that library"
				}
			}
			if len(group) > 1 {
				f.Evidence = append(f.Evidence, "the same holds for "+rules.Some(fileNames(group[1:])))
			}
			findings = append(findings, f)
		}
		return findings
	}
}

func fileNames(covers []Coverage) []string {
	return lists.Distinct(covers, func(v Coverage) string { return path.Base(v.File) })
}

// Severity says how much a gap matters. Frameworks link libraries for the newest
// GPUs, and call them only there.
func Severity(c *rules.Case, v Coverage) report.Severity {
	if isByChoice(c, v) {
		return report.Note
	}
	library := c.Process.Find(v.File)
	if library == nil {
		return report.Error
	}
	// A package may itself open a library that few of its users call.
	severity := SeverityInDependency(path.Base(library.Name), v.Fit == compat.Partial)
	if library.Parent == nil && (c.Package == nil || severity != report.Note) {
		return report.Error
	}
	return severity
}

// isByChoice reports whether a file has kernels for the GPU, and lacks only some that its package knows not to call.
func isByChoice(c *rules.Case, v Coverage) bool {
	return c.Package != nil && c.Package.ChoosesKernels && v.Reason == compat.NoCode && v.Native+v.JIT > 0
}

// SeverityInDependency is the weight of a gap, whole or partial, in a library that another one needs.
func SeverityInDependency(name string, partial bool) report.Severity {
	known := gpulib.Of(name)
	switch {
	case known.OnRequest(), words.ContainsAny(name, "nvshmem", "libnccl_", "aotriton"),
		strings.Contains(name, "libtorch_cuda_linalg"): // its only kernels are MAGMA's, and torch prefers cuSOLVER
		return report.Note
	case known.Component == "cuDNN" || partial && known.Product != 0:
		return report.Warning
	}
	return report.Error
}

// targets returns the architectures of one kind that a file has code for.
func targets(code *gpucode.Code, kind gpucode.Kind) (archs []string) {
	for _, target := range code.Targets() {
		if target.Kind == kind {
			archs = append(archs, target.Arch)
		}
	}
	return archs
}

// CompiledFor says what a file has code for, or "".
func CompiledFor(c *rules.Case, file string, api report.API) string {
	code, err := c.Machine.Code(file)
	if err != nil {
		return ""
	}
	return describeTargets(code, api)
}

func describeTargets(code *gpucode.Code, api report.API) string {
	var parts []string
	add := func(label string, kind gpucode.Kind) {
		if archs := targets(code, kind); len(archs) > 0 {
			parts = append(parts, label+" for "+strings.Join(archs, ", "))
		}
	}
	if api == report.ROCm {
		add("code", gpucode.AMDGPU)
	} else {
		add("code", gpucode.Cubin)
		add("PTX", gpucode.PTX)
	}
	return strings.Join(parts, " and ")
}

// lackingKernels names some of the kernels that cannot run. This alone decompresses device code.
func lackingKernels(c *rules.Case, v Coverage) []string {
	const maxUnits, maxKernels, maxName = 3, 3, 120
	if Severity(c, v) == report.Note {
		return nil
	}
	lines := []string{v.File + " lacks that code for all its kernels"}
	if len(v.Lacking) < v.Needed {
		lines[0] = fmt.Sprintf("%s lacks that code for %d of its %d source files", v.File, len(v.Lacking), v.Needed)
	}
	// The verdict stands without the names.
	units, _ := c.Machine.Kernels(v.File, lists.Take(v.Lacking, maxUnits))
	for _, unit := range units {
		from := ""
		if unit.Source != "" {
			from = " in " + unit.Source
		}
		for _, kernel := range lists.Take(unit.Kernels, maxKernels) {
			lines = append(lines, words.Kernel+words.Clip(kernel, maxName)+from)
		}
		if more := len(unit.Kernels) - maxKernels; more > 0 {
			lines[len(lines)-1] += fmt.Sprintf(", and %d more", more)
		}
	}
	return lines
}

// HasCodeFor reports whether nothing shows that the workload, or the rocBLAS that it would use,
// lacks code that an AMD GPU can run.
func HasCodeFor(c *rules.Case, k *system.Stack, gpu *system.GPU) bool {
	target := processorOf(c.System.AMDTarget(gpu).GFX)
	if gpu.GFX != "" && compat.OverrideSafety(processorOf(gpu.GFX), target) == compat.NeverWorks {
		return false
	}
	fails := func(v Coverage) bool {
		return v.Fit == compat.None && slices.Contains(v.GPUs, gpu) && Severity(c, v) == report.Error
	}
	if slices.ContainsFunc(coverages.Of(c), fails) {
		return false
	}
	for _, library := range c.Libraries() {
		if gpulib.Of(library.Name).Stem == "rocblas" || library == k.Library && c.Route {
			file, _ := c.Machine.Resolve(library.Path) // it was loaded
			_, available := TensileFiles(c.Machine, path.Dir(file))
			return len(available) == 0 || slices.Contains(available, target)
		}
	}
	return true
}
