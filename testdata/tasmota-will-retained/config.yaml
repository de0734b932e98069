receivers:
  mqtt2otel:
    metrics:
      - name: availability
        topics: ["tele/{device}/LWT"]
        decode: {format: text}
        items:
          - {name: online}
      - name: disconnects
        topics: ["tele/{device}/LWT"]
        decode: {format: text}
        where: 'data == "Offline"'
        items:
          - {name: disconnects, type: counter}
