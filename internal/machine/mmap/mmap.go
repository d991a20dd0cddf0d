// Package mmap maps files into memory, and keeps that within what the process can bear.
package mmap

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"syscall"
)

// ErrExhausted means that this process, and not the machine in question, ran out of room for files.
var ErrExhausted = errors.New("there is no room to read more files")

// Alignment divides the offset of every range. It is what Windows demands, and a multiple of every page size.
const Alignment = 64 << 10

const (
	// maxMappings stays below the 65,530 that Linux gives a process. Past those, the Go runtime itself would fail.
	maxMappings = 60_000
	// headroom is the address space that is left to the Go runtime, which would crash without it.
	// Whether it is still free is tried each time that an eighth as much has been mapped.
	headroom = 128 << 20
)

// A File is open for reading.
type File interface{ Fd() uintptr }

// A Set holds mapped ranges of files until it is closed. It is safe for concurrent use.
type Set struct {
	mu        sync.Mutex
	ranges    [][]byte
	untried   int64 // bytes mapped since the headroom was last tried
	exhausted error
}

// Map is the function Map within the limits. The caller gives the range to Hold or to Unmap.
func (s *Set) Map(file File, offset, size int64) ([]byte, error) {
	s.mu.Lock()
	room := int64(0)
	s.untried += size
	if s.untried > headroom/8 || s.exhausted != nil {
		s.untried, room = 0, headroom
	}
	full := len(s.ranges) >= maxMappings
	s.mu.Unlock()
	if full {
		return nil, s.fail(fmt.Sprintf("more than %d programs and libraries are in use at once", maxMappings))
	} else if room > 0 && !hasAddressSpace(size+room) {
		return nil, s.fail(noAddressSpace)
	}
	data, err := Map(file, offset, size)
	if errors.Is(err, syscall.ENOMEM) {
		return nil, s.fail(noAddressSpace)
	}
	return data, err
}

const noAddressSpace = "they do not fit in the address space that ulimit -v allows"

func (s *Set) fail(why string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exhausted = cmp.Or(s.exhausted, fmt.Errorf("%w: %s", ErrExhausted, why))
	return s.exhausted
}

// Hold keeps a range mapped until Close.
func (s *Set) Hold(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ranges = append(s.ranges, data)
}

// Exhausted returns ErrExhausted, with the reason, if Map has ever failed for want of room.
func (s *Set) Exhausted() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.exhausted
}

// Close unmaps all that is held.
func (s *Set) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, data := range s.ranges {
		Unmap(data)
	}
	s.ranges = nil
}
