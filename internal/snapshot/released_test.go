package snapshot_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/snapshot"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/report"
)

// The file is of a test machine with two GPUs, two toolkits, torch and five builds.
// Commit 04f9841 wrote it and gave these answers. It must never be made again.
func TestAReleasedSnapshotGivesItsFindings(t *testing.T) {
	m := gpuready.Machine{Snapshot: "testdata/released.json"}
	doctor, err := gpuready.Doctor(t.Context(), gpuready.DoctorOptions{Machine: m})
	testkit.Must(t, err)
	expectAnswer(t, doctor.Summary, "ok: warning no-device-code, warning toolkit-gone verified", "torch 2.5.1", "sm_75", "cuda-12.6")

	for build, want := range map[string][]string{
		"fits":   {"ok: "},
		"hopper": {"fails: error no-device-code", "sm_86", "sm_75", "sm_90", "scale(float*)"},
		"old":    {"fails: error library-missing verified", "libcudart.so.11", "/usr/local/cuda-11.8/lib64"},
		"symbol": {"fails: error symbol-missing", "cuNew"},
		"cut":    {"fails: error file-damaged", "cut short: 200 of"},
	} {
		checked, err := gpuready.Check(t.Context(), gpuready.CheckOptions{Paths: []string{"/opt/format1/" + build}, Machine: m})
		testkit.Must(t, err)
		expectAnswer(t, checked.Summary, want[0], want[1:]...)
	}
}

// The release wrote these of test machines, and gave these answers. Each has members that the others lack.
func TestReleasedSnapshotsOfOtherKindsGiveTheirFindings(t *testing.T) {
	for name, want := range map[string][]string{
		"mac":             {"fails: error wrong-processor", "libengine.dylib", "x86_64"},
		"windows":         {"fails: error library-shadowed verified", "cudnn_ops64_9.dll", `C:\old`},
		"windows-format":  {"fails: error wrong-processor", "a.dll"},
		"h100":            {"fails: error ptx-too-new", "PTX 9.1", "580.178.04"},
		"kpack":           {"ok: "},
		"empty-container": {"ok: "},
		"source-file":     {"fails: error no-device-code", "sm_80", ".cu"},
		"damaged-code":    {"fails: error file-damaged", "empty.cubin"},
		"cut":             {"fails: error file-damaged", "15351 of 15352"},
		"cpu-features":    {"fails: error cpu-feature-missing", "avx512f"},
		"python":          {"ok: note no-gpu"},
		"torch-abi":       {"fails: error extension-mismatch", "flash 1.0", "cxx11abi FALSE"},
	} {
		t.Run(name, func(t *testing.T) {
			m := gpuready.Machine{Snapshot: "testdata/" + name + ".json"}
			saved, err := snapshot.Open(m.Snapshot)
			testkit.Must(t, err)
			if len(saved.Paths) == 0 {
				answer, err := gpuready.Doctor(t.Context(), gpuready.DoctorOptions{Machine: m})
				testkit.Must(t, err)
				expectAnswer(t, answer.Summary, want[0], want[1:]...)
				return
			}
			answer, err := gpuready.Check(t.Context(), gpuready.CheckOptions{Paths: saved.Paths, Machine: m})
			testkit.Must(t, err)
			expectAnswer(t, answer.Summary, want[0], want[1:]...)
		})
	}
}

// expectAnswer compares the verdict and the kinds of finding, and looks for some particulars in their text.
func expectAnswer(t *testing.T, answer report.Summary, want string, particulars ...string) {
	t.Helper()
	var kinds []string
	var text strings.Builder
	for _, f := range answer.Findings {
		kind := fmt.Sprintf("%s %s", f.Severity, f.Code)
		if slices.ContainsFunc(f.Fixes, func(fix report.Fix) bool { return fix.Verified }) {
			kind += " verified"
		}
		kinds = append(kinds, kind)
		fmt.Fprintln(&text, f.Message, f.Evidence)
	}
	if got := fmt.Sprintf("%s: %s", answer.Verdict, strings.Join(slices.Compact(kinds), ", ")); got != want {
		t.Errorf("got %q, want %q: %s", got, want, &text)
	}
	for _, particular := range particulars {
		if !strings.Contains(text.String(), particular) {
			t.Errorf("no %q in %s", particular, &text)
		}
	}
}
