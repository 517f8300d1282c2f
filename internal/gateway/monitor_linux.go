package gateway

import "os"

// monitorSlack is how many nanoseconds the kernel may add to each sleep of the monitor.
const monitorSlack = "1000000"

// calmMonitor lengthens the naps of the thread with which Go watches its goroutines. They start anew at 20 µs whenever
// an idle process wakes, which one that waits for Salt does all the time. In a busy process Go itself lets them grow
// to 10 ms. Only root may do this, and nothing depends on it.
func calmMonitor() {
	threads, err := os.Open("/proc/self/task")
	if err != nil {
		return
	}
	defer threads.Close()
	// Threads are listed in the order of their start, and the monitor is the first that the runtime adds.
	if ids, _ := threads.Readdirnames(2); len(ids) == 2 {
		_ = os.WriteFile("/proc/"+ids[1]+"/timerslack_ns", []byte(monitorSlack), 0)
	}
}
