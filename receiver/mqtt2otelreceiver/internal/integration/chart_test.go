//go:build integration

package integration

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// startAPIServer runs Kubernetes without nodes, and points helm and kubectl at it.
func startAPIServer(t *testing.T) {
	t.Helper()
	dir, etcd, peer := t.TempDir(), "http://"+testenv.FreeAddr(t), "http://"+testenv.FreeAddr(t)
	testenv.NewProcess(t, "etcd", "--data-dir", filepath.Join(dir, "etcd"), "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer).Start()

	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	block := &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}
	keyFile := testenv.WriteFile(t, "key.pem", string(pem.EncodeToMemory(block)))
	token, addr := rand.Text(), testenv.FreeAddr(t)
	host, port, _ := net.SplitHostPort(addr)
	testenv.NewProcess(t, "kube-apiserver", "--etcd-servers", etcd, "--cert-dir", dir,
		"--bind-address", host, "--advertise-address", host, "--secure-port", port, "--endpoint-reconciler-type", "none",
		"--token-auth-file", testenv.WriteFile(t, "tokens.csv", token+",admin,admin,system:masters\n"),
		"--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile,
		"--service-account-issuer", "https://"+addr, "--service-cluster-ip-range", "10.0.0.0/24").Start()

	t.Setenv("HOME", dir)
	t.Setenv("KUBECONFIG", testenv.WriteFile(t, "kubeconfig", fmt.Sprintf(`
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
`, addr, filepath.Join(dir, "apiserver.crt"), token)))
	testenv.Wait(t, "kube-apiserver", func() bool { return exec.Command("kubectl", "get", "--raw", "/readyz").Run() == nil })
}

// installedEnv does the kubelet's work on the environment of one pod.
func installedEnv(t *testing.T, namespace string, index int) []string {
	t.Helper()
	var variables []struct {
		Name, Value string
		ValueFrom   struct {
			FieldRef     struct{ FieldPath string }
			SecretKeyRef struct{ Name, Key string }
		}
	}
	listed := installed(t, namespace, "statefulset/mqtt2otel", "jsonpath={.spec.template.spec.containers[0].env}")
	require.NoError(t, json.Unmarshal([]byte(listed), &variables))
	fields := map[string]string{
		"status.podIP": "127.0.0.1", "metadata.name": fmt.Sprint("mqtt2otel-", index), "metadata.namespace": namespace,
		"metadata.labels['apps.kubernetes.io/pod-index']": fmt.Sprint(index),
	}
	var env []string
	for _, v := range variables {
		value := v.Value + fields[v.ValueFrom.FieldRef.FieldPath]
		if secret := v.ValueFrom.SecretKeyRef; secret.Name != "" {
			value = installed(t, namespace, "secret/"+secret.Name, "go-template={{.data."+secret.Key+" | base64decode}}")
		}
		env = append(env, v.Name+"="+value)
	}
	return env
}

func installed(t *testing.T, namespace, object, output string) string {
	t.Helper()
	return runTool(t, "", "kubectl", "get", "--namespace", namespace, object, "--output", output)
}

// installedRules follows the pod's mount to its ConfigMap.
func installedRules(t *testing.T, namespace string) string {
	t.Helper()
	pod := func(path string) string {
		return installed(t, namespace, "statefulset/mqtt2otel", "jsonpath={.spec.template.spec."+path+"}")
	}
	mount := fmt.Sprintf("containers[0].volumeMounts[?(@.mountPath==%q)]", rulesMount)
	assert.Empty(t, pod(mount+".subPath"), "Kubernetes would not update the files")
	name := pod(fmt.Sprintf("volumes[?(@.name==%q)].configMap.name", pod(mount+".name")))
	return installed(t, namespace, "configmap/"+name, `jsonpath={.data.rules\.yaml}`)
}

func assertRulesChangeWithoutARollout(t *testing.T, namespace string, install []string) {
	t.Helper()
	const edited = "logs: [{name: edited, topics: [edited]}]"
	before := installed(t, namespace, "statefulset/mqtt2otel", "jsonpath={.spec.template}")
	runTool(t, "", append(install, "--set-file", `extraManifests[0].data.rules\.yaml=`+testenv.WriteFile(t, "rules.yaml", edited))...)
	assert.Equal(t, edited, installedRules(t, namespace))
	assert.Equal(t, before, installed(t, namespace, "statefulset/mqtt2otel", "jsonpath={.spec.template}"))
}

