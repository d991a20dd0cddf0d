package simple

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/testkit"
)

var index = &url.URL{Scheme: "https", Host: "example.com", Path: "/simple/a/"}

func TestLinksStartFromTheBase(t *testing.T) {
	files, err := filesOn([]byte(`<base href="/files/"/><A HREF="a-1%2Bx.zip#sha256=00"/><a href="file:///a">`), false, index)
	want := []File{{Name: "a-1+x.zip", URL: "https://example.com/files/a-1%2Bx.zip", SHA256: "00"}}
	if err != nil || !slices.Equal(files, want) {
		t.Errorf("got %v, %v", files, err)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) *Index {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Open(&fetch.Client{}, Settings{Default: server.URL})
}

func TestAPageThatWasGivenUpIsAskedForAgain(t *testing.T) {
	x := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `<a href="a-1.zip">`) })
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, _ = x.Releases(ended, "a")
	if releases, err := x.Releases(t.Context(), "a"); len(releases) != 1 {
		t.Errorf("got %v, %v", releases, err)
	}
}

func TestLimits(t *testing.T) {
	x := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/announced/" {
			w.Header().Set("Content-Length", fmt.Sprint(maxPage+1))
			return
		}
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<20))
		}
	})
	for _, name := range []string{"announced", "endless"} {
		if _, err := x.Releases(t.Context(), name); !strings.Contains(fmt.Sprint(err), "the limit of 64 MiB") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	archive := testkit.Tar(t, testkit.Member{Name: "a", Content: strings.Repeat("a", 4096)})
	if _, err := sourceIn(strings.NewReader(archive), 2048); !strings.Contains(fmt.Sprint(err), "more than the limit") {
		t.Errorf("got %v", err)
	}
}

func FuzzSource(f *testing.F) {
	f.Add(testkit.Tar(f, testkit.Member{Name: "a/PKG-INFO", Content: "Requires-Dist: b\n"}, testkit.Member{Name: "a/k.cu"},
		testkit.Member{Name: "a/a.egg-info/requires.txt", Content: "b\n[c]\nd"}))
	f.Fuzz(func(_ *testing.T, archive string) { _, _ = sourceIn(strings.NewReader(archive), 1<<20) })
}

// FuzzPages takes its text both for a whole page, and for an address that an index has put on one.
func FuzzPages(f *testing.F) {
	f.Add(`<a href="a-1-py3-none-any.whl#sha256=00" data-requires-python="&gt;=3.9" data-yanked>a</a>`)
	f.Add(`{"files": [{"url": "a.whl", "hashes": {"sha256": "00"}, "yanked": "why", "size": 1}]}`)
	f.Add(`{"files": [{"yanked": {}}, {"yanked": []}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, isJSON := range []bool{false, true} {
			files, _ := filesOn([]byte(text), isJSON, index)
			releasesOf("a", files)
			for _, f := range files {
				if !strings.HasPrefix(f.URL, "http") {
					t.Errorf("a page on the web leads to %s", f.URL)
				}
			}
		}
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00") { // neither format keeps those
			return
		}
		quoted, _ := json.Marshal(text)
		inHTML, _ := filesInHTML([]byte(`<a href="` + html.EscapeString(text) + `">`))
		inJSON, _ := filesInJSON([]byte(`{"files": [{"url": ` + string(quoted) + `}]}`))
		if len(inHTML) != 1 || len(inJSON) != 1 || inHTML[0].URL != text || inJSON[0].URL != text {
			t.Errorf("%q became %v and %v", text, inHTML, inJSON)
		}
	})
}
