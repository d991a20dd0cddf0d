package python

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/input"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/parallel"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// A Package is one installed distribution.
type Package struct {
	// Name is in lower case, with hyphens.
	Name, Version string
	// Family is the name less what tells its variants apart: "cupy" for cupy-cuda12x.
	Family string
	// Spec is how its family is declared. It is empty for an unknown one, and nil for conda's own packages.
	Spec *Spec
	// Site is the folder that it is installed in.
	Site string
	// Installer is the tool that put it there, such as "pip", "uv" or "conda", or "".
	Installer string
	// Conda is what conda calls it, such as py-xgboost for xgboost. It is zero unless conda installed it.
	Conda CondaName
	// Standalone means that it is one of conda's that Python does not import. Its Site is then the prefix, and Program
	// the one of its programs that stands for it, or "" if it has only libraries.
	Standalone bool
	Program    string
	// Direct means that it was installed from a folder, a file or an address, and not from an index.
	Direct bool
	// Twice means that its site has another record of it too, so that Version may not be that of its Python files.
	Twice bool
	// Unrecorded means that its installer's list of its files is missing or not whole.
	Unrecorded bool
	Libraries  []Library
	// BuiltFor is zero for a package that has nothing to do with GPUs.
	BuiltFor Build
	// CuDNN is the major of cuDNN that it says it was built with, or 0.
	CuDNN    int
	Requires []Requirement
	// NeedsHost means that it always requires the framework that others extend.
	NeedsHost bool
	// Hides describes a copy later on sys.path, if PYTHONPATH or the user site puts this one before it.
	Hides *Package
	// These are zero for a package that is whole, and was read whole.
	Gaps   []Gap
	Losses []Loss
	// ForPython is the version that its modules were built for, if that is not the interpreter's.
	ForPython string

	// layout is the spec of the framework whose files it has, which under another name is not Spec.
	layout *Spec
	// folders are those in its site that its RECORD has files in.
	folders []string
	info    string // its .dist-info or .egg-info, or conda's record
}

func (p *Package) String() string { return strings.TrimSpace(p.Name + " " + p.Version) }

// Record returns its .dist-info or .egg-info, or conda's record of it.
func (p *Package) Record() string { return p.info }

// Release returns the numbers that the version begins with.
func (p *Package) Release() compat.Version { return numbersOf(p.Version) }

// Before reports whether the package is older than a version such as "2.6". A nightly build or a
// candidate of 2.6 is not, since it behaves as that release will.
func (p *Package) Before(version string) bool { return p.Release().Compare(numbersOf(version)) < 0 }

// NormalName spells the name of a package, an extra or a group as indexes do: in lower case, with hyphens.
func NormalName(name string) string {
	return strings.ToLower(strings.Join(words.SplitAny(name, "-_."), "-"))
}

func (e *Environment) readPackages(m, watched *machine.Machine) {
	e.named = map[string]*Package{}
	var all []*Package
	for _, site := range e.Path {
		entries, _ := watched.List(site)
		for _, entry := range entries {
			p := recordedAs(site, entry.Name)
			if p == nil {
				continue
			}
			p.Spec = e.specs.of(p.Family)
			switch first := e.named[p.Name]; {
			case first == nil:
				e.named[p.Name], e.Packages, all = p, append(e.Packages, p), append(all, p)
			case first.Site == site:
				all = append(all, p)
			case first.Hides == nil && (e.IsUserSite(first.Site) || slices.Contains(e.extra, first.Site)):
				first.Hides = p
			}
		}
	}
	parallel.Each(all, func(p *Package) { p.read(m, e) })
	if len(all) > len(e.Packages) {
		for i, records := range lists.GroupBy(all, func(p *Package) string { return p.Name }) {
			e.Packages[i] = current(m, records)
			e.named[records[0].Name] = e.Packages[i]
		}
	}
}

