// Package manifest reads the configuration files of the C# tool mqtt2otel.
//
// A field's name is its YAML key. The tag `was` gives the key's spelling in
// version 0.7, and `oneof` the values that it takes, in any case.
package manifest

// Manifest is a file with its imports in place.
type Manifest struct {
	Place
	Inherited
	Version            Text         `oneof:"1.0 1.1"`
	MqttConnections    []Broker     `was:"MqttBroker"`
	OtelConnections    []Connection `was:"OtelServer"`
	SubscriptionGroups []Group
	OtelScopes         []Scope
	Mappings           []Mapping
	Processors         []Processor
}

// Named holds the keys that most objects take.
type Named struct {
	Place
	Name, Description Text
}

// Label returns the object's name.
func (n Named) Label() string { return n.Name.Value }

// Inherited holds the keys that take the parent's value when they are not set.
type Inherited struct {
	OtelConnection                     Text `was:"OtelServerName"`
	OtelScope                          Text
	CreateAttributesFromUserProperties Flag
	LogMessageDetails                  Flag
	AllowRuleDeactivation              Flag
	AllowRuleDeactivationByTopic       Flag
	AllowRuleDeactivationByItem        Flag
	BlockedTopicLimit                  Count

	Retention
}

// Under returns i with its unset keys taken from parent.
func (i Inherited) Under(parent Inherited) Inherited {
	return Inherited{
		OtelConnection:                     i.OtelConnection.Else(parent.OtelConnection),
		OtelScope:                          i.OtelScope.Else(parent.OtelScope),
		CreateAttributesFromUserProperties: i.CreateAttributesFromUserProperties.Else(parent.CreateAttributesFromUserProperties),
		LogMessageDetails:                  i.LogMessageDetails.Else(parent.LogMessageDetails),
		AllowRuleDeactivation:              i.AllowRuleDeactivation.Else(parent.AllowRuleDeactivation),
		AllowRuleDeactivationByTopic:       i.AllowRuleDeactivationByTopic.Else(parent.AllowRuleDeactivationByTopic),
		AllowRuleDeactivationByItem:        i.AllowRuleDeactivationByItem.Else(parent.AllowRuleDeactivationByItem),
		BlockedTopicLimit:                  i.BlockedTopicLimit.Else(parent.BlockedTopicLimit),
		Retention:                          i.under(parent.Retention),
	}
}

// Broker is a connection to an MQTT broker.
type Broker struct {
	Named
	ClientPrefix       Text
	ReconnectDelayInMs Ignored
	Endpoint           BrokerEndpoint
}

// Endpoint holds the keys that both kinds of connection have.
type Endpoint struct {
	Address, Protocol Text
	Port              Count
	EnableTLS         Flag `key:"EnableTls"`
}

// BrokerEndpoint says how to reach a broker.
type BrokerEndpoint struct {
	Endpoint
	ConnectionType         Text `oneof:"Tcp WebSockets"`
	ProtocolVersion        Text `key:"MqttProtocollVersion" oneof:"V310 V311 V500"`
	TLSVersion             Text `key:"TlsSslProtocol"`
	CAFile                 Text `key:"TlsCaFilePath"`
	Username, Password     Text
	UsePacketFragmentation Ignored
}

// Connection is a connection to an OTLP server.
type Connection struct {
	Named
	ServiceName, ServiceVersion, ServiceNamespace Text

	MinimumLogLevel            Text `oneof:"Trace Debug Information Warning Error Critical None"`
	TemporalityPreference      Text `oneof:"Cumulative Delta"`
	OtlpExportProtocol         Text `oneof:"HttpProtobuf Grpc"`
	PeriodicExportIntervalInMs Count
	PeriodicExportTimeoutInMs  Count
	ExportProcessorType        Ignored
	ClientPrefix               Ignored
	Endpoint                   ConnectionEndpoint
}

// ConnectionEndpoint says how to reach an OTLP server.
type ConnectionEndpoint struct {
	Endpoint
	Headers, ClientCertificatePath, ClientCertificatePassword Text

	BatchTimeoutInMs Count
}

// Pair is a variable or an attribute.
type Pair struct {
	Place
	Key, Value Text
}

// Source holds the keys that a subscription shares with its group and its processor.
type Source struct {
	Variables        []Pair
	Transform        Text
	BrokerConnection Text `was:"Broker"`
}

// Subscription is a topic filter.
type Subscription struct {
	Named
	Source
	Topic Text
}

// Group is a list of subscriptions that processors refer to.
type Group struct {
	Named
	Source
	Subscriptions []Subscription
}

// GroupReference adds a group's subscriptions to a processor.
type GroupReference struct {
	Named
	ParentPath, SubPath Text
}

// Scope is an instrumentation scope.
type Scope struct {
	Named
	Version                Text
	Attributes             []Pair
	OtelConnection         Text
	ApplyDefaultAttributes Flag
}

// Mapping is a table of the Map function.
type Mapping struct {
	Named
	Entries []struct{ From, To Text }
}

// Processor applies rules to the messages of its subscriptions.
type Processor struct {
	Named
	Inherited
	Mqtt struct {
		Group
		SubscriptionGroups []GroupReference
	}
	Otel Otel
}

// Rule holds the keys that a processor's Otel section shares with its rules.
type Rule struct {
	Named
	Inherited
	Attributes      []Pair
	TopicAttributes Text
}

// Otel holds a processor's rules.
type Otel struct {
	Rule
	Metrics              []Metric
	Logs                 []Log
	Traces               []Trace
	Response             Unsupported
	PreparedSubscription struct {
		IsActive                    Flag
		TimeoutInS, MaxMessageCount Ignored
	}
}

// Shape holds the keys of a metric that an action can replace, but for its name and description.
type Shape struct {
	Unit, ValueConverter, NameFormatter Text

	Instrument     Text `oneof:"Gauge Counter UpDownCounter AsynchronousGauge AsynchronousCounter AsynchronousUpDownCounter Histogram"`
	SignalDataType Text `oneof:"Default Int Long Float Double Decimal Bool String DateTime"`
}

// Metric is a metric rule.
type Metric struct {
	Rule
	Shape
	IsActive Flag
	Value    Text
	ParseAs  struct {
		Type      Text `oneof:"Undefined Json Xml"`
		Separator Text
		NameOnly  Flag
	}
	Actions                   []Action
	HistogramBucketBoundaries []Scalar[float64]
}

// Action changes the items for which all its conditions hold.
type Action struct {
	Named
	When []Text
	Then struct {
		Named
		Shape
		Ignore, ClearAttributes Flag
		RemoveAttributes        []Text
		AddAttributes           []Pair
		Output                  Output
	}
}

// Output is a line for the program's own log.
type Output struct {
	Place
	Message    Text
	Level      Text `oneof:"Trace Debug Information Warning Error Critical None"`
	Attributes map[string]Text
}

// Log is a log rule.
type Log struct {
	Rule
	IsActive    Flag
	PayloadType Text `oneof:"Text Json"`

	Transform, Filter, MessageKey, LogLevelKey, CategoryName Text

	SpanID Text `key:"SpanId"`
}
