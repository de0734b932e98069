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
)

// Limiter decides which lines are written. It is safe for concurrent use.
// Callers ask before they build a line, so that a line held back costs little.
type Limiter struct {
	logger   *zap.Logger
	tokens   *rate.Limiter
	heldBack atomic.Int64

	mu       sync.Mutex
	subjects map[Subject]struct{}
}

// Subject is what a repeating line is about, such as a consumer and a reason.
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

// Summarize logs the number of lines held back since its last call, if any.
func (l *Limiter) Summarize() {
	l.mu.Lock()
	clear(l.subjects)
	l.mu.Unlock()
	if lines := l.heldBack.Swap(0); lines > 0 {
		l.logger.Warn("Log lines about messages were held back; the self-metrics count every event", zap.Int64("lines", lines))
	}
}
