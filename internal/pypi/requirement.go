// Package pypi reads the notations of Python's packaging: requirements, markers and the names of wheels.
package pypi

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/words"
)

// A Requirement asks for one package, as PEP 508 has it.
type Requirement struct {
	// Name and Extras are in lower case, with hyphens.
	Name   string
	Extras []string
	// Versions is the specifier without spaces, such as ">=12.1,<13", or "".
	Versions string
	// URL is set in place of Versions by "name @ URL". It may hold credentials.
	URL string
	// Marker says where the requirement applies. See [Holds].
	Marker string
}

// ParseRequirement reads a line such as `jax[cuda12]>=0.5; sys_platform == "linux"`. Its errors quote no URL.
func ParseRequirement(line string) (r Requirement, err error) {
	name, rest := cutWord(strings.TrimSpace(line), "-_.")
	if !isName(name) {
		return r, errors.New("it does not begin with a package's name")
	}
	r.Name = python.NormalName(name)
	if r.Extras, rest, err = cutExtras(strings.TrimSpace(rest)); err != nil {
		return Requirement{}, err
	}
	var marked bool
	if address, direct := strings.CutPrefix(rest, "@"); direct {
		if r.URL, r.Marker, marked = CutMarker(address); r.URL == "" {
			return Requirement{}, errors.New("no URL follows the @")
		}
	} else {
		rest, r.Marker, marked = strings.Cut(rest, ";")
		if r.Versions, err = parseVersions(rest); err != nil {
			return Requirement{}, err
		}
	}
	if r.Marker = strings.TrimSpace(r.Marker); marked {
		if r.Marker == "" {
			return Requirement{}, errors.New("no marker follows the semicolon")
		}
		if _, err := Holds(r.Marker, plan.Platform{}); err != nil {
			return Requirement{}, err
		}
	}
	return r, nil
}

// Holding returns those of some lines that hold on a platform with some extras, without their markers. It passes over
// what cannot be read.
func Holding(lines []string, on plan.Platform, extras []string) (holding []Requirement) {
	markers := NewMarkers(on, extras, nil)
	for _, line := range lines {
		r, err := ParseRequirement(line)
		if holds, _ := markers.Hold(r.Marker); err == nil && holds {
			r.Marker = ""
			holding = append(holding, r)
		}
	}
	return holding
}

// RequiresIn returns the lines of Requires-Dist in a METADATA or PKG-INFO.
func RequiresIn(metadata []byte) (lines []string) {
	for line := range bytes.Lines(metadata) {
		if len(bytes.Trim(line, "\r\n")) == 0 { // the description follows
			break
		} else if text, ok := bytes.CutPrefix(line, []byte("Requires-Dist:")); ok {
			lines = append(lines, strings.TrimSpace(string(text)))
		}
	}
	return lines
}

// CutMarker splits a URL from the marker after it. A semicolon with no space beside it is part of the URL.
func CutMarker(text string) (address, marker string, found bool) {
	for i := range len(text) {
		if text[i] == ';' && strings.ContainsAny(text[max(i-1, 0):min(i+2, len(text))], " \t") {
			return strings.TrimSpace(text[:i]), strings.TrimSpace(text[i+1:]), true
		}
	}
	return strings.TrimSpace(text), "", false
}

// String returns the requirement as installers read it.
func (r Requirement) String() string {
	text := r.Name
	if len(r.Extras) > 0 {
		text += "[" + strings.Join(r.Extras, ",") + "]"
	}
	if text += r.Versions; r.URL != "" {
		text += " @ " + r.URL
	}
	if r.Marker != "" {
		text += " ; " + r.Marker
	}
	return text
}

// Accepts reports whether a version meets Versions. A pre-release counts like any other.
func (r Requirement) Accepts(version string) bool {
	return python.Requirement{Versions: r.Versions}.Accepts(version)
}

// Public leaves out a version's label, such as +cu126.
func Public(version string) string {
	version, _, _ = strings.Cut(version, "+")
	return version
}

// cutWord splits a text after the letters, digits and given punctuation that it begins with.
func cutWord(text, punctuation string) (word, rest string) {
	rest = strings.TrimLeftFunc(text, func(c rune) bool {
		return words.IsAlphanumeric(c) || strings.ContainsRune(punctuation, c)
	})
	return text[:len(text)-len(rest)], rest
}

func isName(text string) bool {
	name, rest := cutWord(text, "-_.")
	return name != "" && rest == "" && strings.Trim(name, "-_.") == name
}

func cutExtras(text string) (extras []string, rest string, err error) {
	if !strings.HasPrefix(text, "[") {
		return nil, text, nil
	}
	list, rest, closed := strings.Cut(text[1:], "]")
	if strings.TrimSpace(list) != "" {
		extras = lists.Map(strings.Split(list, ","), strings.TrimSpace)
	}
	if !closed || !lists.All(extras, isName) {
		return nil, "", errors.New("its extras must be names between [ and ], with commas between them")
	}
	return lists.Map(extras, python.NormalName), strings.TrimSpace(rest), nil
}

func parseVersions(text string) (string, error) {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		text = text[1 : len(text)-1]
	}
	clauses := lists.NonEmpty(lists.Map(strings.Split(text, ","), strings.TrimSpace))
	for i, clause := range clauses {
		version := strings.TrimLeft(clause, "<>=!~")
		operator, version := clause[:len(clause)-len(version)], strings.TrimSpace(version)
		if !isClause(operator, version) {
			return "", fmt.Errorf("%s is not a version specifier, such as ==2.5.1 or >=2.5", quote(clause))
		}
		clauses[i] = operator + version
	}
	return strings.Join(clauses, ","), nil
}

// isClause reports whether PEP 440 allows an operator before a version.
func isClause(operator, version string) bool {
	if word, rest := cutWord(version, "-_.+!*"); word == "" || rest != "" {
		return false
	}
	switch operator {
	case "===":
		return true
	case "==", "!=":
		return python.IsVersion(strings.TrimSuffix(version, ".*"))
	case "~=":
		return strings.Contains(version, ".") && isClause(">=", version)
	case "<", "<=", ">", ">=":
		return python.IsVersion(version) && !strings.Contains(version, "+")
	}
	return false
}

// quote shows a piece of bad input, up to where the credentials of a URL could begin.
func quote(text string) string {
	if end := strings.IndexAny(text, ":@?"); end >= 0 {
		text = text[:end+1] + "…"
	}
	return fmt.Sprintf("%q", words.Clip(text, 40))
}
