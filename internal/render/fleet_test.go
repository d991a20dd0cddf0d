package render_test

import (
	"strings"
	"testing"

	"github.com/gpuready/gpuready/internal/render"
	"github.com/gpuready/gpuready/report"
)

func TestANodeWithNoGPUIsNotPlainlyOK(t *testing.T) {
	r := &report.Fleet{Summary: report.Summary{Verdict: report.OK}, Nodes: make([]report.Node, 3), Groups: []report.Group{
		{Verdict: report.OK, Nodes: []string{"a", "b"}, Machine: report.Machine{GPUs: []report.Device{{Name: "H100"}}}},
		{Verdict: report.OK, Nodes: []string{"login"}},
	}}
	for _, page := range []string{render.Fleet(r, render.Style{}), render.FleetHTML(r, render.Style{})} {
		if strings.Count(page, " only for work on the CPU") != 1 || !strings.Contains(page, "3 of 3 nodes ok, 1 of them with no GPU") {
			t.Error(page)
		}
	}
}

func TestAChainThatIsTooWideIsWrapped(t *testing.T) {
	r := &report.Run{Causes: []report.Finding{{Code: "x", Severity: report.Error, Message: "m", Evidence: []string{
		"app             /opt/app",
		"└─ libjit.so.1  /usr/local/cuda-12.1/lib64  via LD_LIBRARY_PATH, lacks jitComplete_12_4",
	}}}}
	const want = `
  app             /opt/app
  └─ libjit.so.1  /usr/local/cuda-12.1/lib64  via LD_LIBRARY_PATH, lacks
                                              jitComplete_12_4
`
	if page := render.RunCauses(r, "h", render.Style{Width: 80}); !strings.HasSuffix(page, want) {
		t.Error(page)
	}
}
