package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// cpuTime is what a process has used so far, to the nanosecond.
func cpuTime(pid int) (time.Duration, error) {
	var t unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|2), &t) // the clock that clock_getcpuclockid(3) gives
	return time.Duration(t.Nano()), err
}

// peakSoFar returns the most that a running process has had resident, its code and its mapped files included.
func peakSoFar(pid int) (peakBytes int64, err error) { return statusBytes(pid, "VmHWM") }

func statusBytes(pid int, field string) (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), field+":")
	var kibibytes int64
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10, err
}

// peakOf runs a process, and returns the most that it had resident. The figure that comes with its exit would count
// what this process had when it started the other.
func peakOf(cmd *exec.Cmd) (peakBytes int64, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			return peakBytes, err
		case <-time.After(5 * time.Millisecond):
			highWater, _ := peakSoFar(cmd.Process.Pid) // it may just have ended
			peakBytes = max(peakBytes, highWater)
		}
	}
}
