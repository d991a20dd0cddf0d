//go:build linux

package gpuready_test

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/report"
)

// A cacheCase runs on an application whose files are old enough to be cached.
type cacheCase struct {
	name string
	// ship, if it is set, adds to an application that has a CPU backend.
	ship func(a application)
	test func(t *testing.T, a application)
}

func TestCache(t *testing.T) {
	var drivers *testkit.Root
	cases := append(changesThatMiss(), []cacheCase{
		{"a hit runs nothing", shipGPU, func(t *testing.T, a application) {
			t.Setenv("UNRELATED", "1")
			first := a.pick(gpuready.PickOptions{})
			t.Setenv("UNRELATED", "2")
			first.Cached = true
			if second := a.pick(gpuready.PickOptions{Probing: gpuready.Probing{Progress: func(step string) { t.Error(step) }}}); show(second) != show(first) {
				t.Errorf("got  %s\nwant %s", show(second), show(first))
			}
			if a.prove(gpuready.PickOptions{}).Cached || a.pick(gpuready.PickOptions{Probing: gpuready.Probing{Off: true}}).Cached {
				t.Error("the cache was used although it or probing is off")
			}
		}},
		{"no timeout is stored", shipGPU, storesNothing(gpuready.PickOptions{Probing: gpuready.Probing{Timeout: time.Microsecond}})},
		{"no busy device is stored", func(a application) { a.addCUDA("", testkit.GGML{Fault: testkit.Taken}) }, storesNothing(gpuready.PickOptions{})},
		{"no failed driver is stored", func(a application) {
			a.add("/libggml-cuda.so", testkit.GGML{API: "cuda"}, testkit.CUDADriver{Version: 12040, InitError: 999}.ELF())
		}, storesNothing(gpuready.PickOptions{})},
		{"a Vulkan loader with no driver is stored, until one is registered", func(a application) {
			a.add("/libggml-vulkan.so", testkit.GGML{API: "vulkan"}, testkit.VulkanDriver{InitError: -9}.ELF())
		}, func(t *testing.T, a application) {
			t.Setenv("VK_DRIVER_FILES", a.Dir+"/icd.json")
			missesAfter("/libggml-cpu.so", func(_ *testing.T, a application) {
				a.Write("/icd.json", `{"file_format_version": "1.0.0", "ICD": {"library_path": "libvulkan_lvp.so"}}`)
			})(t, a)
		}},
		{"a Vulkan driver that does not load is stored, until its library is put back", func(a application) {
			a.add("/libggml-vulkan.so", testkit.GGML{API: "vulkan"}, testkit.VulkanDriver{InitError: -9}.ELF())
			drivers = testkit.EmptyRoot(a.T)
			drivers.Write("/icd.json", `{"file_format_version": "1.0.0", "ICD": {"library_path": "`+drivers.Dir+`/libvulkan_lvp.so"}}`)
		}, func(t *testing.T, a application) {
			t.Setenv("VK_DRIVER_FILES", drivers.Dir+"/icd.json")
			missesAfter("/libggml-cpu.so", func(*testing.T, application) { drivers.Place("/libvulkan_lvp.so", testkit.ELF{}) })(t, a)
		}},
		{"no fresh input is stored", nil, func(t *testing.T, a application) {
			// A pick that was held up for long before its first step may have found the file settled, and is tried again.
			for delay := time.Hour; delay > time.Second; {
				testkit.Must(t, gpuready.Forget())
				start := time.Now()
				began := sync.OnceFunc(func() { delay = time.Since(start) })
				testkit.Must(t, os.Chmod(a.Dir+"/libggml-base.so", 0o755))
				a.pick(gpuready.PickOptions{Probing: gpuready.Probing{Progress: func(string) { began() }}})
				began()
			}
			if stored := entries(t); len(stored) > 0 {
				t.Errorf("stored %q", stored)
			}
		}},
		{"damaged", nil, testDamagedCache},
		{"cannot be written", nil, func(t *testing.T, a application) {
			for _, dir := range []string{"/proc/self", os.DevNull} { // even root can make nothing there
				t.Setenv("GPUREADY_CACHE", dir)
				storesNothing(gpuready.PickOptions{})(t, a)
				wantComputed(t, a.pick(gpuready.PickOptions{}), "libggml-cpu.so")
			}
		}},
		{"raced", nil, testRacedCache},
	}...)

	applications := make([]application, len(cases))
	for i, c := range cases {
		if applications[i] = newApplication(t); c.ship != nil {
			c.ship(applications[i])
		}
	}
	time.Sleep(2100 * time.Millisecond)
	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("GPUREADY_CACHE", t.TempDir())
			applications[i].T = t
			c.test(t, applications[i])
		})
	}
}

func shipGPU(a application) { a.addCUDA("/gpu", testkit.GGML{}) }

