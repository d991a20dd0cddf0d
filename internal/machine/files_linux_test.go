package machine_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/testkit"
)

func TestLinksStayInsideTheRoot(t *testing.T) {
	r, outside := testkit.EmptyRoot(t), testkit.EmptyRoot(t)
	outer := outside.Dir + outside.Write("/file", "outside")
	r.Write("/file", "inside")
	r.Write("/a/b/deep", "deep")
	r.Link("/absolute", "/file")
	r.Link("/a/climbs", "../../../../file")
	r.Link("/outer", outer)
	r.Link("/relative", "../../../../../../../.."+outer)
	r.Link("/short", "a/b")
	m := open(t, r)
	for name, want := range map[string]string{
		"/absolute": "inside", "/a/climbs": "inside", "/../../file": "inside", "/short/../b/deep": "deep",
		"/outer": "", "/relative": "", "/short/../file": "", "/file/more": "",
	} {
		if data, err := m.ReadFile(name); string(data) != want || errors.Is(err, fs.ErrNotExist) != (want == "") {
			t.Errorf("%s: got %q and %v, want %q", name, data, err, want)
		}
	}
	if got := m.Tidy("/short/../b"); got != "/a/b" {
		t.Errorf("Tidy gave %s", got)
	}
}

func TestLoopsAndPipesAreErrors(t *testing.T) {
	r := testkit.EmptyRoot(t)
	r.Link("/a", "b")
	r.Link("/b", "/a/c")
	testkit.Must(t, syscall.Mkfifo(r.Dir+"/pipe", 0o644))
	m := open(t, r)
	for name, want := range map[string]error{"/a": syscall.ELOOP, "/a/file": syscall.ELOOP, "/pipe": machine.ErrNotRegular, "/": machine.ErrNotRegular} {
		_, readErr := m.ReadFile(name)
		_, objectErr := m.Object(name)
		_, codeErr := m.Code(name)
		if !errors.Is(readErr, want) || !errors.Is(objectErr, want) || !errors.Is(codeErr, want) {
			t.Errorf("%s: got %v, %v and %v, want %v", name, readErr, objectErr, codeErr, want)
		}
	}
	if _, err := m.List("/pipe"); !errors.Is(err, syscall.ENOTDIR) {
		t.Errorf("listing a pipe gave %v", err)
	}
}

func TestWalk(t *testing.T) {
	r := testkit.EmptyRoot(t)
	for _, name := range []string{"/app/lib/one", "/app/lib/unwanted", "/store/two", "/other/three", "/proc/four"} {
		r.Write(name, "")
	}
	for name, target := range map[string]string{"alias": "lib", "broken": "gone", "first": "lib/one", "kernel": "/proc", "out": "/store", "self": ".", "up": ".."} {
		r.Link("/app/"+name, target)
	}
	m, wanted := open(t, r), func(e machine.Entry) bool { return e.Name != "unwanted" }

	names, _, err := m.Walk(t.Context(), []string{"/app", "/app/lib"}, wanted)
	if want := []string{"/app/broken", "/app/first", "/app/lib/one", "/app/out/two"}; err != nil || !slices.Equal(names, want) {
		t.Errorf("got %q and %v, want %q", names, err, want)
	}
	if got, want := m.Distinct(names), []string{"/app/broken", "/app/lib/one", "/app/out/two"}; !slices.Equal(got, want) {
		t.Errorf("Distinct gave %q, want %q", got, want)
	}
	if _, _, err := m.Walk(t.Context(), []string{"/absent"}, wanted); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent folder gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := m.Walk(ctx, []string{"/app"}, wanted); !errors.Is(err, context.Canceled) {
		t.Errorf("an ended context gave %v", err)
	}
}

func TestLinksOnAWindowsDisk(t *testing.T) {
	r := windowsFolder(t, "/Store/file")
	for name, target := range map[string]string{"drive": `c:\store`, "top": "/STORE", "climbs": "../../../store"} {
		r.Link("/links/"+name, target)
		if got, err := open(t, r).Resolve("C:/Links/" + name + "/FILE"); got != "C:/Store/file" {
			t.Errorf("%s leads to %q: %v", name, got, err)
		}
	}
}

