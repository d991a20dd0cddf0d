package pyimport

import (
	"path"
	"slices"

	"github.com/gpuready/gpuready/internal/loader"
	"github.com/gpuready/gpuready/internal/python"
	"github.com/gpuready/gpuready/internal/words"
)

// AcceptExtensions ends the import of the host, so that its extensions are loaded into the process as it now is.
func (i Importer) AcceptExtensions() { i.interpreter.withHost = i.Process.Clone() }

// JoinHost moves the package into the process that has imported the host, and reports whether there is one.
func (i Importer) JoinHost() bool {
	process, p := i.interpreter.withHost, i.Package
	if process != nil {
		i.Before, i.Process = process, process.Clone()
		p.DLLFolders, p.DLLSearch, p.OnPath = p.Host.DLLFolders, p.Host.DLLSearch, p.Host.OnPath
	}
	return process != nil
}

// ImportHost makes the package an extension of the host. It reports false if the host is installed and cannot work,
// which leaves nothing more to say.
func (i Importer) ImportHost() bool {
	i.Package.ExtendsHost = i.JoinHost()
	return i.Package.ExtendsHost || i.Package.Host == nil
}

func (i Importer) isOfHost(library string) bool {
	return words.HasAnyPrefix(library, i.Env.Host.Libraries...)
}

func (i Importer) linksHost() bool { return i.Links(i.Env.Host.Libraries...) }

// shipsHost reports whether the package has a copy of the host's libraries, and so is no extension.
func (i Importer) shipsHost() bool {
	core := i.Env.LibraryName(i.Env.Host.Core)
	return slices.ContainsFunc(i.Package.Libraries, func(l python.Library) bool { return path.Base(l.Path) == core })
}

// missesHost reports whether a file cannot be loaded because the host is not installed.
func (i Importer) missesHost(part python.Library) bool {
	ofHost := func(p loader.Problem) bool { return p.Kind == loader.Missing && i.isOfHost(p.Name) }
	return i.Package.Host == nil && i.linksHost() && slices.ContainsFunc(i.Try(part.Path).Problems, ofHost)
}
