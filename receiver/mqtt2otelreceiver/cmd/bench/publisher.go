package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

const (
	// burst is the most packets in one write.
	burst = 256
	// maxLead is how far the publisher may be ahead of the sink. QoS 0 has no flow control, so a
	// longer run would otherwise measure how the subject drops messages.
	maxLead = 100_000
)

// connectPublisher opens an MQTT 3.1.1 connection, and discards what the broker then sends on it.
func connectPublisher(address string) (net.Conn, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	connect := packets.ConnectPacket{
		FixedHeader:  packets.FixedHeader{MessageType: packets.Connect},
		ProtocolName: "MQTT", ProtocolVersion: 4, CleanSession: true, ClientIdentifier: "publisher",
	}
	if err := connect.Write(conn); err != nil {
		conn.Close()
		return nil, err
	}
	go func() { _, _ = io.Copy(io.Discard, conn) }()
	return conn, nil
}

// publish sends the packets at the rate, or as fast as they go at rate 0, and returns when each one left.
func publish(ctx context.Context, conn net.Conn, all [][]byte, rate int, to *sink) ([]time.Time, error) {
	sent := make([]time.Time, 0, len(all))
	start := time.Now()
	for len(sent) < len(all) {
		end := min(len(sent)+burst, len(all))
		if rate > 0 {
			interval := time.Second / time.Duration(rate)
			time.Sleep(time.Until(start.Add(time.Duration(len(sent)) * interval)))
			end = min(end, int(time.Since(start)/interval)+1)
		}
		if err := to.await(ctx, end-maxLead); err != nil {
			return nil, err
		}
		now := time.Now()
		if _, err := conn.Write(slices.Concat(all[len(sent):end]...)); err != nil {
			return nil, fmt.Errorf("publish: %w", err)
		}
		for len(sent) < end {
			sent = append(sent, now)
		}
	}
	return sent, nil
}
