package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Process is a running store. Its figures come from Linux's /proc.
type Process struct {
	command *exec.Cmd
	exited  chan struct{}
}

// launch starts a program, with its output in the folder, and waits until a URL answers 200.
func launch(ctx context.Context, folder string, command *exec.Cmd, readyURL string) (*Process, error) {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return nil, err
	}
	output, err := os.Create(filepath.Join(folder, "output.log"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	command.Dir, command.Stdout, command.Stderr = folder, output, output
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{command: command, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = command.Wait()
	}()
	for {
		if _, _, err := call(ctx, http.MethodGet, readyURL, nil); err == nil {
			return p, nil
		}
		select {
		case <-p.exited:
			return nil, fmt.Errorf("%s ended while starting: see %s", command.Path, output.Name())
		case <-ctx.Done():
			p.Stop()
			return nil, ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Stop ends the process, gracefully if it will.
func (p *Process) Stop() {
	_ = p.command.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(time.Minute):
		_ = p.command.Process.Kill()
		<-p.exited
	}
}

func (p *Process) read(name string) (string, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.command.Process.Pid, name))
	return string(text), err
}

// CPU is the user and system time that the process has used.
func (p *Process) CPU() (time.Duration, error) {
	const tick, userField = 10 * time.Millisecond, 11
	stat, err := p.read("stat")
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	user, userErr := strconv.Atoi(fields[userField])
	system, systemErr := strconv.Atoi(fields[userField+1])
	return time.Duration(user+system) * tick, errors.Join(userErr, systemErr)
}

// CPUOnceIdle waits for the process's background work to end, and gives its CPU then.
func (p *Process) CPUOnceIdle(ctx context.Context) (time.Duration, error) {
	const interval, idle = 2 * time.Second, 100 * time.Millisecond
	for before := -interval; ; {
		now, err := p.CPU()
		if err != nil || now-before < idle {
			return now, err
		}
		before = now
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-time.After(interval):
		}
	}
}

// Memory is the resident size of the process now and at its highest, in bytes.
func (p *Process) Memory() (now, peak int64, err error) {
	status, err := p.read("status")
	for line := range strings.Lines(status) {
		name, value, _ := strings.Cut(line, ":")
		if into := map[string]*int64{"VmRSS": &now, "VmHWM": &peak}[name]; into != nil && err == nil {
			_, err = fmt.Sscanf(value, "%d kB", into)
		}
	}
	return now << 10, peak << 10, err
}

// freeAddresses finds loopback ports that are not in use.
func freeAddresses(count int) ([]string, error) {
	var addresses []string
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}
