// Package shell writes commands that are safe to paste into a POSIX shell or PowerShell, and says which file
// and interpreter a command would start.
package shell

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/words"
)

// Quote returns word as one shell word. Characters that a terminal would act on are
// left to printf, since dash has no $'...'. That cannot yield a final newline, which
// so stays as it is, and makes the command one that is not Printable.
func Quote(word string) string {
	switch {
	case word != "" && word[0] != '=' && isPlain(word, "_-+=:,./@%"): // zsh expands a first =
		return word
	case Printable(word) || strings.HasSuffix(word, "\n"):
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	var format strings.Builder
	for i, b := range []byte(word) {
		if isPlain(word[i:i+1], "_:./") || b == '-' && i > 0 {
			format.WriteByte(b)
		} else {
			fmt.Fprintf(&format, `\%03o`, b)
		}
	}
	return `"$(printf '` + format.String() + `')"`
}

// isPlain reports whether text has only ASCII letters, digits and some other characters.
func isPlain(text, others string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !words.IsAlphanumeric(r) && !strings.ContainsRune(others, r)
	})
}

// Printable reports whether a command can be shown as it is.
// Any other must be left out: with escapes in it, it would do something else.
func Printable(command string) bool { return !strings.ContainsFunc(command, words.Unprintable) }

// Command returns the words as one command line.
func Command(args ...string) string { return join(args, Quote) }

// Echo returns a command that prints a line.
func Echo(line string) string {
	if strings.Contains(line, `\`) || strings.HasPrefix(line, "-") { // shells' echos differ on those
		return Command("printf", `%s\n`, line)
	}
	return Command("echo", line)
}

func join(args []string, quote func(string) string) string {
	return strings.Join(lists.Map(args, quote), " ")
}

// Exports returns a command for each variable to change. A nil value unsets one.
func Exports(env map[string]*string) []string {
	var commands []string
	for _, key := range slices.Sorted(maps.Keys(env)) {
		switch name, value := Quote(key), env[key]; {
		case value == nil:
			commands = append(commands, "unset "+name)
		case strings.HasSuffix(*value, "\n"): // a dot guards it until it is in the variable
			commands = append(commands,
				fmt.Sprintf(`export %s=%s; export %[1]s="${%[1]s%%.}"`, name, Quote(*value+".")))
		default:
			commands = append(commands, "export "+name+"="+Quote(*value))
		}
	}
	return commands
}
