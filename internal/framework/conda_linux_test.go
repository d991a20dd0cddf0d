package framework_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gpuready/gpuready"
	"github.com/gpuready/gpuready/internal/testkit"
	"github.com/gpuready/gpuready/report"
)

const condaPrefix, condaSite = "/opt/env", "lib/python3.12/site-packages/"

type elves = map[string]testkit.ELF

// A condaEnv is an active conda environment on a machine in a folder.
type condaEnv struct{ *testkit.Root }

// add installs a package with conda's record, which is named like "openmm-8.6.1-h0_0". Files with no soname of their own
// get their names, and each finds the prefix's libraries.
func (c condaEnv) add(record string, depends []string, files elves, texts ...string) {
	for name, file := range files {
		if file.RPath = condaPrefix + "/lib"; !file.Program {
			file.Soname = name[strings.LastIndex(name, "/")+1:]
		}
		c.Place(condaPrefix+"/"+name, file)
	}
	for _, name := range texts {
		c.Write(condaPrefix+"/"+name, "Version: "+strings.Split(record, "-")[strings.Count(record, "-")-1]+"\n")
	}
	text, err := json.Marshal(map[string][]string{
		"depends": depends, "files": append(slices.Sorted(maps.Keys(files)), texts...),
	})
	testkit.Must(c.T, err)
	c.Write(condaPrefix+"/conda-meta/"+record+".json", string(text))
}

func saying(file testkit.ELF, texts ...string) testkit.ELF {
	for i, text := range texts {
		file.Source += fmt.Sprintf("const char text%d[] = %q;\n", i, text)
	}
	return file
}

func linking(names ...string) testkit.ELF { return testkit.ELF{Needs: names} }

func (c condaEnv) openMM(cuda string) {
	major, _, _ := strings.Cut(cuda, ".")
	nvrtc := "libnvrtc.so." + major
	c.Python(condaPrefix)
	c.add("cuda-version-"+cuda+"-h0_0", nil, nil)
	c.add("cuda-nvrtc-"+cuda+".0-h0_0", []string{"cuda-version"}, elves{
		"lib/" + nvrtc: saying(testkit.ELF{}, "Cuda compilation tools, release "+cuda+", V"+cuda+".0"),
	})
	c.add("openmm-8.6.1-py312h0_0", []string{"cuda-nvrtc >=12"}, elves{
		condaSite + "openmm/_openmm" + testkit.PythonModule: {},
		"lib/plugins/libOpenMMCUDA.so":                      linking("libcuda.so.1", nvrtc),
		"lib/plugins/libOpenMMHIP.so":                       linking("libamdhip64.so.6"),
	}, condaSite+"OpenMM-8.6.1-py3.12.egg-info/PKG-INFO")
}

// openCL installs conda's loader, and registers NVIDIA's driver in the system's folder.
func (c condaEnv) openCL(withSystem bool) {
	const vendors = "/etc/OpenCL/vendors"
	c.add("ocl-icd-2.3.4-h0_0", nil, elves{
		"lib/libOpenCL.so.1": saying(testkit.ELF{}, "OPENCL_VENDOR_PATH", condaPrefix+vendors),
	}, "etc/OpenCL/vendors/.conda_keep")
	c.Place(testkit.SystemLib+"/libnvidia-opencl.so.1", testkit.ELF{Soname: "libnvidia-opencl.so.1"})
	c.Write(vendors+"/nvidia.icd", "libnvidia-opencl.so.1\n")
	if withSystem {
		c.Link(condaPrefix+vendors+"/ocl-icd-system", vendors)
	}
}

func (c condaEnv) gromacs(library testkit.ELF) {
	c.add("gromacs-2025.4-nompi_h0_0", nil, elves{
		"lib/libgromacs.so.10": saying(library, "please use CUDA build for NVIDIA Volta GPUs or newer"),
		"bin.SSE2/gmx":         {Program: true, Needs: []string{"libgromacs.so.10"}},
	}, "bin/gmx")
}

func (c condaEnv) booster(name, binding, file string, library testkit.ELF) {
	c.Python(condaPrefix)
	c.add("lib"+name+"-4.0-cpu_0", nil, elves{"lib/" + file: library})
	c.add(binding+"-4.0-cpu_0", []string{"lib" + name}, nil,
		condaSite+name+"-4.0.dist-info/METADATA", condaSite+name+"/__init__.py")
}

// miner is a program that nothing declares, for CUDA 13.
func (c condaEnv) miner() {
	c.add("cuda-cudart-13.0.0-h0_0", []string{"cuda-version"}, elves{"lib/libcudart.so.13": {}})
	c.add("miner-1.0-h0_0", []string{"cuda-cudart >=13"}, elves{
		"bin/miner": {Program: true, Needs: []string{"libcudart.so.13"}},
	})
}

