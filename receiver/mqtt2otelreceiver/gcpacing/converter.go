// Package gcpacing lets a Collector build choose how often Go's garbage collector runs.
//
// It is a config converter, because that is the one kind of component that a Collector runs without being configured.
// It changes no config. The receiver does not use it: it takes effect only in a build that lists it under converters.
package gcpacing

import (
	"context"
	"os"
	"sync"

	"go.opentelemetry.io/collector/confmap"
)

// NewFactory returns a converter whose creation starts the pacing for the life of the process.
// If GOGC or GOMEMLIMIT is set, it does nothing.
func NewFactory() confmap.ConverterFactory {
	return confmap.NewConverterFactory(func(confmap.ConverterSettings) confmap.Converter {
		if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
			started.Do(pace)
		}
		return converter{}
	})
}

var started sync.Once

type converter struct{}

func (converter) Convert(context.Context, *confmap.Conf) error { return nil }
