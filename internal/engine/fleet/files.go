package fleet

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/snapshot"
)

// maxFleet bounds the files and folders of a fleet. A test lowers it.
var maxFleet = 1_000_000

// fleetFiles returns a member for each file in a folder and below it, and for each subfolder that cannot be listed.
// It passes over empty subfolders, and what is hidden, as snapshots are while they are being written.
// The files that the question is about may lie in the same folder, and are in neither list.
func fleetFiles(dir string, asked []string) (members []*member, passedOver []string, err error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return []*member{{file: dir}}, nil, nil
	}
	w := fleetWalk{seen: map[string]bool{}}
	for _, name := range asked {
		w.seen[realPath(name)] = true
	}
	if err = w.enter(dir, realPath(dir)); w.entries > maxFleet {
		err = fmt.Errorf("%s holds more than %d files", dir, maxFleet)
	}
	return w.members, w.passedOver, err
}

type fleetWalk struct {
	members    []*member
	passedOver []string
	entries    int
	// seen holds real paths, so that no link has a folder read twice.
	seen map[string]bool
}

func (w *fleetWalk) enter(dir, resolved string) error {
	w.seen[resolved] = true
	entries, err := os.ReadDir(dir)
	if err == nil && len(entries) == 0 {
		w.passedOver = append(w.passedOver, dir)
	}
	w.entries += len(entries)
	for _, entry := range entries {
		if w.entries > maxFleet {
			break
		}
		name, target, isDir := filepath.Join(dir, entry.Name()), filepath.Join(resolved, entry.Name()), entry.IsDir()
		if entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 { // a junction on Windows is irregular
			info, err := os.Stat(name)
			target, isDir = realPath(name), err == nil && info.IsDir()
		}
		leadsUp := isDir && machine.Within(filepath.ToSlash(resolved), filepath.ToSlash(target))
		switch {
		case w.seen[target]:
		case entry.Name()[0] == '.' || leadsUp:
			w.passedOver = append(w.passedOver, name)
		case !isDir:
			w.members = append(w.members, &member{file: name})
		default:
			if err := w.enter(name, target); err != nil {
				w.members = append(w.members, &member{file: name, err: machine.Cause(err)})
			}
		}
	}
	return err
}

// realPath follows links as far as it can.
func realPath(name string) string {
	if whole, err := filepath.Abs(name); err == nil {
		name = whole
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

// nodesAmong takes out the files that are no snapshots and are not named as one. An empty file or an
// error's text under a snapshot's name is what a failed "ssh node gpuready snapshot > file" leaves.
func nodesAmong(members []*member) (nodes []*member, others []string) {
	endings := map[string]bool{".json": true}
	for _, m := range members {
		if m.kind != nil {
			endings[endingOf(m.file)] = true
		}
	}
	for _, m := range members {
		empty, ending := errors.Is(m.err, snapshot.ErrEmpty), endingOf(m.file)
		named := endings[ending] && !isReadme(m.file) || empty && ending == "" || isRepacked(m.file)
		if errors.Is(m.err, snapshot.ErrOther) && !named {
			others = append(others, m.file)
		} else {
			nodes = append(nodes, m)
		}
	}
	return nodes, others
}

// isRepacked reports whether a name is a snapshot's with a further ending, as node.json.lz4 and node.json.1 are,
// and not that of a checksum, a signature or a log beside it.
func isRepacked(file string) bool {
	beside := []string{".md5", ".sha1", ".sha256", ".sha512", ".sig", ".asc", ".err", ".log", ".lock"}
	return strings.Contains(strings.ToLower(filepath.Base(file)), ".json.") && !slices.Contains(beside, endingOf(file))
}

func isReadme(file string) bool { return strings.EqualFold(filepath.Base(file), "README") }

// endingOf returns a file's extension in lower case, under that of any compression.
func endingOf(file string) string { return strings.ToLower(filepath.Ext(uncompressedName(file))) }

func uncompressedName(file string) string {
	if ending := filepath.Ext(file); slices.Contains([]string{".gz", ".zst", ".xz", ".bz2"}, strings.ToLower(ending)) {
		return strings.TrimSuffix(file, ending)
	}
	return file
}

// nodeName is what a snapshot with no name of its own is called: "rack1/a" for rack1/a.json.gz in the fleet's folder.
func nodeName(dir, file string) string {
	if dir == file {
		dir = filepath.Dir(file)
	}
	name, _ := filepath.Rel(dir, uncompressedName(file)) // it was found there
	if ending := filepath.Ext(name); strings.EqualFold(ending, ".json") {
		name = strings.TrimSuffix(name, ending)
	}
	return filepath.ToSlash(name)
}

// fix says how to get a verdict for a member that has none.
func (m *member) fix() string {
	switch {
	case errors.Is(m.err, fs.ErrPermission):
		return "let this user read it"
	case errors.Is(m.err, snapshot.ErrArchive):
		return "replace it with the snapshots inside it, or move it out of the folder"
	}
	return "take that node's snapshot again, or move the file out of the folder"
}
