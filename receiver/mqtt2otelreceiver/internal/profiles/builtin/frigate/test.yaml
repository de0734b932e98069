rule_files: [profile.yaml]
tests:
  - name: statistics, without processes
    messages:
      - topic: frigate/stats
        payload:
          cameras: {porch: {camera_fps: 5.1, skipped_fps: 0, pid: 610, ffmpeg_pid: 622}}
          cpu_usages: {"622": {cmdline: "ffmpeg -i rtsp://viewer:example@camera.example", cpu: "3.0"}}
          detectors: {coral: {detection_start: 0, inference_speed: 8.5, pid: 590}}
          service:
            storage: {"/media/frigate/clips": {free: 1500.5, mount_type: ext4, total: 2048, used: 547.5}}
            uptime: 7200
            version: "0.15.0"
    expect:
      points:
        - {name: frigate.camera.camera_fps, value: 5.1, attributes: {device: porch}}
        - {name: frigate.camera.skipped_fps, value: 0, attributes: {device: porch}}
        - {name: frigate.detector.inference_time, value: 8.5, unit: ms, attributes: {detector: coral, device: frigate}}
        - {name: frigate.storage.free, value: 1573388288, unit: By, attributes: {device: frigate, path: "/media/frigate/clips"}}
        - {name: frigate.storage.size, value: 2147483648, unit: By, attributes: {device: frigate, path: "/media/frigate/clips"}}
        - {name: frigate.storage.used, value: 574095360, unit: By, attributes: {device: frigate, path: "/media/frigate/clips"}}
        - {name: frigate.uptime, value: 7200, unit: s, attributes: {device: frigate}}
  - name: older versions have the cameras at the top
    messages:
      - {topic: frigate/stats, payload: {shed: {camera_fps: 10}, detection_fps: 1.5}}
    expect:
      points:
        - {name: frigate.camera.camera_fps, value: 10, attributes: {device: shed}}
  - name: objects, motion and features
    messages:
      - {topic: frigate/porch/cat, payload: "2"}
      - {topic: frigate/porch/all, payload: "3"}
      - {topic: frigate/porch/motion, payload: "ON"}
      - {topic: frigate/porch/review_status, payload: ALERT}
      - {topic: frigate/porch/detect/state, payload: "OFF"}
      - {topic: frigate/porch/motion_threshold/state, payload: "30"}
    expect:
      points:
        - {name: frigate.objects, value: 2, unit: "{object}", attributes: {device: porch, object: cat}}
        - {name: frigate.objects.all, value: 3, unit: "{object}", attributes: {device: porch}}
        - {name: frigate.motion, value: 1, attributes: {device: porch}}
        - {name: frigate.feature.on, value: 0, attributes: {device: porch, feature: detect}}
  - name: an orderly stop is offline too
    messages:
      - {topic: frigate/available, payload: stopped}
    expect:
      points:
        - {name: device.online, value: 0, attributes: {device: frigate}}
