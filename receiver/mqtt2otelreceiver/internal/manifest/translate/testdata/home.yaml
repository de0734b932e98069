Version: 1.1

MqttConnections:
  - Endpoint: {Address: 127.0.0.1, Port: 1883, EnableTls: false, Username: home, Password: "pa$$word"}

OtelConnections:
  - ServiceName: home
    Endpoint: {Address: 127.0.0.1, Port: 4318}

Mappings:
  - Name: rooms
    Entries:
      - {From: "01", To: kitchen}

Processors:
  - Name: Smart plugs
    Mqtt:
      Subscriptions:
        - Topic: tele/+/SENSOR
    Otel:
      TopicAttributes: _/device/_
      Attributes:
        - {Key: room, Value: "$(Map(TopicPath('[1]'), 'rooms'))"}
      Metrics:
        - Name: plug.power
          Unit: W
          SignalDataType: Double
          Value: JsonPath('$.ENERGY.Power')
        - Name: plug.temperature
          Unit: Cel
          Value: (JsonPath('$.ESP32.Temperature') - 32) * 5/9

  - Name: Weather
    BlockedTopicLimit: 10
    Mqtt:
      Subscriptions:
        - Topic: weather/roof
          Variables:
            - {Key: Place, Value: roof}
    Otel:
      Metrics:
        - ParseAs: {Type: Json, NameOnly: true}
          Attributes:
            - {Key: place, Value: $Place}
          Actions:
            - When: ["StartsWith([Name], 'temp')"]
              Then: {Unit: Cel}

  - Name: Heating
    Mqtt:
      Subscriptions:
        - Topic: heating/log
    Otel:
      CreateAttributesFromUserProperties: false
      Logs:
        - PayloadType: Json
          Transform: DISSECT('%{otel_timestamp:DateTime} [%{otel_loglevel}] %{otel_message}')
