receivers:
  mqtt2otel:
    metrics:
      - name: controls
        topics: ["/devices/{device}/controls/{control}"]
        items:
          - {name: control}
      - name: no_leading_slash
        topics: ["devices/#"]
        items:
          - {name: never}
