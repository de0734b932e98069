# Turns examples/auto.yaml into /etc/mqtt2otel/config.yaml.

# The example's commands give way to those of the service.
1a\
# Its variables come from mqtt2otel.env. After a change here, run: systemctl reload mqtt2otel
/^#   /d

/^    profiles:/a\
    # A change to these files takes effect by itself.\
    rule_files: [/etc/mqtt2otel/rules/*.yaml]

s|\./mqtt2otel-data|/var/lib/mqtt2otel|

/^    logs\/auto:/a\
    # Only rule files make spans.\
    traces/auto: {receivers: [mqtt2otel/auto], exporters: [otlp_grpc]}
