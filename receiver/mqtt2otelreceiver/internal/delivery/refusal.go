package delivery

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/consumer/consumererror"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// answer is what the pipeline said to a request. If exporters differ, the highest counts.
type answer int

const (
	accepted answer = iota
	// noEndpoint is HTTP 404 or its gRPC kin, for a signal that the backend may lack.
	noEndpoint
	// badContent and tooLarge blame the request, so a part of it may pass.
	badContent
	tooLarge
	// unexplained is HTTP 500, or any permanent error that names no cause. The backend or the request may be at fault.
	unexplained
	// queueFull and all above it are outages.
	queueFull
	unavailable
	outOfMemory
)

func (a answer) isOutage() bool {
	return a >= queueFull
}

// The Collector exports no type for these errors, for a backend's HTTP status or for its delay, so they are known by their text.
const (
	memoryLimiterText = "data refused due to high memory usage"
	queueFullText     = "sending queue is full"
	queueTooSmallText = "element size too large"
)

// longestAskedDelay bounds the delay that a backend can ask for.
const longestAskedDelay = 15 * time.Minute

var (
	// httpStatusText fits the errors of the OTLP/HTTP and the Prometheus remote write exporter, and of gRPC behind a proxy.
	httpStatusText = regexp.MustCompile(`(?i)http status(?: code)?(?: received from server:)? (\d{3})`)
	// oversizeText tells a size limit from a quota or from bad content, which have the same gRPC codes.
	oversizeText = regexp.MustCompile(`(?i)larger than|too large|too big`)
	// throttleText is how exporters pass on HTTP's Retry-After and gRPC's RetryInfo.
	throttleText = regexp.MustCompile(`Throttle \(([^)]+)\), error: `)

	permanentType = reflect.TypeOf(consumererror.NewPermanent(nil))
	// twoCausesType is one error with two causes. Any other type that wraps several errors joins those of several exporters.
	twoCausesType = reflect.TypeOf(fmt.Errorf("%w%w", errors.ErrUnsupported, errors.ErrUnsupported))
)

// exporterErrors returns the error of each exporter that failed. They are judged
// one by one, since consumererror.IsPermanent is true if any of them is permanent.
func exporterErrors(err error) []error {
	if err == nil {
		return nil
	}
	cause := err
	for reflect.TypeOf(cause) != permanentType && errors.Unwrap(cause) != nil {
		cause = errors.Unwrap(cause)
	}
	joined, isJoined := cause.(interface{ Unwrap() []error })
	if !isJoined || reflect.TypeOf(cause) == twoCausesType {
		return []error{cause}
	}
	var all []error
	for _, part := range joined.Unwrap() {
		all = append(all, exporterErrors(part)...)
	}
	return all
}

// classify judges the pipeline's error. Unless the backend may lack the signal, a missing endpoint is an outage.
func classify(err error, mayLackSignal bool) answer {
	worst := accepted
	for _, exporterErr := range exporterErrors(err) {
		its := classifyOne(exporterErr)
		if its == noEndpoint && !mayLackSignal {
			its = unavailable
		}
		worst = max(worst, its)
	}
	return worst
}

func classifyOne(err error) answer {
	text := err.Error()
	switch {
	case strings.HasSuffix(text, queueTooSmallText):
		return tooLarge
	case consumererror.IsPermanent(err):
		return classifyPermanent(status.Code(err), text)
	case text == memoryLimiterText:
		return outOfMemory
	case text == queueFullText:
		return queueFull
	default:
		return unavailable
	}
}

// classifyPermanent judges an error that the exporter would not retry.
// The OTLP/HTTP exporter gives HTTP 400, 401, 403 and 404 their gRPC codes, and Unknown to the others.
func classifyPermanent(code codes.Code, text string) answer {
	switch code {
	case codes.InvalidArgument, codes.AlreadyExists:
		if oversizeText.MatchString(text) {
			return tooLarge
		}
		return badContent
	case codes.ResourceExhausted:
		if oversizeText.MatchString(text) {
			return tooLarge
		}
		return unavailable
	case codes.Unauthenticated, codes.PermissionDenied:
		return unavailable
	case codes.Unimplemented, codes.NotFound:
		return noEndpoint
	}
	switch httpStatus(text) {
	case http.StatusBadRequest, http.StatusConflict, http.StatusUnprocessableEntity:
		return badContent
	case http.StatusRequestEntityTooLarge:
		return tooLarge
	case http.StatusRequestTimeout:
		return unavailable
	default:
		return unexplained
	}
}

// httpStatus returns the first HTTP status in the text of an error, or 0.
func httpStatus(text string) int {
	match := httpStatusText.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	code, _ := strconv.Atoi(match[1]) // Three digits are a number.
	return code
}

// askedDelay returns the longest delay that a backend asked for, or 0.
func askedDelay(err error) time.Duration {
	if withheld, ok := errors.AsType[withheldError](err); ok {
		err = withheld.cause
	}
	var longest time.Duration
	for _, match := range throttleText.FindAllStringSubmatch(err.Error(), -1) {
		delay, parseErr := time.ParseDuration(match[1])
		if parseErr == nil {
			longest = max(longest, delay)
		}
	}
	return min(longest, longestAskedDelay)
}
