# One replica, for the official opentelemetry-collector chart. See docs/reference/kubernetes.md.
# Change the image, the two endpoints in extraEnvs, and the rules.

# A StatefulSet keeps each pod's name, and so its client ID and its session on the broker.
mode: statefulset
fullnameOverride: mqtt2otel

image:
  repository: registry.example.com/otelcol-mqtt
  tag: "0.1.0"
command:
  name: otelcol-mqtt

extraEnvs:
  - name: MQTT_ENDPOINT
    value: mqtts://broker.example.com:8883
  - name: OTLP_ENDPOINT
    value: https://otlp.example.com:4317
  - name: MQTT_USERNAME
    valueFrom:
      secretKeyRef: {name: mqtt2otel, key: username}
  - name: MQTT_PASSWORD
    valueFrom:
      secretKeyRef: {name: mqtt2otel, key: password}
  # Only values-shards.yaml reads this. It stands here because Helm does not merge lists.
  - name: POD_INDEX
    valueFrom:
      fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}

# The rules have a ConfigMap of their own, so `helm upgrade` changes them without restarting a pod.
# Each key that ends in .yaml is a rule file. The chart reads this as a Go template.
extraManifests:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: "{{ .Values.fullnameOverride }}-rules"
    data:
      rules.yaml: |
        metrics:
          - name: plugs
            topics: ["tele/{device}/SENSOR"]
            items:
              - {name: plug.power, unit: W, value: 'data["ENERGY"]["Power"]'}
              - {name: plug.voltage, unit: V, value: 'data["ENERGY"]["Voltage"]'}
        logs:
          - name: availability
            topics: ["tele/{device}/LWT"]

# This replaces the chart's default config, which names components that the image lacks.
# The chart reads it as a Go template, so doubled braces have a meaning in it.
alternateConfig:
  receivers:
    mqtt2otel:
      endpoint: ${env:MQTT_ENDPOINT}
      # Pods in two namespaces may have the same name, and equal IDs would disconnect each other.
      client_id: ${env:OTEL_K8S_NAMESPACE}_${env:OTEL_K8S_POD_NAME}
      username: ${env:MQTT_USERNAME}
      password: ${env:MQTT_PASSWORD}
      storage: file_storage
      limits:
        buffer_memory: 134217728 # 128 MiB; see resources
      rule_files: [/etc/mqtt2otel/rules/*.yaml]

  exporters:
    otlp_grpc:
      endpoint: ${env:OTLP_ENDPOINT}
      # With no queue, a message is acknowledged only once the backend has its data. The receiver does the retries.
      sending_queue: {enabled: false}
      retry_on_failure: {enabled: false}

  extensions:
    file_storage:
      directory: /var/lib/otelcol
      fsync: true
    # The chart's probes ask this. It stays healthy while the broker is away, since a restart would not help.
    health_check:
      # An IPv6 address needs the brackets, and an IPv4 address may have them.
      endpoint: "[${env:MY_POD_IP}]:13133"

  service:
    extensions: [file_storage, health_check]
    pipelines:
      metrics: {receivers: [mqtt2otel], exporters: [otlp_grpc]}
      logs: {receivers: [mqtt2otel], exporters: [otlp_grpc]}
    telemetry:
      metrics:
        readers:
          - pull:
              exporter:
                prometheus:
                  host: "[${env:MY_POD_IP}]"
                  port: 8888
                  # These keep the names that ../prometheus/alerts.yaml uses.
                  without_scope_info: true
                  without_type_suffix: true
                  without_units: true

# The chart sets GOMEMLIMIT to 80% of the limit. That must hold buffer_memory, the series
# that keep state and the Collector itself, and leave the garbage collector room.
resources:
  requests: {cpu: 250m, memory: 768Mi}
  limits: {memory: 768Mi}

livenessProbe:
  httpGet: {port: 13133, path: /}
readinessProbe:
  httpGet: {port: 13133, path: /}
# Reading a large stored state takes time.
startupProbe:
  httpGet: {port: 13133, path: /}
  periodSeconds: 2
  failureThreshold: 60

statefulset:
  volumeClaimTemplates:
    - metadata: {name: storage}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 8Gi}
extraVolumes:
  - name: rules
    configMap: {name: "{{ .Values.fullnameOverride }}-rules"}
extraVolumeMounts:
  - {name: storage, mountPath: /var/lib/otelcol}
  # Kubernetes does not update a mount that has a subPath.
  - {name: rules, mountPath: /etc/mqtt2otel/rules, readOnly: true}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
serviceAccount:
  automountServiceAccountToken: false

# Nothing connects to the pods but Prometheus. With its operator, also set podMonitor.enabled.
service:
  enabled: false
podAnnotations:
  prometheus.io/scrape: "true"
  prometheus.io/port: "8888"
ports:
  metrics: {enabled: true}
  otlp: {enabled: false}
  otlp-http: {enabled: false}
  jaeger-compact: {enabled: false}
  jaeger-thrift: {enabled: false}
  jaeger-grpc: {enabled: false}
  zipkin: {enabled: false}
