# The shape of the messages is from https://www.w3.org/TR/xml/#sec-prolog-dtd
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: ['a/{x}']
        decode: {format: xml}
        items:
          - {name: t, value: 'data["t"]'}
