//go:build bench

package bench_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/testkit"
)

func BenchmarkVersion(b *testing.B) {
	floor := command(b, 0, build(b, "internal/bench/testdata/floor"))
	for _, name := range []string{"gpuready", "gpuready-pick"} {
		b.Run(name+"/floor", race{command: command(b, 0, build(b, "cmd/"+name), "--version"), peer: floor}.run)
	}
}

func BenchmarkPick(b *testing.B) {
	program, node := build(b, "cmd/gpuready"), testkit.Specimen(b, "node-llama-cpp")
	on := func(dirs []string, status int, noCache bool, peer runner) race {
		args := append([]string{"pick", fmt.Sprint("--no-cache=", noCache)}, dirs...)
		return race{command(b, status, program, args...), call(b, gpuready.Pick, gpuready.PickOptions{Dirs: dirs, NoCache: noCache}), peer}
	}
	script := filepath.Join(b.TempDir(), "load.mjs")
	source := `import {getLlama} from "` + node + `/node_modules/node-llama-cpp/dist/index.js"; await getLlama({build: "never"});`
	testkit.Must(b, os.WriteFile(script, []byte(source), 0o644))

	four, _ := filepath.Glob(node + "/node_modules/@node-llama-cpp/linux-x64*")
	var forty []string
	for range 10 {
		forty = append(forty, b.TempDir())
		testkit.Run(b, "cp", append([]string{"-al", "--target-directory", forty[len(forty)-1]}, four...)...)
	}
	small, floor := build(b, "cmd/gpuready-pick"), command(b, 0, build(b, "internal/bench/testdata/floor"))
	time.Sleep(2 * time.Second) // an answer about files younger than this is not stored
	for _, size := range []struct {
		name string
		dirs []string
	}{{"1-build", four[:1]}, {"4-builds", four}, {"40-builds", forty}} {
		b.Run(size.name+"/uncached/getLlama", on(size.dirs, 0, true, command(b, 0, "node", script)).run)
		b.Run(size.name+"/cached/version", on(size.dirs, 0, false, command(b, 0, program, "--version")).run)
	}
	b.Run("4-builds/cached/no-vulkan-driver/version", func(b *testing.B) {
		b.Setenv("VK_DRIVER_FILES", "/nonexistent")
		on(four, 0, false, command(b, 0, program, "--version")).run(b)
	})
	b.Run("1-build/cached/gpuready-pick/floor", race{command: command(b, 0, small, four[0]), peer: floor}.run)
	b.Run("4-builds/cached/gpuready-pick/floor", race{command: command(b, 0, small, four...), peer: floor}.run)
	// Where there may be a GPU, the driver's start is part of a pick. Mesa's software driver stands for it.
	b.Run("4-builds/uncached/vulkan-driver/getLlama", func(b *testing.B) {
		b.Setenv("LD_LIBRARY_PATH", b.TempDir())
		testkit.Run(b, "cp", testkit.SystemLib+"/libvulkan.so.1", os.Getenv("LD_LIBRARY_PATH"))
		on(four, 0, true, command(b, 0, "node", script)).run(b)
	})
	ollama := testkit.Specimen(b, "ollama")
	b.Run("ollama/discovery", on([]string{ollama + "/lib/ollama"}, anyVerdict, true, ollamaDiscovery(b, ollama)).run)
}

// ollamaDiscovery starts ollama's server on loopback, and returns the time that it logs for finding GPUs.
func ollamaDiscovery(b *testing.B, prefix string) runner {
	logged := regexp.MustCompile(`GPU bootstrap discovery took" duration=(\S+)`)
	return func() sample {
		server := exec.CommandContext(b.Context(), prefix+"/bin/ollama", "serve")
		server.Env = []string{"HOME=" + b.TempDir(), "OLLAMA_HOST=127.0.0.1:0", "OLLAMA_DEBUG=1", "OLLAMA_NO_CLOUD=1"}
		log, err := server.StderrPipe()
		testkit.Must(b, err)
		testkit.Must(b, server.Start())
		defer server.Wait()         //nolint:errcheck // it is killed
		defer server.Process.Kill() //nolint:errcheck // it may have ended
		for lines := bufio.NewScanner(log); lines.Scan(); {
			if match := logged.FindStringSubmatch(lines.Text()); match != nil {
				took, err := time.ParseDuration(match[1])
				testkit.Must(b, err)
				return sample{took: took}
			}
		}
		b.Fatal("ollama logged no discovery time")
		return sample{}
	}
}
