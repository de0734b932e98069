# The shape of the messages is from https://github.com/mholt/PapaParse/issues/951
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [sheet/file]
        decode: {format: csv, delimiter: ";"}
        for_each: data
        attributes:
          - {key: probe, value: 'element.value["probe"]'}
        items:
          - {name: temp, value: 'element.value["temp"]'}
