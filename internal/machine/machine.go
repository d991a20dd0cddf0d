// Package machine is the only way to a machine's files, variables and user. Its files come from a Source: this
// machine's disk, a folder that stands for another, a snapshot, or one of those with an overlay. So everything above
// works on all of them, and is tested without a GPU.
package machine

import (
	"fmt"
	"os"
	"sync"

	"github.com/gpuready/gpuready/internal/machine/winpath"
	"github.com/gpuready/gpuready/internal/option"
	"github.com/gpuready/gpuready/internal/parallel"
)

// An OS is an operating system.
type OS string

// The operating systems.
const (
	Linux   OS = "linux"
	Windows OS = "windows"
	MacOS   OS = "macos"
)

// User is who would run the software.
type User struct {
	UID    int
	Groups []int
}

// A Machine answers each question once and then from memory, so one judgement
// sees one state. It is safe for concurrent use.
type Machine struct {
	OS   OS
	User User
	// Dir is the current folder, against which relative names are read.
	Dir string
	// Loaders are the dynamic loaders of an image that has none in a usual place.
	Loaders []string

	source  Source
	env     map[string]string // by folded name
	live    bool
	disk    *disk
	trail   *trail
	shared  *sharedAnswers
	folders *parallel.Memo[string, resolvedFolder] // by a name that ends in a slash

	archives  []*Archive
	copied    []string     // the names at which WithCopies has put something
	contained bool         // the files are an image's, and not the disk's
	saved     *Settings    // of the snapshot that this is, or nil
	asked     *settingsLog // while a snapshot is taken, and otherwise nil
}

// Live returns the machine that this process runs on, with the variables given
// as KEY=VALUE.
func Live(environ []string) *Machine {
	m := onDisk(hostOS, "", environ)
	m.live = true
	if dir, err := os.Getwd(); err == nil {
		m.Dir = m.Abs(dir)
	}
	return m
}

// Rooted returns the machine that has the folder root as its "/", or as
// its drive C: if Windows is installed in it.
func Rooted(root string, environ []string) (*Machine, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, fmt.Errorf("root folder: %w", err)
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("root folder: %s is not a folder", root)
	}
	root += "/."
	if _, err := os.Stat(root + "/oci-layout"); err == nil {
		const holds = "the root folder holds a container image, and not a machine's files"
		return nil, fmt.Errorf("%s: name it with %w", holds, option.Image)
	}
	return onDisk(installedIn(root), root, environ), nil
}

// Made returns a machine that has only some files, and no variables.
func Made(system OS, files Source) *Machine {
	m := onDisk(system, "", nil)
	m.source, m.contained = files, true
	return m
}

func installedIn(root string) OS {
	switch m := onDisk(Linux, root, nil); {
	case m.Exists("/etc/os-release"): // it may have Windows mounted as well
		return Linux
	case m.Exists("/System/Library/CoreServices/SystemVersion.plist"):
		return MacOS
	case onDisk(Windows, root, nil).IsDir("/Windows/System32"):
		return Windows
	}
	return Linux
}

func onDisk(system OS, root string, environ []string) *Machine {
	groups, _ := os.Getgroups() // fails only where there are no groups
	m := &Machine{
		OS:      system,
		User:    User{UID: os.Geteuid(), Groups: append(groups, os.Getegid())},
		Dir:     "/",
		disk:    &disk{root: root, drives: system == Windows},
		shared:  &sharedAnswers{},
		folders: &parallel.Memo[string, resolvedFolder]{},
	}
	if system == Windows {
		m.Dir = winpath.SystemDrive
	}
	m.trail = &trail{Source: m.disk, variables: map[Observation]bool{}}
	m.source = &memoized{Source: m.trail}
	return m.WithOnlyEnv(environ)
}

// Close unmaps the files that were read. Objects must not be used afterwards.
func (m *Machine) Close() { m.disk.close() }

// Exhausted returns an error if some file was left unread for want of room. No answer can then be trusted.
func (m *Machine) Exhausted() error { return m.disk.mapped.Exhausted() }

// IsLive reports whether this is the machine that the process runs on.
func (m *Machine) IsLive() bool { return m.live }

// Overlay returns the machine seen through another source, which over makes
// from the present one.
func (m *Machine) Overlay(over func(Source) Source) *Machine {
	changed := *m
	changed.source = over(m.source)
	changed.folders = &parallel.Memo[string, resolvedFolder]{}
	return &changed
}

// sharedAnswers are the answers that no file holds. All views of a machine share them.
type sharedAnswers struct {
	keys       parallel.Memo[string, Key]
	exports    parallel.Memo[string, *exportedKey]
	unrecorded sync.Map // the names that a snapshot had no answer for
	derived    sync.Map
}

// Derived keeps what has been worked out from objects alone, and so holds in every view of the machine.
func (m *Machine) Derived() *sync.Map { return &m.shared.derived }
