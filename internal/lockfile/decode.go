package lockfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"go.yaml.in/yaml/v3"
)

// maxKeys bounds the time of both libraries, which hold each key against all the others to find one that is repeated.
const maxKeys = 20_000

var errTooManyKeys = errors.New("it has more than the limit of 20,000 different keys")

func decodeTOML(text []byte, into any) error {
	if hasTooManyKeys(text) {
		return errTooManyKeys
	}
	err := toml.Unmarshal(text, into)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(bad.Error(), "toml: "))
	}
	return err
}

// hasTooManyKeys counts a key once, however many items of a list have it.
func hasTooManyKeys(text []byte) bool {
	type key struct {
		parent int
		name   string
	}
	numbers := map[key]int{}
	var visit func(node *unstable.Node, parent int) int
	visit = func(node *unstable.Node, parent int) int {
		switch node.Kind {
		case unstable.Array, unstable.InlineTable:
			for items := node.Children(); items.Next(); {
				visit(items.Node(), parent)
			}
		case unstable.KeyValue, unstable.Table, unstable.ArrayTable:
			for parts := node.Key(); parts.Next() && len(numbers) <= maxKeys; {
				k := key{parent, string(parts.Node().Data)}
				if parent = numbers[k]; parent == 0 {
					parent = len(numbers) + 1
					numbers[k] = parent
				}
			}
		}
		if node.Kind == unstable.KeyValue {
			visit(node.Value(), parent)
		}
		return parent
	}
	var parser unstable.Parser
	parser.Reset(text)
	for table := 0; parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			visit(node, table)
		} else {
			table = visit(node, 0)
		}
	}
	return len(numbers) > maxKeys
}

func decodeYAML(text []byte, into any) error {
	var root yaml.Node
	err := yaml.Unmarshal(text, &root)
	if err == nil && hasLongMapping(&root) {
		return errTooManyKeys
	} else if err == nil {
		err = root.Decode(into)
	}
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	}
	return nil
}

func hasLongMapping(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys ||
		slices.ContainsFunc(node.Content, hasLongMapping)
}
