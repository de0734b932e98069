package manifestprovider

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/collector/confmap"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/translate"
)

// pollInterval is how often the files are read. Reading by name sees what file
// events miss: a rename, a swapped symlink, a new import, a network mount.
const pollInterval = time.Second

// watch calls onChange once, when the manifest has a valid content other than running.
func (p *provider) watch(path string, running manifest.Digest, onChange confmap.WatcherFunc) confmap.CloseFunc {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if p.awaitValidChange(ctx, path, running) {
			p.logger.Info("The manifest changed; reloading", zap.String("path", path))
			onChange(&confmap.ChangeEvent{})
		}
	}()
	return func(closing context.Context) error {
		cancel()
		select {
		case <-done:
			return nil
		case <-closing.Done():
			return closing.Err()
		}
	}
}

func (p *provider) awaitValidChange(ctx context.Context, path string, running manifest.Digest) bool {
	timer := time.NewTimer(pollInterval)
	defer timer.Stop()
	// translated is the outcome for the content that was last read, since translating may take seconds.
	var translated func() (*translate.Config, error)
	previous := running
	logged := ""
	for {
		timer.Reset(pollInterval)
		select {
		case <-ctx.Done():
			return false
		case <-timer.C:
		}
		document := manifest.Load(path)
		// A file that is half written may well be valid, so wait until it stays the same.
		if document.Digest != previous || document.Digest == running {
			previous = document.Digest
			logged = ""
			translated = sync.OnceValues(func() (*translate.Config, error) { return translate.Document(document) })
			continue
		}
		config, err := translated()
		if err == nil {
			// These are checked each time, since a certificate that is missing may yet appear.
			err = config.CheckCertificates(ctx)
		}
		if err == nil {
			return true
		}
		if err.Error() != logged {
			logged = err.Error()
			p.logInvalid(path, err)
		}
	}
}
