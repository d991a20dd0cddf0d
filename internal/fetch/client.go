// Package fetch reads pages, and ranges of large files, from package indexes. It keeps each index's credentials to
// that index, and out of every error.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gpuready/gpuready/internal/words"
)

// The errors that a Client wraps. Any other means that the reply made no sense.
var (
	// ErrUnreachable covers no network, an untrusted certificate, silence, cut replies and a server's own faults.
	ErrUnreachable = errors.New("cannot be reached")
	// ErrDenied means that credentials are missing or wrong.
	ErrDenied = errors.New("refused access")
	// ErrNotFound means that the server answered, and has no such file.
	ErrNotFound = errors.New("was not found")
)

// Settings say how to reach the network. The zero value is usable.
type Settings struct {
	// CertFile is a file or folder of authorities to trust beside the system's. ClientCert holds a certificate and
	// its key.
	CertFile, ClientCert string
	// Proxy overrides those that variables name.
	Proxy string
	// TrustedHosts, each with or without a port, need no valid certificate.
	TrustedHosts []string
	// Timeout is how long a server may be silent. A transfer that keeps moving has no limit.
	Timeout time.Duration
}

// A Client is safe for concurrent use. The zero value is ready.
type Client struct {
	bytes atomic.Int64

	mu       sync.Mutex
	settings Settings
	routes   *routes // made at the first request
	logins   []login
}

// Use sets an installer's settings. A fault in them is the error of the first request that needs them.
func (c *Client) Use(settings Settings) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !reflect.DeepEqual(c.settings, settings) { // each node of a fleet sets the same, and keeps the connections
		c.settings, c.routes = settings, nil
	}
}

// Bytes returns how much has come over the network so far, headers included.
func (c *Client) Bytes() int64 { return c.bytes.Load() }

// A Reply is a whole page or small file.
type Reply struct {
	Body []byte
	// URL is where the redirects led, without its user and password.
	URL         string
	ContentType string
}

// Get returns what is at a URL or local path, or an error if that is over limit bytes.
func (c *Client) Get(ctx context.Context, address, accept string, limit int64) (reply Reply, err error) {
	if path, local := LocalPath(address); local {
		body, err := ReadFile(path, limit)
		return Reply{Body: body, URL: FileURL(path)}, err
	}
	err = retry(ctx, func() error {
		response, err := c.send(ctx, address, http.Header{"Accept": {accept}})
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return refusal(response)
		} else if response.ContentLength > limit {
			return tooLarge(describe(response.Request.URL), limit)
		}
		reply = Reply{URL: response.Request.URL.String(), ContentType: response.Header.Get("Content-Type")}
		reply.Body, err = readAtMost(response.Body, limit, describe(response.Request.URL))
		return err
	})
	return reply, err
}

func readAtMost(from io.Reader, limit int64, name string) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(from, limit+1))
	switch {
	case err != nil:
		return nil, err
	case int64(len(body)) > limit:
		return nil, tooLarge(name, limit)
	}
	return body, nil
}

func tooLarge(name string, limit int64) error {
	return fmt.Errorf("%s is larger than the limit of %s", name, words.Bytes(uint64(limit)))
}

// AtOnce is how many packages are asked about together. It is high, since the time goes in waiting for the server.
const AtOnce = 24

// Each calls do for each item, AtOnce at a time.
func Each[T any](items []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(AtOnce)
	for _, item := range items {
		group.Go(func() error { do(item); return nil })
	}
	_ = group.Wait() // none fails
}
