# The shape of the messages is from https://github.com/elastic/dissect-specification/blob/master/tests.json
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: ['a/{x}']
        decode: {format: dissect, pattern: '%{id} %{t->} '}
        items:
          - {name: t, value: 'data["t"]'}
