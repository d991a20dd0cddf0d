package image_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/engine/doctor"
	"github.com/gpuready/gpuready/internal/gpuname"
	"github.com/gpuready/gpuready/internal/image"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/testkit"
)

type member = testkit.Member

func expectError(t *testing.T, ref, want string) {
	t.Helper()
	if _, err := start(t, ref); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want an error with %q", ref, err, want)
	}
}

func TestLayersApplyInOrder(t *testing.T) {
	l, large := testkit.NewLayout(t), strings.Repeat("x", 2<<20)
	m := started(t, l.Of(testkit.Image{Layers: []testkit.Blob{
		l.Layer(testkit.Gzip(t, testkit.Tar(t,
			member{Name: "usr/lib/kept", Content: "first"}, member{Name: "lib", Link: "usr/lib"}, member{Name: "gone/below", Content: "x"},
			member{Name: "opaque/old", Content: "x"}, member{Name: "out", Link: "../../../etc"}, member{Name: "large", Content: large},
		))),
		l.Layer(testkit.Zstd(testkit.Tar(t,
			member{Name: ".wh.gone"}, member{Name: "opaque/new", Content: "new"}, member{Name: "opaque/.wh..wh..opq"},
			member{Name: "hard", HardLink: "lib/kept"}, member{Name: "lib/added", Content: "through a link"},
		))),
		l.Layer(testkit.Tar(t)),
		l.Layer(strings.TrimSuffix(testkit.Tar(t, member{Name: "usr/lib/kept", Content: "second"}, member{Name: "a.py", Content: "source"}), string(make([]byte, 1024)))),
	}}))
	for name, want := range map[string]string{
		"/lib/kept": "second", "/hard": "first", "/opaque/new": "new", "/usr/lib/added": "through a link", "/a.py": "source", "/large": large,
	} {
		if got := m.Text(name); got != want {
			t.Errorf("%s holds %.20q, want %.20q", name, got, want)
		}
	}
	for _, name := range []string{"/gone", "/.wh.gone", "/opaque/old", "/out/os-release", "/etc/os-release"} {
		if m.Exists(name) {
			t.Errorf("%s exists", name)
		}
	}
}

func TestSettingsCount(t *testing.T) {
	l := testkit.NewLayout(t)
	r := testkit.EmptyRoot(t)
	r.Write("/etc/passwd", "root:x:0:0::/root:/bin/sh\napp:x:61234:61234::/home/app:/bin/sh\n")
	r.Write("/etc/group", "video:x:44:other,app\n")
	r.Write("/root/secret", "x")
	testkit.Must(t, os.Chmod(r.Dir+"/root", 0o700))
	settings := testkit.Image{Env: []string{"A=b"}, User: "app", WorkingDir: "/srv", Layers: []testkit.Blob{l.System(r)}}
	m := started(t, l.Of(settings))
	if got := fmt.Sprintln(m.User, m.Dir, m.Getenv("A"), m.Getenv("HOME")); got != "{61234 [61234 44]} /srv b /home/app\n" {
		t.Errorf("got %s", got)
	}
	if _, err := m.ReadFile("/root/secret"); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("the user reads root's files: %v", err)
	}
	settings.User = "nobody"
	expectError(t, l.Of(settings), "nobody is not in its /etc/passwd")
	settings.User = "app:render"
	expectError(t, l.Of(settings), "render is not in its /etc/group")
}

// marked stores an image whose file /mark holds its processor.
func marked(l testkit.Layout, arch string) testkit.Blob {
	return l.Manifest(testkit.Image{Arch: arch, Layers: []testkit.Blob{l.Layer(testkit.Gzip(l.T, testkit.Tar(l.T, member{Name: "mark", Content: arch})))}})
}

func TestEveryFormGivesTheHostsPlatform(t *testing.T) {
	l := testkit.NewLayout(t)
	dir := l.Index(marked(l, "arm64"), marked(l, "amd64"))
	for _, ref := range []string{dir, tarred(t, dir), tarred(t, dir, "-z"), serve(t, dir)} {
		if got := started(t, ref).Text("/mark"); got != "amd64" {
			t.Errorf("%s gives %q", ref, got)
		}
	}
}

