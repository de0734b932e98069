# The .deb and the .rpm. .ci/package/build fills in the variables.
name: mqtt2otel
arch: ${ARCH}
version: ${PACKAGE_VERSION}
version_schema: none
section: net
maintainer: The mqtt2otelreceiver authors
description: |
  OpenTelemetry Collector that turns MQTT messages into metrics, logs and spans
  It holds the Collector otelcol-mqtt, which runs as a systemd service, and the
  command-line tool mqtt2otel.
recommends: [ca-certificates]

contents:
  - {src: "dist/linux_${ARCH}/otelcol-mqtt", dst: /usr/bin/otelcol-mqtt, expand: true}
  - {src: "dist/linux_${ARCH}/mqtt2otel", dst: /usr/bin/mqtt2otel, expand: true}
  - {src: .ci/package/mqtt2otel.service, dst: /usr/lib/systemd/system/mqtt2otel.service, file_info: {mode: 0644}}
  # Not under /usr/share/doc, which small systems leave out, because the service can load these examples.
  - {src: "dist/linux_${ARCH}/examples", dst: /usr/share/mqtt2otel/examples, type: tree, expand: true}
  - {src: "dist/linux_${ARCH}/docs", dst: /usr/share/mqtt2otel/docs, type: tree, expand: true}
  - {src: "dist/linux_${ARCH}/README.md", dst: /usr/share/mqtt2otel/README.md, expand: true}
  - {dst: /usr/share/mqtt2otel, type: dir}

  # Any file in here may hold a password. The service reads them and cannot change them.
  - {dst: /etc/mqtt2otel, type: dir, file_info: {mode: 0750, group: mqtt2otel}}
  - {dst: /etc/mqtt2otel/rules, type: dir}
  - {src: bin/package-config.yaml, dst: /etc/mqtt2otel/config.yaml, type: config|noreplace, file_info: {mode: 0644}}
  - {src: .ci/package/mqtt2otel.env, dst: /etc/mqtt2otel/mqtt2otel.env, type: config|noreplace, file_info: {mode: 0640, group: mqtt2otel}}
  - {dst: /var/lib/mqtt2otel, type: dir, file_info: {mode: 0700, owner: mqtt2otel, group: mqtt2otel}}

scripts:
  preinstall: .ci/package/preinstall
  postinstall: .ci/package/postinstall
  preremove: .ci/package/preremove
  postremove: .ci/package/postremove

# useradd comes from these.
deb:
  predepends: [passwd]
overrides:
  rpm:
    depends: [/usr/sbin/useradd]
