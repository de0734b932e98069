# The Collector with no rules, Prometheus, and Grafana with the dashboards. In this folder of an unpacked archive, run:
#
#   MQTT_ENDPOINT=tcp://broker:1883 docker compose up --detach
#
# The variables can also stand in a file named .env. Rule files go into rules/. See docs/reference/install.md.

name: mqtt2otel

services:
  collector:
    build:
      context: ../..
      dockerfile: examples/kubernetes/Dockerfile
    command:
      - --config=/examples/auto.yaml
      - --config=/examples/prometheus/push.yaml
      - --config=/examples/compose/collector.yaml
    environment:
      # The default is a broker on the machine that runs Docker.
      MQTT_ENDPOINT: ${MQTT_ENDPOINT:-tcp://host.docker.internal:1883}
      MQTT_USERNAME: ${MQTT_USERNAME:-}
      MQTT_PASSWORD: ${MQTT_PASSWORD:-}
      MQTT2OTEL_DATA: /data
      PROMETHEUS_URL: http://prometheus:9090
    extra_hosts: ["host.docker.internal:host-gateway"]
    volumes:
      - ..:/examples:ro
      - collector:/data
    read_only: true
    cap_drop: [ALL]
    # The receiver takes up to 10 seconds to deliver what it holds.
    stop_grace_period: 30s
    restart: unless-stopped

  prometheus:
    image: docker.io/prom/prometheus:v3
    command:
      - --config.file=/examples/compose/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.enable-otlp-receiver
    volumes:
      - ..:/examples:ro
      - prometheus:/prometheus
    # Prometheus has no login and Grafana has a well-known one, so only this machine can reach them.
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: docker.io/grafana/grafana:12.1.0
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/mqtt2otel.yaml:ro
      - ../prometheus:/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

volumes:
  collector:
  prometheus:
  grafana:
