package object_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gpuready/gpuready/internal/object"
	"github.com/gpuready/gpuready/internal/testkit"
)

func sample(flags ...string) testkit.ELF {
	return testkit.ELF{
		Soname: "libsample.so.1", Needs: []string{"libdep.so.2"}, RunPath: "$ORIGIN::/opt",
		Exports:  []string{"first@V1", "second@V2", "plain"},
		Imports:  []string{"wanted@DEP_1@libdep.so.2", "loose"},
		Sections: map[string][]byte{".payload": []byte("\x01libnvrtc.so.12\x00other\x00libnvrtc-builtins\x00")},
		Source:   "extern int variable; int read_it(void) { return variable; }",
		Flags:    flags,
	}
}

func compile(t testing.TB, e testkit.ELF) []byte {
	t.Helper()
	data, err := os.ReadFile(e.Build(t))
	testkit.Must(t, err)
	return data
}

func parse(t testing.TB, data []byte) *object.File {
	t.Helper()
	f, err := object.Parse(data)
	testkit.Must(t, err)
	return f
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func named(symbols iter.Seq[object.Symbol], name string) object.Symbol {
	for s := range symbols {
		if s.Name == name {
			return s
		}
	}
	return object.Symbol{}
}

func TestSummary(t *testing.T) {
	f := parse(t, compile(t, sample()))
	expect(t, "description", f.Describe(), "a Linux library for x86-64")
	expect(t, "soname", f.Soname, "libsample.so.1")
	expect(t, "needs", f.Needs, []string{"libdep.so.2", "libc.so.6"})
	expect(t, "run path", f.RunPath, []string{"$ORIGIN", "", "/opt"})
	expect(t, "versions", f.VersionDefs, []string{"libsample.so.1", "V1", "V2"})
	expect(t, "libc", f.Libc(), object.Glibc)
	expect(t, "least glibc", f.LeastGlibc(), "2.2.5")
	expect(t, "strings", f.Strings(".payload", "nvrtc"), []string{"libnvrtc.so.12", "libnvrtc-builtins"})
	expect(t, "section", f.SectionData(".payload"), sample().Sections[".payload"])
	expect(t, "flags", []bool{f.ExecStack, f.NoDefaultLib, f.NoOpen, f.PIE}, make([]bool, 4))

	f = parse(t, compile(t, sample("-Wl,-z,execstack,-z,nodefaultlib,-z,nodlopen,-z,now")))
	expect(t, "flags", []bool{f.ExecStack, f.NoDefaultLib, f.NoOpen, f.BindNow}, []bool{true, true, true, true})

	f = parse(t, compile(t, testkit.ELF{Program: true, Flags: []string{"-pie"}}))
	expect(t, "program", fmt.Sprint(f.Kind, " ", f.PIE, " ", f.Interpreter), "program true /lib64/ld-linux-x86-64.so.2")
}

func TestSymbols(t *testing.T) {
	for _, style := range []string{"gnu", "sysv"} {
		data := compile(t, sample("-Wl,-z,lazy,--hash-style="+style))
		sectionless := slices.Clone(data)
		clear(sectionless[40:48])
		gone := slices.Clone(data)
		detached := parse(t, gone).Detach()
		clear(gone)
		for _, f := range []*object.File{parse(t, data), parse(t, sectionless), detached} {
			expect(t, "exports", []bool{f.Exports("first"), f.Exports("plain"), f.Exports("wanted"), f.Exports("firs")}, []bool{true, true, false, false})
			has := func(name, version string) bool { return f.Defines(object.Reference(name, version)) }
			expect(t, "versions", []bool{has("second", "V2"), has("second", ""), has("plain", "V9"), has("second", "V1")}, []bool{true, true, true, false})
			expect(t, "export", named(f.Exported(), "second").Version, "V2")
			wanted := named(f.Imports(), "wanted")
			expect(t, "import", wanted.Version+" "+wanted.Library, "DEP_1 libdep.so.2")
			expect(t, "weak", named(f.Imports(), "__gmon_start__").Weak, true)
			asked := []object.Symbol{wanted, named(f.Imports(), "variable"), named(f.Exported(), "plain")}
			expect(t, "uses", f.Uses(asked), []object.Use{object.WhenUsed, object.AtLoad, object.Unused})
			value, ok := f.Constant("plain")
			expect(t, "constant", fmt.Sprint(value, ok), "0 true")
		}
	}
}

func TestImportsOfAFileThatExportsNothing(t *testing.T) {
	f := parse(t, compile(t, testkit.ELF{Imports: []string{"loose"}, Flags: []string{"-Wl,--hash-style=gnu"}}))
	expect(t, "import", named(f.Imports(), "loose").Name, "loose")
}

func TestLibcAgreesWithTheStandardLibrary(t *testing.T) {
	data, err := os.ReadFile(testkit.NewRoot(t).Dir + testkit.SystemLib + "/libc.so.6")
	testkit.Must(t, err)
	reference, err := elf.NewFile(bytes.NewReader(data))
	testkit.Must(t, err)
	symbols, err := reference.DynamicSymbols()
	testkit.Must(t, err)
	f, defaults := parse(t, data), map[string]bool{}
	for _, s := range symbols {
		defined := s.Section != elf.SHN_UNDEF && elf.ST_BIND(s.Info) != elf.STB_LOCAL
		expect(t, s.Name+"@"+s.Version, f.Defines(object.Reference(s.Name, s.Version)), defined)
		defaults[s.Name] = defaults[s.Name] || defined && !s.VersionIndex.IsHidden()
	}
	for name, want := range defaults {
		expect(t, name, f.Exports(name), want)
	}
}

func TestConstant(t *testing.T) {
	const source = "int yes(void) { return 1; } int no(void) { return 0; } int minus(void) { return -7; } int v; int varies(void) { return v; }"
	for _, flags := range [][]string{{"-O0"}, {"-O2", "-fcf-protection=full"}, {"-O2", "-fcf-protection=none"}} {
		f := parse(t, compile(t, testkit.ELF{Source: source, Flags: flags}))
		for name, want := range map[string]string{"yes": "1 true", "no": "0 true", "minus": "-7 true", "varies": "0 false", "v": "0 false", "absent": "0 false"} {
			expect(t, fmt.Sprint(name, flags), fmt.Sprint(f.Constant(name)), want)
		}
	}
	// bti c; mov w0, #1; ret
	arm := compile(t, testkit.ELF{Source: `__asm__(".text\n.globl yes\n.type yes,@function\nyes: .long 0xd503245f, 0x52800020, 0xd65f03c0");`})
	arm[18] = byte(elf.EM_AARCH64)
	expect(t, "aarch64", fmt.Sprint(parse(t, arm).Constant("yes")), "1 true")
}

func TestNewestGlibc(t *testing.T) {
	expect(t, "by number", object.NewestGlibc([]string{"GLIBC_2.9", "GLIBC_2.17", "GLIBC_PRIVATE", "GLIBCXX_3.4"}), "2.17")
	expect(t, "packed relocations", object.NewestGlibc([]string{"GLIBC_2.17", "GLIBC_ABI_DT_RELR"}), "2.36")
}

func TestEveryCutIsNoticed(t *testing.T) {
	data := compile(t, sample())
	for n := 1; n < len(data); n++ {
		f, err := object.Parse(data[:n])
		if err == nil && !strings.HasPrefix(f.Damage, "cut short") || err != nil && !errors.Is(err, object.ErrDamaged) {
			t.Fatalf("cut at %d of %d bytes: %v", n, len(data), err)
		}
	}
	_, err := object.Parse(data[:4096])
	expect(t, "message", err.Error(), fmt.Sprintf("cut short: 4096 of %d bytes", len(data)))
	expect(t, "still loads", parse(t, data[:len(data)-1]).Exports("plain"), true)

	clear(data[binary.LittleEndian.Uint64(data[40:]):])
	expect(t, "blank section headers", parse(t, data).Damage != "", true)
	clear(data[4096:])
	_, err = object.Parse(data)
	expect(t, "blank after the first page", errors.Is(err, object.ErrDamaged), true)
}

func header(fields map[int]string) []byte {
	data := make([]byte, 256)
	for at, field := range fields {
		copy(data[at:], field)
	}
	return data
}

func TestOtherFiles(t *testing.T) {
	for want, data := range map[string][]byte{
		"a Windows DLL for x86-64":    header(map[int]string{0: "MZ", 0x3c: "\x80", 0x80: "PE\x00\x00\x64\x86", 0x96: "\x00\x20"}),
		"a macOS library for aarch64": header(map[int]string{0: "\xcf\xfa\xed\xfe\x0c\x00\x00\x01", 12: "\x06"}),
		"a macOS program for x86-64":  testkit.Universal(testkit.MachO{Arch: "x86-64", Program: true}),
		"a Linux program for x86":     header(map[int]string{0: "\x7fELF\x01\x01\x01", 16: "\x02\x00\x03"}),
		"a Linux library for s390x":   header(map[int]string{0: "\x7fELF\x02\x02\x01", 16: "\x00\x03\x00\x16"}),
		"an ELF object file for cuda": header(map[int]string{0: "\x7fELF\x02\x01\x01", 16: "\x01\x00\xbe"}),
	} {
		expect(t, "description", parse(t, data).Describe(), want)
	}
	for text, want := range map[string]error{"": object.ErrEmpty, "INPUT(-lc)": object.ErrNotObject, "MZ is a name": object.ErrNotObject} {
		if _, err := object.Parse([]byte(text)); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}

// askEverything fails on a panic, and on an error of no known kind.
func askEverything(t *testing.T, data []byte) {
	f, err := object.Parse(data)
	if err == nil {
		ask(f)
		ask(f.Detach())
	} else if !errors.Is(err, object.ErrDamaged) && !errors.Is(err, object.ErrNotObject) && !errors.Is(err, object.ErrEmpty) {
		t.Fatal(err)
	}
}

func ask(f *object.File) {
	f.Uses(slices.Collect(f.Imports()))
	for s := range f.Exported() {
		f.Defines(object.Reference(s.Name, s.Version))
	}
	f.Constant("plain")
	f.Libc()
	_ = slices.Collect(f.Definitions())
	f.SectionData(".payload")
	f.Strings(".payload", "")
}

func TestScrambledFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, style := range []string{"gnu", "sysv"} {
		clean := compile(t, sample("-Wl,-z,noseparate-code,-z,norelro,-s,--hash-style="+style))
		for range 3000 {
			data := slices.Clone(clean)
			for range 1 + random.IntN(40) {
				data[random.IntN(len(data))] = [...]byte{0, 1, 0x7f, 0xff, byte(random.Uint32())}[random.IntN(5)]
			}
			askEverything(t, data)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(compile(f, sample()))
	for _, data := range otherPlatforms() {
		f.Add(data)
	}
	f.Fuzz(askEverything)
}

func TestFactsHoldTheExportsThatWereAskedForAndNoOthers(t *testing.T) {
	var names []string
	for i := range 200 {
		names = append(names, fmt.Sprint("export", i))
	}
	for _, style := range []string{"gnu", "sysv"} {
		library := testkit.ELF{Exports: names, Flags: []string{"-Wl,--hash-style=" + style}}
		watched, random := new(object.Watch).Of(parse(t, compile(t, library))), rand.New(rand.NewPCG(3, 4))
		asked := map[string]bool{}
		for _, name := range names {
			asked[name] = random.IntN(4) == 0 && watched.Exports(name)
		}
		stored := watched.WithFacts(watched.Facts())
		expect(t, style+" is partial", stored.IsPartial(), true)
		for _, name := range names {
			expect(t, style+" "+name, stored.Exports(name), asked[name])
		}
	}
}