func TestAFileThatTurnsIntoAPipeBlocksNothing(t *testing.T) {
	r := testkit.EmptyRoot(t)
	r.Write("/file", "text")
	testkit.Must(t, os.Link(r.Dir+"/file", r.Dir+"/name"))
	testkit.Must(t, syscall.Mkfifo(r.Dir+"/pipe", 0o644))
	ctx, stop := context.WithCancel(t.Context())
	var swapping sync.WaitGroup
	swapping.Go(func() {
		for ctx.Err() == nil {
			if err := unix.Renameat2(unix.AT_FDCWD, r.Dir+"/name", unix.AT_FDCWD, r.Dir+"/pipe", unix.RENAME_EXCHANGE); err != nil {
				t.Error(err)
				return
			}
		}
	})
	defer swapping.Wait()
	defer stop()
	for range 2000 {
		if data, err := open(t, r).ReadFile("/name"); string(data) != "text" && !errors.Is(err, machine.ErrNotRegular) {
			t.Fatalf("got %q and %v", data, err)
		}
	}
}

func TestReadingIsBounded(t *testing.T) {
	r := testkit.EmptyRoot(t)
	testkit.Must(t, os.Truncate(r.Dir+r.Write("/huge", ""), 1<<40))
	r.Write("/small", "text")
	m := open(t, r)
	if _, err := m.ReadFile("/huge"); err == nil || !strings.Contains(err.Error(), "larger than 64 MiB") {
		t.Errorf("a huge file gave %v", err)
	}
	if _, err := m.Head("/huge", 1<<30); err == nil || !strings.Contains(err.Error(), "more than 512 MiB") {
		t.Errorf("a huge part gave %v", err)
	}
	if got := m.Text("/small"); got != "text" {
		t.Errorf("a small file then gave %q", got)
	}
}

func TestLinksInARing(t *testing.T) {
	r := testkit.EmptyRoot(t)
	for i := range 1000 {
		r.Link(fmt.Sprint("/ring/", i), ".")
	}
	m := open(t, r)
	if few, endless := m.Glob("/ring/*/7"), m.Glob("/ring"+strings.Repeat("/*", 20)); len(few) != 1000 || endless != nil {
		t.Errorf("got %d and %d names", len(few), len(endless))
	}
	// The links count alike whether or not the folders on the way were asked about before.
	for depth := range 45 {
		name := "/ring" + strings.Repeat("/0", depth) + "/absent"
		_, stepwise := m.Resolve(name)
		if _, direct := open(t, r).Resolve(name); errors.Is(stepwise, syscall.ELOOP) != (depth > 40) || stepwise.Error() != direct.Error() {
			t.Errorf("%d links give %v and %v", depth, stepwise, direct)
		}
	}
	if _, err := m.Resolve(strings.Repeat("/ring/..", 10_000)); !errors.Is(err, syscall.ENAMETOOLONG) {
		t.Errorf("a long name gave %.80v", err)
	}
}

func TestModesAreThoseOfTheStandardLibrary(t *testing.T) {
	r := testkit.EmptyRoot(t)
	r.Link("/link", "file")
	testkit.Must(t, syscall.Mkfifo(r.Dir+"/pipe", 0o640))
	testkit.Must(t, os.Chmod(r.Dir+r.Write("/file", ""), fs.ModeSetuid|0o751))
	testkit.Must(t, os.Chmod(r.Dir, fs.ModeSetgid|fs.ModeSticky|0o777))
	m := machine.Live(nil)
	for _, name := range []string{r.Dir, r.Dir + "/file", r.Dir + "/link", r.Dir + "/pipe", "/dev/null"} {
		want, err := os.Lstat(name)
		testkit.Must(t, err)
		if got, err := m.Lstat(name); err != nil || got.Mode != want.Mode() {
			t.Errorf("%s: got %v and %v, want %v", name, got.Mode, err, want.Mode())
		}
	}
}

func TestNamesAreCleanedAsByTheStandardLibrary(t *testing.T) {
	m, random := open(t, testkit.EmptyRoot(t)), rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		name := "/"
		for range random.IntN(8) {
			name += []string{"/", ".", "..", "a", ".b"}[random.IntN(5)]
		}
		if got := m.Tidy(name); got != path.Clean(name) {
			t.Fatalf("%q became %q", name, got)
		}
	}
}
