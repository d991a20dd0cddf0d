// Package backend finds the backends that an application ships, and says what
// each one is. It loads none of them.
package backend

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/manifest"
	"github.com/gpuready/gpuready/report"
)

// A Query says where to look, and for what.
type Query struct {
	// Dirs are searched with all folders below them.
	Dirs []string
	// Family, unless it is "", is the only one to look for.
	Family report.Family
	// Manifest takes the place of any in the folders. Its paths start in ManifestDir.
	Manifest    *manifest.Manifest
	ManifestDir string
}

// Shipment is what some folders hold.
type Shipment struct {
	Offer
	// Family is that of the Offer, or "" if none was found or asked for. Others lists the rest that are there.
	Family report.Family
	Others []report.Family
	// Libraries maps a file name to the shared libraries of that name.
	Libraries map[string][]string
	// Denied lists the folders that could not be read.
	Denied []string
}

// An Offer is what one family has in the folders.
type Offer struct {
	Candidates []*Candidate
	// Absent names the backends that the family knows of and that this machine has no file for.
	Absent []string
	// Searched lists the places beyond the folders where they were looked for.
	Searched []string
	// Applications has, by folder, the libraries that a plan opens after a backend which belongs there.
	Applications map[string][]string
}

// A search is what each family is given to find its backends in.
type search struct {
	Query
	*system.System
	libraries, manifests []string
}

// Find searches the folders and all below them.
func Find(ctx context.Context, sys *system.System, query Query) (*Shipment, error) {
	for _, dir := range query.Dirs {
		if info, err := sys.Machine.Stat(dir); err == nil && !info.Mode.IsDir() {
			return nil, fmt.Errorf("%s is a file: name the folder that holds the backends", sys.Machine.Native(dir))
		}
	}
	wanted := func(e machine.Entry) bool {
		return object.IsLibraryName(e.Name) || IsAddOn(e.Name) || e.Name == manifest.FileName
	}
	names, denied, err := sys.Machine.Walk(ctx, query.Dirs, wanted)
	if err != nil {
		return nil, err
	}
	s := &search{Query: query, System: sys}
	shipment := &Shipment{Family: query.Family, Libraries: map[string][]string{}, Denied: denied}
	for _, name := range names {
		if base := path.Base(name); base == manifest.FileName {
			s.manifests = append(s.manifests, name)
		} else {
			s.libraries, shipment.Libraries[base] = append(s.libraries, name), append(shipment.Libraries[base], name)
		}
	}
	for _, family := range Families {
		if query.Family != "" && query.Family != family.Name {
			continue
		}
		switch offer, err := family.find(s); {
		case err != nil:
			return nil, err
		case len(offer.Candidates)+len(offer.Absent) == 0:
		case shipment.Family == "" || shipment.Family == family.Name:
			shipment.Family, shipment.Offer = family.Name, offer
		default:
			shipment.Others = append(shipment.Others, family.Name)
		}
	}
	return shipment, nil
}

// Identify returns the ggml backend or ONNX Runtime provider in a file, or nil if it is not one. A file
// that is only named as a backend is one too, so that its refusal is explained.
func Identify(m *machine.Machine, name string) *Candidate {
	if c := providerAt(m, name); c != nil {
		return c
	}
	// A library with ggml built in need not be one that can be asked for its devices.
	return lists.First(identify(m, name), func(c *Candidate) bool { return c.Defect == nil || namedAsBackend(name) })
}

// named returns the libraries whose file name, in lower case, keep accepts.
func (s *search) named(keep func(base string) bool) []string {
	return lists.Where(s.libraries, func(name string) bool { return keep(strings.ToLower(path.Base(name))) })
}

// Copies returns the shipped libraries that answer to a name. NuGet packages
// hold no links, so there libx.so may be the only name that libx.so.0 has.
func (s *Shipment) Copies(m *machine.Machine, name string) []string {
	copies := slices.Clone(s.Libraries[name])
	if bare := withoutVersion(name); bare != name {
		for _, other := range s.Libraries[bare] {
			if file, err := m.Object(other); err == nil && file.Soname == name {
				copies = append(copies, other)
			}
		}
	}
	return copies
}

func withoutVersion(name string) string { return strings.TrimRight(name, ".0123456789") }