func TestATagChoosesAmongImages(t *testing.T) {
	l := testkit.NewLayout(t)
	first, second := marked(l, "amd64"), marked(l, "arm64")
	first.Annotations = map[string]string{"org.opencontainers.image.ref.name": "one"}
	second.Annotations = map[string]string{"io.containerd.image.name": "example.test/app:two"}
	dir := l.Index(first, second)
	expectError(t, dir, "example.test/app:two and one")
	expectError(t, dir+":three", "no image tagged three")
	if got := started(t, dir+":app:two").Text("/mark"); got != "arm64" {
		t.Errorf("got %q", got)
	}
}

func TestTheOldFormOfDockerSave(t *testing.T) {
	const moreThanIsHeld = 300 << 10
	lower := testkit.Tar(t, member{Name: "mark", Content: "lower"}, member{Name: "padding", Content: strings.Repeat("x", moreThanIsHeld)})
	upper := testkit.Tar(t, member{Name: "mark", Content: "upper"}, member{Name: "more", Content: "more"})
	saved := func(stored string) string {
		return testkit.Tar(t,
			member{Name: "b/layer.tar", Content: testkit.Gzip(t, upper)}, member{Name: "a/layer.tar", Content: stored}, member{Name: "c/layer.tar", Link: "../a/layer.tar"},
			member{Name: "config.json", Content: fmt.Sprintf(`{"os": "linux", "architecture": "amd64", "rootfs": {"diff_ids": ["sha256:%x", "sha256:%x", "sha256:%[1]x"]}}`,
				sha256.Sum256([]byte(lower)), sha256.Sum256([]byte(upper)))},
			member{Name: "manifest.json", Content: `[{"Config": "config.json", "Layers": ["a/layer.tar", "b/layer.tar", "c/layer.tar"]}]`})
	}
	r := testkit.EmptyRoot(t)
	for _, content := range []string{saved(lower), testkit.Gzip(t, saved(lower))} {
		if m := started(t, r.Dir+r.Write("/saved", content)); m.Text("/mark")+m.Text("/more") != "lowermore" {
			t.Errorf("got %q and %q", m.Text("/mark"), m.Text("/more"))
		}
	}
	expectError(t, r.Dir+r.Write("/changed", saved(strings.Replace(lower, "lower", "LOWER", 1))), "does not have the digest")
	expectError(t, r.Dir+r.Write("/cut", saved(lower)[:moreThanIsHeld]), "cut short")
}

func TestBadImagesGiveClearErrors(t *testing.T) {
	sound := testkit.Tar(t, member{Name: "a", Content: strings.Repeat("abc", 1000)})
	packed := testkit.Gzip(t, sound)
	for want, layer := range map[string]struct{ listed, stored string }{
		"layer 1 of 1: the archive is cut short": {listed: packed[:len(packed)/2]},
		"does not have the digest":               {packed, testkit.Gzip(t, strings.Replace(sound, "abc", "xyz", 1))},
		"leads out":                              {listed: testkit.Tar(t, member{Name: "../a"})},
		"not a file before it":                   {listed: testkit.Tar(t, member{Name: "a", HardLink: "/etc/os-release"})},
		"is damaged":                             {listed: strings.Repeat("no tarball", 100)},
	} {
		l := testkit.NewLayout(t)
		b := l.Layer(layer.listed)
		if layer.stored != "" {
			testkit.Must(t, os.WriteFile(l.File(b), []byte(layer.stored), 0o644))
		}
		expectError(t, l.Of(testkit.Image{Layers: []testkit.Blob{b}}), want)
	}
	l := testkit.NewLayout(t)
	b := l.Layer(sound)
	expectError(t, l.Of(testkit.Image{Layers: slices.Repeat([]testkit.Blob{b}, 1001)}), "more than 1000 layers")
	testkit.Must(t, os.Remove(l.File(b)))
	expectError(t, l.Of(testkit.Image{Layers: []testkit.Blob{b}}), "does not exist")
	expectError(t, t.TempDir(), "not an image")
	expectError(t, l.Dir+"/oci-layout", "not an image")
}

