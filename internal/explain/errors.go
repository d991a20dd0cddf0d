package explain

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuready/gpuready/internal/errcode"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// An errorStyle is how programs write one API's errors.
type errorStyle struct {
	title string
	api   report.API
	// tables are searched for a number in this order.
	tables []errcode.API
	// leads come before a number, and before a text that other software has too.
	leads []string
}

var errorStyles = [...]errorStyle{
	{"CUDA", report.CUDA, []errcode.API{errcode.CUDARuntime, errcode.CUDADriver}, []string{
		"cuda error", "cudaerror", "cudaerror_t", "cuda_error", "curesult", "cuda failure", "cuda failed",
		"cuda runtime error", "cuda driver error", "cuda driver api error", "cuinit", "cudagetdevicecount",
		"cudevicegetcount", "cudasetdevice", "cudamalloc", "cuda driver library init failure",
		"cudart init failure", "initialize cuda", "cudaapierror", "cuda initialization failure",
	}},
	{"HIP", report.ROCm, []errcode.API{errcode.HIP}, []string{
		"hip error", "hiperror", "hiperror_t", "hip failure", "rocm error", "hipinit", "hipgetdevicecount",
		"hipmalloc", "initialize rocm",
	}},
	{"Vulkan", report.Vulkan, []errcode.API{errcode.Vulkan}, []string{
		"vulkan error", "vkresult", "vkcreateinstance", "vkcreatedevice", "vkenumeratephysicaldevices",
		"vkqueuesubmit", "vkallocatememory",
	}},
	{"OpenCL", report.OpenCL, []errcode.API{errcode.OpenCL}, []string{
		"opencl error", "clgetplatformids", "clgetdeviceids", "clcreatecontext", "clbuildprogram", "clcreatebuffer",
		"clenqueuendrangekernel",
	}},
	{"NVML", report.CUDA, []errcode.API{errcode.NVML}, []string{
		"nvml error", "nvmlerror", "nvmlinit", "nvmlinit_v2", "initialize nvml", "nvmlreturn_t",
		"device handle for",
	}},
	{"NVRTC", report.CUDA, []errcode.API{errcode.NVRTC}, []string{"nvrtc error", "nvrtc_error"}},
	{"cuBLAS", report.CUDA, []errcode.API{errcode.CuBLAS}, []string{"cublas error", "cublas failure"}},
	{"cuDNN", report.CUDA, []errcode.API{errcode.CuDNN}, []string{"cudnn error", "cudnn failure"}},
	{"HSA", report.ROCm, []errcode.API{errcode.HSA}, []string{"hsa error", "hsa_init", "rocminfo.cc. call"}},
	{"Level Zero", report.LevelZero, []errcode.API{errcode.LevelZero}, []string{"level zero error", "zeinit"}},
}

// errorWordings has every error by its name, its number and its text.
func errorWordings() (all []Wording) {
	codes := errcode.All()
	for i := range errorStyles {
		style := &errorStyles[i]
		all = append(all, Wording{Phrases: style.leads, Read: style.readNumber})
		for _, code := range codes {
			if !slices.Contains(style.tables, code.API) {
				continue
			}
			byName := Wording{Phrases: spellings(code), Unless: asIdentifier(code.Name), code: &apiError{style, code}}
			if code.Name == "VK_INCOMPLETE" { // anywhere else it only asks for a larger array
				byName.With = []string{"physicaldevices"}
			}
			all = append(all, byName)
			if first, _ := style.lookUp(codes, code.Number); code.Text != "" && first == code {
				all = append(all, style.byText(code))
			}
		}
	}
	return all
}

// asIdentifier returns what shows that a line is source code with a name in it, or a compiler's complaint about that.
func asIdentifier(name string) []string {
	name = strings.ToLower(name)
	return []string{
		"declared", "has no attribute", "is not defined", "is undefined", "cannot import name", "in switch", "#define",
		"== " + name, "case " + name,
	}
}

// spellings returns an error's name as C, and the usual bindings, write it.
func spellings(code errcode.Code) []string {
	name := strings.ToLower(code.Name)
	if rest, ok := strings.CutPrefix(name, "vk_error_"); ok { // Vulkan-Hpp and vulkaninfo
		joined := strings.ReplaceAll(rest, "_", "")
		return []string{
			name, "error" + joined, "vk::" + joined + "error", "with error_" + rest, "vkresult: error_" + rest,
			`vkresult is "error_` + rest,
		}
	} else if rest, ok := strings.CutPrefix(name, "nvml_error_"); ok { // pynvml
		return []string{name, "nvmlerror_" + strings.ReplaceAll(rest, "_", "")}
	} else if strings.HasSuffix(name, "_khr") { // PyOpenCL
		return []string{strings.TrimPrefix(name, "cl_")}
	} else if name == "cl_device_not_found" {
		return []string{name, "clgetdeviceids failed: device_not_found"}
	}
	return []string{name}
}

