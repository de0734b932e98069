# rtl_433: weather stations, thermometers, meters and other radio sensors.
# Source: github.com/merbanan/rtl_433, docs/DATA_FORMAT.md and src/output_mqtt.c.
# Base: rtl_433
#
# The topics below devices/ repeat each value of events, and are not read.
# Points have the arrival time, because rtl_433's own is local time with no zone.
lookups:
  # A key ends in its unit, as in wind_avg_km_h, or is one of the bare words at the end.
  rtl_433_units:
    C: Cel
    F: Cel
    mm: mm
    in: "[in_i]"
    cm: cm
    km: km
    mm_h: mm/h
    in_h: "[in_i]/h"
    m_s: m/s
    km_h: km/h
    mi_h: "[mi_i]/h"
    deg: deg
    hPa: hPa
    kPa: kPa
    PSI: "[psi]"
    V: V
    mV: mV
    A: A
    W: W
    kWh: kWh
    m3: m3
    gal: "[gal_us]"
    lux: lx
    ppm: ppm
    ug_m3: ug/m3
    pct: "%"
    humidity: "%"
    moisture: "%"
    rssi: dB
    snr: dB
    noise: dB
metrics:
  - &events
    name: rtl_433_events
    topics: ["rtl_433/{gateway}/events"]
    for_each: 'data'
    # Tyre sensors tell which cars pass by.
    where: 'data["model"] != nil and data["type"] != "TPMS" and not IsString(element.value)'
    attributes:
      - {key: device, value: 'Coalesce([Concat([data["model"], data["id"]], "-"), data["model"]])'}
      - {key: channel, value: 'data["channel"]', optional: true}
      - {key: subtype, value: 'data["subtype"]', optional: true}
    items:
      # Temperatures lose their suffix, and are all in degrees Celsius.
      - name_from: 'Concat(["rtl_433", Extract(element.key, "^(.*?)(?:_[CF])?$")], ".")'
        unit_from: 'Lookup("rtl_433_units", Extract(element.key, "(?:[a-z]+_[hs]|ug_m3|[^_]+)$"), "")'
        # Identities, radio details, the codes of remote controls, and positions.
        where: >-
          not IsMatch(element.key, "^(time|id|channel|subtype|type|protocol|freq\\d?|data|tristate)$|_id$|^(flags|unknown|raw|seq|msg)")
          and not IsMatch(element.key, "code|rolling|fixed|encrypted|itude|(^|_)(lat|lon|pin|key)(_|$)")
        optional: true
        hold: 1h
        overrides:
          - {where: 'HasSuffix(element.key, "_F")', value: 'Round((item.value - 32) / 1.8, 2)'}
          # A few decoders do not say which scale they use.
          - {where: 'IsMatch(element.key, "^(temperature|setpoint)$")', name_from: 'Concat([item.name, "raw"], ".")'}
          - {where: 'IsMatch(element.key, "^(rain_(mm|in)|energy_kWh|volume_(m3|gal))$")', type: total}
  # This is a rule of its own, so that shards can still divide the other by gateway.
  - {<<: *events, name: rtl_433_lone_events, topics: ["rtl_433/events"]}
  - name: rtl_433_availability
    topics: ["rtl_433/{device}/availability"]
    decode: {format: text}
    items:
      - {name: device.online, type: availability}
