# The check against Eclipse Tahu, the reference implementation of Sparkplug. The Makefile includes this.

TAHU := $(TOOLS)/tahu

.PHONY: sparkplug-test

# Needs mosquitto, Node.js and npm.
sparkplug-test: collector $(TAHU)/node_modules
	MQTT2OTEL_TAHU=$(abspath $(TAHU)/node_modules) $(TEST) -tags integration -count=1 $(RECEIVER)/internal/integration/sparkplug -run TestTahu

$(TAHU)/node_modules: .tools/tahu/package.json .tools/tahu/package-lock.json
	mkdir -p $(@D)
	cp $^ $(@D)
	npm ci --prefix $(@D) --ignore-scripts --no-audit --no-fund
