package backend

import (
	"path"
	"strings"

	"github.com/gpuready/gpuready/internal/gpulib"
	"github.com/gpuready/gpuready/internal/object"
)

// Some libraries are opened by an interpreter, and lean on what it has loaded.

// IsAddOn reports whether a file is named as one of Node's add-ons.
func IsAddOn(name string) bool { return strings.EqualFold(path.Ext(name), ".node") }

// IsPythonModule reports whether Python can import a library under its name.
func IsPythonModule(name string, file *object.File) bool {
	module, _, _ := strings.Cut(path.Base(name), ".")
	return file.Exports("PyInit_" + module)
}

// JVM is the library that Java's launcher opens before any other.
const JVM = "libjvm.so"

// IsJNI reports whether a library is for Java, whose callers load what it needs one file after another.
func IsJNI(name string, file *object.File) bool {
	return file.Exports("JNI_OnLoad") || strings.Contains(strings.ToLower(path.Base(name)), "jni")
}

// IsVendored reports whether a library has the name that auditwheel or delvewheel gives a wheel's private copy, such
// as libgomp-e985bcbb.so.1. A hash of another length is no sign: distributions supply Rust's libstd with one of 16.
func IsVendored(name string) bool {
	const ofAuditwheel, ofDelvewheel = 8, 32
	stem, _, _ := strings.Cut(path.Base(name), ".")
	length := len(stem[strings.LastIndex(stem, "-")+1:])
	return gpulib.CutHash(stem) != stem && (length == ofAuditwheel || length == ofDelvewheel)
}

// host marks a backend that is part of an add-on or a Python module.
func (c *Candidate) host(file *object.File) {
	c.Hosted = true
	if file.Format == object.MachO && len(c.Test.Calls.Command) == 0 {
		c.Untestable = "on macOS only its interpreter can open such a file; a manifest can name a command that does"
	}
}
