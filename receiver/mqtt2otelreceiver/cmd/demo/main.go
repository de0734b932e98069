// Command demo runs the built Collector between an embedded broker with simulated
// devices and a backend that prints what it gets. All of it listens on loopback.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/hooks/auth"
	"github.com/mochi-mqtt/server/v2/listeners"
)

const (
	collectorPath = "bin/otelcol-mqtt"
	configPath    = "examples/demo.yaml"
	// shutdownPatience is how long the Collector gets to drain.
	shutdownPatience = 10 * time.Second
)

const welcome = `A broker listens on %[1]s:%[2]s, and the Collector runs %[3]s.
Five devices publish. The toaster sends garbage: its topic is blocked, and the others go on.
Now and then the gateway of four rooms fails. Their rule is deactivated, and recovers by itself.
The Collector logs that only the first time, but the status page shows it each time.
The Sparkplug B node gw-1 is born, reports its supply voltage by alias, and dies now and then.
After some seconds a leak sensor joins. It has no rule: it announces itself, as it would to Home Assistant.
No rule reads the weather station, or the kettle's voltage. The workbench, whose address follows, shows both.

Publish a message of your own from another terminal:

  bin/demo -port %[2]s -topic tele/mine/SENSOR -payload '{"ENERGY":{"Power":7}}'
  mosquitto_pub -h %[1]s -p %[2]s -t home/garage/temperature -m 12.5

Ctrl-C ends everything.

`

func main() {
	port := flag.String("port", "0", "the broker's port on loopback; 0 takes a free one")
	topic := flag.String("topic", "", "publish one message to a demo that is running, and exit")
	payload := flag.String("payload", "", "the payload of that message")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	address := net.JoinHostPort("127.0.0.1", *port)
	var err error
	if *topic != "" {
		err = publish(ctx, address, *topic, *payload)
	} else {
		err = run(ctx, address)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	broker := mochi.New(&mochi.Options{InlineClient: true, Logger: slog.New(slog.DiscardHandler)})
	defer broker.Close()
	err = errors.Join(broker.AddHook(new(auth.AllowHook), nil), broker.AddListener(listeners.NewNet("tcp", listener)), broker.Serve())
	if err != nil {
		return err
	}
	display := newDisplay(os.Stdout)
	backend := httptest.NewServer(display.backend())
	defer backend.Close()

	// The devices start anew at each run, so the state of the last one would not fit them.
	data, err := os.MkdirTemp("", "mqtt2otel-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(data)

	collector := exec.CommandContext(ctx, collectorPath, "--config", configPath,
		"--config", "yaml:service::telemetry: {logs: {encoding: json}, metrics: {level: none}}")
	collector.Env = append(os.Environ(), "MQTT_ENDPOINT=tcp://"+listener.Addr().String(), "OTLP_ENDPOINT="+backend.URL, "MQTT2OTEL_DATA="+data)
	collector.Cancel = func() error { return collector.Process.Signal(syscall.SIGTERM) }
	collector.WaitDelay = shutdownPatience
	log, err := collector.StderrPipe()
	if err == nil {
		err = collector.Start()
	}
	if err != nil {
		return fmt.Errorf("starting the Collector (use `make run`): %w", err)
	}
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	fmt.Printf(welcome, host, port, configPath)

	devices, stopDevices := context.WithCancel(ctx)
	defer stopDevices()
	display.followLog(log, func() { go simulate(devices, broker) })
	err = collector.Wait()
	if ctx.Err() == nil {
		return errors.Join(errors.New("the Collector has ended"), err)
	}
	return nil
}
