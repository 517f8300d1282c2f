package main

import (
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// group lists the live processes in a process group.
func group(leader int) (pids []int) {
	entries, _ := os.ReadDir("/proc") // without it the figures are left out
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || leader == 0 {
			continue
		}
		if led, err := unix.Getpgid(pid); err == nil && led == leader {
			pids = append(pids, pid)
		}
	}
	return pids
}

func groupCPU(leader int) (total time.Duration) {
	for _, pid := range group(leader) {
		total += processCPU(pid)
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
