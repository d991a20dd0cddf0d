//go:build unix

package machine

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// lstat spares the allocations of os.Lstat, as a stored answer is checked with thousands of these.
func lstat(hostPath string) (info Info, err error) {
	var stat syscall.Stat_t
	for err = syscall.EINTR; err == syscall.EINTR; { //nolint:errorlint // it is a bare number
		err = syscall.Lstat(hostPath, &stat)
	}
	if err == syscall.ENOTDIR { //nolint:errorlint // likewise
		return info, syscall.ENOENT
	} else if err != nil {
		return info, err
	}
	info = Info{Mode: modeOf(&stat), Size: stat.Size, UID: stat.Uid, GID: stat.Gid}
	info.ID, info.Changed = identity(&stat)
	if info.IsLink() {
		info.Target, err = os.Readlink(hostPath)
	}
	return info, err
}

func modeOf(stat *syscall.Stat_t) fs.FileMode {
	const typeShift = 12
	types := [16]fs.FileMode{
		unix.S_IFDIR >> typeShift: fs.ModeDir, unix.S_IFLNK >> typeShift: fs.ModeSymlink,
		unix.S_IFIFO >> typeShift: fs.ModeNamedPipe, unix.S_IFSOCK >> typeShift: fs.ModeSocket,
		unix.S_IFBLK >> typeShift: fs.ModeDevice, unix.S_IFCHR >> typeShift: fs.ModeDevice | fs.ModeCharDevice,
	}
	mode := fs.FileMode(stat.Mode).Perm() | types[stat.Mode&unix.S_IFMT>>typeShift]
	for i, special := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if stat.Mode&(unix.S_ISVTX<<i) != 0 {
			mode |= special
		}
	}
	return mode
}

// atOnce makes opening a pipe or a terminal harmless.
const atOnce = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_NOCTTY

// A handle is an open file. An os.File would cost two more system calls for each, and would wait on those of the
// kernel's files that pass for regular ones and have events, as a pipe does.
type handle int

// openRegular checks what it has opened, since something else may have taken the place of a regular file.
func openRegular(hostPath, _ string) (_ handle, size int64, err error) {
	fd, err := unix.Open(hostPath, atOnce|unix.O_NOFOLLOW, 0)
	if err != nil {
		return 0, 0, err
	}
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		unix.Close(fd)
		return 0, 0, cmp.Or(err, ErrNotRegular)
	}
	return handle(fd), stat.Size, nil
}

// file hands the file over to an os.File.
func (h handle) file(name string) *os.File { return os.NewFile(h.Fd(), name) }

func (h handle) Fd() uintptr { return uintptr(h) }

func (h handle) Close() error { return unix.Close(int(h)) }

func (h handle) Read(into []byte) (int, error) {
	n, err := unix.Read(int(h), into)
	if errors.Is(err, unix.EINTR) {
		return h.Read(into)
	} else if n == 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

func (h handle) ReadAt(into []byte, offset int64) (read int, err error) {
	for read < len(into) {
		switch n, err := unix.Pread(int(h), into[read:], offset+int64(read)); {
		case errors.Is(err, unix.EINTR):
		case n <= 0:
			return read, cmp.Or(err, io.EOF)
		default:
			read += n
		}
	}
	return read, nil
}

// OpenStream opens a file or a pipe that the caller named. A pipe that has no writer is empty.
func OpenStream(name string) (*os.File, error) {
	fd, err := unix.Open(name, atOnce, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: name, Err: err}
	}
	_ = unix.SetNonblock(fd, false) // it fails only for a descriptor that is not open
	return os.NewFile(uintptr(fd), name), nil
}

// usable answers for ACLs and device cgroups too, unlike the mode bits.
func usable(hostPath string) error { return unix.Access(hostPath, unix.R_OK|unix.W_OK) }

func hostKey(string) (Key, error) { return Key{}, syscall.ENOENT }
