package lockfile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/fetch"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/simple"
	"github.com/gpuready/gpuready/internal/words"
)

// requirements reads a file of pip's, with those that it includes.
type requirements struct {
	Contents
	markers pypi.Markers
	// workDir is where the installer is run, from which the paths of wheels start.
	workDir  string
	included []string
	// size and lines count all the files together.
	size, lines int
}

func newRequirements(on plan.Platform, workDir string) *requirements {
	return &requirements{markers: pypi.NewMarkers(on, nil, nil), workDir: workDir}
}

func requirementsFile(text []byte, dir string, choice Choice) (Contents, error) {
	r := newRequirements(choice.Platform, ".")
	err := r.read(string(text), dir, false)
	return r.Contents, err
}

// Constraints returns those in a file that an installer's settings name. The installer reports any fault in it.
func Constraints(file string, on plan.Platform) []string {
	r := newRequirements(on, ".")
	_ = r.include(file, ".", true)
	return r.Constraints
}

var (
	comment     = regexp.MustCompile(`(^|\s)#.*`)
	variable    = regexp.MustCompile(`\$\{[A-Z0-9_]+\}`)
	firstOption = regexp.MustCompile(`(^|\s)-`)
	quotedWord  = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
)

func (r *requirements) read(text, dir string, isConstraint bool) error {
	if r.size += len(text); r.size > maxSize {
		return fmt.Errorf("with what it includes, it is larger than the limit of %s", words.Bytes(maxSize))
	}
	var joined strings.Builder
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)+"\n", "\n") {
		if strings.Contains(line, "#") {
			line = comment.ReplaceAllString(line, " ")
		}
		start, goesOn := strings.CutSuffix(strings.TrimRight(line, " \t"), `\`)
		if joined.WriteString(start); goesOn {
			continue
		}
		line = strings.TrimSpace(variable.ReplaceAllStringFunc(joined.String(), expand))
		joined.Reset()
		if err := r.readLine(line, dir, isConstraint); err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return nil
}

// expand leaves a variable that is not set, as pip does.
func expand(reference string) string {
	return cmp.Or(os.Getenv(strings.Trim(reference, "${}")), reference)
}

func (r *requirements) readLine(line, dir string, isConstraint bool) error {
	if line == "" {
		return nil
	} else if r.lines++; r.lines > maxPackages {
		return errTooMany
	}
	end := len(line)
	if at := firstOption.FindStringIndex(line); at != nil {
		end = at[0]
	}
	options, err := optionsIn(line[end:])
	if err != nil {
		return err
	}
	wanted := strings.TrimSpace(line[:end])
	wanted = cmp.Or(wanted, lists.First(options, func(o simple.Option) bool { return o.Name == "editable" }).Value)
	for _, o := range options {
		switch {
		case slices.Contains([]string{"editable", "hash", "config-settings"}, o.Name):
		case wanted != "": // so "torch --index-url URL" gets PyPI's torch
			r.Ignored = lists.AppendNew(r.Ignored, "--"+o.Name)
		case o.Name == "requirement", o.Name == "constraint":
			err = errors.Join(err, r.include(o.Value, dir, o.Name == "constraint"))
		case o.Name == "find-links":
			r.Options = append(r.Options, simple.Option{Name: o.Name, Value: locate(o.Value, dir, r.workDir)})
		case strings.HasSuffix(o.Name, "index-url"):
			r.Options = append(r.Options, simple.Option{Name: o.Name, Value: locate(o.Value, r.workDir, dir)})
		default:
			r.Options = append(r.Options, o)
		}
	}
	if wanted == "" {
		return err
	}
	return r.add(wanted, dir, isConstraint)
}

// The options that pip allows in a file, and the other names that some have.
var (
	optionsWithValue = []string{
		"requirement", "constraint", "editable", "index-url", "extra-index-url", "find-links", "trusted-host", "hash",
		"no-binary", "only-binary", "all-releases", "only-final", "use-feature", "config-settings",
	}
	optionsAlone = []string{"no-index", "pre", "prefer-binary", "require-hashes", "no-require-hashes"}
	optionsAlias = [][2]string{
		{"-r", "requirement"}, {"-c", "constraint"}, {"-e", "editable"}, {"-i", "index-url"}, {"-f", "find-links"},
		{"-C", "config-settings"}, {"--pypi-url", "index-url"},
	}
)

// optionsIn reads the rest of a line. Its errors quote no value, as that may hold credentials.
func optionsIn(text string) (options []simple.Option, _ error) {
	args := strings.Fields(text)
	if strings.ContainsAny(text, `"'`) {
		args = lists.Map(quotedWord.FindAllString(text, -1), strings.NewReplacer(`"`, "", "'", "").Replace)
	}
	for ; len(args) > 0; args = args[1:] {
		flag, value, hasValue := strings.Cut(args[0], "=")
		if !strings.HasPrefix(flag, "-") { // pip passes over it
			continue
		} else if !strings.HasPrefix(flag, "--") && len(args[0]) > 2 {
			flag, value, hasValue = args[0][:2], strings.TrimPrefix(args[0][2:], "="), true
		}
		name := optionNamed(flag)
		switch {
		case name == "":
			return nil, fmt.Errorf("%s is not an option of a requirements file", fetch.Redact(words.Clip(flag, 30)))
		case hasValue || slices.Contains(optionsAlone, name):
		case len(args) == 1:
			return nil, fmt.Errorf("%s has no value", flag)
		default:
			args, value = args[1:], args[1]
		}
		options = append(options, simple.Option{Name: name, Value: value})
	}
	return options, nil
}

