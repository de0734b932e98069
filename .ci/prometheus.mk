# Asks a real Prometheus what it makes of the receiver's output. The Makefile includes this.

# Prometheus 3.16.0, which its Go module numbers v0.316.0.
PROMETHEUS_VERSION := v0.316.0

.PHONY: prometheus-test

# Needs mosquitto. The first run builds Prometheus, which takes a few minutes.
prometheus-test: collector demo $(TOOLS)/prometheus
	$(TEST) -tags prometheus -count=1 -timeout 20m $(RECEIVER)/internal/integration/prometheus

$(TOOLS)/prometheus: .ci/prometheus.mk
	GOBIN="$(CURDIR)/$(TOOLS)" go install -tags remove_all_sd github.com/prometheus/prometheus/cmd/prometheus@$(PROMETHEUS_VERSION)
