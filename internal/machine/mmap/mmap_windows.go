package mmap

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// Map maps a range of a file for reading.
func Map(file File, offset, size int64) ([]byte, error) {
	section, err := windows.CreateFileMapping(windows.Handle(file.Fd()), nil, windows.PAGE_READONLY, 0, 0, nil)
	if err != nil {
		return nil, err
	}
	defer windows.Close(section) // the view keeps it alive
	high, low := uint32(offset>>32), uint32(offset)
	address, err := windows.MapViewOfFile(section, windows.FILE_MAP_READ, high, low, uintptr(size))
	if err != nil {
		return nil, err
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size), nil
}

func hasAddressSpace(int64) bool { return true }

// Unmap releases what Map returned.
func Unmap(data []byte) {
	// It fails only for a range that is not mapped.
	_ = windows.UnmapViewOfFile(uintptr(unsafe.Pointer(unsafe.SliceData(data))))
}

// Shed does nothing: Windows trims a process's pages by itself.
func Shed([]byte) {}
