package snapshot

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/klauspost/compress/flate"

	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/input"
	"github.com/gpuready/gpuready/internal/machine"
	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/parallel"
	"github.com/gpuready/gpuready/internal/scrub"
	"github.com/gpuready/gpuready/internal/system"
)

// A builder makes the records of a snapshot from a recording, and puts each text through the scrubber.
// A snapshot is built several times, with names replaced more or less widely.
type builder struct {
	*scrub.Scrubber
	machine  *machine.Machine
	settings machine.Settings
	files    map[string]*answers
	kinds    []input.Kind
	// deviceGroups has the numbers of the groups that own a device file.
	deviceGroups map[string]bool

	// These are costly, and serve all builds.
	facts    parallel.Memo[*object.File, object.Facts]
	packed   map[string][]byte
	deflater *flate.Writer

	// These are of the latest build: each text with what it became, the folders, and the first name of each file.
	scrubbed map[string]string
	built    map[string]*folder
	firsts   map[machine.FileID]string
}

func newBuilder(m *machine.Machine, settings machine.Settings, files map[string]*answers) *builder {
	b := &builder{
		Scrubber: scrub.New(settings.OS == machine.Windows), machine: m, settings: settings, files: files,
		kinds: input.Kinds(framework.All.Specs().Files()), deviceGroups: map[string]bool{},
		packed: map[string][]byte{},
	}
	parallel.Each(slices.Collect(maps.Values(files)), func(file *answers) {
		if file.object != nil && file.object.err == nil {
			_, _ = b.facts.Get(file.object.value, factsOf) // a build is on one core, and then finds them ready
		}
	})
	for _, file := range files {
		if file.usable != nil && file.info != nil {
			b.deviceGroups[fmt.Sprint(file.info.value.GID)] = true
		}
	}
	return b
}

func (b *builder) text(text string) string {
	scrubbed, seen := b.scrubbed[text]
	if !seen {
		scrubbed = b.Text(text)
		b.scrubbed[text] = scrubbed
	}
	return scrubbed
}

// base returns what a file is called in its folder, which may depend on the folder.
func (b *builder) base(name string) string { return path.Base(b.text(name)) }

// target returns where a link leads.
func (b *builder) target(link, target string) string {
	if target == "" || path.IsAbs(target) {
		return b.text(target)
	}
	b.text(path.Join(path.Dir(link), target)) // whom it names is learnt from this
	return b.In(path.Dir(link), target)
}

func (b *builder) fault(err error) *fault {
	f := faultOf(err)
	if f != nil {
		f.Detail = b.text(f.Detail)
	}
	return f
}

// learnNames tells the scrubber whom the machine knows, and where the recorded links to folders lead.
func (b *builder) learnNames(texts []string) {
	personal := system.Personal(b.machine)
	for name, file := range b.files {
		if file.info != nil && file.info.value.IsLink() {
			if target, err := b.machine.Resolve(name); err == nil && b.machine.IsDir(target) {
				personal.Links[name] = target
			}
		}
	}
	b.Learn(personal, texts)
}
