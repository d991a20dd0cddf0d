package backend

import (
	"fmt"
	"strings"

	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// A Family is a kind of backend. Each is declared in a file of its own, and must not be changed.
type Family struct {
	Name report.Family
	// Installed means that it is also looked for where its installer puts it, so that no folder need be named.
	Installed bool
	// Variables are those that finding or judging it reads, which a snapshot must keep: "AF_PATH".
	Variables []string
	// Prefixes begin the variables that its libraries read, on which a cached proof depends: "GGML_".
	Prefixes []string

	find func(*search) (Offer, error)
}

// Families lists all of them. An application cannot load one family's backend in place of another's, so
// only the first that is there is offered.
var Families = [...]*Family{&declaredFamily, &ggmlFamily, &arrayFireFamily, &onnxRuntimeFamily}

// FamilyNames returns the families as help lists them: a manifest's, which is for all other software, comes last.
func FamilyNames() (names []string) {
	for _, family := range Families {
		if family != &declaredFamily {
			names = append(names, string(family.Name))
		}
	}
	return append(names, string(declaredFamily.Name))
}

// ParseFamily returns a family as a user typed it. For "" it returns an empty one.
func ParseFamily(typed report.Family) (*Family, error) {
	if typed == "" {
		return &Family{}, nil
	}
	for _, family := range Families {
		if string(family.Name) == strings.ToLower(string(typed)) {
			return family, nil
		}
	}
	return nil, fmt.Errorf("%q is not a family of backends: use %s", typed, words.Either(FamilyNames()))
}
