package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/gpuready/gpuready/internal/lists"
)

const (
	// connectTimeout is short, since a firewall that drops packets is how many clusters have no network.
	connectTimeout = 5 * time.Second
	defaultTimeout = 30 * time.Second
	connections    = 32
)

// routes are the settings, ready for use.
type routes struct {
	plain *http.Transport
	// secure reads the certificates, which takes longer than all else that a repeated question does.
	secure  func() (secureRoutes, error)
	trusted []string
	timeout time.Duration
	netrc   map[string]*url.Userinfo
}

type secureRoutes struct{ checked, unchecked *http.Transport }

func (c *Client) currentRoutes() *routes {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.routes != nil {
		return c.routes
	}
	s := c.settings
	transport := func(config *tls.Config) *http.Transport {
		return &http.Transport{
			Proxy: s.proxy(), DialContext: c.dial, TLSClientConfig: config, ForceAttemptHTTP2: true,
			MaxIdleConnsPerHost: connections, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 1 << 20,
		}
	}
	c.routes = &routes{
		plain: transport(nil), trusted: s.TrustedHosts, timeout: cmp.Or(s.Timeout, defaultTimeout), netrc: readNetrc(),
		secure: sync.OnceValues(func() (secureRoutes, error) {
			checked, err := s.certificates()
			if err != nil {
				return secureRoutes{}, err
			}
			unchecked := checked.Clone()
			unchecked.InsecureSkipVerify = true
			return secureRoutes{transport(checked), transport(unchecked)}, nil
		}),
	}
	return c.routes
}

func (r *routes) to(request *http.Request) (*http.Transport, error) {
	u := request.URL
	if proxy, _ := r.plain.Proxy(request); u.Scheme == "http" && (proxy == nil || proxy.Scheme != "https") {
		return r.plain, nil
	}
	secure, err := r.secure()
	if slices.ContainsFunc(r.trusted, func(host string) bool {
		if _, bare, isURL := strings.Cut(host, "://"); isURL { // as uv allows
			host = strings.TrimSuffix(bare, "/")
		}
		return strings.EqualFold(host, u.Hostname()) || strings.EqualFold(host, hostAndPort(u))
	}) {
		return secure.unchecked, err
	}
	return secure.checked, err
}

func (c *Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return countedConn{conn, &c.bytes}, nil
}

type countedConn struct {
	net.Conn
	count *atomic.Int64
}

func (c countedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.count.Add(int64(n))
	return n, err
}

func (s Settings) proxy() func(*http.Request) (*url.URL, error) {
	if s.Proxy != "" {
		return func(*http.Request) (*url.URL, error) {
			for _, text := range []string{s.Proxy, "http://" + s.Proxy} {
				if u, err := url.Parse(text); err == nil && u.Host != "" {
					return u, nil
				}
			}
			return nil, errors.New("the proxy's address is not a URL")
		}
	}
	config, all := httpproxy.FromEnvironment(), cmp.Or(os.Getenv("all_proxy"), os.Getenv("ALL_PROXY"))
	config.HTTPProxy, config.HTTPSProxy = cmp.Or(config.HTTPProxy, all), cmp.Or(config.HTTPSProxy, all)
	choose := config.ProxyFunc()
	return func(r *http.Request) (*url.URL, error) { return choose(r.URL) }
}

// certificates trusts what any of the installers would. A variable that names nothing readable is passed over, as it
// may be meant for another program.
func (s Settings) certificates() (*tls.Config, error) {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	named := lists.Map([]string{"PIP_CERT", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}, os.Getenv)
	for _, path := range lists.SortedSet(lists.NonEmpty(append(named, s.CertFile))) {
		if !addAuthorities(pool, path) && path == s.CertFile {
			return nil, fmt.Errorf("no certificate can be read from %s", path)
		}
	}
	config := &tls.Config{RootCAs: pool}
	if path := cmp.Or(s.ClientCert, os.Getenv("SSL_CLIENT_CERT")); path != "" {
		pair, err := tls.LoadX509KeyPair(path, path)
		if err != nil {
			return nil, fmt.Errorf("the client certificate %s: %w", path, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func addAuthorities(pool *x509.CertPool, path string) (added bool) {
	entries, _ := os.ReadDir(path)
	inside := lists.Map(entries, func(entry os.DirEntry) string { return filepath.Join(path, entry.Name()) })
	for _, file := range append(inside, path) {
		text, _ := os.ReadFile(file)
		added = pool.AppendCertsFromPEM(text) || added
	}
	return added
}
