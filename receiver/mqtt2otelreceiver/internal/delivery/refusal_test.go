package delivery

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func permanent(code codes.Code, text string) error {
	return fmt.Errorf("not retryable error: %w", consumererror.NewPermanent(status.Error(code, text)))
}

// httpError is what the OTLP/HTTP exporter makes of a status that it does not retry.
func httpError(httpCode int) error {
	code, mapped := map[int]codes.Code{
		400: codes.InvalidArgument, 401: codes.Unauthenticated, 403: codes.PermissionDenied, 404: codes.Unimplemented,
	}[httpCode]
	if !mapped {
		code = codes.Unknown
	}
	return permanent(code, fmt.Sprintf("request to http://backend responded with HTTP Status Code %d, Message=SECRET", httpCode))
}

var (
	errBad      = httpError(400)
	errTooLarge = httpError(413)
	errFull     = errors.New(queueFullText)
)

func TestEachExportersErrorIsClassified(t *testing.T) {
	remoteWrite := func(suffix string) error {
		return consumererror.NewPermanent(errors.New("remote write request failed" + suffix))
	}
	for want, errs := range map[answer][]error{
		noEndpoint: {httpError(404), permanent(codes.Unimplemented, "unknown service")},
		badContent: {
			errBad, httpError(409), httpError(422), remoteWrite(" (http status 400)"),
			permanent(codes.InvalidArgument, "the label says http status 401"),
			errors.Join(httpError(404), errBad),
			consumererror.NewPermanent(errors.Join(errBad, errBusy)),
			fmt.Errorf("%w: %w", errBusy, errBad),
		},
		tooLarge: {
			errTooLarge, errors.New(queueTooSmallText),
			permanent(codes.ResourceExhausted, "received message larger than max"),
			permanent(codes.InvalidArgument, "HTTP Status Code 400, Message=http: request body too large"),
			permanent(codes.Unknown, "unexpected HTTP status code received from server: 413 (Request Entity Too Large)"),
		},
		unexplained: {
			httpError(500), httpError(405), remoteWrite(""), permanent(codes.Internal, "no"),
			errors.Join(errBad, errors.Join(httpError(500), errTooLarge)),
		},
		queueFull: {errFull},
		unavailable: {
			errBusy, httpError(401), httpError(403), httpError(408),
			permanent(codes.ResourceExhausted, "quota"),
			status.Error(codes.Unavailable, memoryLimiterText),
			withheldError{errors.Join(errBad, errBusy)},
		},
		outOfMemory: {withheldError{errors.New(memoryLimiterText)}},
	} {
		for _, err := range errs {
			assert.Equal(t, want, classify(err, true), err)
		}
	}
	assert.Equal(t, unavailable, classify(errors.Join(httpError(404), errBad), false))
}

func TestAWithheldErrorShowsCodesAndCausesButNoText(t *testing.T) {
	for want, err := range map[string]error{
		"HTTP status 401 Unauthorized;":                httpError(401),
		"gRPC status InvalidArgument;":                 permanent(codes.InvalidArgument, "SECRET"),
		"gRPC status Unavailable, connection refused;": status.Error(codes.Unavailable, "dial tcp SECRET: connect: connection refused"),
		"no such host;":                                errors.New(`Post "http://backend/?token=SECRET": lookup backend: no such host`),
		"400 Bad Request, sending queue is full;":      errors.Join(errBad, errFull),
		"the cause is withheld;":                       errBusy,
	} {
		text := withheldError{err}.Error()
		assert.Contains(t, text, want)
		assert.Contains(t, text, "log_message_details")
		assert.NotContains(t, text, "SECRET")
	}
}
