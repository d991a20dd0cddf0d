package fetch

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// A login is for one scheme, host and port. path tells apart the indexes that share those.
type login struct {
	origin, path string
	user         *url.Userinfo
}

func hostAndPort(u *url.URL) string {
	usual := "80"
	if u.Scheme == "https" {
		usual = "443"
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), usual))
}

func origin(u *url.URL) string { return u.Scheme + "://" + hostAndPort(u) }

// Learn remembers a URL's credentials, if it has any, for its scheme, host and port only.
func (c *Client) Learn(indexURL string) {
	u, err := url.Parse(indexURL)
	if err != nil || u.User == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.logins = slices.DeleteFunc(c.logins, func(l login) bool { return l.origin == origin(u) && l.path == u.Path })
	c.logins = append(c.logins, login{origin(u), u.Path, u.User})
}

// loginFor returns the credentials of the index whose path has the most in common with the URL's.
func (c *Client) loginFor(u *url.URL) (user *url.Userinfo) {
	c.mu.Lock()
	defer c.mu.Unlock()
	longest := -1
	for _, l := range c.logins {
		shared := 0
		for shared < min(len(l.path), len(u.Path)) && l.path[shared] == u.Path[shared] {
			shared++
		}
		if l.origin == origin(u) && shared > longest {
			longest, user = shared, l.user
		}
	}
	return user
}

// readNetrc returns the logins by host. The "default" entry is left out: it would go to any host.
func readNetrc() map[string]*url.Userinfo {
	home, _ := os.UserHomeDir()
	paths := []string{os.Getenv("NETRC")}
	if paths[0] == "" && home != "" {
		paths = []string{filepath.Join(home, ".netrc"), filepath.Join(home, "_netrc")}
	}
	for _, path := range paths {
		if text := ReadSettings(path); len(text) > 0 {
			return parseNetrc(string(text))
		}
	}
	return nil
}

func parseNetrc(text string) map[string]*url.Userinfo {
	logins := map[string]*url.Userinfo{}
	var key, host, name, password string
	for line := range strings.Lines(text) {
		for word, rest := netrcWord(line); word != "" && (key != "" || word[0] != '#'); word, rest = netrcWord(rest) {
			switch key {
			case "":
				if key = word; word == "default" {
					key, host = "", ""
				}
				continue
			case "machine":
				if host, name, password = strings.ToLower(word), "", ""; logins[host] != nil {
					host = ""
				}
			case "login", "user":
				name = word
			case "password":
				password = word
			}
			if key = ""; host != "" && name+password != "" {
				logins[host] = url.UserPassword(name, password)
			}
		}
	}
	return logins
}

func netrcWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if quoted, ok := strings.CutPrefix(text, `"`); ok {
		word, rest, _ = strings.Cut(quoted, `"`)
		return word, rest
	}
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return text[:end], text[end:]
}
