package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"time"

	"github.com/eclipse/paho.golang/paho"
	mochi "github.com/mochi-mqtt/server/v2"
)

const (
	// pace leaves time to read each line.
	pace = time.Second
	// gatewayCycle is the number of rounds from one fault of the rooms' gateway to the next.
	gatewayCycle = 8
)

// rooms are one more than the default blocked_topic_limit, so their rule is deactivated when all of them fail.
var rooms = []string{"attic", "cellar", "hall", "kitchen"}

type publication struct {
	topic, payload string
}

// simulate has the devices publish in turn.
func simulate(ctx context.Context, broker *mochi.Server) {
	ticker := time.NewTicker(pace)
	defer ticker.Stop()
	for round := 0; ; round++ {
		for _, turn := range turns(round) {
			for _, msg := range turn {
				err := broker.Publish(msg.topic, []byte(msg.payload), false, 0)
				if err != nil {
					return
				}
			}
			select {
			case <-ticker.C:
			case <-ctx.Done():
				return
			}
		}
	}
}

// turns returns what each device publishes in a round.
func turns(round int) [][]publication {
	kettle := fmt.Sprintf(`{"ENERGY":{"Power":%d,"Total":%.3f,"Voltage":%d}}`,
		1800+rand.IntN(80), 412.5+0.002*float64(round), 228+rand.IntN(4))
	weather := fmt.Sprintf(`{"wind":%.1f,"pressure":%d}`, 3+2*rand.Float64(), 1012+rand.IntN(3))
	return [][]publication{
		roomMessages(round),
		{{"tele/kettle/SENSOR", kettle}, {"weather/roof/report", weather}},
		{{"tele/toaster/SENSOR", `{"ENERGY":{"Pow`}},
		{{"zigbee2mqtt/bridge/logging", `{"level":"warning","message":"lamp-porch gave no answer"}`}},
		{edgeNodeMessage(round)},
		leakSensorMessages(round),
	}
}

// roomMessages come from one gateway, which loses its sensors for two rounds of each cycle.
func roomMessages(round int) (messages []publication) {
	phase := round % gatewayCycle
	for _, room := range rooms {
		payload := fmt.Sprintf("%.1f", 21+rand.Float64())
		if phase == 1 || phase == 2 {
			payload = "sensor fault"
		}
		messages = append(messages, publication{"home/" + room + "/temperature", payload})
	}
	return messages
}

// publish stands in for mosquitto_pub, which a newcomer may not have.
func publish(ctx context.Context, address, topic, payload string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("no demo listens there; give the -port that it printed: %w", err)
	}
	client := paho.NewClient(paho.ClientConfig{Conn: conn})
	_, err = client.Connect(ctx, &paho.Connect{CleanStart: true})
	if err != nil {
		return err
	}
	_, err = client.Publish(ctx, &paho.Publish{Topic: topic, Payload: []byte(payload), QoS: 1})
	return errors.Join(err, client.Disconnect(&paho.Disconnect{}))
}
