package loader

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
)

// A request is one name for the loader to find.
type request struct {
	name string
	by   *Library // whose search paths apply; nil for a host that is not known
	// direct is set for dlopen and preloads, as against a library's needs.
	direct bool
}

// onFailure is what the loader does after a file that it cannot use.
type onFailure byte

const (
	nextFile onFailure = iota
	nextList
	giveUp
)

// A candidate is a file that the loader tried.
type candidate struct {
	path, via string
	file      *object.File // nil if it will not do
	fault     Kind
	detail    string
	then      onFailure
}

// Limits for files with absurd numbers of needs and folders.
const (
	maxTriesInLoad = 1 << 19
	maxDepth       = 32   // of the shortest chain of needs that leads to a library
	maxNeeds       = 4096 // of one file
	maxAttempts    = 1000 // that one problem lists
)

func (linux) search(l *Load, r request) (candidate, *Problem) {
	p := l.process
	var tried []candidate
	if strings.Contains(r.name, "/") {
		c := p.examineNamed(r)
		if c.file != nil {
			return c, nil
		}
		return c, p.failure(r, []candidate{c})
	}
	for list := range p.searchOrder(r.by) {
		for file, inSubfolder := range p.candidates(list, r.name, r.by) {
			l.tries++
			c := p.examine(file, list.via, r)
			if c.file != nil {
				return c, nil
			}
			tried = append(tried, c)
			if c.then == giveUp {
				return c, p.failure(r, tried)
			} else if c.then == nextList && !inSubfolder {
				break
			}
		}
	}
	return candidate{}, p.failure(r, tried)
}

func (p *Process) examineNamed(r request) candidate {
	file, ok := r.name, true
	if !p.linker.isMusl() {
		file, ok = p.expand(r.name, r.by)
	}
	if !ok || p.isolated && !r.direct && !fromOrigin(r.name) {
		return candidate{path: r.name, via: ViaPath, fault: Missing, detail: Absent}
	}
	return p.examine(file, ViaPath, r)
}

// failure blames the file that ended the search, or else the first that was passed over.
func (p *Process) failure(r request, tried []candidate) *Problem {
	problem := &Problem{Kind: Missing, Name: r.name, NeededBy: r.by}
	listed := map[Attempt]bool{}
	for _, c := range tried {
		name, _ := p.system.tidied.Get(c.path, func(name string) (string, error) { return p.system.m.Tidy(name), nil })
		attempt := Attempt{name, c.via, c.detail}
		if c.then == giveUp || problem.Path == "" && c.detail != Absent {
			problem.Kind, problem.Path, problem.Detail = c.fault, attempt.Path, c.detail
		}
		if len(listed) < maxAttempts && !listed[attempt] {
			problem.Tried, listed[attempt] = append(problem.Tried, attempt), true
		}
	}
	return problem
}

// examine opens a file as the loader does when it wants a library.
func (p *Process) examine(name, via string, r request) candidate {
	if p.awaitsDependency(name, r) {
		return candidate{path: name, via: via, fault: Missing, detail: Absent}
	}
	arch := p.linker.arch
	if p.isolated && !r.direct {
		arch = r.by.File.Arch
	}
	c := p.system.read(name, arch)
	c.via = via
	if c.file != nil {
		if reason := p.refusal(c.file, r); reason != "" {
			c.file, c.fault, c.detail, c.then = nil, NotLoadable, reason, giveUp
		}
	}
	// Musl takes the first file that opens, whatever it holds.
	if p.linker.isMusl() && (c.fault == WrongArch || c.then == nextList) {
		c.then = giveUp
	}
	return c
}

// awaitsDependency reports whether a file is the machine's copy of a library
// that a package will get from one of its dependencies, once it is installed.
func (p *Process) awaitsDependency(name string, r request) bool {
	if r.by == nil {
		return false
	}
	a := p.system.m.ArchiveOf(r.by.Path)
	return a != nil && a.Supplier(r.name) != "" && p.system.m.ArchiveOf(name) == nil
}

const unlinked = "an object file that was never linked"

// refusal says why a sound file cannot serve as a library, or "".
func (p *Process) refusal(f *object.File, r request) string {
	switch {
	case f.Kind == object.Relocatable:
		return unlinked
	case p.isolated && r.direct:
		return ""
	case f.Kind == object.Program && (!f.PIE || p.linker.from(refusesPIE)):
		return "a program, not a library"
	case !f.Dynamic:
		return "a library with no dynamic section, such as a file of debugging symbols"
	case f.NoOpen && p.started && p.linker.libc == object.Glibc && p.holding(f) == nil:
		return "a library that was linked with -z nodlopen"
	}
	return ""
}

// read returns a file if it is a sound Linux one for a processor, or for any if that is "".
func (s *System) read(name, arch string) candidate {
	c := s.readAny(name)
	switch file := c.file; {
	case file == nil:
	case file.Format == object.ELF && arch != "" && file.Arch != arch:
		return candidate{path: name, fault: WrongArch, detail: "built for " + file.Arch + ", not " + arch}
	case file.OS != string(machine.Linux):
		return candidate{path: name, fault: WrongFormat, detail: file.Describe(), then: giveUp}
	}
	return c
}

// readAny returns a file if it is a sound one, for whatever system.
func (s *System) readAny(name string) candidate {
	found, _ := s.files.Get(name, func(name string) (candidate, error) { return s.open(name), nil })
	return found
}

func (s *System) open(name string) candidate {
	reject := func(fault Kind, detail string, then onFailure) candidate {
		return candidate{path: name, fault: fault, detail: detail, then: then}
	}
	file, err := s.m.Object(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if link, err := s.m.Lstat(name); err == nil && link.IsLink() {
			return reject(Missing, "a dangling link to "+link.Target, nextFile)
		}
		return reject(Missing, Absent, nextFile)
	case errors.Is(err, syscall.ELOOP) && errors.Is(lstatError(s.m, name), syscall.ELOOP),
		errors.Is(err, syscall.ENAMETOOLONG):
		return reject(Missing, Absent, nextFile) // the folder itself is no folder
	case errors.Is(err, syscall.ELOOP):
		return reject(Missing, "a link that leads round in a circle", nextList)
	case errors.Is(err, fs.ErrPermission):
		return reject(Unreadable, "permission denied", nextFile)
	case errors.Is(err, object.ErrEmpty), errors.Is(err, object.ErrDamaged):
		return reject(Damaged, machine.Cause(err).Error(), giveUp)
	case errors.Is(err, object.ErrNotObject), errors.Is(err, machine.ErrNotRegular):
		return reject(WrongFormat, machine.Cause(err).Error(), giveUp)
	case err != nil:
		return reject(Unreadable, machine.Cause(err).Error(), giveUp)
	}
	return candidate{path: name, file: file}
}

func lstatError(m *machine.Machine, name string) error {
	_, err := m.Lstat(name)
	return err
}
