# Asks more real backends what they make of the receiver's output. CI does not run this. The Makefile includes it.

.PHONY: backends-test

# Needs Linux and mosquitto. The first run builds the three backends, which takes several minutes.
backends-test: collector $(TOOLS)/victoria-metrics $(TOOLS)/victoria-logs $(TOOLS)/jaeger
	$(TEST) -tags backends -count=1 -timeout 20m $(RECEIVER)/internal/integration/backends

$(TOOLS)/victoria-metrics: .tools/victoria/go.mod
	go -C .tools/victoria build -o ../../$@ github.com/VictoriaMetrics/VictoriaMetrics/app/victoria-metrics

$(TOOLS)/victoria-logs: .tools/victoria/go.mod
	go -C .tools/victoria build -o ../../$@ github.com/VictoriaMetrics/VictoriaLogs/app/victoria-logs

$(TOOLS)/jaeger: .tools/jaeger/go.mod
	go -C .tools/jaeger build -o ../../$@ github.com/jaegertracing/jaeger/cmd/jaeger
