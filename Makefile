# Needs Go and make. Tools are pinned in .tools/, outside the main go.mod.

RECEIVER := ./receiver/mqtt2otelreceiver
TOOLS    := bin/tools
VERSION  ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

# As ocb builds, so that everything shares one build cache.
export GOFLAGS     := $(shell go env GOFLAGS) -trimpath
export CGO_ENABLED := 0

# The race detector needs a C compiler; without one the tests run unwatched.
RACE := $(if $(shell command -v "$$(go env CC)"),-race)
TEST := CGO_ENABLED=$(if $(RACE),1,0) go test $(RACE)

.PHONY: build collector cli demo run test fuzz integration lint generate check-generated check-versions clean

build: collector cli

collector: $(TOOLS)/builder
	env dist.version=$(VERSION) $(TOOLS)/builder --config builder-config.yaml

cli:
	go build -ldflags "-X main.version=$(VERSION)" -o bin/mqtt2otel $(RECEIVER)/cmd/mqtt2otel

demo: collector
	go build -o bin/demo $(RECEIVER)/cmd/demo

run: demo
	@exec bin/demo

# These use up a budget or measure memory, on one goroutine. The race detector would make them over ten times as slow.
HEAVY := Hostile|Budget|IsCharged|PaysForWhatItAllocates|LargePayloads|LimitsOfAMessage|KeepNeither|NamesAGoType|OfRealMemory|Manifests

test:
	$(TEST) -timeout 30m -skip '$(HEAVY)' ./...
	go test -run '$(HEAVY)' ./...

# Runs each fuzz target for a while. `make test` runs only their seeds.
FUZZTIME ?= 20s
fuzz:
	@set -e; for dir in $$(grep -rl '^func Fuzz' $(RECEIVER) | xargs -n1 dirname | sort -u); do \
		for target in $$(go test -list '^Fuzz' $$dir | grep '^Fuzz'); do \
			echo "$$dir $$target"; go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$dir; \
		done; \
	done

# Needs mosquitto 2.0.20 or later and its clients on the PATH.
integration: build demo $(TOOLS)/nats-server
	$(TEST) -tags integration -count=1 -timeout 40m $(RECEIVER)/internal/integration/...

lint: $(TOOLS)/golangci-lint
	go vet -tags integration ./...
	$(TOOLS)/golangci-lint run

generate: $(TOOLS)/mdatagen
	go generate ./...
	go mod tidy

check-generated: generate
	@stale=$$(git status --porcelain); [ -z "$$stale" ] || { echo "Stale files; run make generate and commit:"; echo "$$stale"; exit 1; }

check-versions: collector
	.ci/check-versions go.mod bin/go.mod .tools/collector/go.mod

clean:
	rm -rf bin dist

$(TOOLS)/builder $(TOOLS)/mdatagen: .tools/collector/go.mod
	go -C .tools/collector build -o ../../$@ go.opentelemetry.io/collector/cmd/$(@F)

$(TOOLS)/golangci-lint: .tools/lint/go.mod
	go -C .tools/lint build -o ../../$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

$(TOOLS)/nats-server: .tools/nats/go.mod
	go -C .tools/nats build -o ../../$@ github.com/nats-io/nats-server/v2

include $(wildcard .ci/*.mk)
