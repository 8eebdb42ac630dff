package report

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// Machine is where a run took place.
type Machine struct {
	CPU         string `json:"cpu"`
	Cores       int    `json:"cores"`
	Virtual     bool   `json:"virtual"`
	MemoryBytes uint64 `json:"memory_bytes"`
	FileSystem  string `json:"file_system"`
	Kernel      string `json:"kernel"`
	Go          string `json:"go"`
	// Load is the load average of the minute before the run.
	Load float64 `json:"load"`
	// Versions are those of the peers, by name.
	Versions map[string]string `json:"versions"`
}

// ThisMachine describes the machine, and the file system that holds dir. What it cannot learn stays empty.
func ThisMachine(dir string) Machine {
	var system unix.Sysinfo_t
	_ = unix.Sysinfo(&system)
	cpus, _ := os.ReadFile("/proc/cpuinfo")
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	fileSystem, _ := exec.Command("findmnt", "--noheadings", "--first-only", "--output=FSTYPE", "--target", dir).Output()
	m := Machine{
		CPU: runtime.GOARCH, Cores: runtime.NumCPU(), Virtual: strings.Contains(string(cpus), " hypervisor"),
		MemoryBytes: system.Totalram * uint64(system.Unit), Load: float64(system.Loads[0]) / (1 << unix.SI_LOAD_SHIFT),
		FileSystem: strings.TrimSpace(string(fileSystem)), Kernel: strings.TrimSpace(string(kernel)),
		Go: runtime.Version(), Versions: map[string]string{},
	}
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(cpus); model != nil {
		m.CPU = string(model[1])
	}
	return m
}

func (m Machine) String() string {
	cores := "cores"
	if m.Virtual {
		cores = "virtual cores"
	}
	return fmt.Sprintf("%d %s of %s, %s of memory, %s, Linux %s, %s. The load average before the run was %.2f.",
		m.Cores, cores, m.CPU, Bytes.Format(float64(m.MemoryBytes)), m.FileSystem, m.Kernel, m.Go, m.Load)
}
