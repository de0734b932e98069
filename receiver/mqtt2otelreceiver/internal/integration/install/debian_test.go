//go:build install

package install

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// debian is a fresh copy of bin/debian-root, in which systemd runs. It shares this machine's loopback.
type debian struct {
	t    *testing.T
	root string
	// enter is the command that runs its arguments in there.
	enter []string
}

func bootDebian(t *testing.T) *debian {
	t.Helper()
	d := &debian{t: t, root: filepath.Join(t.TempDir(), "debian")}
	run(t, "cp", "--archive", "bin/debian-root", d.root)
	container := testenv.NewProcess(t, "systemd-nspawn", "--directory", d.root, "--boot",
		"--register=no", "--keep-unit", "--link-journal=no", "--console=read-only")
	container.Start()
	t.Cleanup(container.Stop)
	container.WaitLog("Reached target", "multi-user.target")

	systemdPID := strings.TrimSpace(readFile(t, fmt.Sprintf("/proc/%[1]d/task/%[1]d/children", container.PID())))
	d.enter = []string{"nsenter", "--target", systemdPID, "--mount", "--pid", "--uts", "--ipc", "--root", "--wd"}
	t.Cleanup(func() {
		if t.Failed() {
			journal, _ := d.try("journalctl", "--unit", "mqtt2otel", "--lines", "40")
			t.Log(journal)
		}
	})
	return d
}

func (d *debian) path(name string) string {
	return filepath.Join(d.root, name)
}

// run returns the output of a command that must succeed.
func (d *debian) run(argv ...string) string {
	d.t.Helper()
	return strings.TrimSpace(run(d.t, slices.Concat(d.enter, argv)...))
}

// try runs a command that may fail.
func (d *debian) try(argv ...string) (string, error) {
	output, err := exec.Command(d.enter[0], slices.Concat(d.enter[1:], argv)...).CombinedOutput()
	return string(output), err
}

func (d *debian) install(deb string) string {
	d.t.Helper()
	run(d.t, "cp", deb, d.path("/root/package.deb"))
	return d.run("dpkg", "--install", "/root/package.deb")
}

// property returns what systemd knows of the service.
func (d *debian) property(name string) string {
	d.t.Helper()
	return d.run("systemctl", "show", "--value", "--property", name, "mqtt2otel")
}

// awaitLog runs a step, and waits until the service has logged a text once more.
func (d *debian) awaitLog(text string, step func()) {
	d.t.Helper()
	count := func() int { return strings.Count(d.run("journalctl", "--unit", "mqtt2otel"), text) }
	before := count()
	step()
	testenv.Wait(d.t, text, func() bool { return count() > before })
}
