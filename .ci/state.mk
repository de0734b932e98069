# The long run of crashes, of which `make integration` has a short one. The Makefile includes this.

.PHONY: crash-test

CRASHES ?= 200

# Needs mosquitto. Each protocol version gets that many crashes.
crash-test: collector
	go test -tags integration -count=1 -timeout 30m -v $(RECEIVER)/internal/integration -run TestCrashesCountEachMessageOnce -crashes $(CRASHES)
