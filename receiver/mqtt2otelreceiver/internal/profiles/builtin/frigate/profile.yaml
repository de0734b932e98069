# Frigate: cameras, object detectors, storage, and how many objects each camera or zone sees.
# Source: github.com/blakeblackshear/frigate, docs/docs/integrations/mqtt.md and frigate/stats/util.py.
# Base: frigate
# Signs: +/detect/state
#
# Events, faces and licence plates are not read. Nor is the list of processes, whose command lines can hold passwords.
metrics:
  - name: frigate_cameras
    topics: &stats ["frigate/stats"]
    # Before version 0.13, the cameras are at the top of the payload.
    for_each: 'Coalesce([data["cameras"], data])'
    where: 'IsMap(element.value) and element.value["camera_fps"] != nil'
    attributes:
      - {key: device, value: 'element.key'}
    items:
      - {name: frigate.camera, flatten: 'element.value', where: 'not HasSuffix(item.name, "pid")', hold: 20m}
  - name: frigate_detectors
    topics: *stats
    for_each: 'data["detectors"]'
    attributes:
      - &server {key: device, literal: frigate}
      - {key: detector, value: 'element.key'}
    items:
      - {name: frigate.detector.inference_time, unit: ms, value: 'element.value["inference_speed"]', hold: 20m}
  # Frigate counts in units of 2^20 bytes.
  - name: frigate_storage
    topics: *stats
    for_each: ['data["service"]["storage"]', 'element.value']
    where: 'ContainsValue(["free", "used", "total"], element.key)'
    attributes:
      - *server
      - {key: path, value: 'parent.key'}
    items:
      - name_from: 'Concat(["frigate.storage", Replace(element.key, "total", "size")], ".")'
        unit: By
        value: 'Round(element.value * 1048576)'
        hold: 20m
  - name: frigate_service
    topics: *stats
    attributes: [*server]
    items:
      - {name: frigate.uptime, unit: s, value: 'data["service"]["uptime"]', optional: true, hold: 20m}
  # The device is a camera or a zone. These and the features are sent only on a change.
  - name: frigate_objects
    topics: ["frigate/{device}/{object}"]
    # Other topics of this shape hold words.
    decode: {format: regex, pattern: '^(?P<count>\d+)$', optional: true}
    items:
      - name: frigate.objects
        unit: "{object}"
        value: 'data["count"]'
        hold: 720h
        overrides:
          # Under the same name, a sum over the objects would count each twice.
          - {where: 'captures["object"] == "all"', name: frigate.objects.all, remove_attributes: [object]}
  - name: frigate_motion
    topics: ["frigate/{device}/motion"]
    decode: &on_off {format: regex, pattern: '^(?P<state>ON|OFF)$', optional: true}
    items:
      - {name: frigate.motion, value: 'data["state"]', hold: 720h}
  - name: frigate_features
    topics: ["frigate/{device}/{feature}/state"]
    decode: *on_off
    items:
      - {name: frigate.feature.on, value: 'data["state"]', hold: 720h}
  - name: frigate_availability
    topics: ["frigate/available"]
    decode: {format: text}
    attributes: [*server]
    items:
      - {name: device.online, type: availability}
