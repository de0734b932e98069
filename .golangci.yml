version: "2"

run:
  build-tags: [integration]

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
        engine:
          files:
            - "**/internal/{attribute,batch,blocking,config,decode,dissect,engine,expr,hivemq,series,timestamp,topic,tree}/*.go"
          deny:
            - {pkg: github.com/eclipse, desc: the engine knows nothing of MQTT clients}
            - {pkg: github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/wire, desc: the engine knows nothing of connections}
            - {pkg: github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest, desc: the engine knows nothing of manifests}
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

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/mqtt2otel/collector]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
