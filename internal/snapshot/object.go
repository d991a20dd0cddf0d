package snapshot

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/words"
)

// flagsOf names the switches of a file and of its facts.
func flagsOf(f *object.File, facts *object.Facts) []enumName[*bool] {
	return []enumName[*bool]{
		{"dynamic", &f.Dynamic}, {"exec-stack", &f.ExecStack}, {"no-default-folders", &f.NoDefaultLib},
		{"no-open", &f.NoOpen}, {"bind-now", &f.BindNow}, {"pie", &f.PIE}, {"managed", &f.Managed},
		{"hybrid", &facts.Hybrid}, {"partial", &facts.Partial},
	}
}

func factsOf(f *object.File) (object.Facts, error) { return f.Facts(), nil }

// maxNote keeps a section's bytes only if it is as small as a note.
const maxNote = 1 << 10

func (b *builder) object(f *object.File) *objectRecord {
	facts, _ := b.facts.Get(f, factsOf)
	r := &objectRecord{
		Format: string(f.Format), OS: f.OS, Arch: f.Arch, Bits: f.Bits, Kind: string(f.Kind), Damage: f.Damage,
		Interpreter: b.text(f.Interpreter), Soname: b.text(f.Soname), Needs: lists.Map(f.Needs, b.text),
		RPath: lists.Map(f.RPath, b.text), RunPath: lists.Map(f.RunPath, b.text),
		VersionNeeds: b.needs(f.VersionNeeds), VersionDefs: f.VersionDefs, Version: f.Version, Linker: f.Linker,
		Compatibility: uint32(f.Compatibility), LeastMacOS: uint32(f.LeastMacOS), SDK: uint32(f.SDK),
		Slices: lists.Map(facts.Slices, b.object), Constants: facts.Constants, Notes: facts.Sections,
		Names: b.packLines(facts.Names), Imports: b.packLines(lists.Map(facts.Imports, b.importLine)),
	}
	maps.DeleteFunc(r.Notes, func(_ string, data []byte) bool { return len(data) == 0 || len(data) > maxNote })
	for _, flag := range flagsOf(f, &facts) {
		if *flag.value {
			r.Flags = append(r.Flags, flag.name)
		}
	}
	for _, section := range f.Sections {
		if holdsDeviceCode(section.Name) {
			r.Sections = append(r.Sections, section.Name)
		}
	}
	r.Links = lists.Map(f.Links, func(l object.Link) linkRecord {
		return linkRecord{b.text(l.Name), nameOf(linkKinds, l.Kind), uint32(l.Compatibility)}
	})
	r.Exports = lists.Map(facts.Exports, func(g object.ExportGroup) exportRecord {
		return exportRecord{g.Version, g.Hidden, g.First, packHashes(g.Hashes)}
	})
	for _, name := range slices.Sorted(maps.Keys(facts.Forwards)) {
		to := facts.Forwards[name]
		r.Forwards = append(r.Forwards, forwardRecord{name, b.text(to.Library), to.Name})
	}
	for search, found := range facts.Strings {
		if len(found) > 0 {
			r.Searches = append(r.Searches, searchRecord{search.Section, b.text(search.Part), lists.Map(found, b.text)})
		}
	}
	slices.SortFunc(r.Searches, func(a, b searchRecord) int {
		return cmp.Or(cmp.Compare(a.Section, b.Section), cmp.Compare(a.Part, b.Part))
	})
	return r
}

func holdsDeviceCode(section string) bool {
	return words.ContainsAny(strings.ToLower(section), "nv", "hip", "fatb", "kpack", "offload", "cuda", "sycl", "metal")
}

func (b *builder) needs(needs []object.VersionNeed) (runs []needRecord) {
	for _, need := range needs {
		library := b.text(need.Library)
		if last := len(runs) - 1; last < 0 || runs[last].Library != library || runs[last].Weak != need.Weak {
			runs = append(runs, needRecord{Library: library, Weak: need.Weak})
		}
		run := &runs[len(runs)-1]
		run.Versions = append(run.Versions, need.Version)
	}
	return runs
}