func TestCondasPackages(t *testing.T) {
	const d535, d550, d595 = "535.104.05", "550.54.14", "595.45.04"
	a100, pascal := testkit.A100, testkit.GTX1080
	forOpenCL := func(withSystem bool) func(condaEnv) {
		return func(c condaEnv) { c.openCL(withSystem); c.gromacs(linking("libOpenCL.so.1")) }
	}
	for _, test := range []struct {
		name, driver string // no driver means no GPU
		card         testkit.Card
		install      func(condaEnv)
		// lines says where each package runs. code is that of the only error or warning, and says is in some finding.
		lines, code, says string
	}{
		{"OpenMM", d595, a100, func(c condaEnv) { c.openMM("13.2") }, "openmm CUDA 13 gpu", "", ""},
		{"OpenMM with no GPU", "", a100, func(c condaEnv) { c.openMM("13.2") }, "openmm CUDA 13 cpu", "", ""},
		{
			"OpenMM for a newer CUDA", d550, a100, func(c condaEnv) { c.openMM("13.2") },
			"openmm CUDA 13 cpu", "driver-too-old", "conda install -c conda-forge openmm cuda-version=12.4",
		},
		{
			"OpenMM's PTX", d535, a100, func(c condaEnv) { c.openMM("12.9") },
			"openmm CUDA 12 nothing", "compiler-unfit", "cuda-version=12.2",
		},
		{"OpenMM's older PTX", d535, a100, func(c condaEnv) { c.openMM("12.2") }, "openmm CUDA 12 gpu", "", ""},
		{
			"OpenMM's plug-ins elsewhere", d595, a100,
			func(c condaEnv) { c.openMM("13.2"); c.Env["OPENMM_PLUGIN_DIR"] = "/opt/gone" },
			"openmm CUDA 13 nothing", "package-part-missing", "unset OPENMM_PLUGIN_DIR",
		},
		{"a program", d595, a100, condaEnv.miner, "miner CUDA 13 gpu", "", ""},
		{"a program with no GPU", "", a100, condaEnv.miner, "miner CUDA 13 unknown", "", ""},
		{
			"a program for a newer CUDA", d550, a100, condaEnv.miner,
			"miner CUDA 13 nothing", "driver-too-old", "miner cuda-version=12",
		},
		{
			"a program beside the system's Python", d550, a100,
			func(c condaEnv) { c.miner(); c.Python("/usr"); c.Env["PATH"] += ":/usr/bin" },
			"miner CUDA 13 nothing", "driver-too-old", "miner cuda-version=12",
		},
		{
			"a library that only probes for GPUs, and came with another", d550, a100, func(c condaEnv) {
				c.add("libhwloc-2.0-cuda130_0", []string{"cuda-cudart"}, elves{"lib/libhwloc.so": linking("libcudart.so.13")})
				c.add("tbb-2022-h0_0", []string{"libhwloc"}, nil)
			}, "", "", "",
		},
		{"GROMACS for OpenCL", d550, pascal, forOpenCL(true), "gromacs OpenCL gpu", "", ""},
		{
			"conda's loader alone", d550, pascal, forOpenCL(false), "gromacs OpenCL cpu", "icd-hidden",
			"ln -sfn /etc/OpenCL/vendors/nvidia.icd /opt/env/etc/OpenCL/vendors/nvidia.icd map[] true",
		},
		{
			"GROMACS for OpenCL on a GPU that it refuses", d550, a100, forOpenCL(true),
			"gromacs OpenCL cpu", "cpu-only-build", "'gromacs=*=nompi*cuda*'",
		},
		{
			"GROMACS for the CPU", d550, a100, func(c condaEnv) { c.gromacs(testkit.ELF{}) },
			"gromacs CPU cpu", "cpu-only-build", "is a CPU-only build",
		},
		{
			"XGBoost for the CPU", d550, a100,
			func(c condaEnv) { c.booster("xgboost", "py-xgboost", "libxgboost.so", testkit.ELF{}) },
			"xgboost CPU cpu", "", "'py-xgboost=*=*cuda*'",
		},
		{
			"XGBoost without its library", "", a100, func(c condaEnv) {
				c.booster("xgboost", "py-xgboost", "libxgboost.so", testkit.ELF{})
				c.Remove(condaPrefix + "/conda-meta/libxgboost-*")
			}, "xgboost  nothing", "package-incomplete", "conda-forge libxgboost",
		},
		{
			"LightGBM's usual build, which few use with a GPU", d550, a100, func(c condaEnv) {
				c.openCL(false)
				c.booster("lightgbm", "lightgbm", "lib_lightgbm.so", linking("libOpenCL.so.1"))
			}, "lightgbm OpenCL cpu", "", "looks for drivers only in /opt/env/etc/OpenCL/vendors",
		},
		{
			"faiss for CUDA in name only", d550, a100, func(c condaEnv) {
				c.Python(condaPrefix)
				c.add("libfaiss-1.9.0-cuda118_0", nil, elves{"lib/libfaiss.so": linking("libcuda.so.1")})
				c.add("faiss-1.9.0-py312cuda118_0", []string{"libfaiss"}, elves{
					condaSite + "faiss/_swigfaiss.so": saying(linking("libfaiss.so"), "get_num_gpus"),
				}, condaSite+"faiss-1.9.0-py3.12.egg-info/PKG-INFO")
			}, "faiss CPU cpu", "", "'faiss >1.9.0 *cuda*'",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := condaEnv{testkit.NewRoot(t)}
			if test.driver != "" {
				c.NVIDIA(test.driver, test.card)
			}
			c.Env["CONDA_PREFIX"], c.Env["PATH"] = condaPrefix, condaPrefix+"/bin"
			test.install(c)
			judgedAs(t, c.Root, test.lines, test.code, test.says)
		})
	}
}

