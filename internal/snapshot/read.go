package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/scrub"
)

// A Snapshot is a saved machine.
type Snapshot struct {
	Node Node
	Subject
	Machine *machine.Machine
}

// A Header is what comes before the machine in a file.
type Header struct {
	Node Node
	// Rest is the remainder of the file. Files with the same Rest describe the same machine.
	Rest []byte
}

// ReadHeader reads no further than it must.
func ReadHeader(data []byte) (h Header, err error) {
	var d document
	decoder := json.NewDecoder(bytes.NewReader(data))
	if token, _ := decoder.Token(); token != json.Delim('{') {
		if bytes.Contains(data, []byte(`"`+Format+`"`)) && bytes.Contains(data, []byte(`"folders"`)) {
			return h, errWrapped
		}
		return h, ErrOther
	}
	for err == nil && decoder.More() {
		var key json.Token
		key, err = decoder.Token()
		switch {
		case key == "machine" && d.Format != "" && d.Version != 0 && d.Node != Node{}:
			return Header{d.Node, data[decoder.InputOffset():]}, d.supported()
		case key == "format":
			err = decoder.Decode(&d.Format)
		case key == "version":
			err = decoder.Decode(&d.Version)
		case key == "node" && d.Version <= Version:
			err = decoder.Decode(&d.Node)
		case err == nil:
			err = decoder.Decode(new(json.RawMessage))
		}
	}
	// A tool has put the members in another order, or the file is cut short.
	if err != nil && d.Version <= Version && bytes.Contains(data, []byte(Format)) {
		return h, damaged(err)
	}
	return Header{d.Node, data}, d.supported()
}

// ErrOther is the answer for a file of another kind.
var ErrOther = errors.New("it is not a snapshot of gpuready's")

var errWrapped = errors.New("it has other text before the snapshot, such as a login banner: keep only the JSON object")

func damaged(err error) error { return fmt.Errorf("the snapshot is cut short or damaged: %w", err) }

func (d *document) supported() error {
	switch {
	case d.Format != Format || d.Version < 1:
		return ErrOther
	case d.Version > Version:
		return fmt.Errorf("the snapshot has format version %d, and this gpuready reads up to %d: use a newer gpuready",
			d.Version, Version)
	}
	return nil
}

// Decode returns the machine in a file's text.
func Decode(data []byte) (*Snapshot, error) {
	header, err := ReadHeader(data)
	if err != nil {
		return nil, err
	}
	if err := checkSize(data); err != nil {
		return nil, fmt.Errorf("the snapshot is too large: %w", err)
	}
	var d struct {
		Machine *machineRecord `json:"machine"`
	}
	if err := json.Unmarshal(data, &d); err != nil {
		return nil, damaged(err)
	}
	m := d.Machine
	if m == nil || len(m.Folders) == 0 {
		return nil, damaged(errors.New("it describes no machine"))
	} else if !slices.Contains([]machine.OS{machine.Linux, machine.Windows, machine.MacOS}, machine.OS(m.OS)) {
		return nil, fmt.Errorf("the snapshot is of an operating system that is not known: %q", m.OS)
	}
	source := &replay{}
	if err := source.load(m.Folders); err != nil {
		return nil, damaged(err)
	}
	subject := Subject{m.Paths, m.Python, m.DriverRoot, lists.Map(m.Probes, probeRecord.probe)}
	s := &Snapshot{header.Node, subject, machine.Saved(m.settings(), source)}
	source.fold = s.Machine.Fold
	return s, nil
}

func (m *machineRecord) settings() machine.Settings {
	const anyPerson = 1000
	s := machine.Settings{
		OS: machine.OS(m.OS), User: machine.User{UID: anyPerson}, Dir: m.Folder, Variables: m.Variables,
		Hardware: machine.Hardware{CPU: m.CPU, Features: m.Features, RAM: m.Memory}, Sysctls: m.Sysctls,
		Keys: map[string]*machine.Key{},
	}
	if m.Superuser {
		s.User.UID = 0
	}
	for name, key := range m.Registry {
		s.Keys[name] = nil // which records that it is absent
		if key != nil {
			values := lists.Map(key.Values, func(v valueRecord) machine.Value { return machine.Value(v) })
			s.Keys[name] = &machine.Key{Values: values, Subkeys: key.Subkeys, Plugged: key.Plugged}
		}
	}
	return s
}

// Renamed returns a name as the snapshot spells it, for one who still knows it by its owner's name.
func (s *Snapshot) Renamed(name string) string {
	name = s.Machine.Abs(name)
	if s.Machine.Exists(name) {
		return name
	}
	given := strings.Split(name, "/")
	for _, recorded := range append([]string{s.Python}, s.Paths...) {
		parts := strings.Split(recorded, "/")
		alike := func(own, other string) bool { return own == other || scrub.HasAlias(own) }
		if len(parts) <= len(given) && recorded != "" && slices.EqualFunc(parts, given[:len(parts)], alike) {
			return path.Join(append([]string{recorded}, given[len(parts):]...)...)
		}
	}
	return name
}

// Covers reports whether a file or folder can be judged from the snapshot alone.
func (s *Snapshot) Covers(name string) bool {
	_, err := s.Machine.Object(name)
	return err == nil || within(name, s.Paths...)
}
