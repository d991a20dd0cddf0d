package loader

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
)

// The two layouts of ld.so.cache. Until glibc 2.32 one file held both.
const (
	oldMagic, oldHeaderSize, oldEntrySize = "ld.so-1.7.0", 16, 12
	newMagic, newHeaderSize, newEntrySize = "glibc-ld.so.cache1.1", 48, 24
)

// maxCacheCopies bounds the entries read for one name.
const maxCacheCopies = 256

// An ldCache is ld.so.cache, searched in place.
type ldCache struct {
	entries, strings []byte
	stride           int
}

// parseCache gives an empty cache for a file that the loader would ignore.
func parseCache(data []byte) ldCache {
	table := func(magic string, header, stride int) (entries []byte, ok bool) {
		if len(data) < header || !bytes.HasPrefix(data, []byte(magic)) {
			return nil, false
		}
		size := uint64(binary.LittleEndian.Uint32(data[roundUp(len(magic), 4):])) * uint64(stride)
		if size > uint64(len(data)-header) {
			return nil, false
		}
		return data[header:][:size], true
	}
	var cache ldCache
	if entries, ok := table(oldMagic, oldHeaderSize, oldEntrySize); ok {
		end := oldHeaderSize + len(entries)
		cache = ldCache{entries, data[end:], oldEntrySize}
		data = data[min(roundUp(end, 8), len(data)):]
	}
	if entries, ok := table(newMagic, newHeaderSize, newEntrySize); ok {
		cache = ldCache{entries, data, newEntrySize}
	}
	return cache
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

func (c ldCache) text(field []byte) []byte {
	return c.strings[min(uint64(binary.LittleEndian.Uint32(field)), uint64(len(c.strings))):]
}

func (c ldCache) lookup(name string) []CacheEntry {
	var found []CacheEntry
	key := []byte(name + "\x00")
	for e := c.entries; len(e) > 0 && len(found) < maxCacheCopies; e = e[c.stride:] {
		if bytes.HasPrefix(c.text(e[4:]), key) {
			found = append(found, c.entry(e))
		}
	}
	return found
}

// isFor reports whether ldconfig marked the entry as for a processor.
func (e CacheEntry) isFor(arch string) bool {
	const elf, glibc = 0x1, 0x3
	switch arch {
	case "x86-64":
		return e.Flags == 0x300|glibc
	case "aarch64":
		return e.Flags == 0xa00|glibc
	case "ppc64le":
		return e.Flags == 0x500|glibc
	case "x86":
		return e.Flags == glibc || e.Flags == elf
	}
	return true // the file's own header will tell
}

func (s *System) cached(l *linker, name string) []string {
	if l.cache == "" {
		return nil
	}
	files, _ := s.listed.Get([2]string{l.path, name}, func([2]string) ([]string, error) {
		return s.searchCache(l, name), nil
	})
	return files
}

func (s *System) searchCache(l *linker, name string) []string {
	data, _ := s.m.ReadFile(l.cache) // the loader does without a cache that it cannot read
	subfolders := append(l.levelFolders(), l.oldFolders()...)
	rank := func(e CacheEntry) int {
		if !e.Special {
			return len(subfolders)
		}
		return slices.IndexFunc(subfolders, func(sub string) bool {
			return strings.HasSuffix(path.Dir(e.Path), "/"+sub) && s.cpu().suits(sub)
		})
	}
	entries := slices.DeleteFunc(parseCache(data).lookup(name), func(e CacheEntry) bool {
		return !e.isFor(l.arch) || rank(e) < 0
	})
	lists.Sort(entries, func(a, b CacheEntry) int { return cmp.Compare(rank(a), rank(b)) })
	return lists.Map(entries, func(e CacheEntry) string { return e.Path })
}
