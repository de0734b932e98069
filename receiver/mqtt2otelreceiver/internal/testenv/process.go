package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
)

// logTail is how much of a program's output a failed test shows.
const logTail = 8 << 10

// Process is a program that can be stopped and started again. Its output adds up over all runs.
type Process struct {
	// Env is added to the environment at the next Start.
	Env []string

	t    T
	argv []string
	// data is the folder for the storage of shipped configs, so that no two tests share one.
	data string
	// output is a file and not a pipe, so that a line can be read as soon as the program has written it.
	output *os.File
	cmd    *exec.Cmd
	exited chan struct{}
}

// NewProcess prepares a program without starting it.
func NewProcess(t T, argv ...string) *Process {
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	require.NoError(t, err)
	p := &Process{t: t, argv: argv, data: t.TempDir(), output: output}
	t.Cleanup(func() {
		p.Kill()
		if logs := p.Logs(); t.Failed() {
			t.Logf("%s wrote:\n%s", argv[0], logs[max(0, len(logs)-logTail):])
		}
		_ = output.Close()
	})
	return p
}

// Start runs the program.
func (p *Process) Start() {
	p.t.Helper()
	require.False(p.t, p.Running(), "%s is running already", p.argv[0])
	cmd := exec.Command(p.argv[0], p.argv[1:]...)
	exited := make(chan struct{})
	cmd.Env = slices.Concat(os.Environ(), []string{"MQTT2OTEL_DATA=" + p.data}, p.Env)
	cmd.Stdout = p.output
	cmd.Stderr = p.output
	require.NoError(p.t, cmd.Start())
	p.cmd = cmd
	p.exited = exited
	go func() {
		_ = cmd.Wait() // Wait reports the exit status.
		close(exited)
	}()
}

// Running reports whether the program has started and not ended.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.cmd != nil
	}
}

// Signal sends sig to the program.
func (p *Process) Signal(sig os.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(sig))
}

// Stop asks the program to end, and expects it to do so with success.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	require.Zero(p.t, p.Wait(), "exit status of %s", p.argv[0])
}

// Kill ends the program at once, if it runs.
func (p *Process) Kill() {
	if p.Running() {
		_ = p.cmd.Process.Kill() // It may just have ended.
		<-p.exited
	}
}

// Wait waits for the program to end, and returns its exit status.
func (p *Process) Wait() int {
	p.t.Helper()
	Wait(p.t, p.argv[0]+" to end", func() bool { return !p.Running() })
	return p.cmd.ProcessState.ExitCode()
}

// PID is the process ID of the latest run.
func (p *Process) PID() int {
	return p.cmd.Process.Pid
}

// PeakMemory is the running program's highest resident size in bytes. It needs Linux.
func (p *Process) PeakMemory() int {
	p.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	require.NoError(p.t, err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int
	_, err = fmt.Sscan(line, &kibibytes)
	require.NoError(p.t, err)
	return kibibytes << 10
}

// CPUTime is the running program's user and system time, from fields 14 and 15 of proc_pid_stat(5).
func (p *Process) CPUTime() time.Duration {
	p.t.Helper()
	const tick = 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID()))
	require.NoError(p.t, err)
	// The program's name, in brackets, may hold spaces.
	afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	var user, system time.Duration
	_, err = fmt.Sscan(afterName[11]+" "+afterName[12], &user, &system)
	require.NoError(p.t, err)
	return (user + system) * tick
}

// Logs returns all that the program has written to standard output and standard error.
func (p *Process) Logs() string {
	logs, err := os.ReadFile(p.output.Name())
	require.NoError(p.t, err)
	return string(logs)
}

// LogLines returns the lines of Logs that hold all of texts.
func (p *Process) LogLines(texts ...string) []string {
	var found []string
lines:
	for line := range strings.Lines(p.Logs()) {
		for _, text := range texts {
			if !strings.Contains(line, text) {
				continue lines
			}
		}
		found = append(found, line)
	}
	return found
}

// WaitLog waits for a line that holds all of texts, and returns the first.
func (p *Process) WaitLog(texts ...string) string {
	p.t.Helper()
	p.WaitLogCount(1, texts...)
	return p.LogLines(texts...)[0]
}

// WaitLogCount waits until count lines hold all of texts.
func (p *Process) WaitLogCount(count int, texts ...string) {
	p.t.Helper()
	Wait(p.t, fmt.Sprintf("%d log lines with %q", count, texts), func() bool {
		running := p.Running()
		found := len(p.LogLines(texts...)) >= count
		require.True(p.t, found || running, "%s ended before it logged %q", p.argv[0], texts)
		return found
	})
}

// awaitLog runs action, and waits for one more line with text than there was before.
func (p *Process) awaitLog(text string, action func()) {
	p.t.Helper()
	before := len(p.LogLines(text))
	action()
	p.WaitLogCount(before+1, text)
}
