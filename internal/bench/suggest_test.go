//go:build bench

package bench_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/internal/testkit/wheelindex"
	"github.com/gpuready/gpuready/suggest"
)

// BenchmarkSuggest serves the real wheels of each set on the loopback interface.
func BenchmarkSuggest(b *testing.B) {
	program := build(b, "cmd/gpuready")
	b.Setenv("PATH", testkit.Specimen(b, "uv")+"/bin:"+os.Getenv("PATH"))
	for _, c := range []struct{ wish, pinned string }{{"torch", "torch==2.16.0"}, {"jax", "jax[cuda13]==0.10.2"}} {
		b.Run(c.wish, func(b *testing.B) {
			index, home := wheelindex.New(b), b.TempDir()
			testkit.Run(b, "uv", "venv", "--seed", "--python", "/usr/bin/python3.11", home+"/pip")
			testkit.Run(b, home+"/pip/bin/pip", "download", "--no-cache-dir", "--dest", index.Dir, c.pinned)
			files, err := os.ReadDir(index.Dir)
			testkit.Must(b, err)
			for _, file := range files {
				index.List(file.Name(), false)
			}
			prefix := home + "/env"
			create := "uv venv --clear --python /usr/bin/python3.11 "
			testkit.Run(b, "sh", "-c", create+prefix)
			b.Setenv("UV_DEFAULT_INDEX", index.URL)
			b.Setenv("UV_CACHE_DIR", home+"/cache")
			args := []string{"suggest", c.wish, "--python", prefix, "--gpu", "H100", "--driver", "580"}
			options := suggest.Options{Packages: []string{c.wish}, Target: suggest.Target{
				Python: prefix, Machine: gpuready.Machine{GPUs: []string{"H100"}, Driver: "580"},
			}}
			b.Run("first/install-and-doctor", func(b *testing.B) {
				b.Setenv("UV_NO_CACHE", "1")
				options := options
				options.NoCache = true
				sent := map[string]int64{}
				counting := func(who string, run runner) runner {
					return func() sample {
						index.Sent.Store(0)
						defer func() { sent[who] = index.Sent.Load() }()
						return run()
					}
				}
				other := home + "/installed"
				race{
					counting("ours", command(b, 0, program, append(args, "--no-cache")...)), call(b, suggest.Install, options),
					counting("peer", command(b, 0, "sh", "-c", create+other+" && uv pip install --python "+other+" '"+
						c.pinned+"' && "+program+" doctor --gpu H100 --driver 580 --python "+other)),
				}.run(b)
				b.ReportMetric(100*float64(sent["ours"])/float64(sent["peer"]), "%-of-bytes")
			})
			b.Run("again/dry-run", race{
				command(b, 0, program, args...), call(b, suggest.Install, options),
				command(b, 0, "uv", "pip", "install", "--dry-run", "--python", prefix, c.pinned),
			}.run)
		})
	}
}

// BenchmarkLockFiles checks a usual number of packages, and ten times as many. Each has 50 modules, and every tenth a
// library with device code. A lock lists 20 wheels of each.
func BenchmarkLockFiles(b *testing.B) {
	const usual, tags = 200, "cp311-abi3-manylinux_2_17_x86_64"
	program, index := build(b, "cmd/gpuready"), wheelindex.New(b)
	kernels := testkit.ELF{Sections: map[string][]byte{".nv_fatbin": testkit.Fatbin{Cubins: "90"}.Bytes(b)}}.Member(b, "")
	kinds := []struct {
		name, head string
		entries    []string
	}{
		{name: "uv.lock", head: "version = 1\nmanifest.requirements = [ALL]\n"},
		{name: "pylock.toml", head: "lock-version = '1.0'\n"},
		{name: "pixi.lock", head: "version: 6\nenvironments:\n default:\n  packages:\n   linux-64: &all\n"},
		{name: "requirements.txt"},
	}
	var all []string
	for i := range 10 * usual {
		w := wheelindex.Wheel{Name: fmt.Sprint("p", i), Version: "1", Tags: tags}
		for j := range 50 {
			w.Members = append(w.Members, testkit.Member{Name: fmt.Sprintf("%s/module%d.py", w.Name, j)})
		}
		if kernels.Name = w.Name + "/core.abi3.so"; i%10 == 0 {
			w.Members = append(w.Members, kernels)
		}
		all = append(all, fmt.Sprintf("{name = %q}", w.Name))
		edges := ""
		if i > 0 { // those before it, so that any start of the list is whole
			w.Requires = []string{fmt.Sprint("p", i/2), fmt.Sprint("p", i/3)}
			edges = fmt.Sprintf("{name = %q}, {name = %q}", w.Requires[0], w.Requires[1])
		}
		address, hash := index.Add(w), fmt.Sprintf("%064d", i)
		wheels := func(format string) (text string) {
			for minor := 11; minor < 31; minor++ {
				text += fmt.Sprintf(format, strings.Replace(address, "cp311", fmt.Sprint("cp3", minor), 1), hash)
			}
			return fmt.Sprintf("name = %q\nversion = '1'\nwheels = [\n%s]\n", w.Name, text)
		}
		for k, entry := range []string{
			"[[package]]\ndependencies = [" + edges + "]\n" + wheels("{url = %q, hash = 'sha256:%s'},\n"),
			"[[packages]]\n" + wheels("{url = %q, hashes = {sha256 = %q}},\n"),
			fmt.Sprintf("   - {pypi: %q, sha256: %q}\n", address, hash), w.Name + "==1\n",
		} {
			kinds[k].entries = append(kinds[k].entries, entry)
		}
	}
	b.Setenv("PIP_INDEX_URL", index.URL)
	for _, kind := range kinds {
		check := func(count int) runner {
			file := b.TempDir() + "/" + kind.name
			text := strings.Replace(kind.head, "ALL", strings.Join(all[:count], ", "), 1) +
				strings.Join(kind.entries[:count], "")
			if kind.name == "pixi.lock" {
				text += "packages: *all\n"
			}
			testkit.Must(b, os.WriteFile(file, []byte(text), 0o644))
			return command(b, 0, program, "check", file, "--python", "3.11", "--gpu", "H100")
		}
		b.Run(kind.name+"/usual", race{command: check(usual)}.run)
		b.Run(kind.name+"/10x", race{command: check(10 * usual), peer: check(usual)}.run)
	}
}
