package cache

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"sync/atomic"
)

// maxKept bounds the files that are kept of packages. A large environment has a few hundred.
const maxKept = 4096

// written counts this process's calls of Keep.
var written atomic.Int64

// keptFile returns where the data of a key is kept, or "" if there can be no cache.
func keptFile(key []string) string {
	dir, err := folder()
	if dir = filepath.Join(filepath.Dir(dir), "packages"); err != nil || !mayUse(dir) {
		return ""
	}
	name := digest(key)
	return filepath.Join(dir, hex.EncodeToString(name[:16])+suffix)
}

// Kept returns what was stored under a key, or nil. The key must name content, as a hash does: nothing expires.
func Kept(key ...string) []byte {
	file := keptFile(key)
	if file == "" || !trusted(file) {
		return nil
	}
	data, _ := os.ReadFile(file) // any trouble is a miss
	return data
}

// Keep stores data for Kept.
func Keep(data []byte, key ...string) {
	file := keptFile(key)
	if file == "" || len(data) > maxEntrySize {
		return
	}
	write(file, data)
	const batch = 256 // a lock file's packages come by the thousand, and pruning lists them all
	if written.Add(1)%batch == 1 {
		prune(filepath.Dir(file), maxKept)
	}
}