func chartFolder(t *testing.T) string {
	t.Helper()
	chart := os.Getenv("MQTT2OTEL_CHART")
	if chart == "" {
		t.Skip("MQTT2OTEL_CHART does not name the folder of the opentelemetry-collector chart")
	}
	return chart
}

func TestChartInstallsAndItsConfigRuns(t *testing.T) {
	chart := chartFolder(t)
	startAPIServer(t)
	// YAML would read this password as the number 66.
	const password = "0102"
	passwords := testenv.WriteFile(t, "passwords", "collector:"+password+"\n")
	runTool(t, "", "mosquitto_passwd", "-U", passwords)

	for namespace, c := range map[string]struct {
		files    []string
		replicas int
		startup  string
	}{
		"single":    {singleValues, 1, "13133"},
		"scale-out": {scaleOutValues, 3, "13133"},
		"shards":    {shardValues, 3, "13133"},
		"wait":      {waitValues, 1, "13134"},
	} {
		t.Run(namespace, func(t *testing.T) {
			broker, sink := testenv.StartMosquitto(t, "password_file "+passwords), testenv.StartSink(t)
			runTool(t, "", "kubectl", "create", "namespace", namespace)
			runTool(t, "", "kubectl", "label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted")
			runTool(t, "", "kubectl", "create", "secret", "generic", "mqtt2otel", "--namespace", namespace,
				"--from-literal", "username=collector", "--from-literal", "password="+password)
			install := []string{
				"helm", "upgrade", "--install", "mqtt2otel", chart, "--namespace", namespace,
				"--set", "extraEnvs[0].value=" + broker.Endpoint, "--set", "extraEnvs[1].value=" + sink.Addr,
			}
			for _, file := range c.files {
				install = append(install, "--values", kubernetesExample(t, file))
			}
			assert.NotRegexp(t, "(?i)warn", runTool(t, "", install...))
			assert.Equal(t, fmt.Sprint(c.replicas, " /otelcol-mqtt storage ", c.startup), installed(t, namespace, "statefulset/mqtt2otel",
				"jsonpath={.spec.replicas} {.spec.template.spec.containers[0].command[0]} {.spec.volumeClaimTemplates[0].metadata.name} "+
					"{.spec.template.spec.containers[0].startupProbe.httpGet.port}"))

			config := installed(t, namespace, "configmap/mqtt2otel-statefulset", "jsonpath={.data.relay}")
			assert.YAMLEq(t, renderedConfig(t, c.files), config)
			config = withRules(t, config, installedRules(t, namespace))
			// The first argument names the config, which the pod has elsewhere.
			args := strings.Fields(installed(t, namespace, "statefulset/mqtt2otel", "jsonpath={.spec.template.spec.containers[0].args[*]}"))[1:]
			var last *pod
			for index := range c.replicas {
				last = startPod(t, config, installedEnv(t, namespace, index), args...)
				broker.WaitLog(fmt.Sprintf("as %s_mqtt2otel-%d ", namespace, index), "u'collector'")
			}
			assertServes(t, last, broker.Addr, sink)
			assertRulesChangeWithoutARollout(t, namespace, install)
		})
	}
}

func TestChartValuesValidateAsTheDocsSay(t *testing.T) {
	page, err := os.ReadFile(testenv.Path(t, "docs", "reference", "kubernetes.md"))
	require.NoError(t, err)
	block := regexp.MustCompile("```sh\n(helm template[^`]*)```").FindSubmatch(page)
	require.NotNil(t, block)
	t.Setenv("PATH", testenv.Path(t, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	validate := func(files ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", strings.NewReplacer(
			"open-telemetry/opentelemetry-collector", chartFolder(t), "examples/kubernetes/values.yaml", strings.Join(files, " -f "),
		).Replace(string(block[1])))
		cmd.Dir = t.TempDir()
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	values := kubernetesExample(t, "values.yaml")
	for _, more := range []string{"values.yaml", "values-scale-out.yaml", "values-shards.yaml", "values-wait-for-broker.yaml"} {
		output, err := validate(values, kubernetesExample(t, more))
		assert.NoError(t, err, output)
	}
	output, err := validate(values, testenv.WriteFile(t, "bad.yaml", "alternateConfig: {receivers: {mqtt2otel: {qos: 7}}}"))
	assert.Error(t, err)
	assert.Contains(t, output, "qos")
}
