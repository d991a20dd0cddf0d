package planned

import (
	"archive/tar"
	"compress/bzip2"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/gpuready/gpuready/internal/framework"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/plan"
	"github.com/gpuready/gpuready/internal/pypi"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/remotezip"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// A condaPackage is one file in a channel. Its payload is one compressed stream with no index, so a package for a GPU
// is streamed whole, as is a small one. Of the others only the list of files is fetched, which is a member of its own.
type condaPackage struct {
	plan.CondaPackage
	reader *Reader

	once sync.Once
	err  error
	notes
	// held counts the bytes of the names and texts that are in memory.
	held int64
}

// maxHeld bounds them, as a stream has no directory that could be refused beforehand.
const maxHeld = 256 << 20

func (r *Reader) conda(file plan.CondaPackage) *condaPackage {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.condas[file.URL] == nil {
		r.condas[file.URL] = &condaPackage{CondaPackage: file, reader: r}
	}
	return r.condas[file.URL]
}

func (c *condaPackage) forGPU() bool {
	specs := framework.All.Specs()
	// Python may know it by another name, as it knows cupy-core.
	recordsFramework := func(m remotezip.Member) bool {
		name, _, _ := strings.Cut(path.Base(path.Dir(m.Name)), "-")
		return strings.HasSuffix(m.Name, ".dist-info/METADATA") &&
			framework.Of(python.FamilyOf(python.NormalName(name))).Spec.Families != nil
	}
	return specs.MayBeForGPU(python.CondaName{Name: c.Name, Build: c.Build}, c.dependencies()) ||
		slices.ContainsFunc(specs, func(s *python.Spec) bool { return s.CondaLibraries == c.Name }) ||
		slices.ContainsFunc(c.Members, recordsFramework)
}

func (c *condaPackage) dependencies() []string {
	return lists.Map(c.Requires, func(spec string) string { return words.SplitAny(spec+" _", " <>=!")[0] })
}

func (c *condaPackage) read(ctx context.Context) {
	c.once.Do(func() {
		key, kept := c.reader.keyOf(c.URL, c.SHA256), false
		if c.notes, kept = recall(key); kept {
			return
		}
		c.Links = map[string]string{}
		if c.err = c.fetch(ctx); c.err == nil {
			c.guessLinks()
			c.keep(key)
		}
	})
}

func (c *condaPackage) fetch(ctx context.Context) error {
	if strings.HasSuffix(pypi.FileOf(c.URL), ".tar.bz2") {
		file, err := c.reader.Client.Open(ctx, c.URL, c.CondaPackage.Size)
		if err != nil {
			return err
		}
		defer file.Close()
		content, err := file.Range(ctx, 0, file.Size())
		if err != nil {
			return err
		}
		defer content.Close()
		c.Requires = c.Depends // its own list may come too late
		return c.readTar(bzip2.NewReader(content), c.forGPU())
	}
	archive, err := remotezip.Open(ctx, c.reader.Client, remotezip.File{URL: c.URL, Size: c.CondaPackage.Size})
	if err != nil {
		return err
	}
	defer archive.Close()
	// Only the package itself is sure to say what it depends on.
	part := func(lead string) error {
		wanted := lists.Where(archive.Members, func(m remotezip.Member) bool { return strings.HasPrefix(m.Name, lead) })
		if len(wanted) != 1 {
			return errors.New("it is no package of conda's")
		}
		return archive.Each(ctx, wanted, func(m remotezip.Member, content io.Reader) error {
			if lead == "pkg-" {
				c.reader.expect(m.Size)
				content = metered{content, c.reader, c.Name + " " + c.Version}
			}
			plain, err := zstd.NewReader(content, zstd.WithDecoderConcurrency(1))
			if err != nil {
				return err
			}
			defer plain.Close()
			return c.readTar(plain, lead == "pkg-")
		})
	}
	// Python's own search path serves every module.
	if err := part("info-"); err != nil || !c.forGPU() && c.Name != "python" && archive.Size() > small {
		return err
	}
	return part("pkg-")
}

// readTar takes the list of files from an archive and, with payload, what the rules read of those files.
func (c *condaPackage) readTar(content io.Reader, payload bool) error {
	const maxSource = 256 << 10
	isListed := len(c.Members) > 0 // the oldest packages have no paths.json
	for archive := tar.NewReader(content); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		name := path.Clean(header.Name)
		isPayload := payload && !strings.HasPrefix(name, "info/")
		if isPayload && !isListed && header.Typeflag != tar.TypeDir {
			c.addMember(name, header.Size)
		}
		switch {
		case name == "info/paths.json" || name == "info/index.json":
			err = c.readInfo(io.LimitReader(archive, 4*maxText))
			c.held += header.Size
			isListed = isListed || name == "info/paths.json"
		case !isPayload:
		case header.Typeflag == tar.TypeSymlink:
			c.Links[name] = header.Linkname
		case header.Typeflag != tar.TypeReg:
		case isLibraryName(name), strings.HasPrefix(name, "bin") && header.Size > maxSource/16:
			c.Libraries[name], err = summarise(archive, header.Size)
		case strings.Contains(name, "-info/") && header.Size <= maxText,
			path.Ext(name) == ".py" && strings.Count(name, "/") <= 5 && header.Size <= maxSource &&
				words.ContainsAny(path.Base(name), "__init__", "version", "info"):
			c.Texts[name], err = io.ReadAll(archive)
			c.held += header.Size
		}
		if c.held += int64(len(name) + len(header.Linkname)); err != nil {
			return err
		} else if c.held > maxHeld {
			return fmt.Errorf("its names and texts are larger than the limit of %s", words.Bytes(maxHeld))
		}
	}
}

