package system

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/report"
)

// ProgramFiles returns the folder where Windows' installers put 64-bit software.
func (s *System) ProgramFiles() string {
	return s.Machine.Abs(cmp.Or(s.Machine.Getenv("ProgramFiles"), "C:/Program Files"))
}

// WindowsHomes returns the folders in which a toolkit may be installed, besides those of its pointers.
func (s *System) WindowsHomes(api report.API) []string {
	m, toolkit := s.Machine, &gpuapi.Of(api).Toolkit
	homes := m.Below(s.ProgramFiles(), toolkit.WindowsPlace)
	for _, home := range m.Variables(toolkit.WindowsVariables) {
		if m.IsAbs(home) {
			homes = append(homes, m.Abs(home))
		}
	}
	if conda := m.Getenv("CONDA_PREFIX"); conda != "" {
		homes = append(homes, m.Abs(conda)+"/Library")
	}
	// Applications ship the runtime in a bin of their own, and no headers.
	for _, dir := range m.SplitList(m.Getenv("PATH")) {
		if home := path.Dir(strings.TrimSuffix(m.Abs(dir), "/x64")); m.IsAbs(dir) && m.IsDir(home+"/include") {
			homes = append(homes, home)
		}
	}
	return homes
}

// dllParts is Parts on Windows, where libcudart.so.12 is bin/cudart64_12.dll, and from CUDA 13 in bin/x64.
func (s *System) dllParts(t *Toolkit, pattern string) []string {
	stem, _, _ := strings.Cut(strings.TrimPrefix(pattern, "lib"), ".so")
	var files []string
	for _, dir := range [...]string{"bin", "bin/x64", "nvvm/bin", "nvvm/bin/x64"} {
		for _, file := range s.Machine.Below(t.Home, dir+"/*.dll") {
			known := gpulib.Of(file)
			if strings.EqualFold(known.Stem, stem) || strings.EqualFold(path.Base(file), pattern) {
				files = append(files, file)
			}
		}
	}
	return files
}

// DriverHIP returns the name of the newest HIP runtime that AMD's display driver has installed.
func (s *System) DriverHIP() string {
	numbered := s.Machine.Below(s.Loader.DefaultFolders()[0], "amdhip64_*.dll")
	files := append([]string{gpuapi.Of(report.ROCm).Entry.Windows}, numbered...)
	return path.Base(slices.MaxFunc(files, func(a, b string) int {
		return gpulib.Of(a).Version.Compare(gpulib.Of(b).Version)
	}))
}
