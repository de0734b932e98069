//go:build install

package install

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const (
	configPath = "/etc/mqtt2otel/config.yaml"
	envPath    = "/etc/mqtt2otel/mqtt2otel.env"
	rulesPath  = "/etc/mqtt2otel/rules/tanks.yaml"
)

// service is the installed .deb, between a broker and a sink.
type service struct {
	*debian
	publisher *testenv.Publisher
	sink      *testenv.Sink
}

// The steps build on each other, as they do in the life of an installation.
func TestDeb(t *testing.T) {
	passwords := testenv.WriteFile(t, "passwords", "")
	run(t, "mosquitto_passwd", "-b", passwords, "collector", `#1: "pa$$ \word`)
	broker := testenv.StartMosquitto(t, "password_file "+passwords)
	s := service{publisher: testenv.NewPublisher(t, broker.Addr), sink: testenv.StartSink(t), debian: bootDebian(t)}

	assert.Contains(t, s.install(onlyFile(t, testenv.Path(t, "dist", "*_"+runtime.GOARCH+".deb"))), "systemctl enable --now")
	assert.Empty(t, s.run("systemd-analyze", "verify", "mqtt2otel.service"))
	s.run("systemd-analyze", "security", "--threshold=20", "mqtt2otel.service")
	assert.Equal(t, "inactive", s.property("ActiveState"))
	assert.Contains(t, s.run("mqtt2otel", "profiles"), "tasmota")
	assert.Equal(t, "640 root mqtt2otel", s.run("stat", "--format=%a %U %G", envPath))

	s.checkStart(broker.Endpoint)
	s.checkRuleFile()
	s.checkReload()
	s.checkUpgrade()
	s.checkRemoval()
}

func (s service) hasPoint(name string, value float64) bool {
	return slices.ContainsFunc(s.sink.WaitPoints(0), func(p testenv.Point) bool { return p.Name == name && p.Value == value })
}

func (s service) awaitPoint(name string, value float64) {
	s.t.Helper()
	testenv.Wait(s.t, name, func() bool { return s.hasPoint(name, value) })
}

func (s service) checkStart(brokerEndpoint string) {
	t := s.t
	env := strings.NewReplacer(
		"tcp://localhost:1883", brokerEndpoint,
		"localhost:4317", s.sink.Addr,
		"#MQTT_USERNAME", "MQTT_USERNAME",
		"#MQTT_PASSWORD='secret'", `MQTT_PASSWORD='#1: "pa$$$$ \word'`,
	).Replace(readFile(t, s.path(envPath)))
	// Port 8888 may be taken on this machine.
	writeFile(t, s.path(envPath), env+"OTELCOL_OPTIONS='--set service.telemetry.metrics.level=none'\n")
	s.awaitLog(testenv.Subscribed, func() { s.run("systemctl", "enable", "--now", "mqtt2otel") })

	assert.Equal(t, "mqtt2otel", s.run("stat", "--format=%U", "/proc/"+s.property("MainPID")))
	s.publisher.Publish(plugTopic, plugPayload)
	s.awaitPoint("tasmota.power", 45)
	assert.NotEmpty(t, s.run("ls", "/var/lib/mqtt2otel"))
}

func (s service) checkRuleFile() {
	writeFile(s.t, s.path(rulesPath), ruleFile)
	testenv.Wait(s.t, "the rule file to take effect", func() bool {
		s.publisher.Publish(levelTopic, "7")
		return s.hasPoint("tank.level", 7)
	})
	s.publisher.Publish(fillTopic, "1")
	s.awaitPoint("tank.fills", 1)
}