// judgedAs holds what the doctor says of a machine, and of its snapshot.
func judgedAs(t *testing.T, r *testkit.Root, lines, code, says string) {
	t.Helper()
	own := gpuready.Machine{Root: r.Dir, Env: r.Environ()}
	for _, on := range []gpuready.Machine{own, snapshotOf(t, own)} {
		answer, err := gpuready.Doctor(t.Context(), gpuready.DoctorOptions{Machine: on})
		testkit.Must(t, err)
		var gotLines, gotCode string
		for _, p := range answer.Python.Packages {
			gotLines += fmt.Sprint(p.Name, " ", p.BuiltFor, " ", p.RunsOn)
		}
		for _, f := range answer.Findings {
			if f.Severity != report.Note {
				gotCode += f.Code
			}
		}
		if gotLines != lines || gotCode != code || !strings.Contains(fmt.Sprint(answer.Findings), says) {
			t.Errorf("with snapshot %q: got %q and %+v", on.Snapshot, gotLines, answer.Findings)
		}
	}
}

func TestXGBoostNeedsNCCLOnlyForSeveralGPUs(t *testing.T) {
	for _, test := range []struct {
		gpus       int
		hasNCCL    bool
		code, says string
	}{
		{1, false, "", ""},
		{2, true, "", ""},
		{2, false, "package-part-missing", "pip install nvidia-nccl-cu12"},
	} {
		r := testkit.NewRoot(t)
		r.NVIDIA("550.54.14", slices.Repeat([]testkit.Card{testkit.A100}, test.gpus)...)
		venv := r.Venv()
		venv.Package("xgboost-cu12", "3.2.0", elves{
			"xgboost/lib/libxgboost.so": saying(linking("libcuda.so.1"), "libnccl.so.2"),
		})
		if test.hasNCCL {
			venv.Wheel("nvidia-nccl-cu12", "2.27.7", "nccl/lib", "libnccl.so.2")
		}
		judgedAs(t, r, "xgboost-cu12 CUDA 12 gpu", test.code, test.says)
	}
}

func TestPackageWithoutItsRecord(t *testing.T) {
	for _, test := range []struct {
		needs string
		code  string
	}{{"libcuda.so.1", "install-unfinished"}, {"libm.so.6", ""}} {
		r := testkit.NewRoot(t)
		r.NVIDIA("550.54.14", testkit.A100)
		venv := r.Venv()
		venv.Write(venv.Site+"/acme/__init__.py", "")
		venv.Place(venv.Site+"/acme/core"+testkit.PythonModule, linking(test.needs))
		judgedAs(t, r, "", test.code, "")
	}
}

func TestFaissTakesTheLibrariesThatNumPyHasLoaded(t *testing.T) {
	r := testkit.NewRoot(t)
	r.NVIDIA("550.54.14", testkit.A100)
	venv := r.Venv()
	for name, module := range map[string]string{"numpy": "numpy/core/_multiarray_umath", "faiss-cpu": "faiss/_swigfaiss"} {
		folder := strings.ReplaceAll(name, "-", "_") + ".libs/"
		venv.Package(name, "1.26.4", elves{
			module + testkit.PythonModule:  {Needs: []string{"libgfortran-0a.so.5"}, RPath: venv.Site + "/" + folder},
			folder + "libgfortran-0a.so.5": {Soname: "libgfortran-0a.so.5", Needs: []string{"libquadmath-0b.so.0"}},
			folder + "libquadmath-0b.so.0": {Soname: "libquadmath-0b.so.0"},
		})
	}
	judgedAs(t, r, "faiss-cpu CPU cpu", "", "")
}

