package icd

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gpuready/gpuready/internal/compat"
	"github.com/gpuready/gpuready/internal/distro"
	"github.com/gpuready/gpuready/internal/gpuapi"
	"github.com/gpuready/gpuready/internal/lists"
	"github.com/gpuready/gpuready/internal/rules"
	"github.com/gpuready/gpuready/internal/rules/advice"
	"github.com/gpuready/gpuready/internal/shell"
	"github.com/gpuready/gpuready/internal/system"
	"github.com/gpuready/gpuready/internal/words"
	"github.com/gpuready/gpuready/report"
)

// hiddenICD blames the variables if a driver for the GPUs is registered without them.
func hiddenICD(c *rules.Case, api report.API, registry system.Registry, gpus []*system.GPU) *rules.Finding {
	unset := rules.Unset(registry.Variables...)
	settings := lists.Map(registry.Variables, func(name string) string { return name + "=" + c.Machine.Getenv(name) })
	plain := c.System.On(c.Machine.WithEnv(unset)).RegistryOf(c.Stack(api))
	if _, served := tryICDs(c, api, plain, gpus); !served {
		return nil
	}
	return &rules.Finding{
		Message: fmt.Sprintf("%s hides the %s driver for %s",
			strings.Join(settings, " with "), api.Title(), rules.TheGPUs),
		Fixes: []rules.Fix{{Text: "unset " + words.List(registry.Variables), Env: unset}},
	}
}

// outsideOwnFolder blames a loader with a folder of its own, if the system's has a driver for the GPUs.
func outsideOwnFolder(c *rules.Case, api report.API, registry system.Registry, gpus []*system.GPU) *rules.Finding {
	if registry.Folder == "" {
		return nil
	}
	plain := c.System.On(c.Machine.WithEnv(rules.Unset(registry.Variables...))).Registry(api)
	icd, found := lists.Find(plain.ICDs, func(icd system.ICD) bool {
		return icd.Manifest != "" && c.System.MayServe(icd, gpus[0]) && loadICD(c, icd, "") == nil
	})
	if !found {
		return nil
	}
	library := c.Stack(api).Library.Path
	f := &rules.Finding{
		Subject: []string{library, registry.Folder, icd.Manifest},
		Message: fmt.Sprintf("the %s loader %s looks for drivers only in %s, and so misses %s, which is for %s",
			api.Title(), path.Clean(library), registry.Folder, icd.Manifest, rules.TheGPUs),
	}
	// The link comes first, since the variable hides the drivers that the loader finds now.
	if len(registry.Variables) == 0 && c.Machine.IsDir(registry.Folder) {
		link := &rules.Link{Name: path.Join(registry.Folder, path.Base(icd.Manifest)), Target: icd.Manifest}
		f.Offer(rules.Fix{Text: "link the manifest into that folder, as conda's ocl-icd-system " +
			"package does", Link: link})
	}
	if len(registry.ICDs) == 0 || len(f.Fixes) == 0 {
		f.Offer(rules.Fix{
			Text: "make it read the system's folder", Env: rules.Set("OCL_ICD_VENDORS", path.Dir(icd.Manifest)),
		})
	}
	return f
}

func unregisteredICD(c *rules.Case, api report.API, registry system.Registry, gpus []*system.GPU) *rules.Finding {
	usual := gpuapi.Of(api).ICDFor(gpus[0].Vendor)
	if usual.Manifest == "" || !c.System.MayServe(system.ICD{Library: usual.Library}, gpus[0]) {
		return nil
	}
	copies := c.Copies(usual.Library)
	if len(copies) == 0 {
		return nil
	}
	content := copies[0]
	if api == report.Vulkan {
		library, _ := json.Marshal(copies[0]) // a string always can be
		content = fmt.Sprintf(`{"file_format_version": "1.0.0", "ICD": {"library_path": %s, "api_version": "1.3.0"}}`,
			library)
	}
	folder := path.Dir(usual.Manifest)
	write := fmt.Sprintf("sudo mkdir -p %s && %s | sudo tee %s", folder, shell.Echo(content), usual.Manifest)
	if registry.Folder != "" {
		usual.Manifest = path.Join(registry.Folder, path.Base(usual.Manifest))
		write = shell.Echo(content) + " | " + c.AsOwner(usual.Manifest, "tee")
	}
	fixes := rules.AdviseCommand("write the manifest", write)
	// NVIDIA's container runtime adds its OpenCL library and never the manifest.
	if api != report.OpenCL || gpus[0].Vendor != compat.NVIDIA || !c.System.Container {
		fixes = append(fixes, Install(c, api, gpus[0]))
	}
	return &rules.Finding{
		Subject: []string{copies[0], usual.Manifest},
		Message: fmt.Sprintf("the %s driver for %s is installed as %s, but not registered: "+
			"no ICD manifest such as %s names it",
			api.Title(), rules.TheGPUs, copies[0], usual.Manifest),
		Fixes: fixes,
	}
}

func missingICD(c *rules.Case, api report.API, registry system.Registry, gpus []*system.GPU) rules.Finding {
	f := rules.Finding{
		Message: fmt.Sprintf("no %s driver is installed for %s", api.Title(), rules.TheGPUs),
		Fixes:   []rules.Fix{Install(c, api, gpus[0])},
	}
	if usual := gpuapi.Of(api).ICDFor(gpus[0].Vendor); usual.Library != "" && !c.OnWindows() {
		f.Subject = []string{usual.Library}
		f.Message += ": " + usual.Library + " is not found"
	}
	if c.System.Container && api == report.Vulkan && gpus[0].Vendor == compat.NVIDIA {
		f.Message += "; a container gets it only with graphics in NVIDIA_DRIVER_CAPABILITIES"
	}
	for _, icd := range registry.ICDs {
		if driver := gpus[0].MesaDriver(); icd.IsRusticl() && driver != "" {
			enable := rules.Fix{
				Text: "let Mesa's Rusticl, which is installed, drive it",
				Env:  rules.Set(system.RusticlVariable, driver),
			}
			f.Fixes = slices.Insert(f.Fixes, 0, enable)
		} else if icd.Manifest != "" {
			f.Evidence = append(f.Evidence, icd.Manifest+" is not for this GPU")
		}
	}
	return f
}

// Install says how to get an API's driver for a GPU.
func Install(c *rules.Case, api report.API, gpu *system.GPU) rules.Fix {
	usual, os := gpuapi.Of(api).ICDFor(gpu.Vendor), c.System.Distribution()
	text := fmt.Sprintf("install %s's %s driver", gpu.Vendor, api.Title())
	computeRuntime := gpu.Vendor == compat.Intel && api != report.Vulkan
	switch {
	case c.OnWindows():
		return advice.InstallDisplayDriver([]*system.GPU{gpu})
	case gpu.Vendor == compat.NVIDIA && c.System.Container:
		return rules.Fix{
			Text: "let the container runtime add the driver: " +
				"docker run --gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics",
		}
	case computeRuntime && os.ID == "debian" && os.Version == "13":
		text += " (" + os.Package(usual.Package) +
			") from Intel's releases of compute-runtime, since Debian 13 has none"
		return rules.Fix{Text: text}
	case computeRuntime && os.ID == "debian" && os.Version == "12" && api != report.OpenCL:
		text += " (" + os.Package(usual.Package) + "), which Debian 12 packs with the one for OpenCL"
		return rules.Fix{Text: text, Command: os.Install(distro.OpenCLIntel)}
	}
	return rules.Fix{Text: text, Command: os.Install(usual.Package)}
}