// recordedAs returns the package of which an entry of a site is the record, not yet read, or nil.
func recordedAs(site, entry string) *Package {
	stem, kind := entry, path.Ext(entry)
	// "setup.py install" gives each package a folder of its own on sys.path.
	if entry == eggRecord && path.Ext(site) == ".egg" {
		stem, kind = path.Base(site), ".egg"
	} else if kind != ".dist-info" && kind != ".egg-info" || entry[0] == '~' { // pip leaves "~" behind: see findStrays
		return nil
	}
	name, rest, _ := strings.Cut(strings.TrimSuffix(stem, kind), "-")
	version, _, _ := strings.Cut(rest, "-")
	return &Package{
		Name: NormalName(name), Version: version, Family: FamilyOf(NormalName(name)), Site: site, info: path.Join(site, entry),
	}
}

const eggRecord = "EGG-INFO"

// current returns that of a package's records in one site which fits the files best, or else the newest.
// One installation over another leaves both, as do pip's --target and --ignore-installed.
func current(m *machine.Machine, records []*Package) *Package {
	if len(records) == 1 {
		return records[0]
	}
	fit := func(p *Package) (points int) {
		for _, l := range p.Libraries {
			if info, _ := m.Stat(l.Path); l.Size != 0 && info.Size != l.Size {
				points--
			}
		}
		return points
	}
	best := slices.MaxFunc(records, func(a, b *Package) int {
		return cmp.Or(fit(a)-fit(b), a.Release().Compare(b.Release()))
	})
	best.Hides, best.Twice = records[0].Hides, true
	return best
}

func (p *Package) read(m *machine.Machine, e *Environment) {
	// What its installer wrote matters only if it may use a GPU. Its own files may show that it does.
	records, unreadRecords := m.Watched()
	files, unreadFiles := m.Watched()
	p.Installer = input.Installer.Read(m, path.Join(p.info, "INSTALLER"))
	metadata := p.readMetadata(records)
	record := input.Record.Read(records, path.Join(p.info, "RECORD"))
	editable := input.DirectURL.Read(m, path.Join(p.info, "direct_url.json"))
	p.Direct, p.Unrecorded = m.Exists(path.Join(p.info, "direct_url.json")), !record.Whole
	p.folders = record.Folders()
	found := true
	p.Libraries = e.recordedLibraries(record, p.Site)
	if p.Unrecorded || editable {
		found = p.searchLibraries(m, files, e)
	}
	p.addFromConda(files, e)
	for i := range p.Libraries {
		p.Libraries[i].inspect(files, e)
	}
	p.NeedsHost = e.Host.Name != "" && p.Needs(e.Host.Name)
	p.layout = p.findLayout(e.specs)
	p.BuiltFor = p.findBuild(files, e)
	p.findLosses(files, record)
	p.addFailures(unreadFiles())
	if p.BuiltFor.API == report.CPU && (len(p.Gaps) > 0 || len(p.Losses) > 0) {
		p.BuiltFor = Build{} // that was concluded from what it lacks
	}
	if p.mayUseGPU() {
		p.ForPython = p.pythonOfModules(records, e)
	}
	switch unread := unreadRecords(); {
	case len(unread) > 0 && (p.mayUseGPU() || !found):
		p.addFailures(unread)
	case metadata != "" && p.mayUseGPU():
		p.addGap(metadata, errNoVersion)
	case !found && len(p.layout.Imports) > 0 && len(p.Gaps) == 0 && !strings.HasSuffix(p.Name, "-gpu"):
		p.addGap(p.info, errNoFiles)
	}
}

// readMetadata returns the file if it is not what it should be, and otherwise "".
func (p *Package) readMetadata(m *machine.Machine) (unsound string) {
	file := path.Join(p.info, "METADATA")
	if path.Ext(p.info) != ".dist-info" {
		file = path.Join(p.info, "PKG-INFO")
		if !m.IsDir(p.info) {
			return "" // distutils writes a single file, whose name tells all that we would read in it
		}
	}
	headers := input.Metadata.Read(m, file)
	p.Version = cmp.Or(headers.Version, p.Version)
	for _, line := range headers.Requires {
		p.Requires = append(p.Requires, parseRequirement(line, m.OS))
	}
	if !headers.HasVersion {
		return file
	}
	return ""
}

// PublicVersion leaves out the local label: 2.5.1 for 2.5.1+cu124.
func (p *Package) PublicVersion() string {
	public, _, _ := strings.Cut(p.Version, "+")
	return public
}
