package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuready/gpuready/report"
)

func TestAChainIsShownFromItsOnlySitePackages(t *testing.T) {
	const first = "liba.so     /venv/site-packages/a"
	for second, want := range map[string]string{
		"└─ libb.so  /home/ada/cuda          via PATH": "liba.so     site-packages/a\n└─ libb.so  ~/cuda  via PATH\n",
		"└─ libb.so  /user/site-packages/b  via RPATH": first + "\n└─ libb.so  /user/site-packages/b  via RPATH\n",
	} {
		p := &page{Style: Style{Home: "/home/ada", Width: 50}}
		if p.evidence([]string{first, second}, ""); p.out.String() != want {
			t.Errorf("got\n%swant\n%s", p.out.String(), want)
		}
	}
}

func TestOneMistakeInManyFilesIsCountedAndLosesNoCommand(t *testing.T) {
	answer := &report.Check{Summary: report.Summary{Verdict: report.Fails}}
	for i := range 30 {
		answer.Findings = append(answer.Findings,
			report.Finding{Code: "symbol-missing", Severity: report.Error, Message: fmt.Sprint("file ", i, " fails")},
			report.Finding{Code: "requires", Severity: report.Note, Supply: &report.Supply{Libraries: []string{fmt.Sprint("lib", i)}}})
	}
	answer.Findings[40].Fixes = []report.Fix{{Text: "mend it", Command: "mend 20"}}
	const want = `GPU      none found

error[symbol-missing]: file 0 fails

error[symbol-missing]: file 1 fails

error[symbol-missing]: file 20 fails
  fix: mend it
    mend 20

error[symbol-missing]: and 27 more of this kind, which -v lists

The machine must supply lib0, lib1, lib2 and 27 more.

fails: 30 errors in 0 files · -v shows more
`
	if got := Check(answer, Style{}); got != want {
		t.Error(got)
	}
	if got := Check(answer, Style{Verbose: true}); strings.Count(got, "error[") != 30 {
		t.Error(got)
	}
}
