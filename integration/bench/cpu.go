package main

import (
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// groupCPU returns the CPU time of the live processes in a process group.
func groupCPU(leader int) time.Duration {
	if leader == 0 {
		return 0
	}
	entries, _ := os.ReadDir("/proc") // without it the figure is left out
	var total time.Duration
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if group, err := unix.Getpgid(pid); err == nil && group == leader {
			total += processCPU(pid)
		}
	}
	return total
}

// processCPU reads the clock that clock_getcpuclockid(3) names. It counts
// nanoseconds, where /proc/PID/stat counts ticks longer than a whole phase takes.
func processCPU(pid int) time.Duration {
	const schedulerClock = 2
	var used unix.Timespec
	if unix.ClockGettime(^int32(pid)<<3|schedulerClock, &used) != nil {
		return 0
	}
	return time.Duration(used.Nano())
}
