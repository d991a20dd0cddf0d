package loader

import (
	"cmp"
	"path"
	"slices"
	"sync"

	"github.com/gpuready/gpuready/internal/input"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/parallel"
)

// A System is one machine's loader. It is safe for concurrent use.
type System struct {
	Arch    string        // "" if the machine has no loader
	Libc    object.Libc   // NoLibc likewise
	Version string        // of glibc, such as "2.36", of macOS or of Windows' ntdll.dll; "" for musl
	Format  object.Format // of the files that it loads

	m         *machine.Machine
	linker    *linker
	cpu       func() cpu
	emulated  []string // the other processors whose programs Windows or macOS runs
	knownDLLs func() []string

	// The processes of one answer search for the same few names, thousands of times in all.
	files    parallel.Memo[string, candidate]
	tidied   parallel.Memo[string, string]
	listed   parallel.Memo[[2]string, []string] // by linker and name, in ld.so.cache
	variants parallel.Memo[string, []string]    // a folder's subfolders for this processor
	noExec   parallel.Memo[string, bool]        // whether a folder's mount forbids code
}

// Of returns a machine's loader.
func Of(m *machine.Machine) *System {
	s := &System{m: m, cpu: sync.OnceValue(func() cpu { return readCPU(m) })}
	switch m.OS {
	case machine.Windows:
		s.Format = object.PE
		s.readWindows()
	case machine.MacOS:
		s.Format = object.MachO
		s.readMac()
	default:
		l := systemLinker(m)
		s.Format, s.Arch, s.Libc, s.Version, s.linker = object.ELF, l.arch, l.libc, l.version, l
	}
	return s
}

// On returns the same loader on the same machine with other variables or links.
func (s *System) On(m *machine.Machine) *System {
	return &System{
		Arch: s.Arch, Libc: s.Libc, Version: s.Version, Format: s.Format,
		m: m, linker: s.linker, cpu: s.cpu, emulated: s.emulated, knownDLLs: s.knownDLLs,
	}
}

// PathVariable names the variable that lists folders to search. It is also the Via of what is found there.
func (s *System) PathVariable() string {
	switch s.Format {
	case object.PE:
		return ViaPATH
	case object.MachO:
		return ViaDyldLibraryPath
	}
	return ViaLibraryPath
}

// Emulates reports whether Windows or macOS runs programs for another processor than its own.
func (s *System) Emulates(arch string) bool { return slices.Contains(s.emulated, arch) }

// DefaultFolders returns the folders that are searched last.
func (s *System) DefaultFolders() []string { return slices.Clone(s.linker.defaults) }

// Cached returns the files that ld.so.cache lists under a name for this
// processor, best first. The loader tries only the first.
func (s *System) Cached(name string) []string { return slices.Clone(s.cached(s.linker, name)) }

// systemLinker returns the loader that the machine's own programs use. The
// shell tells best: Debian may have musl beside glibc, Alpine a stand-in for
// glibc's loader, and NixOS has its loader at no fixed place.
func systemLinker(m *machine.Machine) *linker {
	if shell, err := m.Object("/bin/sh"); err == nil && shell.Interpreter != "" {
		if l := readLinker(m, shell.Interpreter); l != nil {
			return l
		}
	}
	for _, name := range [...]string{
		"/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1", "/lib64/ld64.so.2", "/lib/ld64.so.1",
		"/lib/ld-linux-riscv64-lp64d.so.1", "/lib64/ld-linux-loongarch-lp64d.so.1",
		"/lib/ld-musl-x86_64.so.1", "/lib/ld-musl-aarch64.so.1", "/lib/ld-linux-armhf.so.3", "/lib/ld-linux.so.2",
	} {
		if l := readLinker(m, name); l != nil {
			return l
		}
	}
	return cmp.Or(unusualLinker(m), &linker{defaults: usualFolders(""), lib: "lib", cache: cacheFile})
}

// unusualLinker returns the newest glibc, or else musl, of those that an image keeps elsewhere, or nil.
// Its programs reach the C library beside it, if only through their run paths.
func unusualLinker(m *machine.Machine) (newest *linker) {
	for _, name := range m.Loaders {
		l := readLinker(m, name)
		if l != nil && (newest == nil || l.minor() > newest.minor()) {
			newest = l
		}
	}
	if newest != nil {
		dir := path.Dir(newest.path)
		newest.defaults = append(slices.DeleteFunc(newest.defaults, func(d string) bool { return d == dir }), dir)
		newest.unusual = true
	}
	return newest
}

// forbidsCode reports whether a file is on a noexec mount.
func (s *System) forbidsCode(file string) bool {
	resolved, err := s.m.Resolve(file)
	if err != nil {
		return false
	}
	inFolder, _ := s.noExec.Get(path.Dir(resolved), func(dir string) (bool, error) {
		return input.Mounts.Read(s.m, dir).NoExec, nil
	})
	// Container runtimes mount single files, which then have options of their own.
	return inFolder && input.Mounts.Read(s.m, resolved).NoExec
}
