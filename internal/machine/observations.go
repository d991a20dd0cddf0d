package machine

import (
	"hash/fnv"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/gpuready/gpuready/internal/lists"
)

// A Question is a kind of request to a source.
type Question byte

const (
	askedInfo    Question = 'i'
	askedList    Question = 'l'
	askedContent Question = 'c'
	askedUsable  Question = 'u'
	askedKey     Question = 'k'
	// The Name of askedVariable is a variable's, and that of askedVariables is how several begin.
	askedVariable  Question = 'v'
	askedVariables Question = 'V'
)

// An Observation is one thing that was read or missed, with a digest of the answer.
type Observation struct {
	Question Question
	Name     string
	Limit    int // of a read
	Digest   uint64
}

// NoteLoaded puts in the trail a file that another process has loaded. A library's
// folder goes there too, since a link in it may have led to the library.
func (m *Machine) NoteLoaded(file string) {
	m.Exists(file)
	if name := path.Base(file); strings.Contains(name, ".so") || strings.HasSuffix(name, ".dylib") {
		m.trail.noteFolder(path.Dir(m.Abs(file)))
	}
}

// NoteAllVariables puts every variable in the trail, for an answer from code that may read any.
func (m *Machine) NoteAllVariables() { m.trail.noteVariable(askedVariables, "") }

// observeVariable answers a question about variables.
func (m *Machine) observeVariable(o Observation) Observation {
	names := []string{o.Name}
	if o.Question == askedVariables {
		names = m.variableNames(o.Name)
	}
	digest := fnv.New64a()
	for _, name := range names {
		if value, set := m.env[name]; set {
			digest.Write([]byte(name + "=" + value + "\x00"))
		}
	}
	o.Digest = digest.Sum64()
	return o
}

// Unchanged reports whether every observation would be made again.
func (m *Machine) Unchanged(observations []Observation) bool {
	const worthAThread = 256 // a Python environment leaves several times that
	if half := len(observations) / 2; half >= worthAThread {
		rest := make(chan bool, 1)
		go func() { rest <- m.Unchanged(observations[half:]) }()
		return m.Unchanged(observations[:half]) && <-rest
	}
	again := trail{Source: m.disk}
	for _, o := range observations {
		again.asked = again.asked[:0]
		switch o.Question { // the answers matter only for the digests that they leave
		case askedInfo:
			_, _ = again.Lstat(o.Name)
		case askedList:
			again.noteFolder(o.Name)
		case askedContent:
			_, _ = again.Read(o.Name, o.Limit)
		case askedUsable:
			_ = again.Usable(o.Name)
		case askedKey:
			_, _ = again.registry(o.Name)
		case askedVariable, askedVariables:
			again.asked = append(again.asked, m.observeVariable(o))
		}
		if len(again.asked) != 1 || again.asked[0] != o {
			return false
		}
	}
	return true
}

// Fixed returns the machine for reading what cannot change before the next
// boot, such as the CPU's features. Those reads stay out of the trail.
func (m *Machine) Fixed() *Machine {
	if m.contained || m.saved != nil || m.asked != nil {
		return m
	}
	return m.Overlay(func(Source) Source { return &memoized{Source: m.disk} })
}

// Trail returns all that was read or missed so far, and when the newest of it changed.
func (m *Machine) Trail() ([]Observation, time.Time) {
	m.trail.mu.Lock()
	defer m.trail.mu.Unlock()
	// The note of a listing holds all that the folder's own note does, and which names are not in it.
	listed := map[string]bool{}
	for _, o := range m.trail.asked {
		listed[o.Name] = listed[o.Name] || o.Question == askedList && !isVirtual(o.Name)
	}
	missed, seen := digestOf(nil, syscall.ENOENT), map[Observation]bool{}
	implied := func(o Observation) bool {
		repeated := seen[o]
		seen[o] = true
		return repeated || o.Question == askedInfo && (listed[o.Name] || o.Digest == missed && listed[path.Dir(o.Name)])
	}
	var all []Observation
	for question := range m.trail.variables {
		all = append(all, m.observeVariable(question))
	}
	return append(all, lists.Without(m.trail.asked, implied)...), time.Unix(0, m.trail.newest)
}