func (s service) checkReload() {
	t := s.t
	pid := s.property("MainPID")
	config := readFile(t, s.path(configPath))

	writeFile(t, s.path(configPath), strings.Replace(config, "profiles:", "profile:", 1))
	_, err := s.try("systemctl", "reload", "mqtt2otel")
	require.Error(t, err, "the reload of an invalid config")
	s.publisher.Publish(fillTopic, "1")
	s.awaitPoint("tank.fills", 2)

	inlineRule := `metrics: [{name: inline, topics: [inline], items: [{name: inline}]}]`
	writeFile(t, s.path(configPath), strings.Replace(config, "profiles:", inlineRule+"\n    profiles:", 1))
	s.awaitLog(testenv.Subscribed, func() { s.run("systemctl", "reload", "mqtt2otel") })
	s.publisher.Publish("inline", "7")
	s.awaitPoint("inline", 7)
	assert.Equal(t, pid, s.property("MainPID"))
}

func (s service) checkUpgrade() {
	t := s.t
	folder := t.TempDir()
	run(t, ".ci/package/build", "v99.0.0", runtime.GOARCH, folder)
	pid := s.property("MainPID")
	edited := s.run("cat", configPath, envPath, rulesPath)

	s.awaitLog(testenv.Subscribed, func() { s.install(onlyFile(t, filepath.Join(folder, "*.deb"))) })
	assert.Equal(t, "99.0.0", s.run("dpkg-query", "--show", "--showformat=${Version}", "mqtt2otel"))
	assert.NotEqual(t, pid, s.property("MainPID"))
	assert.Equal(t, "enabled", s.property("UnitFileState"))
	assert.Equal(t, edited, s.run("cat", configPath, envPath, rulesPath))
	// The counter goes on from the stored state.
	s.publisher.Publish(fillTopic, "1")
	s.awaitPoint("tank.fills", 3)
}

func (s service) checkRemoval() {
	t := s.t
	s.run("dpkg", "--remove", "mqtt2otel")
	assert.Equal(t, "inactive", s.property("ActiveState"))
	assert.FileExists(t, s.path(configPath))
	assert.NotEmpty(t, s.run("ls", "/var/lib/mqtt2otel"))

	s.run("dpkg", "--purge", "mqtt2otel")
	assert.NoFileExists(t, s.path(configPath))
	assert.NoDirExists(t, s.path("/var/lib/mqtt2otel"))
	assert.FileExists(t, s.path(rulesPath))
}

func TestRPM(t *testing.T) {
	rpms, err := filepath.Glob(testenv.Path(t, "dist", "*.rpm"))
	require.NoError(t, err)
	require.NotEmpty(t, rpms)
	for _, rpm := range rpms {
		t.Run(filepath.Base(rpm), func(t *testing.T) {
			database := t.TempDir()
			query := func(flags ...string) string {
				return run(t, slices.Concat([]string{"rpm", "--dbpath", database, "--query", "--package", rpm}, flags)...)
			}
			assert.Contains(t, run(t, "rpmkeys", "--dbpath", database, "--checksig", rpm), "digests OK")
			assert.Contains(t, query("--requires"), "/usr/sbin/useradd")
			assert.Equal(t, readFile(t, testenv.Path(t, ".ci", "package", "preinstall")), query("--queryformat", "%{PREIN}"))

			// The flags c and n mark a config file that an upgrade does not replace.
			files := query("--queryformat", "[%{FILENAMES} %{FILEMODES:perms} %{FILEUSERNAME}:%{FILEGROUPNAME} %{FILEFLAGS:fflags}\n]")
			assert.Subset(t, strings.Split(files, "\n"), []string{
				"/usr/bin/otelcol-mqtt -rwxr-xr-x root:root ",
				"/usr/bin/mqtt2otel -rwxr-xr-x root:root ",
				"/usr/lib/systemd/system/mqtt2otel.service -rw-r--r-- root:root ",
				"/usr/share/mqtt2otel/examples/prometheus/push.yaml -rw-r--r-- root:root ",
				"/etc/mqtt2otel drwxr-x--- root:mqtt2otel ",
				"/etc/mqtt2otel/rules drwxr-xr-x root:root ",
				configPath + " -rw-r--r-- root:root cn",
				envPath + " -rw-r----- root:mqtt2otel cn",
				"/var/lib/mqtt2otel drwx------ mqtt2otel:mqtt2otel ",
			})
		})
	}
}
