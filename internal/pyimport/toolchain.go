package pyimport

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/system"
)

// A Use is the work for which a package runs the machine's compilers. The zero Use is its own, and vital.
type Use struct {
	// Through is another package that does the work for it, such as "Triton".
	Through string
	// Optional means that it is one feature, which many do without.
	Optional bool
	// Variable, set to Value, is a way round what is lacking, and Effect says how, as in "use its library for 12.1".
	Variable, Value, Effect string
	// Otherwise is another way round, in words.
	Otherwise string
}

// NeedCToolchain notes what is lacking to build an extension of this Python with the compiler in CC, or else with the
// first of some that is on PATH.
func (i Importer) NeedCToolchain(usual ...string) {
	if !i.System.KnowsSoftware() {
		return
	}
	m := i.Machine
	i.needCompiler(CCompiler, "CC", usual)
	var added []string
	for _, variable := range [...]string{"CPATH", "C_INCLUDE_PATH"} {
		added = append(added, m.SplitList(m.Getenv(variable))...)
	}
	// Any other compiler than the distribution's may bring headers of its own.
	if m.Getenv("CC") == "" && m.LookPath(usual[0]) == "/usr/bin/"+usual[0] {
		i.needHeader(CHeaders, "stdio.h", append(added, "/usr/include"))
	}
	if i.Env.Interpreter != "" && i.Env.Version != "" {
		own := path.Join(i.Env.Base, "include/python"+i.Env.Version)
		i.needHeader(PythonHeaders, "Python.h", slices.Concat([]string{own, own + "t", own + "m"}, added))
	}
}

func (i Importer) needCompiler(kind LackKind, variable string, usual []string) {
	if named := strings.Fields(i.Machine.Getenv(variable)); len(named) > 0 {
		usual = named[:1]
	}
	if !slices.ContainsFunc(usual, func(name string) bool { return i.Machine.LookPath(name) != "" }) {
		i.Lack(kind, strings.Join(usual, " or "))
	}
}

func (i Importer) needHeader(kind LackKind, name string, dirs []string) (lacking bool) {
	lacking = lists.All(dirs, func(dir string) bool { return i.isAbsent(path.Join(dir, name)) })
	if lacking {
		i.Lack(kind, name, dirs[0])
	}
	return lacking
}

// isAbsent is false where it cannot be told, as for a file that a snapshot did not record.
func (i Importer) isAbsent(file string) bool {
	_, err := i.Machine.Stat(file)
	return errors.Is(err, fs.ErrNotExist) && !errors.Is(err, machine.ErrUnrecorded)
}

// BuildHome returns the toolkit that torch's builder of extensions takes, as do those that are modelled on it. It does
// not look whether the toolkit is there.
func (i Importer) BuildHome() Home {
	if home := i.FirstVariable("CUDA_HOME", "CUDA_PATH"); home.Dir != "" {
		return home
	}
	if nvcc := i.Machine.LookPath("nvcc"); nvcc != "" {
		return Home{path.Dir(path.Dir(nvcc)), system.ByNVCC}
	}
	return Home{gpuapi.CUDALink, gpuapi.CUDALink}
}

// NVCC returns the compiler of the BuildHome, or "" if it is not there.
func (i Importer) NVCC() string {
	if nvcc := path.Join(i.BuildHome().Dir, "bin/nvcc"); !i.isAbsent(nvcc) {
		return nvcc
	}
	return ""
}

// NeedCUDAToolchain notes what is lacking for ninja to build a library with that nvcc, from a source that includes
// some of the toolkit's headers besides the runtime's.
func (i Importer) NeedCUDAToolchain(headers ...string) {
	if !i.System.KnowsSoftware() || i.OnWindows() {
		return
	}
	home, nvcc := i.BuildHome().Dir, i.NVCC()
	if nvcc == "" {
		i.Lack(NVCC, "nvcc", path.Join(home, "bin"))
		return
	}
	i.Package.Compiler.NVCC = nvcc
	i.needCompiler(CXXCompiler, "CXX", []string{"c++"})
	if !i.FindsProgram("ninja") {
		i.Lack(Program, "ninja")
	}
	// NVIDIA's wheels have the runtime only under its full name, and in lib.
	if lib := path.Join(home, "lib64"); strings.Contains(home, "-packages/nvidia/") && i.isAbsent(lib+"/libcudart.so") {
		i.Lack(ToolkitPart, "libcudart.so", lib)
		return
	}
	m := i.Machine
	dirs := slices.Concat([]string{home + "/include", "/usr/include"}, m.Below(home, "targets/*/include"),
		m.SplitList(m.Getenv("CPATH")), m.SplitList(m.Getenv("CPLUS_INCLUDE_PATH")))
	for _, header := range append([]string{"cuda_runtime.h", "crt/host_config.h"}, headers...) {
		if i.needHeader(ToolkitPart, header, dirs) {
			return
		}
	}
}

// FindsProgram reports whether a program is on PATH once the environment is activated.
func (i Importer) FindsProgram(name string) bool {
	return i.Machine.LookPath(name) != "" || !i.isAbsent(path.Join(i.Env.Prefix, "bin", name))
}
