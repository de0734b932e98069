package lexicon

import (
	"regexp"
	"slices"
	"strings"
)

// Noise is the reason why a field or a topic is no reading. It is empty for a reading.
type Noise string

// The reasons, as the suggested config lists them.
const (
	Command   Noise = "Commands"
	Secret    Noise = "Possible secrets"
	ID        Noise = "IDs and addresses"
	Sequence  Noise = "Sequence numbers"
	Version   Noise = "Versions"
	Timestamp Noise = "Timestamps"
	Setting   Noise = "Settings"
	Metadata  Noise = "Discovery, bridge and log topics"
)

// SecretPattern is a regular expression for the names that a rule must not read, should they turn up later.
const SecretPattern = "(?i)pass|pwd|token|secret|key|psk|pin([^g]|$)|code"

var (
	secretWords = NewSet(`password passwords passwd pwd passphrase passcode token tokens secret secrets apikey appkey psk credential
		credentials creds pincode otp totp jwt bearer authorization`)
	// secretEndings mark a secret only at the end of a name, unlike in pass_count or key_cabinet.
	secretEndings = NewSet("key keys pin pins pass pw auth puk")
	guarded       = NewSet("access door lock unlock user security alarm entry arm disarm pairing setup admin master gate keypad pin")
	// joinedSecret matches the last word of a name that is written without breaks, such as wifipass.
	joinedSecret = regexp.MustCompile(`(password|passwd|pwd|token|secret|psk|skey)$|` +
		`^(access|admin|alarm|ap|api|app|auth|dev|device|door|encryption|guest|lock|master|mqtt|net|network|ota|pass|private|session|sim|unlock|user|web|wifi|wlan)` +
		`(key|pass|pw|pin)$|^(access|admin|auth|door|key|lock|master|unlock|user)code$`)
)

// IsSecret reports whether a key or a topic level marks a secret.
func (w Words) IsSecret() bool {
	bare := make(Words, 0, len(w))
	for _, word := range w {
		if word = strings.TrimRight(word, "0123456789"); word != "" && word != "value" && word != "hash" && word != "hex" && word != "number" {
			bare = append(bare, word)
		}
	}
	last := bare.Last()
	return bare.Has(secretWords) || secretEndings[last] || len(bare) == 2 && secretEndings[bare[0]] && guarded[last] ||
		(last == "code" || last == "codes") && bare.Has(guarded) || joinedSecret.MatchString(last)
}

var (
	commandLevels = NewSet("cmnd set get cmd cmds command commands request requests req downlink desired write")
	settingLevels = NewSet("config configuration cfg conf settings setting setup options preferences prefs calibration schedule limits thresholds setpoints")
	metaLevels    = NewSet("discovery announce bridge log logs logging debug ota firmware meta metadata response reply ack")

	descriptionLevels = NewSet("attributes attrs about profile spec specs")
	orderLevels       = NewSet("control ctrl ctl down action exec")
)

// OfLastLevel returns what the last level says of a JSON payload that came only once. Elsewhere these words may name a reading.
func OfLastLevel(level string, isRetained bool) Noise {
	switch lower := strings.ToLower(level); {
	case isRetained && descriptionLevels[lower]:
		return Setting
	case !isRetained && orderLevels[lower]:
		return Command
	}
	return ""
}

// OfLevel returns what a topic level says of everything below it.
func OfLevel(level string) Noise {
	switch lower := strings.ToLower(level); {
	case Split(level).IsSecret():
		return Secret
	case commandLevels[lower]:
		return Command
	case settingLevels[lower]:
		return Setting
	case metaLevels[lower]:
		return Metadata
	}
	return ""
}

