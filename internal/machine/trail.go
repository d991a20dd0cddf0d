package machine

import (
	"encoding/binary"
	"hash/fnv"
	"strconv"
	"strings"
	"sync"
)

// A trail is a source that logs what is asked of another, so that a cached answer can be checked against the same
// files later. Objects need no entry of their own: they are reached through Lstat, whose digest changes when they do.
type trail struct {
	Source
	mu     sync.Mutex
	asked  []Observation
	newest int64
	// variables holds the questions alone. While a fix is tried they get its values, and Trail wants the machine's own.
	variables map[Observation]bool
}

func (t *trail) noteVariable(question Question, name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.variables[Observation{Question: question, Name: name}] = true
}

// isVirtual reports whether the kernel makes the file up. Its times and inode
// then say nothing, and only its content counts.
func isVirtual(name string) bool {
	return Within(name, "/proc") || Within(name, "/sys") || Within(name, "/dev") && !Within(name, "/dev/shm")
}

func digestOf(answer []byte, err error) uint64 {
	digest := fnv.New64a()
	if err != nil {
		answer = []byte(Cause(err).Error())
	}
	digest.Write(answer)
	return digest.Sum64()
}

func (t *trail) note(o Observation, changed int64, answer []byte, err error) {
	o.Digest = digestOf(answer, err)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.asked = append(t.asked, o)
	t.newest = max(t.newest, changed)
}

func (t *trail) Lstat(name string) (Info, error) {
	info, err := t.Source.Lstat(name)
	stable := info
	switch {
	case isVirtual(name):
		stable = Info{Mode: info.Mode, UID: info.UID, GID: info.GID, Target: info.Target}
	case info.Mode.IsDir(): // passing through a folder does not depend on its other entries
		stable.Size, stable.Changed = 0, 0
	}
	if name == "/proc/self" {
		stable.Target = ""
	}
	t.note(Observation{Question: askedInfo, Name: ownProcess(name)}, stable.Changed, stable.bytes(), err)
	return info, err
}

func (t *trail) List(dir string) ([]Entry, error) {
	t.noteFolder(dir)
	return t.Source.List(dir)
}

func (t *trail) noteFolder(dir string) {
	o := Observation{Question: askedList, Name: dir}
	if !isVirtual(dir) {
		info, err := t.Source.Lstat(dir)
		t.note(o, info.Changed, info.bytes(), err)
		return
	}
	entries, err := t.Source.List(dir)
	var names []byte
	for _, entry := range entries {
		names = append(append(names, entry.Name...), '/')
	}
	t.note(o, 0, names, err)
}

func (t *trail) Read(name string, limit int) ([]byte, error) {
	data, err := t.Source.Read(name, limit)
	if isVirtual(name) {
		t.note(Observation{Question: askedContent, Name: ownProcess(name), Limit: limit}, 0, data, err)
	}
	return data, err
}

func (t *trail) Usable(name string) error {
	err := t.Source.Usable(name)
	t.note(Observation{Question: askedUsable, Name: name}, 0, nil, err)
	return err
}

// ownProcess turns /proc/PID/x back into /proc/self/x, which the next process can ask again.
func ownProcess(name string) string {
	rest, ok := strings.CutPrefix(name, "/proc/")
	pid, file, _ := strings.Cut(rest, "/")
	if _, err := strconv.Atoi(pid); !ok || err != nil || pid == "1" {
		return name
	}
	return "/proc/self/" + file
}

func (i Info) bytes() []byte {
	out := make([]byte, 0, 56+len(i.Target))
	numbers := [...]uint64{
		uint64(i.Mode), uint64(i.Size), uint64(i.UID), uint64(i.GID), i.ID.Device, i.ID.Inode, uint64(i.Changed),
	}
	for _, n := range numbers {
		out = binary.LittleEndian.AppendUint64(out, n)
	}
	return append(out, i.Target...)
}
