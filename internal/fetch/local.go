package fetch

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gpuready/gpuready/internal/words"
)

// LocalPath returns the path that a file: URL or a plain path names. local is false for any other URL.
func LocalPath(address string) (path string, local bool) {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Scheme != "file":
		return address, !strings.Contains(address, "://")
	case u.Opaque != "":
		return filepath.FromSlash(u.Opaque), true
	case runtime.GOOS != "windows":
		return u.Path, true
	case u.Host != "" && u.Host != "localhost":
		return filepath.FromSlash("//" + u.Host + u.Path), true
	}
	return filepath.FromSlash(strings.TrimPrefix(u.Path, "/")), true
}

// FileURL returns the file: URL of a path.
func FileURL(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// AddressOf returns the URL of what is named by a URL, or by a path that starts from dir.
func AddressOf(text, dir string) string {
	if strings.Contains(text, "://") || strings.HasPrefix(text, "file:") {
		return text
	} else if !filepath.IsAbs(text) {
		text = filepath.Join(dir, text)
	}
	return FileURL(text)
}

// ReadFile returns a file of up to limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := openLocal(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge(path, limit)
	}
	return readAtMost(file, limit, path)
}

// ReadSettings returns the text of a file of settings. Most such files do not exist, so any fault gives nil.
func ReadSettings(path string) []byte {
	const limit = 1 << 20
	text, _ := ReadFile(path, limit)
	return words.Decode(text)
}

// openLocal refuses what is not a plain file, as opening a pipe would wait for ever.
func openLocal(path string) (*os.File, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s %w", Redact(path), ErrNotFound)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	}
	return os.Open(path)
}
