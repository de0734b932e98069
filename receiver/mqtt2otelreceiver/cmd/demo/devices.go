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

// pace leaves time to read each line.
const pace = time.Second

// simulate has the devices publish in turn.
func simulate(ctx context.Context, broker *mochi.Server) {
	ticker := time.NewTicker(pace)
	defer ticker.Stop()
	for round := 0; ; round++ {
		for _, msg := range [][2]string{
			{"tele/kettle/SENSOR", fmt.Sprintf(`{"ENERGY":{"Power":%d,"Total":%.3f}}`, 1800+rand.IntN(80), 412.5+0.002*float64(round))},
			{"tele/toaster/SENSOR", `{"ENERGY":{"Pow`},
			{"home/attic/temperature", fmt.Sprintf("%.1f", 21+rand.Float64())},
			{"zigbee2mqtt/bridge/logging", `{"level":"warning","message":"lamp-porch gave no answer"}`},
			edgeNodeMessage(round),
		} {
			if broker.Publish(msg[0], []byte(msg[1]), false, 0) != nil {
				return
			}
			select {
			case <-ticker.C:
			case <-ctx.Done():
				return
			}
		}
	}
}

// publish stands in for mosquitto_pub, which a newcomer may not have.
func publish(ctx context.Context, address, topic, payload string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("no demo listens there; give the -port that it printed: %w", err)
	}
	client := paho.NewClient(paho.ClientConfig{Conn: conn})
	if _, err := client.Connect(ctx, &paho.Connect{CleanStart: true}); err != nil {
		return err
	}
	_, err = client.Publish(ctx, &paho.Publish{Topic: topic, Payload: []byte(payload), QoS: 1})
	return errors.Join(err, client.Disconnect(&paho.Disconnect{}))
}