// Nothing of it is loaded there, and no rule may count on an interpreter.
func TestCondasGPULibrariesWithoutAGPU(t *testing.T) {
	c := condaEnv{testkit.NewRoot(t)}
	c.Env["CONDA_PREFIX"], c.Env["PATH"] = condaPrefix, condaPrefix+"/bin"
	c.Python(condaPrefix)
	c.add("acme-4.9.1-gpu_h0_0", []string{"cuda-cudart >=12"}, elves{"lib/libacme.so": linking("libcudart.so.12")})
	judgedAs(t, c.Root, "acme CUDA 12 unknown", "", "")
}

func TestCondasTritonTakesPtxasFromAnotherPackage(t *testing.T) {
	for _, test := range []struct {
		change      func(condaEnv)
		place, says string
	}{
		{func(condaEnv) {}, "nothing", "conda install -c conda-forge cuda-nvcc-tools"},
		{
			func(c condaEnv) { c.add("cuda-nvcc-tools-12.4.131-h0_0", nil, nil) },
			"nothing", "conda install --force-reinstall cuda-nvcc-tools==12.4.131",
		},
		{
			func(c condaEnv) {
				c.Place("/opt/tools/ptxas", testkit.ELF{Program: true})
				c.Env["PATH"] += ":/opt/tools"
			},
			"gpu", "",
		},
	} {
		c := condaEnv{testkit.NewRoot(t)}
		c.NVIDIA("550.54.14", testkit.A100)
		c.Env["CONDA_PREFIX"], c.Env["PATH"] = condaPrefix, condaPrefix+"/bin"
		c.Python(condaPrefix)
		c.Place(condaPrefix+"/bin/gcc", testkit.ELF{Program: true})
		c.add("triton-3.6.0-cuda129_0", nil, elves{condaSite + "triton/_C/libtriton.so": {}},
			condaSite+"triton-3.6.0.dist-info/METADATA", condaSite+"triton/__init__.py",
			condaSite+"triton/backends/nvidia/driver.py", "include/python3.12/Python.h")
		test.change(c)
		code := ""
		if test.says != "" {
			code = "package-part-missing"
		}
		judgedAs(t, c.Root, "triton CUDA "+test.place, code, test.says)
	}
}

func TestAFixForCondaHasCondasNames(t *testing.T) {
	distribution := func(c condaEnv, record, stem, requires string, files elves) {
		info := condaSite + stem + ".dist-info/"
		c.add(record, nil, files, info+"METADATA")
		c.Append(condaPrefix+"/"+info+"METADATA", requires)
		c.Write(condaPrefix+"/"+info+"INSTALLER", "conda")
		for file := range files {
			c.Write(condaPrefix+"/"+info+"RECORD", strings.TrimPrefix(file, condaSite)+",,\n")
		}
	}
	for says, install := range map[string]func(condaEnv){
		"conda install -c conda-forge 'ml_dtypes!=0.7.0,>=0.4' numpy==1.26.4": func(c condaEnv) {
			distribution(c, "tensorflow-base-2.18.0-cpu_0", "tensorflow-2.18.0", "Requires-Dist: ml-dtypes>=0.4",
				elves{condaSite + "tensorflow/python/_pywrap_tfe.so": {}})
			distribution(c, "ml_dtypes-0.7.0-h0_0", "ml_dtypes-0.7.0", "Requires-Dist: numpy>=2", nil)
			distribution(c, "numpy-1.26.4-h0_0", "numpy-1.26.4", "", nil)
		},
		"conda install -c conda-forge pytorch==2.5.1": func(c condaEnv) {
			distribution(c, "torchvision-0.20.1-cpu_0", "torchvision-0.20.1", "Requires-Dist: torch==2.5.1",
				elves{condaSite + "torchvision/_C.so": linking("libc10.so")})
		},
	} {
		c := condaEnv{testkit.NewRoot(t)}
		c.Env["CONDA_PREFIX"], c.Env["PATH"] = condaPrefix, condaPrefix+"/bin"
		c.Python(condaPrefix)
		install(c)
		on := gpuready.Machine{Root: c.Dir, Env: c.Environ()}
		answer, err := gpuready.Doctor(t.Context(), gpuready.DoctorOptions{Machine: on})
		if testkit.Must(t, err); !strings.Contains(fmt.Sprint(answer.Findings), says) {
			t.Errorf("want %q, got %+v", says, answer.Findings)
		}
	}
}
