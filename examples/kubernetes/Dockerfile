# The context is a folder that holds otelcol-mqtt: an unpacked archive, or after `make dist`:
#
#   docker build -f examples/kubernetes/Dockerfile -t otelcol-mqtt dist/linux_amd64
#
# To trust other CAs than Alpine's, add `--build-context certs=DIR`, where DIR holds
# ca-certificates.crt. The build then pulls nothing.

FROM docker.io/library/alpine:3 AS alpine

FROM scratch AS certs
COPY --from=alpine /etc/ssl/certs/ca-certificates.crt /

FROM scratch AS empty
WORKDIR /data

FROM scratch
COPY --from=certs /ca-certificates.crt /etc/ssl/certs/
COPY otelcol-mqtt /
# A new Docker volume takes its owner from the folder that it covers.
COPY --from=empty --chown=10001:10001 /data /data
USER 10001:10001
ENTRYPOINT ["/otelcol-mqtt"]
CMD ["--config=/conf/relay.yaml"]
