# Three replicas that divide the devices among them. It adds to values.yaml, and needs Kubernetes 1.28 or later:
#
#   helm install ... -f values.yaml -f values-shards.yaml
#
# Rules may keep state. Read docs/reference/scaling.md before you change replicaCount.

replicaCount: 3

alternateConfig:
  receivers:
    mqtt2otel:
      shard:
        index: ${env:POD_INDEX}
        count: "{{ .Values.replicaCount }}"

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {mqtt2otel/group: mqtt2otel}
podLabels:
  mqtt2otel/group: mqtt2otel
