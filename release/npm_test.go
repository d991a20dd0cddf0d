//go:build release

package release

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/gpuready/gpuready/internal/testkit"
)

func (c clone) testNpx(t *testing.T) {
	dir := c.inNode(t, "linux").dir
	computes(t, dir+"/node_modules/.bin/gpuready")
	got := shell(t, dir, `
		npx --offline gpuready inspect absent 2>/dev/null || echo "status $?"
		echo piped | npx --offline gpuready run -- cat
		node_modules/.bin/gpuready run -- sh -c 'kill -TERM $$' 2>/dev/null || echo "status $?"`)
	if want := "status 2\npiped\n"; !strings.HasPrefix(got, want) || !strings.HasSuffix(got, "status 143\n") {
		t.Errorf("got %q", got)
	}

	t.Run("types", func(t *testing.T) {
		const program = `import { ask, load, pick, type report } from "gpuready";
void pick("lib", { prefer: ["cuda"] }).then((answer: report.Pick) => load(answer).plan.devices[0]?.memory.toFixed());
void ask("check", ["lib"]).then((answer) => answer.verdict === "fails");
// @ts-expect-error
void pick("lib").then((answer) => answer.selected.path);
// @ts-expect-error
void pick("lib").then((answer) => answer.verdict === "failed");`
		shell(t, dir, `
			echo "$2" | tee typed.mts >typed.cts
			"$1"/release/npm/node_modules/.bin/tsc --strict --noEmit --module node16 typed.mts typed.cts`, string(c), program)
	})

	t.Run("the manual's commands give a whole lock file", func(t *testing.T) {
		got := shell(t, t.TempDir(), `
			export npm_config_cache=$PWD/.npm npm_config_loglevel=silent && echo {} >package.json
			npm install --offline --save-optional "$1"/dist/gpuready-[a-z]*.tgz
			npm install --offline "$1"/dist/gpuready-[0-9]*.tgz
			npm ci --offline && ls node_modules/@gpuready`, string(c))
		if got != "linux-x64\n" {
			t.Errorf("npm installed %q", got)
		}
	})

	t.Run("an add-on needs no koffi", func(t *testing.T) {
		got := shell(t, dir, `rm -r node_modules/koffi && node -e '
			const { load, pickSync } = require("gpuready");
			console.log(typeof load(pickSync(process.argv[1])).addon.LlamaContext);
			try { load(pickSync(process.argv[2])) } catch (error) { console.log(error.message) }' "$1" "$2"`,
			testkit.Specimen(t, "add-on"), testkit.Specimen(t, "ggml-cpu"))
		if !strings.HasPrefix(got, "function\n") || !strings.Contains(got, "npm install koffi") {
			t.Errorf("got %q", got)
		}
	})

	shell(t, dir, "rm -r node_modules/@gpuready")
	cmd := exec.CommandContext(t.Context(), dir+"/node_modules/.bin/gpuready")
	if got, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(got), "@gpuready/linux-x64") {
		t.Errorf("without its program it says %q, with %v", got, cmd.ProcessState)
	}
}
