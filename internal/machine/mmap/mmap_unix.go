//go:build unix

package mmap

import (
	"golang.org/x/sys/unix"
)

// Map maps a range of a file for reading.
func Map(file File, offset, size int64) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), offset, int(size), unix.PROT_READ, unix.MAP_PRIVATE)
}

// hasAddressSpace is false only under a limit, as on a cluster's login nodes.
func hasAddressSpace(size int64) bool {
	spare, err := unix.Mmap(-1, 0, int(size), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	Unmap(spare)
	return err == nil
}

// Unmap releases what Map returned.
func Unmap(data []byte) { _ = unix.Munmap(data) } // it fails only for a range that is not mapped

// Shed takes the pages that were touched out of this process's memory. They come back if they are read again.
func Shed(data []byte) { _ = unix.Madvise(data, unix.MADV_DONTNEED) } // it is only advice
