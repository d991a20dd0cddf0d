package snapshot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/scrub"
	"github.com/gpuready/gpuready/internal/words"
)

// Subject is what a snapshot was taken of, beside the machine's files.
type Subject struct {
	// Paths were checked. Python and DriverRoot are "" unless they were named.
	Paths              []string
	Python, DriverRoot string
	Probes             []Probe
}

// Encode ends the recording, and returns the file.
func (r *Recording) Encode(node Node, subject Subject, outline Outline) ([]byte, error) {
	// An empty entry of a RUNPATH means the current folder. If nothing has needed that, a replay's is the top one.
	if dir := r.Machine.Dir; r.recorder.files[dir] != nil {
		_, _ = r.Machine.List(dir)
	}
	r.completeListings()
	b := newBuilder(r.original, r.settings(), withoutProcesses(r.recorder.files))
	build := func() ([]byte, error) { return document{Format, Version, node, b.build(subject)}.encode() }
	return b.withoutNames(build, outline)
}

func (b *builder) build(subject Subject) *machineRecord {
	b.scrubbed, b.built, b.firsts = map[string]string{}, map[string]*folder{}, map[machine.FileID]string{}
	s := b.settings
	record := &machineRecord{
		OS: string(s.OS), Superuser: s.User.UID == 0, Sysctls: s.Sysctls,
		CPU: s.Hardware.CPU, Features: s.Hardware.Features, Memory: s.Hardware.RAM,
		Paths: lists.Map(subject.Paths, b.text), Python: b.text(subject.Python), DriverRoot: b.text(subject.DriverRoot),
		// GPUs are numbered as their identifiers are met, and folders first give them the kernel's order.
		Folders: b.folders(), Probes: lists.Map(subject.Probes, b.probe), Variables: b.variables(s.Variables),
		Registry: b.registry(s.Keys),
	}
	if b.files[s.Dir] != nil {
		record.Folder = b.text(s.Dir)
	}
	return record
}

func (d document) encode() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(d); err != nil {
		return nil, err
	} else if err := checkSize(out.Bytes()); err != nil {
		return nil, fmt.Errorf("the snapshot is too large, as %w: name fewer files", err)
	}
	return out.Bytes(), nil
}

// completeListings asks about each entry that a listing is to keep, and about where its link leads.
func (r *Recording) completeListings() {
	for dir, n := range maps.Clone(r.recorder.files) {
		if n.list == nil {
			continue
		}
		for _, entry := range n.list.value {
			if name := dir + "/" + entry.Name; keepsEntry(dir, entry.Name) {
				r.Machine.Exists(name)
			}
		}
	}
}

func (b *builder) registry(keys map[string]*machine.Key) map[string]*keyRecord {
	records := map[string]*keyRecord{}
	for name, key := range keys {
		var record *keyRecord
		if key != nil {
			record = &keyRecord{Subkeys: lists.Map(key.Subkeys, b.text), Plugged: key.Plugged}
			for _, v := range key.Values {
				if keepsValue(name, v) {
					record.Values = append(record.Values, valueRecord{b.text(v.Name), b.text(v.Text), v.Number})
				}
			}
		}
		records[strings.ToUpper(b.text(name))] = record
	}
	return records
}

// keepsValue leaves out of the registry who owns Windows, and what tells this copy from others.
func keepsValue(key string, v machine.Value) bool {
	if strings.HasSuffix(key, `\CURRENTVERSION`) {
		return words.HasAnyPrefix(v.Name, "Current", "ProductName", "DisplayVersion", "UBR")
	}
	return !scrub.IsSecretName(v.Name)
}