func changesThatMiss() []cacheCase {
	var elsewhere *testkit.Root
	return []cacheCase{
		{"a file of the same size and mtime", shipGPU, missesAfter("libggml-cpu.so", func(t *testing.T, a application) {
			name := a.Dir + "/gpu/libggml-cuda.so"
			before, err := os.Stat(name)
			testkit.Must(t, err)
			testkit.Must(t, os.WriteFile(name, bytes.Repeat([]byte{'x'}, int(before.Size())), 0))
			testkit.Must(t, os.Chtimes(name, before.ModTime(), before.ModTime()))
		})},
		{"a new backend", nil, missesAfter("libggml-cuda.so", func(_ *testing.T, a application) { shipGPU(a) })},
		{"a library where one was missed", func(a application) {
			elsewhere = testkit.EmptyRoot(a.T)
			backend := testkit.GGML{API: "cpu", Score: 2}.ELF()
			backend.Needs, backend.RunPath = append(backend.Needs, "libextra.so"), "$ORIGIN:$ORIGIN/../"+filepath.Base(elsewhere.Dir)
			a.Place("/libggml-cpu-better.so", backend)
		}, missesAfter("better.so", func(*testing.T, application) { elsewhere.Place("/libextra.so", testkit.ELF{Soname: "libextra.so"}) })},
		{"another driver", shipGPU, missesAfter("libggml-cpu.so", func(_ *testing.T, a application) { a.Place("/gpu/libcuda.so.1", cudaDriver(0)) })},
		{"a new Vulkan driver's manifest", func(a application) {
			a.add("/libggml-vulkan.so", testkit.GGML{API: "vulkan"}, testkit.VulkanDriver{Devices: []testkit.DriverDevice{rasteriser}}.ELF())
		}, func(t *testing.T, a application) {
			data := testkit.EmptyRoot(t)
			t.Setenv("XDG_DATA_HOME", data.Dir)
			missesAfter("libggml-cpu.so", func(*testing.T, application) { data.Write("/vulkan/icd.d/new.json", "{}") })(t, a)
		}},
		{"a relevant variable", nil, missesAfter("libggml-cpu.so", func(t *testing.T, _ application) { t.Setenv("CUDA_VISIBLE_DEVICES", "7") })},
		{"Forget", nil, missesAfter("libggml-cpu.so", func(t *testing.T, _ application) { testkit.Must(t, gpuready.Forget()) })},
		{"other options", shipGPU, func(t *testing.T, a application) {
			fill(t, a)
			cpu := []report.API{report.CPU}
			for _, options := range []gpuready.PickOptions{{Backend: report.CPU}, {Prefer: cpu}, {Exclude: cpu}, {MinMemory: 1 << 40}, {Probing: gpuready.Probing{Timeout: time.Minute}}} {
				if a.pick(options).Cached {
					t.Errorf("%+v was answered from the cache", options)
				}
			}
		}},
	}
}

func entries(t *testing.T) []string {
	names, err := filepath.Glob(os.Getenv("GPUREADY_CACHE") + "/proofs/*")
	testkit.Must(t, err)
	return names
}

// fill picks until the cache answers, which must be the second time.
func fill(t *testing.T, a application) {
	t.Helper()
	if first, second := a.pick(gpuready.PickOptions{}), a.pick(gpuready.PickOptions{}); first.Cached || !second.Cached {
		t.Fatalf("cached: %t and then %t: %s", first.Cached, second.Cached, show(second))
	}
}

func missesAfter(selected string, change func(*testing.T, application)) func(*testing.T, application) {
	return func(t *testing.T, a application) {
		fill(t, a)
		change(t, a)
		answer := a.pick(gpuready.PickOptions{})
		if wantComputed(t, answer, selected); answer.Cached {
			t.Error("the cache answered")
		}
	}
}

func storesNothing(options gpuready.PickOptions) func(*testing.T, application) {
	return func(t *testing.T, a application) {
		a.pick(options)
		if stored := entries(t); len(stored) > 0 || a.pick(options).Cached {
			t.Errorf("stored %q", stored)
		}
	}
}

func testDamagedCache(t *testing.T, a application) {
	fill(t, a)
	entry := entries(t)[0]
	sound, err := os.ReadFile(entry)
	testkit.Must(t, err)
	for _, damaged := range [][]byte{nil, sound[:len(sound)/2], bytes.ReplaceAll(sound, []byte("libggml-cpu"), []byte("libggml-bad"))} {
		testkit.Must(t, os.WriteFile(entry, damaged, 0))
		fill(t, a)
	}
	testkit.Must(t, os.Chmod(entry, 0o666)) // anyone could have written it
	fill(t, a)
}

func testRacedCache(t *testing.T, a application) {
	answers := make([]*report.Pick, 50)
	var racers sync.WaitGroup
	for i := range answers {
		racers.Go(func() { answers[i] = pickAsApplication(t, a.Dir) })
	}
	racers.Wait()
	for _, answer := range answers {
		wantComputed(t, answer, "libggml-cpu.so")
	}
	if stored := entries(t); len(stored) != 1 || !pickAsApplication(t, a.Dir).Cached {
		t.Errorf("want one entry that answers, got %q", stored)
	}
}