// optionNamed returns the long name of a flag, or "". pip takes any start of a name that only one option has.
func optionNamed(flag string) string {
	start, isLong := strings.CutPrefix(flag, "--")
	if alias, found := lists.Find(optionsAlias, func(alias [2]string) bool { return alias[0] == flag }); found {
		return alias[1]
	} else if isLong && (slices.Contains(optionsWithValue, start) || slices.Contains(optionsAlone, start)) {
		return start
	}
	names := lists.Where(slices.Concat(optionsWithValue, optionsAlone), func(name string) bool {
		return strings.HasPrefix(name, start)
	})
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

// locate returns the URL of a path that starts from the first folder or, if nothing is there, from the second.
func locate(path, first, second string) string {
	if _, err := os.Stat(filepath.Join(first, path)); err != nil {
		first = second
	}
	return fetch.AddressOf(path, first)
}

func (r *requirements) include(address, dir string, isConstraint bool) error {
	const maxFiles = 1000
	file, isLocal := fetch.LocalPath(address)
	if !isLocal {
		return fmt.Errorf("it includes %s: download that, and name the copy", fetch.Redact(address))
	} else if !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	key := fmt.Sprint(file, isConstraint)
	if slices.Contains(r.included, key) {
		return nil
	} else if r.included = append(r.included, key); len(r.included) > maxFiles {
		return fmt.Errorf("it includes more than the limit of %d files", maxFiles)
	}
	text, err := readText(file)
	if err != nil {
		return err
	}
	err = r.read(string(text), filepath.Dir(file), isConstraint)
	if _, isDeeper := errors.AsType[inFile](err); err != nil && !isDeeper {
		return inFile{fmt.Errorf("%s: %w", file, err)}
	} else if isDeeper {
		return errors.Unwrap(err) // the lines between would only make the message long
	}
	return nil
}

// inFile is a fault that names the included file which has it.
type inFile struct{ error }

// add takes a requirement, or the path or address of a wheel, an archive or a project.
func (r *requirements) add(text, dir string, isConstraint bool) error {
	wanted, err := pypi.ParseRequirement(text)
	if wanted.URL == "" {
		if direct, isDirect := directIn(text, err == nil); isDirect {
			wanted = direct
		} else if err != nil {
			return err
		}
	}
	if holds, err := r.markers.Hold(wanted.Marker); !holds {
		return err
	}
	if wanted.Marker = ""; wanted.URL != "" {
		wheel, isWheel := pypi.ParseWheelName(pypi.FileOf(wanted.URL))
		if !isWheel { // not even what it requires is known
			name := cmp.Or(wanted.Name, projectAt(wanted.URL))
			r.Unread = append(r.Unread, plan.Unread{Name: name, Why: plan.FromSource, MayUseGPU: true})
			return nil
		}
		wanted.Name, wanted.URL = wheel.Name, locate(wanted.URL, r.workDir, dir)
	}
	if isConstraint {
		r.Constraints = append(r.Constraints, wanted.String())
	} else {
		r.Requirements = append(r.Requirements, wanted.String())
	}
	return nil
}

// directIn reads a path or a URL that no name precedes, with any extras and marker. A file's name may also be a
// package's, and is then known by its ending.
func directIn(text string, isName bool) (r pypi.Requirement, found bool) {
	if r.URL, r.Marker, _ = pypi.CutMarker(text); !strings.Contains(r.URL, "://") {
		r.URL, r.Marker, _ = strings.Cut(text, ";")
		r.URL = strings.TrimSpace(r.URL)
	}
	if i := strings.LastIndexByte(r.URL, '['); i > 0 {
		if with, err := pypi.ParseRequirement("any" + r.URL[i:]); err == nil && with.Versions == "" {
			r.URL, r.Extras = r.URL[:i], with.Extras
		}
	}
	isFile := slices.ContainsFunc([]string{".whl", ".tar.gz", ".tgz", ".tar.bz2", ".zip"}, func(ending string) bool {
		return strings.HasSuffix(strings.ToLower(r.URL), ending)
	})
	return r, isFile || !isName && (strings.ContainsAny(r.URL, `/\`) || strings.HasPrefix(r.URL, "."))
}

// projectAt names what is built from a path or a URL.
func projectAt(address string) string {
	if _, egg, isNamed := strings.Cut(address, "#egg="); isNamed {
		return python.NormalName(egg[:strings.IndexAny(egg+"&", "&[")])
	}
	file, _, _ := strings.Cut(pypi.FileOf(address), "@") // a branch may follow
	return cmp.Or(strings.Trim(strings.TrimSuffix(file, ".git"), "."), "the project in "+fetch.Redact(address))
}
