receivers:
  mqtt2otel:
    metrics:
      - name: decimal_comma
        topics: ["plant/{tank}/level"]
        decode: {format: text, decimal_separator: ","}
        items:
          - {name: level.a}
      - name: grouping_comma
        topics: ["plant/{tank}/level"]
        decode: {format: text, group_separator: ","}
        items:
          - {name: level.b}
      - name: undeclared
        topics: ["plant/{tank}/level"]
        decode: {format: text}
        items:
          - {name: level.c}
      - name: as_json
        topics: ["plant/{tank}/level"]
        items:
          - {name: level.d}