// addMember passes over a name that would lead out of the environment.
func (c *condaPackage) addMember(name string, size int64) {
	if path.Clean("/"+name) == "/"+name {
		c.Members = append(c.Members, remotezip.Member{Name: name, Size: size})
	}
}

func (c *condaPackage) readInfo(content io.Reader) error {
	var info struct {
		Depends []string
		Paths   []struct {
			Name string `json:"_path"`
			Size int64  `json:"size_in_bytes"`
			Type string `json:"path_type"`
		}
	}
	err := json.NewDecoder(content).Decode(&info)
	c.Requires = append(c.Requires, info.Depends...)
	for _, file := range info.Paths {
		c.addMember(file.Name, file.Size)
		if _, isKnown := c.Links[file.Name]; file.Type == "softlink" && !isKnown {
			c.Links[file.Name] = "" // only the payload says where it leads
		}
	}
	return err
}

// guessLinks leads each link to a library, such as lib/libnvrtc.so.12, to the file whose name goes on from its own.
func (c *condaPackage) guessLinks() {
	files := lists.Where(c.Members, func(m remotezip.Member) bool {
		_, isLink := c.Links[m.Name]
		return !isLink && isLibraryName(m.Name) && !strings.Contains(m.Name, "stubs/")
	})
	for name, target := range c.Links {
		if target != "" || !isLibraryName(name) {
			continue
		}
		file, found := lists.Find(files, func(m remotezip.Member) bool {
			return strings.HasPrefix(path.Base(m.Name), path.Base(name))
		})
		if found {
			c.Links[name] = strings.Repeat("../", strings.Count(name, "/")) + file.Name
		}
	}
}

func (c *condaPackage) asPackage(on plan.Platform) *Package {
	p := &Package{
		Name: c.Name, Version: c.Version, URL: c.URL, Size: c.CondaPackage.Size, Evidence: report.EvidenceRead,
		Err: c.err,
	}
	p.install = func(t *tree, at layout) {
		var files []string
		for _, m := range c.Members {
			name := at.prefix + "/" + m.Name
			if inSite, isNoarch := strings.CutPrefix(m.Name, "site-packages/"); isNoarch {
				name = at.site + "/" + inSite
			}
			if f := c.fileOf(m, on); f != nil {
				t.put(name, f)
				files = append(files, strings.TrimPrefix(name, at.prefix+"/"))
			}
		}
		record, _ := json.Marshal(map[string]any{"depends": c.Requires, "files": files}) // they are strings
		t.putText(path.Join(at.prefix, "conda-meta", path.Clean("/"+c.Name+"-"+c.Version+"-"+c.Build+".json")),
			string(record))
	}
	return p
}

// fileOf returns nil for a record of Python's that was not read, as it would pass for a damaged one, and for a
// link to who knows what.
func (c *condaPackage) fileOf(m remotezip.Member, on plan.Platform) *file {
	text, hasText := c.Texts[m.Name]
	f := &file{size: m.Size, target: c.Links[m.Name], read: func() ([]byte, error) { return text, nil }}
	_, isLink := c.Links[m.Name]
	switch s := c.Libraries[m.Name]; {
	case s != nil:
		f.library = s.library
	case !hasText && strings.HasSuffix(m.Name, ".dist-info/METADATA"):
		text = []byte("Version: " + c.Version + "\n")
	case !hasText && strings.Contains(m.Name, "-info"), isLink && f.target == "" && !isLibraryName(m.Name):
		return nil
	case isLibraryName(m.Name):
		o := outline{name: m.Name, platform: on, ofHost: true}
		o.asVendors((&python.Package{Version: c.Version}).Release(), c.cuda())
		f.library = o.library
	}
	return f
}

// cuda returns the major of CUDA that the package depends on, or 0.
func (c *condaPackage) cuda() int {
	for _, spec := range c.Requires {
		if versions, found := strings.CutPrefix(spec, "cuda-version "); found {
			return (&python.Package{Version: strings.TrimLeft(versions, "<>= ")}).Release().Major()
		}
	}
	return 0
}
