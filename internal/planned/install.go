package planned

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/remotezip"
	"github.com/gpuready/gpuready/internal/unpack"
)

// A layout says where an installer puts files. Its folders have their links resolved.
type layout struct {
	prefix, site, scripts string
	installer             string
	// built returns what a framework that is in place says it was built for.
	built func(*python.Spec) python.Build
}

func (x *reading) release() compat.Version {
	return (&python.Package{Version: x.Version}).Release()
}

func (x *reading) asPackage(ctx context.Context) *Package {
	p := &Package{Name: x.Name, Version: x.Version, URL: x.URL, Size: x.notes.Size, Evidence: x.evidence, Err: x.err}
	p.SpeaksOfGPU = x.showsGPU()
	p.install = func(t *tree, at layout) { x.install(ctx, t, at) }
	return p
}

// install lays the wheel out as an installer does, with the records that it writes.
func (x *reading) install(ctx context.Context, t *tree, at layout) {
	var record []byte
	files, ownRecord, inSite := make([]file, len(x.Members)), x.info+"/RECORD", at.site+"/"
	for i := range x.Members {
		f, m := &files[i], &x.Members[i]
		name := at.placeOf(m.Name)
		if name == "" || m.Name == ownRecord {
			continue
		}
		f.size, f.read = m.Size, func() ([]byte, error) {
			err := x.fetchTexts(ctx, *m)
			text, _ := x.text(m.Name)
			return text, err
		}
		if isLibraryName(m.Name) {
			f.library = func() unpack.Library { return x.libraryOf(*m, at) }
		}
		t.put(name, f)
		// The real one is as large as the directory. Its hashes only serve to tell two packages' files apart.
		record = append(append(record, strings.TrimPrefix(name, inSite)...), ",crc32="...)
		record = append(strconv.AppendUint(record, uint64(m.CRC), 16), ',')
		record = append(strconv.AppendInt(record, m.Size, 10), '\n')
	}
	info := path.Join(at.site, path.Clean("/"+x.info))
	t.putText(info+"/RECORD", string(record)+ownRecord+",,\n")
	t.putText(info+"/INSTALLER", at.installer+"\n")
}

// placeOf returns where a member is installed, or "" for one that no rule looks at or that no installer accepts.
func (at *layout) placeOf(member string) string {
	if !fs.ValidPath(member) || member == "." || strings.Contains(member, "\n") || strings.Contains(member, "\r") {
		return ""
	}
	top, inTop, _ := strings.Cut(member, "/")
	if !strings.HasSuffix(top, ".data") {
		return at.site + "/" + member
	}
	scheme, rest, _ := strings.Cut(inTop, "/")
	folder := map[string]string{
		"purelib": at.site, "platlib": at.site, "data": at.prefix, "scripts": at.scripts,
	}[scheme]
	if folder == "" || rest == "" {
		return ""
	}
	return path.Join(folder, rest)
}

func (x *reading) libraryOf(m remotezip.Member, at layout) unpack.Library {
	if x.opened[m.Name] {
		return x.summary(m.Name).library()
	}
	o := outline{name: m.Name, platform: x.Platform, ofHost: x.isHost() || x.framework.Sketch != nil}
	if sketch := x.framework.Sketch; sketch != nil {
		o.needs = lists.Where(sketch.Loaded, func(name string) bool {
			beside := path.Join(path.Dir(m.Name), name)
			return beside != m.Name && slices.ContainsFunc(x.libraries, func(o remotezip.Member) bool {
				return o.Name == beside
			})
		})
	}
	if matchesAny(x.sketched, m.Name) {
		named, _ := compat.LastToolkit(majorInName(x.Name))
		o.targets, o.cuda = x.targets, cmp.Or(at.built(&x.framework.Spec).Release, named.Version)
	} else if !o.ofHost {
		o.asVendors(x.release(), majorInName(x.Name))
	}
	return o.library()
}

// majorInName returns the major of CUDA that a name such as nvidia-cudnn-cu12 ends in, or 0.
func majorInName(name string) int {
	return python.BuildOfTag(name[strings.LastIndexByte(name, '-')+1:]).CUDA()
}
