# Tests the status page and the workbench in a real browser. The Makefile includes this.

.PHONY: browser-test

# Needs mosquitto and chromium on the PATH. With SCREENSHOTS set to a folder, each test leaves a picture there.
browser-test: build
	$(TEST) -tags browser -count=1 -timeout 10m $(RECEIVER)/internal/integration/browser