var bindings = []enumName[[2]bool]{
	{"weak", [2]bool{true, false}}, {"lazy", [2]bool{false, true}}, {"weak,lazy", [2]bool{true, true}},
}

func (b *builder) importLine(i object.Import) string {
	binding := nameOf(bindings, [2]bool{i.Weak, i.Lazy})
	fields := []string{i.Name, i.Version, b.text(i.Library), nameOf(uses, i.Use), binding}
	for n, field := range fields {
		if strings.Contains(field, "\t") || strings.Contains(field, "\n") {
			fields[n] = strings.Join(words.SplitAny(field, "\t\n"), " ")
		}
	}
	return strings.Join(fields, "\t")
}

func parseImport(line string) object.Import {
	var fields [5]string
	for i := range fields {
		fields[i], line, _ = strings.Cut(line, "\t")
	}
	binding := valueOf(bindings, fields[4])
	symbol := object.Symbol{Name: fields[0], Version: fields[1], Library: fields[2], Weak: binding[0], Lazy: binding[1]}
	return object.Import{Symbol: symbol, Use: valueOf(uses, fields[3])}
}

func (r *objectRecord) file(left *budget) (*object.File, error) {
	const perObject = 2 << 10
	if r == nil {
		return nil, errors.New("an object is null")
	} else if err := left.spend(perObject); err != nil {
		return nil, err
	}
	facts, err := r.facts(left)
	if err != nil {
		return nil, err
	}
	f := &object.File{
		Format: object.Format(r.Format), OS: r.OS, Arch: r.Arch, Bits: r.Bits, Kind: object.Kind(r.Kind),
		Damage: r.Damage, Interpreter: r.Interpreter, Soname: r.Soname, Needs: r.Needs, RPath: r.RPath,
		RunPath: r.RunPath, VersionDefs: r.VersionDefs, Version: r.Version, Linker: r.Linker,
		SDK: object.Release(r.SDK), LeastMacOS: object.Release(r.LeastMacOS),
		Compatibility: object.Release(r.Compatibility),
		Sections:      lists.Map(r.Sections, func(name string) object.Section { return object.Section{Name: name} }),
	}
	for _, flag := range flagsOf(f, &facts) {
		*flag.value = slices.Contains(r.Flags, flag.name)
	}
	for _, run := range r.VersionNeeds {
		for _, version := range run.Versions {
			need := object.VersionNeed{Library: run.Library, Version: version, Weak: run.Weak}
			f.VersionNeeds = append(f.VersionNeeds, need)
		}
	}
	f.Links = lists.Map(r.Links, func(l linkRecord) object.Link {
		kind := valueOf(linkKinds, l.Kind)
		return object.Link{Name: l.Name, Kind: kind, Compatibility: object.Release(l.Compatibility)}
	})
	return f.WithFacts(facts), nil
}

func (r *objectRecord) facts(left *budget) (facts object.Facts, err error) {
	facts = object.Facts{
		Constants: r.Constants, Sections: r.Notes, Forwards: map[string]object.Forward{},
		Strings: map[object.Search][]string{},
	}
	if facts.Names, err = left.unpackLines(r.Names); err != nil {
		return facts, err
	}
	imports, err := left.unpackLines(r.Imports)
	if err != nil {
		return facts, err
	}
	facts.Imports = lists.Map(imports, parseImport)
	for _, group := range r.Exports {
		hashes, err := unpackHashes(group.Hashes)
		if err != nil {
			return facts, err
		}
		facts.Exports = append(facts.Exports, object.ExportGroup{
			Version: group.Version, Hidden: group.Hidden, First: group.First, Hashes: hashes,
		})
	}
	for _, record := range r.Slices {
		slice, err := record.file(left)
		if err != nil {
			return facts, err
		}
		facts.Slices = append(facts.Slices, slice)
	}
	for _, forward := range r.Forwards {
		facts.Forwards[forward.Export] = object.Forward{Library: forward.Library, Name: forward.Name}
	}
	for _, search := range r.Searches {
		facts.Strings[object.Search{Section: search.Section, Part: search.Part}] = search.Found
	}
	return facts, nil
}
