# The packages and the Compose file, and their checks, which CI does not run. The Makefile includes this.

INSTALL_TEST = $(TEST) -tags install -count=1 -timeout 20m $(RECEIVER)/internal/integration/install

.PHONY: check-packages check-compose

# Needs root, mosquitto, and Debian's debootstrap, systemd-container and rpm.
check-packages: dist bin/debian-root
	$(INSTALL_TEST) -run 'TestDeb|TestRPM'

# Needs mosquitto and docker-compose, but no Docker engine.
check-compose: collector $(TOOLS)/prometheus
	$(INSTALL_TEST) -run TestCompose

bin/debian-root:
	rm -rf $@.partial
	debootstrap --variant=minbase --include=systemd bookworm $@.partial
	mv $@.partial $@

$(TOOLS)/nfpm: .tools/nfpm/go.mod
	go -C .tools/nfpm build -o ../../$@ github.com/goreleaser/nfpm/v2/cmd/nfpm
