# wmbusmeters: water, heat, gas and electricity meters that send wireless M-Bus.
# Source: github.com/wmbusmeters/wmbusmeters, src/units.h and README.md.
# Base: wmbusmeters
#
# It publishes through a shell command of your own. This profile reads what this one sends:
#   shell=/usr/bin/mosquitto_pub -h localhost -t wmbusmeters/$METER_NAME -m "$METER_JSON"
lookups:
  # A key ends in its unit, as in total_m3. The metric keeps the whole key, since a meter may also have total_kwh.
  wmbusmeters_units:
    m3: m3
    l: l
    m3h: m3/h
    lh: l/h
    wh: Wh
    kwh: kWh
    mj: MJ
    gj: GJ
    kvarh: kvarh
    kvah: kVAh
    w: W
    kw: kW
    kvar: kvar
    kva: kVA
    v: V
    a: A
    hz: Hz
    c: Cel
    k: K
    f: "[degF]"
    rh: "%"
    pct: "%"
    ppm: ppm
    bar: bar
    pa: Pa
    kg: kg
    s: s
    min: min
    h: h
    d: d
    "y": a
    dbm: dBm
    hca: "{hca}"
    # Old versions give temperatures no suffix.
    temperature: Cel
metrics:
  - name: wmbusmeters_readings
    topics: ["wmbusmeters/{device}"]
    decode: {format: json, optional: true}
    for_each: 'If(IsMap(data), data, [])'
    # Times, and the readings of past months. Text counts as a number only with a unit, since other text may be an ID.
    where: >-
      not IsMatch(element.key, "_ut$|history|^prev_\\d|_date_\\d|itude")
      and (not IsString(element.value) or Lookup("wmbusmeters_units", Extract(element.key, "[^_]*$")) != nil)
    items:
      - name_from: 'Concat(["wmbusmeters", element.key], ".")'
        unit_from: 'Lookup("wmbusmeters_units", Extract(element.key, "[^_]*$"), "")'
        optional: true
        # Some meters send only in working hours.
        hold: 72h
        overrides:
          - type: total
            where: >-
              IsMatch(element.key, "^total_(.*_)?(m3|l|wh|kwh|mj|gj|kvarh|kvah)$|^(current_)?(consumption_)?hca$")
              and not IsMatch(element.key, "date|month|period")
