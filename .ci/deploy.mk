# Releases, benchmarks, and the checks of both. The Makefile includes this.

DIST_ARCHES      := amd64 arm64
TELEGRAF_VERSION := v1.37.2
TELEGRAF_TAGS    := custom,inputs.mqtt_consumer,parsers.json,outputs.opentelemetry
DEPLOY_TEST       = $(TEST) -tags integration -count=1 -timeout 40m $(RECEIVER)/internal/integration

.PHONY: dist archives check-dist check-alerts check-chart bench bench-profile

dist: archives $(TOOLS)/nfpm
	for arch in $(DIST_ARCHES); do .ci/package/build $(VERSION) $$arch dist || exit; done
	cd dist && sha256sum -- *.deb *.rpm >> SHA256SUMS

archives: collector
	.ci/dist $(VERSION) $(DIST_ARCHES)

# Needs mosquitto, git and unshare. The ocb builds use what is committed.
check-dist: archives
	MQTT2OTEL_DIST_VERSION=$(VERSION) $(DEPLOY_TEST) -run TestDistribution

check-alerts:
	promtool check rules examples/prometheus/alerts.yaml
	promtool test rules examples/prometheus/alerts_test.yaml

# Needs mosquitto, helm, kubectl, kube-apiserver and etcd.
check-chart: collector
	$(if $(MQTT2OTEL_CHART),,$(error Set MQTT2OTEL_CHART to the folder of the opentelemetry-collector chart))
	MQTT2OTEL_CHART=$(abspath $(MQTT2OTEL_CHART)) $(DEPLOY_TEST) -run TestChart

# Needs Linux and mosquitto. `make bench BENCH=-h` lists the flags.
bench: collector $(TOOLS)/telegraf
	go run $(RECEIVER)/cmd/bench $(BENCH)

# The same with a Collector that has the pprof extension. Profiles go to bin/profile/runs.
bench-profile: $(TOOLS)/builder $(TOOLS)/telegraf
	mkdir -p bin/profile
	sed -e 's|output_path: .*|output_path: ./bin/profile|' \
	    -e '/healthcheckextension/{p;s//pprofextension/;}' builder-config.yaml > bin/profile/builder-config.yaml
	$(TOOLS)/builder --config bin/profile/builder-config.yaml
	go run $(RECEIVER)/cmd/bench -collector bin/profile/otelcol-mqtt -profile -keep bin/profile/runs -runs 1 $(BENCH)

$(TOOLS)/telegraf: .ci/deploy.mk
	GOBIN="$(CURDIR)/$(TOOLS)" go install -tags $(TELEGRAF_TAGS) github.com/influxdata/telegraf/cmd/telegraf@$(TELEGRAF_VERSION)
