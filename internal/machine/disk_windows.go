package machine

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// basicInfo is FILE_BASIC_INFO.
type basicInfo struct {
	_          [3]int64
	changeTime windows.Filetime
	_          uint64
}

// openHandle never stands in the way of an installer that replaces the file.
func openHandle(hostPath string, access, flags uint32) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString(hostPath)
	if err != nil {
		return 0, err
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	flags |= windows.FILE_FLAG_BACKUP_SEMANTICS // which lets a folder be opened
	handle, err := windows.CreateFile(name, access, share, nil, windows.OPEN_EXISTING, flags, 0)
	for _, absent := range [...]error{
		fs.ErrNotExist, windows.ERROR_INVALID_NAME, windows.ERROR_NOT_READY, windows.ERROR_BAD_NET_NAME,
		windows.ERROR_DIRECTORY,
	} {
		if errors.Is(err, absent) {
			return 0, syscall.ENOENT
		}
	}
	return handle, err
}

func lstat(hostPath string) (Info, error) {
	handle, err := openHandle(hostPath, windows.FILE_READ_ATTRIBUTES, windows.FILE_FLAG_OPEN_REPARSE_POINT)
	if err != nil {
		return Info{}, err
	}
	defer windows.Close(handle)
	var raw windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(handle, &raw); err != nil {
		return Info{}, err
	}
	var basic basicInfo
	into, size := (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic))
	err = windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, into, size)
	if err != nil || basic.changeTime == (windows.Filetime{}) { // FAT keeps no change time
		basic.changeTime = raw.LastWriteTime
	}
	inode := uint64(raw.FileIndexHigh)<<32 | uint64(raw.FileIndexLow)
	info := Info{
		Mode:     0o755,
		Size:     int64(raw.FileSizeHigh)<<32 | int64(raw.FileSizeLow),
		ID:       FileID{Device: uint64(raw.VolumeSerialNumber), Inode: inode},
		Changed:  basic.changeTime.Nanoseconds(),
		Spelling: storedName(hostPath),
	}
	if raw.FileAttributes&windows.FILE_ATTRIBUTE_REPARSE_POINT != 0 {
		info.Target = linkTarget(hostPath)
	}
	if info.Target != "" {
		info.Mode |= fs.ModeSymlink
	} else if raw.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0 {
		info.Mode |= fs.ModeDir
	}
	return info, nil
}

// storedName returns a file's own name, for one in another case or in the short form. A drive has none.
func storedName(hostPath string) string {
	var found windows.Win32finddata
	search, err := windows.FindFirstFile(windows.StringToUTF16Ptr(hostPath), &found)
	if err != nil {
		return ""
	}
	_ = windows.FindClose(search) // fails only for a handle that is not open
	return windows.UTF16ToString(found.FileName[:])
}

// linkTarget returns where a symbolic link or a junction leads. Other reparse
// points, such as cloud files and mounted volumes, count as what they hold.
func linkTarget(hostPath string) string {
	target, err := os.Readlink(hostPath)
	if err != nil || strings.HasPrefix(target, `\\?\Volume{`) {
		return ""
	}
	return filepath.ToSlash(target)
}

// A handle is an open file.
type handle struct{ *os.File }

func (h handle) file(string) *os.File { return h.File }

// openRegular checks what it has opened, since something else may have taken the place of a regular file.
func openRegular(hostPath, name string) (_ handle, size int64, err error) {
	opened, err := openHandle(hostPath, windows.GENERIC_READ, 0)
	if err != nil {
		return handle{}, 0, err
	}
	file := os.NewFile(uintptr(opened), name)
	info, err := file.Stat()
	if err != nil || info.Mode().Type()&^fs.ModeIrregular != 0 { // a cloud file is irregular, and reads like any other
		file.Close()
		return handle{}, 0, cmp.Or(err, ErrNotRegular)
	}
	return handle{file}, info.Size(), nil
}

// OpenStream opens a file or a pipe that the caller named.
func OpenStream(name string) (*os.File, error) { return os.Open(name) }

func usable(hostPath string) error {
	handle, err := openHandle(hostPath, windows.GENERIC_READ|windows.GENERIC_WRITE, 0)
	if err != nil {
		return err
	}
	return windows.Close(handle)
}
