package rules

import (
	"maps"
	"path"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/shell"
)

// A Fix is advice. If it has Env or Link, the engine tries it on the model of
// the machine, and drops it if it does not help.
type Fix struct {
	Text    string
	Command string // written from Env or Link if it is empty
	Env     map[string]*string
	Link    *Link
	// Libraries are the files that Env is meant to bring in or to displace. For run, it may disturb no others.
	Libraries []string
	// Instead marks one of several ways to the same end, of which the first that helps is kept.
	Instead bool
	// Eases marks a fix that turns an error into a warning, such as leaving a toolkit unused.
	Eases bool
	// ForHost marks what a container cannot do for itself, such as changing the driver. See Placed.
	ForHost  bool
	saysHost bool
	// Verified is set once the fix has been tried on the model, and helped.
	Verified bool
}

// Advise returns fixes that are only some words each.
func Advise(texts ...string) []Fix {
	return lists.Map(texts, func(text string) Fix { return Fix{Text: text} })
}

// AdviseCommand returns the one fix that is a command, with the words that say what it does.
func AdviseCommand(text, command string) []Fix { return []Fix{{Text: text, Command: command}} }

// Set is the Env of a fix that gives one variable a value.
func Set(variable, value string) map[string]*string { return map[string]*string{variable: &value} }

// Unset is the Env of a fix that takes some variables away.
func Unset(variables ...string) map[string]*string {
	env := map[string]*string{}
	for _, variable := range variables {
		env[variable] = nil
	}
	return env
}

// same reports whether showing both fixes would repeat a sentence, a command or a setting.
func (fix Fix) same(other Fix) bool {
	equal := func(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }
	return fix.Text == other.Text || fix.Command != "" && fix.Command == other.Command ||
		fix.Env != nil && maps.EqualFunc(fix.Env, other.Env, equal)
}

// A Link is a symbolic link to make or replace.
type Link struct {
	Name, Target string
	// With lists more links, which help only together with this one.
	With []Link
}

// All returns the link and those that go with it.
func (l Link) All() []Link { return append([]Link{l}, l.With...) }

// AsOwner returns a command that makes or removes a file, which is its last word.
// Only outside the user's own folders does it need sudo.
func (c *Case) AsOwner(file string, command ...string) string {
	m := c.Machine
	home := path.Clean("/" + m.Getenv("HOME"))
	folder, err := m.Stat(path.Dir(file))
	inHome := home != "/" && machine.Within(file, home)
	ownsFolder := err == nil && folder.UID != 0 && int(folder.UID) == m.User.UID
	if !inHome && !ownsFolder {
		command = append([]string{"sudo"}, command...)
	}
	return shell.Command(append(command, file)...)
}
