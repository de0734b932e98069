# A pod becomes ready only once the broker has accepted it, so a rollout with a wrong password stops.
# It adds to values.yaml:
#
#   helm install ... -f values.yaml -f values-wait-for-broker.yaml
#
# A pod that starts while the broker is down is restarted every 5 minutes until it connects.

command:
  extraArgs: [--feature-gates=extension.healthcheck.useComponentStatus]

alternateConfig:
  extensions:
    # The liveness and readiness probes still ask this one, which ignores the broker.
    health_check:
      http:
        endpoint: "[${env:MY_POD_IP}]:13133"
        status: {path: /}
    # This one fails while the receiver reports a problem, such as no connection.
    health_check/broker:
      component_health:
        include_recoverable_errors: true
        recovery_duration: 0s
      http:
        endpoint: "[${env:MY_POD_IP}]:13134"
        status: {path: /}
  service:
    extensions: [file_storage, health_check, health_check/broker]

startupProbe:
  httpGet: {port: 13134, path: /}
  # Wait, because the receiver looks healthy during the first second of its first attempt.
  initialDelaySeconds: 10
  periodSeconds: 5
  failureThreshold: 60
