// Package inputs finds the programs, libraries and GPU code that the PATH arguments of check and inspect stand for.
package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/gpuready/gpuready/internal/engine"
	"github.com/gpuready/gpuready/internal/judge"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/option"
	"github.com/gpuready/gpuready/internal/parallel"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/loading"
	"github.com/gpuready/gpuready/internal/rules/raised"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// A Kind says how a file is used: opened, started, or handed to a GPU driver.
type Kind int

// The kinds of file. Bare device code is a .cubin, .ptx or .hsaco, for one.
const (
	Library Kind = iota
	Program
	DeviceCode
)

// A File is one file to check or inspect.
type File struct {
	Path string
	Kind Kind
	// Named means that the user named the file, and not a folder above it.
	Named bool
	// Order is its place among the files as they were found, which the answer keeps.
	Order int
}

// Set is what some PATH arguments stand for.
type Set struct {
	// Machine is the one that holds the files.
	Machine *machine.Machine
	Files   []File
	// Shelf has the folders of the libraries among the files.
	Shelf *loader.FolderIndex
	// NamesOf gives the names by which each file was found, its links among them.
	NamesOf map[string][]string
	// leftOut says what the folders hold that is not among the files, and might have been.
	leftOut []rules.Finding
}

// Gather finds the files in some paths, each a file, a folder or an archive. Progress may be nil.
func Gather(ctx context.Context, m *machine.Machine, paths []string, progress func(string)) (_ *Set, err error) {
	if m, err = engine.OpenArchives(ctx, m, paths, progress); err != nil {
		return nil, err
	}
	in := &Set{Machine: m, NamesOf: map[string][]string{}}
	var names, packages []string
	named := map[string]bool{}
	for _, name := range lists.Map(paths, m.Tidy) {
		if !m.IsDir(name) {
			if err := usableInput(m, name); err != nil {
				return nil, err
			}
			names, named[name] = append(names, name), true
			continue
		}
		found, denied, err := m.Walk(ctx, []string{name}, mayBeInput)
		if err != nil {
			return nil, err
		}
		for _, name := range found {
			if isPackageName(name) && m.Exists(name) {
				packages = append(packages, name)
			} else if !strings.Contains(name, ".dSYM/") { // macOS's debug information has its library's name
				names = append(names, name)
			}
		}
		for _, dir := range denied {
			in.leftOut = append(in.leftOut, judge.Doubted(raised.UnreadableFolder(dir)))
		}
	}
	if err := in.add(ctx, names, named); err != nil {
		return nil, err
	}
	if len(in.Files) == 0 && rules.Verdict(in.leftOut) == report.OK {
		return nil, nothingIn(m, paths, packages)
	}
	in.leftOut = append(in.leftOut, loading.PackagesNotOpened(packages)...)
	return in, nil
}

func mayBeInput(e machine.Entry) bool {
	if e.Type.IsDir() {
		return object.IsLibraryName(e.Name)
	}
	return mayBeBinary(e.Name) || isPackageName(e.Name)
}

// nothingIn is the error for paths that hold nothing to judge, as the layers of a container image seem to.
func nothingIn(m *machine.Machine, paths, packages []string) error {
	if len(packages) > 0 {
		return fmt.Errorf("the folder holds only packages, which are not opened unless they are named: "+
			"name %s itself", packages[0])
	}
	for _, name := range paths {
		dir := m.Abs(name)
		if m.Exists(dir+"/oci-layout") || m.Exists(dir+"/manifest.json") && len(m.Below(dir, "*/layer.tar")) > 0 {
			return fmt.Errorf("%s is a container image: name it with %w, and then a path inside it", name, option.Image)
		}
	}
	return fmt.Errorf("there is no program, library or GPU code in %s", words.List(paths))
}

// add keeps those of the files that are worth judging, and all that were named, each under one name.
func (in *Set) add(ctx context.Context, names []string, named map[string]bool) error {
	type sorted struct {
		kind    Kind
		wanted  bool
		leftOut []rules.Finding
	}
	sorts := parallel.Map(names, func(name string) (s sorted) {
		if ctx.Err() != nil {
			return s
		}
		s.kind, s.wanted = Classify(in.Machine, name)
		if !named[name] {
			s.leftOut = leftOut(in.Machine, name, s.wanted)
			s.wanted = s.wanted && s.leftOut == nil
		}
		return s
	})
	var kept, libraries []string
	sortOf := map[string]sorted{}
	for i, name := range names {
		in.leftOut = append(in.leftOut, sorts[i].leftOut...)
		if sorts[i].wanted || named[name] {
			kept, sortOf[name] = append(kept, name), sorts[i]
			if file, err := in.Machine.Resolve(name); err == nil {
				in.NamesOf[file] = append(in.NamesOf[file], name)
			}
		}
	}
	for i, name := range in.Machine.Distinct(kept) {
		s := sortOf[name]
		in.Files = append(in.Files, File{Path: name, Kind: s.kind, Named: named[name], Order: i})
		if s.wanted && s.kind == Library {
			libraries = append(libraries, name)
		}
	}
	in.Shelf = loader.IndexFolders(in.Machine, lists.Distinct(libraries, path.Dir))
	return ctx.Err()
}

// Names returns the paths of the files.
func (in *Set) Names() []string {
	return append([]string{}, lists.Map(in.Files, func(file File) string { return file.Path })...)
}

// Summarise adds to the findings what was left out, and gives the verdict.
func (in *Set) Summarise(findings []rules.Finding) report.Summary {
	return rules.Summarise(rules.Merge(append(findings, in.leftOut...)))
}

// usableInput refuses what cannot be the subject of a question. A damaged
// library or a broken link can: that it will not load is the answer.
func usableInput(m *machine.Machine, name string) error {
	if _, err := m.Lstat(name); err != nil {
		return err
	}
	_, err := m.Object(name)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, machine.ErrNotRegular) {
		return err
	}
	if _, wanted := Classify(m, name); !wanted && errors.Is(err, object.ErrNotObject) {
		return fmt.Errorf("%s is not a program, a library, GPU code or an archive of them", name)
	}
	return nil
}

// FindProgram returns the host that the user named, by path or as a command.
func FindProgram(m *machine.Machine, name string) (string, error) {
	file := cmp.Or(m.LookPath(name), m.Tidy(name))
	if found, err := m.Object(file); err != nil {
		return "", fmt.Errorf("the host program: %w", err)
	} else if found.Kind != object.Program {
		return "", fmt.Errorf("the host program %s is %s", file, found.Describe())
	}
	return file, nil
}
