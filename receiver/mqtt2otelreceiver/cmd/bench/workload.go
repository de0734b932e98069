package main

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"math"
	"strconv"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

const payloadFormat = `{"Time":"2026-04-12T09:07:04","ENERGY":{"Total":%g,"Yesterday":%g,"Today":%g,"Power":%g,` +
	`"ApparentPower":%g,"ReactivePower":%g,"Factor":%g,"Voltage":%g,"Current":%g},"ESP32":{"Temperature":%g}}`

// fields are the paths of the payload's numbers, in order.
var fields = [...][2]string{
	{"ENERGY", "Total"},
	{"ENERGY", "Yesterday"},
	{"ENERGY", "Today"},
	{"ENERGY", "Power"},
	{"ENERGY", "ApparentPower"},
	{"ENERGY", "ReactivePower"},
	{"ENERGY", "Factor"},
	{"ENERGY", "Voltage"},
	{"ENERGY", "Current"},
	{"ESP32", "Temperature"},
}

// probeDevice sends the messages that show a subject to be ready. They are not measured.
const probeDevice = "probe"

// readings gives the numbers of message n. Total carries n, so that the sink knows the message.
func readings(n int) [len(fields)]float64 {
	vary := func(from, span int, divisor float64) float64 { return float64(from+n%span) / divisor }
	return [...]float64{
		float64(n) / 1000, vary(500, 499, 1000), vary(200, 701, 1000), vary(10, 89, 1), vary(20, 79, 1),
		vary(10, 47, 1), vary(50, 43, 100), vary(220, 19, 1), vary(100, 887, 1000), vary(300, 199, 10),
	}
}

func deviceName(n int) string { return "dev" + strconv.Itoa(n) }

func messageNumber(total float64) int { return int(math.Round(total * 1000)) }

var seed = maphash.MakeSeed()

// fingerprint is summed over all points on both sides, which shows a changed, lost or repeated one in any order.
func fingerprint(device string, value float64) uint64 {
	return maphash.Comparable(seed, struct {
		device string
		value  float64
	}{device, value})
}

// A workload is a load's PUBLISH packets. They are encoded beforehand, so that the
// publisher takes little from the cores that it shares with the subject.
type workload struct {
	packets  [][]byte
	checksum uint64
}

func newWorkload(l load) workload {
	w := workload{packets: make([][]byte, l.messages)}
	for n := range w.packets {
		device := deviceName(n % l.topics)
		w.packets[n] = publishPacket(device, n, l.qos)
		values := readings(n)
		for _, value := range values[:l.pointsPerMessage()] {
			w.checksum += fingerprint(device, value)
		}
	}
	return w
}

func publishPacket(device string, n int, qos byte) []byte {
	v := readings(n)
	packet := packets.PublishPacket{
		FixedHeader: packets.FixedHeader{MessageType: packets.Publish, Qos: qos},
		TopicName:   "tele/" + device + "/SENSOR",
		MessageID:   uint16(n%math.MaxUint16 + 1),
		Payload:     fmt.Appendf(nil, payloadFormat, v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], v[9]),
	}
	var encoded bytes.Buffer
	_ = packet.Write(&encoded) // A bytes.Buffer does not fail.
	return encoded.Bytes()
}
