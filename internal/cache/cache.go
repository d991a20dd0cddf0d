// Package cache keeps answers that were proved, for as long as nothing that
// they rest on changes. Any trouble with it is a miss: it can only cost time.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gpuready/gpuready/internal/machine"
)

// settleTime is how long ago an input must have last changed. File times are
// coarse, so a second change within the same tick would go unseen.
const settleTime = 2 * time.Second

// maxEntries bounds the folder; the oldest entries go first.
const maxEntries = 128

// maxEntrySize is far above any real entry, so that a damaged one cannot fill the memory.
const maxEntrySize = 64 << 20

// suffix ends the name of each file that the cache writes. No other is removed: GPUREADY_CACHE may name any folder.
const suffix = ".gpuready-proof"

// A Slot holds at most one answer to one question.
type Slot struct {
	machine *machine.Machine
	file    string
	key     [sha256.Size]byte
	opened  time.Time
}

func folder() (string, error) {
	if dir := os.Getenv("GPUREADY_CACHE"); dir != "" {
		return filepath.Abs(filepath.Join(dir, "proofs"))
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "gpuready", "proofs"), err
}

// Open returns the slot for a question, which must describe the request
// whole. Open it before reading the machine. It is nil if there can be no cache.
func Open(m *machine.Machine, question []string) *Slot {
	dir, err := folder()
	if err != nil {
		return nil
	}
	state, err := circumstances(m)
	if err != nil {
		return nil
	}
	// A new boot or build overwrites its question's old answer, so the folder does not fill.
	env := variables(m)
	name := digest(question, env)
	return &Slot{
		machine: m,
		file:    filepath.Join(dir, hex.EncodeToString(name[:16])+suffix),
		key:     digest(question, env, state),
		opened:  time.Now(),
	}
}

// Get returns the answer if it still holds.
func (s *Slot) Get() ([]byte, bool) {
	if s == nil || !mayUse(filepath.Dir(s.file)) || !trusted(s.file) {
		return nil, false
	}
	data, err := os.ReadFile(s.file)
	if err != nil {
		return nil, false
	}
	e, ok := decode(data)
	if !ok || e.key != s.key || e.expired() || e.suspendedSince() || !s.machine.Unchanged(e.trail) {
		return nil, false
	}
	return e.answer, true
}

// Put stores an answer with everything that the machine was asked for it.
func (s *Slot) Put(answer []byte) {
	if s == nil {
		return
	}
	trail, newest := s.machine.Trail()
	if s.opened.Sub(newest) < settleTime {
		return
	}
	if mayUse(filepath.Dir(s.file)) {
		e := entry{key: s.key, made: s.opened, slept: timeSuspended(), trail: trail, answer: answer}
		write(s.file, e.encode())
		prune(filepath.Dir(s.file), maxEntries)
	}
}

// write replaces a file at one stroke.
func write(file string, data []byte) {
	dir := filepath.Dir(file)
	_ = os.MkdirAll(dir, 0o700) // if this fails, so does the next call
	temporary, err := os.CreateTemp(dir, "*"+suffix)
	if err != nil {
		return
	}
	_, err = temporary.Write(data)
	err = errors.Join(err, temporary.Close())
	if err == nil {
		err = os.Rename(temporary.Name(), file)
	}
	if err != nil {
		os.Remove(temporary.Name())
	}
}

// Forget removes every stored answer.
func Forget() error {
	dir, err := folder()
	if err != nil {
		return nil //nolint:nilerr // with no home folder, nothing was ever stored
	}
	entries, err := ownFiles(dir)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	failures := []error{err}
	for _, entry := range entries {
		failures = append(failures, os.Remove(filepath.Join(dir, entry.Name())))
	}
	gone := func(err error) bool { return errors.Is(err, fs.ErrNotExist) } // never made, or removed by another process
	return errors.Join(slices.DeleteFunc(failures, gone)...)
}

// ownFiles lists what the cache has written in its folder.
func ownFiles(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return !entry.Type().IsRegular() || !strings.HasSuffix(entry.Name(), suffix)
	}), err
}

// prune leaves the newest entries of a folder.
func prune(dir string, most int) {
	entries, _ := ownFiles(dir) // what cannot be listed cannot be pruned
	if len(entries) <= most {
		return
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil { // another process may have pruned it
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(most, len(files)):] {
		os.Remove(filepath.Join(dir, old.Name()))
	}
}