// byText takes a text that CUDA and HIP share as CUDA's, unless the line speaks of HIP.
func (style *errorStyle) byText(code errcode.Code) Wording {
	ofHIP := []string{
		"hip error", "hiperror", "hip failure", "hip runtime", "rocm error", "hipmalloc", "initialize rocm",
	}
	text := strings.ToLower(strings.TrimSuffix(code.Text, "."))
	w := Wording{Phrases: []string{text}, code: &apiError{style, code}}
	switch text {
	case "invalid argument", "out of memory", "initialization error", "operation not permitted",
		"operation not supported", "unknown error", "driver shutting down", "invalid device context",
		"invalid kernel file", "uninitialized", "not supported", "insufficient permissions", "driver not loaded",
		"function not found", "misaligned address", "invalid resource handle", "invalid program counter":
		w.With = style.leads
	case "invalid configuration argument", "system not yet initialized", "named symbol not found",
		"shared object symbol not found", "shared object initialization failed", "hardware stack error",
		"uncorrectable ecc error encountered", "invalid device symbol", "insufficient external power",
		"os call failed or operation not supported on this os", "the launch timed out and was terminated":
		w.ordinary = true
	}
	switch {
	case style.api != report.ROCm:
		w.Unless = ofHIP
	case !strings.Contains(text, "rocm"):
		w.With = ofHIP
	}
	// These tell that an error's text is only a part of another message.
	longer := map[string]string{
		"operation not supported": "on this os",
		"operation not permitted": "stream is capturing",
		"unknown error":           "unknown error (", // TensorFlow's words for any number that it has no name for
	}[text]
	if longer != "" {
		w.Unless = append(w.Unless, longer)
	}
	return w
}

func (style *errorStyle) lookUp(codes []errcode.Code, number int) (errcode.Code, bool) {
	for _, table := range style.tables {
		i := slices.IndexFunc(codes, func(c errcode.Code) bool { return c.API == table && c.Number == number })
		if i >= 0 {
			return codes[i], true
		}
	}
	return errcode.Code{}, false
}

// readNumber takes the number after "CUDA error", or after the name of a call that is said to have failed.
func (style *errorStyle) readNumber(p *Passage) *Reading {
	const (
		filler = `(?:[ :=(),#\['"]|error|err|code|failed|failure|with|returned|returns|status|result|number|unknown)*`
		// Below this, a number after a call is more likely a device's, or a count of them.
		leastPlainError = 34
	)
	failure := []string{"err", "fail", "return", "result", "status", "code"}
	lead, rest := p.folded[p.at:p.after], p.folded[p.after:p.end]
	if p.at > p.start && words.IsAlphanumeric(p.folded[p.at-1]) && lead[0] == 'h' { // "chip error"
		return nil
	}
	isCall := !hasAny(lead, failure...)
	if isCall && bytes.HasPrefix(rest, []byte("(")) && !bytes.HasPrefix(rest, []byte("(-")) {
		_, rest, _ = bytes.Cut(rest, []byte(")")) // its arguments
	}
	match := p.Pattern(`^(` + filler + `)(-?\d+|0x[\da-f]+)(?:$|[^\w.]|\.$|\.\s)`).FindSubmatch(rest)
	if match == nil {
		return nil
	}
	number := numberOf(string(match[2]))
	mayBeArgument := number >= 0 && (number < leastPlainError || bytes.HasSuffix(lead, []byte("malloc")))
	if isCall && mayBeArgument && !hasAny(match[1], failure...) {
		return nil
	}
	return style.byNumber(p, number)
}

// numberOf reads a decimal or hexadecimal number. One that is too large is in no table.
func numberOf(text string) int {
	base := 10
	if digits, ok := strings.CutPrefix(text, "0x"); ok {
		text, base = digits, 16
	}
	number, _ := strconv.ParseInt(text, base, 0)
	return int(number)
}

func (style *errorStyle) byNumber(p *Passage, number int) *Reading {
	code, known := style.lookUp(errcode.All(), number)
	if !known {
		return nil
	}
	return apiError{style, code}.reading(p)
}

// bareNumber reads a whole text such as "vulkan -9". Without its API, a number must be one that only a GPU's error is
// known by.
func (p *Passage) bareNumber(text string) *Reading {
	match := p.Pattern(`^([a-z]+?)?? ?(?:error)?[ :]*(?:code )?(-?\d+|0x[\da-f]+)$`).FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	title, number := match[1], numberOf(match[2])
	switch {
	case title == "rocm":
		title = "hip"
	case title == "" && number == -1001:
		title = "opencl"
	case title == "" && slices.Contains([]int{35, 209, 222, 802, 803, 804}, number):
		title = "cuda"
	}
	for i := range errorStyles {
		if strings.EqualFold(errorStyles[i].title, title) {
			return errorStyles[i].byNumber(p, number)
		}
	}
	return nil
}

// An apiError is a row of the vendors' tables.
type apiError struct {
	style *errorStyle
	errcode.Code
}

func (e apiError) reading(p *Passage) *Reading {
	const uninitialised = 3
	meaning := senseOf(e.Code)
	if e.Number == uninitialised && (e.API == errcode.CUDARuntime || e.API == errcode.CUDADriver) {
		meaning = p.senseOfUninitialised()
	}
	r := meaning.Reading()
	name := strings.TrimSuffix(e.Name+", "+strings.TrimSuffix(e.Text, "."), ", ")
	r.Message = fmt.Sprintf("%s error %d (%s): %s", e.style.title, e.Number, name, meaning.Says)
	r.API, r.Particulars.Error, r.Particulars.Number = e.style.api, e.Name, e.Number
	r.Depth = max(r.Depth, Numbered)
	return r
}
