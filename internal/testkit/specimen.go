// Package testkit builds what the tests ask about: small real ELF files,
// device code, and whole machines in a folder. Only tests import it.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Repository returns the path of a file in this repository.
func Repository(name string) string { return filepath.Join(repository, name) }

// repository is found before any test changes folder. The source's own path would be lost under -trimpath.
var repository = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Specimen returns the folder of a pinned real build, and installs it if it is
// not there yet. Only tests behind the conformance tag may call it.
func Specimen(t testing.TB, name string) string {
	t.Helper()
	return strings.TrimSpace(Run(t, Repository("scripts/specimen"), name))
}

// Run returns a program's standard output, and fails the test if the program fails.
func Run(t testing.TB, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", program, args, err, out, stderr.String())
	}
	return string(out)
}

// NeedsLinux leaves a test to x86-64 Linux, for its tools, its C library or its file system. There nothing is skipped.
func NeedsLinux(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("this test is for x86-64 Linux")
	}
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
