package delivery

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"go.opentelemetry.io/collector/consumer/consumererror"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// answer is what the pipeline said to a request. If exporters differ, the highest counts.
type answer int

const (
	accepted answer = iota
	// denied is for good, and has nothing to do with the data: a wrong token or URL.
	denied
	// badContent and tooLarge are for good, but a part of the data may pass.
	badContent
	tooLarge
	// queueFull and all above it are temporary.
	queueFull
	unavailable
	outOfMemory
)

func (a answer) temporary() bool { return a >= queueFull }

// The Collector exports neither these errors nor the HTTP status of a backend, so they are known by their text.
const (
	memoryLimiterText = "data refused due to high memory usage"
	queueFullText     = "sending queue is full"
	queueTooSmallText = "element size too large"
)

var (
	// httpStatus fits the errors of the OTLP/HTTP and the Prometheus remote write exporter, and of gRPC behind a proxy.
	httpStatus = regexp.MustCompile(`(?i)http status(?: code)?(?: received from server:)? (\d{3})`)
	// oversize tells a size limit from a quota or from bad content, whose codes gRPC and the Collector use for it.
	oversize = regexp.MustCompile(`(?i)larger than|too large|too big`)

	permanentType = reflect.TypeOf(consumererror.NewPermanent(nil))
	// wrapsTwoType is one error with two causes, where any other that wraps several joins separate errors.
	wrapsTwoType = reflect.TypeOf(fmt.Errorf("%w%w", errors.ErrUnsupported, errors.ErrUnsupported))
)

// classify looks at the error of each exporter, since consumererror.IsPermanent is true if any one is permanent.
// It also counts the objections: the exporters that refused the size or content.
func classify(err error) (worst answer, objections int) {
	if err == nil {
		return accepted, 0
	}
	cause := err
	for reflect.TypeOf(cause) != permanentType && errors.Unwrap(cause) != nil {
		cause = errors.Unwrap(cause)
	}
	if joined, ok := cause.(interface{ Unwrap() []error }); ok && reflect.TypeOf(cause) != wrapsTwoType {
		worst = denied
		for _, part := range joined.Unwrap() {
			its, count := classify(part)
			worst, objections = max(worst, its), objections+count
		}
		return worst, objections
	}
	if worst = classifyOne(cause); worst == badContent || worst == tooLarge {
		objections = 1
	}
	return worst, objections
}

func classifyOne(cause error) answer {
	switch text := cause.Error(); {
	case text == queueTooSmallText:
		return tooLarge
	case consumererror.IsPermanent(cause):
		return classifyPermanent(cause)
	case text == memoryLimiterText:
		return outOfMemory
	case text == queueFullText:
		return queueFull
	default:
		return unavailable
	}
}

func classifyPermanent(err error) answer {
	text := err.Error()
	var code string
	if match := httpStatus.FindStringSubmatch(text); match != nil {
		code = match[1]
	}
	invalid := code == "400" || code == "" && status.Code(err) == codes.InvalidArgument
	exhausted := code == "" && status.Code(err) == codes.ResourceExhausted
	switch {
	case code == "413", strings.HasSuffix(text, queueTooSmallText), (invalid || exhausted) && oversize.MatchString(text):
		return tooLarge
	case invalid:
		return badContent
	default:
		return denied
	}
}