var (
	alerts    = NewSet("alarm alert warn warning trip")
	idEndings = NewSet(`id ids uid uuid guid eui deveui mac imei imsi iccid serial sn serialnumber address addr ip port ssid bssid
		channel chan ch index idx number no nr num instance model type hwid pid vid partnumber hwpartnumber slot protocol crc
		checksum mic code ap sku barcode lot batch order fport endpoint txn transaction`)
	sequenceWords = NewSet("seq sequence seqno seqnum fcnt nonce msgid mid")
	carriers      = NewSet("msg message frame f packet pkt uplink report sample publish")
	versionWords  = NewSet("version ver fw firmware sw hw rev revision build schema format bootloader")
	// amounts may be as large as an epoch.
	amounts      = NewSet("free used size capacity available memory mem ram heap disk count counter bytes rx tx")
	ordinals     = NewSet("cnt counter no nr num number")
	notIDs       = NewSet("grid humid liquid fluid valid invalid solid acid mid rapid lid hybrid paid void offgrid formaldehyd")
	clockWords   = NewSet("ts timestamp epoch unixtime date datetime tst")
	clockEndings = NewSet("at utc seen")
	settingWords = NewSet(`setpoint sp desired threshold thresh limit calibration sensitivity precision hysteresis deadband timeout
		interval period teleperiod config cfg settings setting options startup default baud baudrate timezone tz sleep behavior
		transition countdown nominal rated qos keepalive protection preset multiplier every modulation`)
	// steadySettings mark a setting only while it stands still, unlike in boost_pressure or target_distance.
	steadySettings = NewSet(`target offset delay retries comfort eco away holiday boost frost tare gain scale resolution kp ki kd
		poll polling sampling refresh cal calib coefficient coeff goal cutoff debounce`)
	// steadyPairs do the same, although each of their words may be that of a reading.
	steadyPairs = NewSet("sample_rate report_rate update_rate data_rate bit_rate tx_power transmit_power spreading_factor")
	// messageCounters count the messages if they only go up.
	messageCounters = NewSet("n i msg msgs message frame packet pkt heartbeat beat tick sample iteration loop")
	bounds          = NewSet("min max minimum maximum low high upper lower")
)

// OfKey returns why a key with these values is no reading. The context is the words of the keys above it.
func (w Words) OfKey(context Words, seen Range) Noise {
	bare, unit := w.CutUnit(context)
	// Short words have other meanings beside a quantity, as in hw_temp for hot water and in uv_index.
	isMeasured := unit != "" || len(w.Quantities()) > 0
	isSteady := !seen.Rose && !seen.Fell
	switch last := w.Last(); {
	case w.Has(sequenceWords) && !isMeasured, len(w) == 2 && carriers[w[0]] && ordinals[last],
		len(w) == 1 && messageCounters[last] && seen.Rose && !seen.Fell && seen.isWhole():
		return Sequence
	case strings.HasSuffix(last, "version"), (w.Has(versionWords) || context.Has(versionWords)) && !isMeasured:
		return Version
	case clockWords[bare.Last()], bare.String() == "time" && unit == "", clockEndings[bare.Last()] && seen.Min > 1e6,
		isEpoch(seen) && (unit == "" || unit == "s" || unit == "ms") && !w.Has(running) && !w.Has(amounts):
		return Timestamp
	case idEndings[last] && (last != "index" || !isMeasured && !w.Has(heat)), strings.HasSuffix(last, "id") && !notIDs[last],
		strings.HasSuffix(last, "address"), strings.HasPrefix(last, "crc"):
		return ID
	case w.Has(settingWords), context.Has(settingWords), len(w) > 1 && (w[0] == "set" || bare.Last() == "set"), last == "mode":
		return Setting
	case isSteady && (w.Has(steadySettings) || context.Has(steadySettings) || steadyPairs[bare.String()]),
		isSteady && len(w) > 1 && seen.Max > 1 && (bounds[w[0]] || w.Has(bounds) && w.Has(alerts)):
		return Setting
	}
	return ""
}

// isEpoch reports whether the values could be times from 2017 to 2039, in any unit from seconds to nanoseconds.
func isEpoch(seen Range) bool {
	return slices.ContainsFunc([]float64{1, 1e3, 1e6, 1e9}, func(unit float64) bool { return seen.Min > 1.5e9*unit && seen.Max < 2.2e9*unit })
}

var (
	identityWords = NewSet(`id model channel mac serial sn eui deveui devaddr imei address addr name device dev node sensor station
		host hostname machine meter asset probe room location zone site phase inverter slave port serialnumber deviceid measurement`)
	// passing things have IDs that change all the time, and would make series without end.
	passing = NewSet(`msg message request req trace span session batch order job transaction tx event packet frame correlation
		lot recipe program product operator user shift file error alarm fault deduplication ss bss wifi ap gateway state mode
		uplink downlink sample record report task ticket trip`)
)

// IsIdentity reports whether a key may say which device a payload or a list's element is about.
func (w Words) IsIdentity() bool {
	if last := w.Last(); len(w) > 1 && (last == "number" || last == "no") {
		w = w[:len(w)-1]
	}
	return identityWords[w.Last()] && !w.Has(passing) && !w.IsSecret() && len(w.Quantities()) == 0
}

var uniqueWords = NewSet("mac serial sn eui deveui imei serialnumber deviceid")

// IsUniqueIdentity reports whether a key names a device beyond doubt, unlike a model or a plain id.
func (w Words) IsUniqueIdentity() bool {
	return w.IsIdentity() && (w.Has(uniqueWords) || len(w) > 1 && w.Last() == "id" || w.String() == "device")
}
