package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gpuready/gpuready/internal/words"
)

const (
	maxRedirects = 10
	attempts     = 3
)

// A passing fault may be gone at the next try.
type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

func isPassing(err error) bool { return errors.As(err, &passing{}) }

func retry(ctx context.Context, try func() error) error {
	for attempt := 1; ; attempt++ {
		if err := try(); attempt == attempts || !isPassing(err) {
			return err
		}
		select {
		case <-time.After(time.Duration(attempt*attempt) * 100 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// send follows redirects itself, so that each hop gets only the credentials that are its own.
func (c *Client) send(ctx context.Context, address string, header http.Header) (*http.Response, error) {
	u, err := url.Parse(address)
	if err != nil { // its text would quote the URL
		return nil, fmt.Errorf("%s is not a valid URL", Redact(strings.Join(strings.Fields(address), "")))
	}
	routes, wasSecure := c.currentRoutes(), false
	for range maxRedirects {
		if u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
			return nil, fmt.Errorf("%s is not an http or https address", Redact(u.String()))
		}
		c.Learn(u.String())
		user := c.loginFor(u)
		if user == nil {
			user = routes.netrc[strings.ToLower(u.Hostname())]
		}
		u.User, u.Fragment = nil, ""
		request := &http.Request{Method: http.MethodGet, URL: u, Header: header.Clone()}
		request.Header.Set("User-Agent", "gpuready")
		if wasSecure = wasSecure || u.Scheme == "https"; user != nil && (u.Scheme == "https" || !wasSecure) {
			password, _ := user.Password()
			request.SetBasicAuth(user.Username(), password)
		}
		response, err := routes.exchange(ctx, request)
		if err != nil || response.StatusCode/100 != 3 || response.Header.Get("Location") == "" {
			return response, err
		}
		discard(response)
		if u, err = response.Location(); err != nil {
			return nil, fmt.Errorf("%s redirects to something that is not a URL", describe(request.URL))
		}
	}
	return nil, fmt.Errorf("%s %w: it redirects without end", describe(u), ErrUnreachable)
}

// discard reads a short body to its end, which lets the connection be used again.
func discard(response *http.Response) {
	_, _ = io.CopyN(io.Discard, response.Body, 4096)
	response.Body.Close()
}

// exchange makes one request, and gives it up whenever the server is silent for too long.
func (r *routes) exchange(ctx context.Context, request *http.Request) (*http.Response, error) {
	transport, err := r.to(request)
	if err != nil {
		return nil, err
	}
	inner, cancel := context.WithCancel(ctx)
	w := &watched{outer: ctx, inner: inner, cancel: cancel, timeout: r.timeout, host: request.URL.Host}
	w.timer = time.AfterFunc(r.timeout, cancel)
	response, err := transport.RoundTrip(request.WithContext(inner))
	w.timer.Stop()
	if err != nil {
		defer cancel()
		return nil, w.explain(err, words.ContainsAny(err.Error(), "EOF", "reset", "closed", "stream error", "GOAWAY"))
	}
	w.body, response.Body = response.Body, w
	return response, nil
}

type watched struct {
	body         io.ReadCloser
	outer, inner context.Context
	cancel       func()
	timer        *time.Timer
	timeout      time.Duration
	host         string
}

// Read times only itself: a slow reader is not a silent server.
func (w *watched) Read(p []byte) (int, error) {
	w.timer.Reset(w.timeout)
	n, err := w.body.Read(p)
	w.timer.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = w.explain(err, true)
	}
	return n, err
}

func (w *watched) Close() error {
	defer w.cancel()
	return w.body.Close()
}

func (w *watched) explain(err error, cut bool) error {
	switch {
	case w.outer.Err() != nil:
		return w.outer.Err()
	case w.inner.Err() != nil:
		return fmt.Errorf("%s %w: it was silent for %v", w.host, ErrUnreachable, w.timeout)
	case cut:
		return cutShort(w.host)
	case strings.Contains(err.Error(), http.StatusText(http.StatusProxyAuthRequired)):
		return fmt.Errorf("the proxy %w: it wants a user and password", ErrDenied)
	}
	return fmt.Errorf("%s %w: %s", w.host, ErrUnreachable, Redact(err.Error()))
}

func cutShort(host string) error {
	return passing{fmt.Errorf("%s %w: its reply was cut short", host, ErrUnreachable)}
}

// refusal is the error for a status. The server's own words are left out, as they may repeat what it was sent.
func refusal(response *http.Response) error {
	code, u := response.StatusCode, response.Request.URL
	status := strings.TrimSpace(fmt.Sprint(code, " ", http.StatusText(code)))
	switch {
	case code == http.StatusUnauthorized || code == http.StatusForbidden || code == http.StatusProxyAuthRequired:
		return &Denial{code, fmt.Errorf("%s %w (%s)", u.Host, ErrDenied, status)}
	case code == http.StatusNotFound || code == http.StatusGone:
		return fmt.Errorf("%s %w", describe(u), ErrNotFound)
	case code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout:
		return passing{fmt.Errorf("%s %w: it answers %s", u.Host, ErrUnreachable, status)}
	}
	return fmt.Errorf("%s: the server answers %s", describe(u), status)
}

// A Denial is an ErrDenied with its status. Indexes kept in object stores answer 403 for what they do not have.
type Denial struct {
	Status int
	error
}

func (d *Denial) Unwrap() error { return d.error }
