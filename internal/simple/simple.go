// Package simple lists a package's files on the indexes that an installer is set to use, by PEP 503 and PEP 691.
package simple

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
)

// An Index stands for all that some settings name. It asks for each page once, and is safe for concurrent use.
type Index struct {
	Settings
	client *fetch.Client
	pages  sync.Map // a URL to its *page
}

// Open gives a client the settings' credentials and certificates.
func Open(client *fetch.Client, settings Settings) *Index {
	client.Use(settings.Network)
	settings.Teach(client)
	return &Index{Settings: settings, client: client}
}

// Teach gives a client only the credentials.
func (s Settings) Teach(client *fetch.Client) {
	for _, address := range slices.Concat(s.URLs(), s.FindLinks, s.logins) {
		client.Learn(address)
	}
}

// Releases returns those of a package, the newest first. A package that no index has has none.
func (x *Index) Releases(ctx context.Context, name string) ([]Release, error) {
	var files []File
	for _, address := range x.URLs() {
		more, err := x.page(ctx, strings.TrimSuffix(address, "/")+"/"+name+"/")
		// An index that is kept in an object store answers 403 for what it does not have.
		denial, denied := errors.AsType[*fetch.Denial](err)
		isAbsent := errors.Is(err, fetch.ErrNotFound) ||
			denied && denial.Status == http.StatusForbidden && len(x.URLs()) > 1
		if err != nil && !isAbsent {
			return nil, err
		}
		if files = append(files, more...); x.Strategy == firstIndex && len(files) > 0 {
			break
		}
	}
	for _, address := range x.FindLinks {
		more, _ := x.page(ctx, address) // an installer passes over one that it cannot read
		files = append(files, more...)
	}
	return releasesOf(name, files), nil
}

// A page is asked for again if whoever first asked for it gave up, since that is no answer for the others.
type page struct {
	mu    sync.Mutex
	known bool
	files []File
	err   error
}

func (x *Index) page(ctx context.Context, address string) ([]File, error) {
	stored, _ := x.pages.LoadOrStore(address, &page{})
	p := stored.(*page)
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.known {
		p.files, p.err = x.read(ctx, address)
		p.known = ctx.Err() == nil
	}
	return p.files, p.err
}

// maxPage is many times the largest on PyPI.
const maxPage = 64 << 20

func (x *Index) read(ctx context.Context, address string) ([]File, error) {
	const accept = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.1, text/html;q=0.01"
	if folder, isLocal := fetch.LocalPath(address); isLocal {
		if entries, err := os.ReadDir(folder); err == nil {
			address = filepath.Join(folder, "index.html")
			if _, err := os.Stat(address); err != nil {
				return lists.Map(entries, func(e os.DirEntry) File {
					return File{Name: e.Name(), URL: fetch.FileURL(filepath.Join(folder, e.Name()))}
				}), nil
			}
		}
	}
	reply, err := x.client.Get(ctx, address, accept, maxPage)
	if err != nil {
		return nil, err
	}
	at, _ := url.Parse(reply.URL) // it has just been fetched
	files, err := filesOn(reply.Body, strings.Contains(reply.ContentType, "json"), at)
	if err != nil {
		return nil, fmt.Errorf("%s %w: its page cannot be read: %w", at.Host, fetch.ErrUnreachable, err)
	}
	return files, nil
}
