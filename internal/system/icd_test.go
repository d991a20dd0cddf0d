package system_test

import (
	"path"
	"testing"

	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/report"
)

// FuzzManifests puts the same bytes in every file that registers a driver or dates a toolkit.
func FuzzManifests(f *testing.F) {
	for _, seed := range []string{
		"", "{", "libamdocl64.so\r\n", "CUDA Version 10.2.89", "#define CUDART_VERSION -1", `{"cuda": {"version": "12.4.1"}}`,
		`{"ICD": {"library_path": "../lib/x.so"}, "layers": [{"library_path": "y", "enable_environment": {"A": 1}}]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		r := testkit.EmptyRoot(t)
		for _, name := range []string{
			"/etc/vulkan/icd.d/a.json", "/etc/vulkan/implicit_layer.d/a.json", "/etc/OpenCL/vendors/a.icd",
			"/opt/cuda/bin/nvcc", "/opt/cuda/version.json", "/opt/cuda/version.txt", "/opt/cuda/include/cuda_runtime_api.h",
		} {
			r.Write(name, content)
		}
		m, err := machine.Rooted(r.Dir, nil)
		testkit.Must(t, err)
		defer m.Close()
		s := system.Read(m)
		if toolkits := s.Toolkits(); len(toolkits) != 1 || toolkits[0].Home != "/opt/cuda" {
			t.Errorf("toolkits: %v", toolkits)
		}
		// A Vulkan manifest may rule itself out, by being for 32-bit programs.
		if vulkan, openCL := s.Registry(report.Vulkan), s.Registry(report.OpenCL); len(vulkan.ICDs) > 1 || len(openCL.ICDs) != 1 {
			t.Errorf("registries: %v and %v", vulkan, openCL)
		}
	})
}

func TestOnlyMesaWithNoDeviceIsSoftwareAtBest(t *testing.T) {
	type root = *testkit.Root
	register := func(r root, library string) {
		r.Write("/usr/share/vulkan/icd.d/"+path.Base(library)+".json", `{"ICD": {"library_path": "`+library+`"}}`)
	}
	for name, c := range map[string]struct {
		change func(root)
		want   bool
	}{
		"Mesa alone":            {func(root) {}, true},
		"no driver":             {func(r root) { r.Remove("/usr/share/vulkan/icd.d/*") }, true},
		"a card":                {func(r root) { r.PCI(0x8086, 0x56a0, 0x030000, "i915") }, false},
		"a render node":         {func(r root) { r.Write("/dev/dri/renderD128", "") }, false},
		"no bus to be seen":     {func(r root) { r.Remove("/sys") }, false},
		"a remote GPU's driver": {func(r root) { register(r, "libremote.so") }, false},
		"somebody's own Mesa":   {func(r root) { register(r, "/opt/mesa/libvulkan_virtio.so") }, false},
		"a loader of the user's": {func(r root) {
			r.Place("/opt/lib/libvulkan.so.1", testkit.ELF{Soname: "libvulkan.so.1"})
			r.Env["LD_LIBRARY_PATH"] = "/opt/lib"
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := testkit.NewRoot(t)
			r.Place(testkit.SystemLib+"/libvulkan.so.1", testkit.ELF{Soname: "libvulkan.so.1"})
			register(r, testkit.SystemLib+"/libvulkan_lvp.so")
			register(r, "libvulkan_radeon.so")
			c.change(r)
			m, err := machine.Rooted(r.Dir, r.Environ())
			testkit.Must(t, err)
			defer m.Close()
			s := system.Read(m)
			if got := s.SoftwareAtBest(s.Stack(report.Vulkan, s.Finds("libvulkan.so.1"))); got != c.want {
				t.Errorf("got %v", got)
			}
		})
	}
}
