package backend

import (
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/object"
)

// cpuFeatures is in the order of the weights in ggml's score, lightest first
// (ggml/src/ggml-cpu/arch/*/cpu-feats.cpp). Each function returns a constant
// that says whether the build uses the feature. Two have none.
var cpuFeatures = [...]struct{ flag, function string }{
	{"fma", "ggml_cpu_has_fma"},
	{"f16c", "ggml_cpu_has_f16c"},
	{"sse4_2", ""},
	{"bmi2", "ggml_cpu_has_bmi2"},
	{"avx", "ggml_cpu_has_avx"},
	{"avx2", "ggml_cpu_has_avx2"},
	{"avx_vnni", "ggml_cpu_has_avx_vnni"},
	{"avx512f", "ggml_cpu_has_avx512"},
	{"avx512vbmi", "ggml_cpu_has_avx512_vbmi"},
	{"avx512_bf16", "ggml_cpu_has_avx512_bf16"},
	{"avx512_vnni", "ggml_cpu_has_avx512_vnni"},
	{"amx_int8", "ggml_cpu_has_amx_int8"},

	{"asimddp", "ggml_cpu_has_dotprod"},
	{"asimdhp", "ggml_cpu_has_fp16_va"},
	{"sve", "ggml_cpu_has_sve"},
	{"i8mm", "ggml_cpu_has_matmul_int8"},
	{"sve2", ""},
	{"sme", "ggml_cpu_has_sme"},
}

// variants are what ggml's build system compiles for (ggml/src/CMakeLists.txt), and the least that LLamaSharp's AVX
// levels mean. Each has the features of its base, and some more.
var variants = [...]struct {
	name, base string
	more       []string
}{
	{"sse42", "", []string{"sse4_2"}},
	{"avx", "", []string{"avx"}},
	{"avx2", "avx", []string{"f16c", "fma", "avx2"}},
	{"avx512", "avx2", []string{"avx512f"}},
	{"sandybridge", "sse42", []string{"avx"}},
	{"ivybridge", "sandybridge", []string{"f16c"}},
	{"piledriver", "ivybridge", []string{"fma"}},
	{"haswell", "piledriver", []string{"avx2", "bmi2"}},
	{"alderlake", "haswell", []string{"avx_vnni"}},
	{"skylakex", "haswell", []string{"avx512f"}},
	{"cannonlake", "skylakex", []string{"avx512vbmi"}},
	{"cascadelake", "skylakex", []string{"avx512_vnni"}},
	{"cooperlake", "cascadelake", []string{"avx512_bf16"}},
	{"icelake", "cannonlake", []string{"avx512_vnni"}},
	{"zen4", "icelake", []string{"avx512_bf16"}},
	{"sapphirerapids", "zen4", []string{"amx_int8"}},
	{"armv8.2_1", "", []string{"asimddp"}},
	{"armv8.2_2", "armv8.2_1", []string{"asimdhp"}},
	{"armv8.2_3", "armv8.2_2", []string{"sve"}},
	{"armv8.6_1", "armv8.2_3", []string{"i8mm"}},
	{"armv8.6_2", "armv8.6_1", []string{"sve2"}},
	{"armv9.2_1", "armv8.6_1", []string{"sme"}},
	{"armv9.2_2", "armv8.6_2", []string{"sme"}},
	{"apple_m1", "", []string{"asimddp"}},
	{"apple_m2_m3", "apple_m1", []string{"i8mm"}},
	{"apple_m4", "apple_m2_m3", []string{"sme"}},
}

func variantFeatures(name string) []string {
	for _, v := range &variants {
		if v.name == name {
			return append(variantFeatures(v.base), v.more...)
		}
	}
	return nil
}

// features asks the file's content, and the variant's name only where the content is silent.
func features(file *object.File, name string) []string {
	named := variantFeatures(strings.TrimPrefix(name, "cpu-"))
	var used []string
	for _, f := range cpuFeatures {
		value, stated := file.Constant(f.function)
		if value != 0 || !stated && slices.Contains(named, f.flag) {
			used = append(used, f.flag)
		}
	}
	return used
}

// PredictedScore orders CPU backends as ggml_backend_score does on a CPU that has all their features.
func (c *Candidate) PredictedScore() int {
	score := 1
	for weight, f := range cpuFeatures {
		if slices.Contains(c.Features, f.flag) {
			score += 1 << weight
		}
	}
	return score
}

// isAVXLevel reports whether a folder is one of those by which LLamaSharp tells its CPU backends apart.
func isAVXLevel(folder string) bool {
	return slices.Contains([]string{"noavx", "avx", "avx2", "avx512"}, folder)
}
