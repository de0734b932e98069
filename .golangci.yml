version: "2"

run:
  build-tags: [integration, prometheus, browser, backends, install]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - testifylint
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        # See docs/architecture.md.
        rules:
          files:
            - "**/internal/rules/**"
          deny:
            - {pkg: github.com/eclipse, desc: rules know nothing of MQTT clients}
            - {pkg: github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt, desc: rules know nothing of connections}
            - {pkg: github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest, desc: rules know nothing of manifests}
        expressions:
          files: ["**/internal/rules/expr/**", "!$test"]
          deny:
            - {pkg: github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode, desc: expressions read payloads through an interface}
        ottl:
          # The compatibility guard lists OTTL's converters.
          files: ["!**/internal/rules/expr/ottl*.go", "!**/compatibility_test.go"]
          deny:
            - {pkg: github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl, desc: only the adapter in expr imports OTTL}
        protocols:
          files: ["**/internal/{rules,state,delivery}/**", "!$test"]
          deny:
            - {pkg: github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/, desc: only internal/builtin names a protocol}
            - {pkg: github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin, desc: only internal/builtin names a protocol}
            - {pkg: github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq, desc: only internal/builtin names a product}
        stores:
          files: ["**/internal/state/{series,spans}/**", "!$test"]
          deny:
            - {pkg: github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output, desc: stores hand their output to an interface}
        delivery:
          files: ["**/internal/delivery/**"]
          deny:
            - {pkg: github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol, desc: delivery knows no protocol}
        delivery-wire:
          # Tests of delivery read from a real wire.
          files: ["**/internal/delivery/**", "!$test"]
          deny:
            - {pkg: github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt, desc: delivery knows connections only through package message}
            - {pkg: github.com/eclipse, desc: delivery knows nothing of MQTT clients}
        shipped:
          files: ["!$test", "!**/internal/testenv/*.go", "!**/cmd/{demo,bench}/*.go"]
          deny:
            - {pkg: github.com/mochi-mqtt, desc: the embedded broker stays out of the shipped binaries}
    misspell:
      ignore-rules: [mosquitto]
    testifylint:
      # Exact values are what these tests are about.
      disable: [float-compare, require-error]
  exclusions:
    presets: [std-error-handling]
    rules:
      # The functions that eachRoute and eachLife run are tests, and not helpers.
      - {path: integration/prometheus/|protocol/discovery/, linters: [thelper]}

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/mqtt2otel/collector]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
