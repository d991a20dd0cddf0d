package main

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/gpuready/gpuready/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata from the command's output")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"gpuready": main}) }

// TestScripts runs testdata/*.txtar. Each script starts with a machine that has
// no GPU in $ROOT, and has these commands besides testscript's own:
//
//	status N PROGRAM ARG...   run a program, which must end with status N
//	nonull FILE [FIELD...]    FILE is one JSON object in which only these fields are null
//	rows N                    the last output fills at most N rows of 100 columns
//	valid FILE TYPE           FILE fits the JSON Schema of that report
//	wheel VERSION TARGETS     put a wheel of cuda12-kernels, with such device code, in the folder wheels
//	machine STEP ARG...       change the machine in $ROOT; see machineSteps
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			root := testkit.NewRoot(env.T().(testing.TB))
			env.Values[rootKey{}] = root
			env.Setenv("ROOT", root.Dir)
			env.Setenv("REPOSITORY", testkit.Repository("."))
			env.Setenv("GPUREADY_CACHE", env.WorkDir+"/cache")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "nonull": noNull, "rows": rows, "valid": valid, "wheel": wheel, "machine": changeMachine},
	})
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("the status is %d, want %s", got, args[0])
	}
}

func rows(ts *testscript.TestScript, _ bool, args []string) {
	most, err := strconv.Atoi(args[0])
	ts.Check(err)
	if got := rowsOf(ts.ReadFile("stdout")); got > most {
		ts.Fatalf("it fills %d rows", got)
	}
}

// rowsOf counts the rows that a text fills on a terminal of 100 columns.
func rowsOf(text string) (n int) {
	for line := range strings.Lines(text) {
		n += max(1, (utf8.RuneCountInString(strings.TrimSuffix(line, "\n"))+99)/100)
	}
	return n
}

func wheel(ts *testscript.TestScript, _ bool, args []string) {
	t, stem := ts.Value(rootKey{}).(*testkit.Root).T, "cuda12_kernels-"+args[0]
	code := testkit.ELF{Sections: map[string][]byte{".nv_fatbin": testkit.Fatbin{Cubins: args[1]}.Bytes(t)}}
	content := testkit.Zip(t, code.Member(t, "kernels/core.abi3.so"),
		testkit.Member{Name: stem + ".dist-info/METADATA", Content: "Version: " + args[0] + "\n"})
	ts.Check(os.WriteFile(ts.MkAbs("wheels/"+stem+"-cp39-abi3-linux_x86_64.whl"), []byte(content), 0o644))
}

func noNull(ts *testscript.TestScript, _ bool, args []string) {
	var object map[string]any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &object))
	if got, want := strings.Join(nulls("", object), " "), strings.Join(args[1:], " "); got != want {
		ts.Fatalf("the null fields are %q, want %q", got, want)
	}
}

func nulls(field string, value any) (found []string) {
	switch value := value.(type) {
	case nil:
		return []string{field}
	case []any:
		for _, item := range value {
			found = append(found, nulls(field, item)...)
		}
	case map[string]any:
		for key, item := range value {
			if field != "env" { // where null unsets a variable
				found = append(found, nulls(key, item)...)
			}
		}
	}
	return found
}
