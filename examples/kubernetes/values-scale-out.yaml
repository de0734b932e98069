# Three replicas that share the messages. It adds to values.yaml:
#
#   helm install ... -f values.yaml -f values-scale-out.yaml
#
# Any replica may get any message, so a rule that keeps state is an error. For such rules use values-shards.yaml. See docs/reference/scaling.md.

replicaCount: 3

alternateConfig:
  receivers:
    mqtt2otel:
      shared_group: mqtt2otel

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
