# The shape of the messages is from https://github.com/MarkPflug/Sylvan/issues/198
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [serial/file]
        decode: {format: csv}
        for_each: data
        attributes:
          - {key: probe, value: 'element.value["probe"]'}
        items:
          - {name: temp, value: 'element.value["temp"]'}
