//go:build !linux

package gateway

func calmMonitor() {}
