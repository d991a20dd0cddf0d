package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/gpuready/gpuready/internal/testkit"
)

func TestPagesAndHelpNameOnlyCommandsAndFlagsThatExist(t *testing.T) {
	root := newRoot(&output{})
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	pages, err := filepath.Glob(testkit.Repository("docs/*.md"))
	testkit.Must(t, err)
	code := map[string][]string{}
	for _, file := range append(pages, testkit.Repository("README.md"), testkit.Repository("examples/README.md")) {
		page, err := os.ReadFile(file)
		testkit.Must(t, err)
		code[file] = codeIn(string(page))
	}
	for _, cmd := range root.Commands() {
		code["the help of "+cmd.Name()] = strings.Split(cmd.Example, "\n")
	}
	for place, lines := range code {
		for _, line := range lines {
			if err := misuse(root, line); err != nil {
				t.Errorf("%s: %v: %s", place, err, line)
			}
		}
	}
}

func TestAMisusedCommandIsFound(t *testing.T) {
	const page = "Run `gpuready docter`, `check --deep` or `gpuready\n--gpus T4`, and not `pip install gpuready`.\n" +
		"```sh\nssh a1 gpuready snapshot -x -o - > a1.json\ngpuready run -- app --own # gpuready passes it on\n```\n" +
		"```console\n$ eval \"$(gpuready run --dry)\"\nuse gpuready instead\n```\n"
	var got []string
	for _, line := range codeIn(page) {
		if err := misuse(newRoot(&output{}), line); err != nil {
			got = append(got, err.Error())
		}
	}
	slices.Sort(got)
	want := "check has no --deep; gpuready has no --gpus; run has no --dry; snapshot has no -x; there is no command docter"
	if strings.Join(got, "; ") != want {
		t.Errorf("got %q", got)
	}
}

// codeIn returns the lines of a page's blocks that are typed into a shell, and the code spans of its prose.
func codeIn(page string) (lines []string) {
	for i, part := range strings.Split(page, "```") {
		language, block, _ := strings.Cut(part, "\n")
		if i%2 == 0 {
			for _, span := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(part, -1) {
				lines = append(lines, strings.Join(strings.Fields(span[1]), " "))
			}
			continue
		}
		for line := range strings.SplitSeq(strings.ReplaceAll(block, "\\\n", ""), "\n") {
			if language == "sh" || strings.HasPrefix(line, "$ ") {
				command, _, _ := strings.Cut(line, " # ")
				lines = append(lines, command)
			}
		}
	}
	return lines
}

var (
	// A comment, or the two spaces before a remark, also ends the command.
	ownCommand = regexp.MustCompile(`(?:^|[ (])gpuready ([^ ].*?)(?:  | -- |[|;&#<>)]|$)`)
	// Prose leaves our name out. Other programs have a run too, so that one counts only with it.
	bareCommand = regexp.MustCompile(`^((?:doctor|suggest|pick|check|inspect|explain|abi|snapshot) .*?)(?: -- |$)`)
	flagName    = regexp.MustCompile(`[ \[](--?)([A-Za-z][\w-]*)`)
)

// misuse returns what a line gives to gpuready that it does not have, if anything.
func misuse(root *cobra.Command, line string) error {
	for _, use := range append(ownCommand.FindAllStringSubmatch(line, -1), bareCommand.FindAllStringSubmatch(line, -1)...) {
		first := strings.Fields(use[1])[0]
		cmd, _, _ := root.Find([]string{first})
		if cmd == root && !strings.ContainsAny(first[:1], "-|;&#<>") {
			return fmt.Errorf("there is no command %s", first)
		}
		cmd.InitDefaultHelpFlag()
		for _, flag := range flagName.FindAllStringSubmatch(" "+use[1], -1) {
			dashes, name := flag[1], flag[2]
			if dashes == "--" && cmd.Flag(name) == nil || dashes == "-" && cmd.Flags().ShorthandLookup(name[:1]) == nil {
				return fmt.Errorf("%s has no %s", cmd.Name(), dashes+name)
			}
		}
	}
	return nil
}
