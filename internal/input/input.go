// Package input declares each kind of file that is read on a machine, other than programs and libraries. A kind is
// one value: the paths that it has, a Read method that parses it, and a Keep method that cuts it down for a snapshot.
// Read must make the same of the kept text as of the whole, which a test checks for every kind.
//
// To add a kind, declare it beside its like, list it in Kinds, and give it a sample in samples_linux_test.go.
//
// Kinds are types with methods, and not structs of functions, so that a program links only the methods that it calls.
package input

import (
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/machine"
)

// A Kind is a kind of file. Each also has a Read method, whose result is its own.
type Kind interface {
	// Matches reports whether a file is of this kind.
	Matches(File) bool
	// Keep returns all that Read needs of the file, and nothing private.
	Keep(File) string
}

// Kinds lists all kinds. A file is of the first that matches it, and of a file that none matches nothing is kept.
func Kinds(frameworks Frameworks) []Kind {
	return []Kind{
		Manifest,
		CPUInfo, MemInfo, CommandLine, Mounts, Processes, NVIDIAVersion, NVIDIAInformation, KFDProperties,
		PCIConfig, ProductData, public,
		OSRelease, Groups, DpkgStatus, ModuleIndex, KernelModule, Modprobe,
		LoaderPreload, MuslPath, OpenCLVendor, LoaderConfig, Sysctl,
		Record.with(frameworks.VitalFiles), Wheel, CondaRecord, Metadata, DirectURL, VenvConfig, Installer, WordList,
		CondaHistory, PathFile, EditableFinder, buildFiles(frameworks.BuildFiles), PythonSource,
		ToolkitText, HIPVersion, RuntimeHeader, ToolkitJSON, VulkanManifest, LinkerScript, Modulefile,
	}
}

// Frameworks is what the declarations of Python frameworks say of their own files.
type Frameworks struct {
	BuildFiles []BuildFile
	// VitalFiles are looked for in a RECORD although they are no libraries, such as "torch/__init__.py".
	VitalFiles []string
}

// A File was read on a machine of which a snapshot is being taken.
type File struct {
	Snapshot
	Machine *machine.Machine
	// Name has its links resolved.
	Name string
	// Text is as much as was read, in UTF-8 and without a byte order mark.
	Text string
	// Phrases are what readers have found in it, and told to Machine.NotePhrases.
	Phrases []string
}

// A Snapshot is what Keep may ask of the snapshot that a file goes into.
type Snapshot interface {
	// Scrub replaces the names of users and hosts, credentials and the identifiers of GPUs.
	Scrub(text string) string
	// GPUIDs replaces only identifiers such as "GPU-8f6c…", and Serial an AMD GPU's decimal number.
	GPUIDs(text string) string
	Serial(decimal string) string
	// Has reports whether the snapshot records a name.
	Has(name string) bool
	// OwnsDevice reports whether a group, such as "44", owns a device file that the snapshot records.
	OwnsDevice(gid string) bool
	// Refuse records the file as unreadable for a reason, in place of what Keep returns.
	Refuse(reason string)
}

// paths matches a file by patterns in which a star stands for slashes too. Links may lead anywhere, as into Nix's
// store, so most patterns give only the end of the name.
type paths []string

func (p paths) Matches(f File) bool {
	flat := func(name string) string { return strings.ReplaceAll(name, "/", "\x00") }
	return slices.ContainsFunc(p, func(pattern string) bool {
		if !strings.HasSuffix(f.Name, pattern[strings.LastIndexAny(pattern, `*?]\`)+1:]) { // which settles most
			return false
		}
		matches, _ := path.Match(flat(pattern), flat(f.Name)) // the patterns are sound
		return matches
	})
}