func TestBombsAreRefused(t *testing.T) {
	l := testkit.NewLayout(t)
	zeros := l.Layer(strings.Repeat(testkit.Zstd(string(make([]byte, 16<<20))), 8))
	expectError(t, l.Of(testkit.Image{Layers: slices.Repeat([]testkit.Blob{zeros}, 1000)}), "unpacks to more than 4 GiB")

	r := testkit.EmptyRoot(t)
	r.Write("/index.json", `{"manifests": [`+strings.Repeat("{},", 300_000)+`{}]}`)
	expectError(t, r.Dir, "more than 200000 values")
	r.Write("/index.json", "")
	testkit.Must(t, os.Truncate(r.Dir+"/index.json", 1<<40))
	expectError(t, r.Dir, "larger than 16 MiB")
	expectError(t, tarred(t, r.Dir, "--sparse"), "unpacks to more than 4 GiB")
}

// FuzzImage gives any index, configuration and layer their true digests, so that each is read.
func FuzzImage(f *testing.F) {
	const index = `{"manifests": [{"digest": "MANIFEST", "platform": {"os": "linux", "architecture": "amd64"}}]}`
	layer := testkit.Tar(f, member{Name: "etc/passwd", Content: "app:x:1:1::/:"}, member{Name: "etc/ld.so.conf", Content: "include /*/*"}, member{Name: "usr", Link: "etc"})
	f.Add(index, `{"os": "linux", "architecture": "amd64", "config": {"User": "app:1", "Env": ["NVIDIA_DRIVER_CAPABILITIES=all"], "WorkingDir": "a"}}`, layer)
	f.Add(index, `{"os": "linux"}`, testkit.Gzip(f, layer))
	gpu, err := gpuname.Parse("H100")
	testkit.Must(f, err)
	f.Fuzz(func(t *testing.T, index, config, layer string) {
		l := testkit.NewLayout(t)
		settings, content := l.Layer(config), l.Layer(layer)
		manifest := l.Layer(fmt.Sprintf(`{"config": {"mediaType": "application/vnd.oci.image.config.v1+json", "digest": %q}, "layers": [{"digest": %q}]}`, settings.Digest, content.Digest))
		testkit.Must(t, os.WriteFile(l.Dir+"/index.json", []byte(strings.ReplaceAll(index, "MANIFEST", manifest.Digest)), 0o644))
		host, err := machine.Rooted(t.TempDir(), nil)
		testkit.Must(t, err)
		i := image.New(t.Context(), l.Dir, nil)
		defer i.Close()
		target, err := i.Start(engine.Target{Machine: host, GPUs: []compat.GPU{gpu}}, nil)
		if err != nil {
			return
		}
		if answer, err := doctor.Answer(t.Context(), target, doctor.Request{}); err == nil && answer.Verdict == "" {
			t.Error("no verdict")
		}
	})
}

func TestARegistryTakesTheUsersCredentials(t *testing.T) {
	l := testkit.NewLayout(t)
	ref := serve(t, l.Index(marked(l, "amd64")))
	expectError(t, ref+"0", "has no such image")
	configure(t, "{}")
	expectError(t, ref, "docker login")

	r := testkit.EmptyRoot(t)
	r.Write("/docker-credential-test", fmt.Sprintf("#!/bin/sh\ncat >/dev/null; echo '{\"Username\": %q, \"Secret\": %q}'\n", user, password))
	t.Setenv("PATH", r.Dir+":"+os.Getenv("PATH"))
	configure(t, `{"credsStore": "test"}`)
	if got := started(t, "docker://"+ref).Text("/mark"); got != "amd64" {
		t.Errorf("got %q", got)
	}
}

func TestARegistrysAnswersAreBounded(t *testing.T) {
	configure(t, "{}")
	const index = `{"mediaType": "application/vnd.oci.image.index.v1+json", "manifests": [%s]}`
	for want, answer := range map[string]string{
		"larger than 16 MiB":      fmt.Sprintf(index, strings.Repeat(" ", 16<<20)),
		"more than 200000 values": fmt.Sprintf(index, strings.Repeat("{},", 200_000)+"{}"),
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, answer) // the client may hang up
		}))
		expectError(t, server.Listener.Addr().String()+"/app:1", want)
		server.Close()
	}
}
