package safelog

import (
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"
)

const (
	// burst lets the first signs of a new problem through in full.
	burst = 20
	// refill is the pace of lines once the burst is spent.
	refill = time.Second
	// SummaryInterval is how often the owner calls Summarize.
	SummaryInterval = 30 * time.Second
	// maxSubjects bounds the table behind AllowAbout.
	maxSubjects = 1024
	// unsampled is the number of lines with one text that the Collector, by default, writes before it starts to leave some out.
	unsampled = 10
)

// Limiter decides which lines are written. It is safe for concurrent use.
// Callers ask before they build a line, so that a line held back costs little.
type Limiter struct {
	logger   *zap.Logger
	tokens   *rate.Limiter
	heldBack atomic.Int64

	mu       sync.Mutex
	subjects map[Subject]struct{}
	// blocks counts the lines about blocks since the last summary, and blockHeldBack is set if one was not allowed.
	blocks        int
	blockHeldBack bool
	statusPage    string
}

// Subject is what a repeating line is about, such as a consumer and a reason.
// It is kept until the next summary, so it must hold no text from a message.
type Subject struct {
	Who, What string
}

// NewLimiter returns a Limiter that writes its summaries to logger.
func NewLimiter(logger *zap.Logger) *Limiter {
	return &Limiter{
		logger:   logger,
		tokens:   rate.NewLimiter(rate.Every(refill), burst),
		subjects: map[Subject]struct{}{},
	}
}

// Allow reports whether a line may be written now, and counts it if not.
func (l *Limiter) Allow(now time.Time) bool {
	if l.tokens.AllowN(now, 1) {
		return true
	}
	l.heldBack.Add(1)
	return false
}

// AllowAbout is Allow for a line that can repeat with every message. It lets one
// through for each subject between summaries, so a flood cannot crowd out the rest.
func (l *Limiter) AllowAbout(subject Subject, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, seen := l.subjects[subject]; seen || len(l.subjects) >= maxSubjects {
		l.heldBack.Add(1)
		return false
	}
	if !l.Allow(now) {
		return false
	}
	l.subjects[subject] = struct{}{}
	return true
}

// AllowBlock is Allow for the line that names a blocked topic. If some may be missing, the summary says where to find all.
func (l *Limiter) AllowBlock(now time.Time) bool {
	allowed := l.Allow(now)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.blocks++
	l.blockHeldBack = l.blockHeldBack || !allowed
	return allowed
}

// ReferTo gives summaries the URL of the status page.
func (l *Limiter) ReferTo(statusPage string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.statusPage = statusPage
}

// Summarize logs what has been left out since its last call, if anything.
func (l *Limiter) Summarize() {
	l.mu.Lock()
	blocks, blocksMissing, statusPage := l.blocks, l.blockHeldBack || l.blocks > unsampled, l.statusPage
	l.blocks, l.blockHeldBack = 0, false
	clear(l.subjects)
	l.mu.Unlock()

	lines := l.heldBack.Swap(0)
	what, fields := "Log lines about messages were held back", []zap.Field{zap.Int64("lines", lines)}
	if lines == 0 {
		what, fields = "The Collector's log sampling may have left out some blocks", nil
	}
	switch {
	case blocksMissing && statusPage != "":
		l.logger.Warn(what+"; the status page lists every blocked topic", append(fields, zap.Int("new_blocks", blocks), zap.String("status_page", statusPage))...)
	case blocksMissing:
		l.logger.Warn(what+"; set status_page to see every blocked topic", append(fields, zap.Int("new_blocks", blocks))...)
	case lines > 0:
		l.logger.Warn(what+"; the self-metrics count every event", fields...)
	}
}
