package delivery

import (
	"fmt"
	"net/http"
	"strings"

	"google.golang.org/grpc/status"
)

// knownCauses are phrases from the errors of Go's network code, gRPC and the Collector.
// They are matched as text, because gRPC and a Collector on the way keep no error types.
var knownCauses = []string{
	"no such host",
	"server misbehaving",
	"name resolver error",
	"connection refused",
	"connection reset by peer",
	"broken pipe",
	"no route to host",
	"network is unreachable",
	"i/o timeout",
	"context deadline exceeded",
	"authentication handshake failed",
	"first record does not look like a TLS handshake",
	"server gave HTTP response to HTTPS client",
	"error reading server preface",
	"failed to verify certificate",
	"certificate signed by unknown authority",
	"certificate has expired or is not yet valid",
	"tls: certificate required",
	"tls: bad certificate",
	"tls: handshake failure",
	"remote write request failed",
	memoryLimiterText,
	queueFullText,
	queueTooSmallText,
}

// withheldError stands for an error of the pipeline, whose text may quote a payload.
// It shows only status codes and known causes.
type withheldError struct {
	cause error
}

func (e withheldError) Unwrap() error {
	return e.cause
}

func (e withheldError) Error() string {
	var parts []string
	for _, err := range exporterErrors(e.cause) {
		parts = append(parts, safeFacts(err)...)
	}
	if len(parts) == 0 {
		return "the cause is withheld; set log_message_details to true to see it"
	}
	return strings.Join(parts, ", ") + "; set log_message_details to true to see the whole error"
}

// safeFacts describes an exporter's error without copying any of its text.
func safeFacts(err error) []string {
	var facts []string
	text := err.Error()
	httpCode := httpStatus(text)
	grpcStatus, isGRPC := status.FromError(err)
	switch {
	case httpCode != 0:
		facts = append(facts, strings.TrimSpace(fmt.Sprintf("HTTP status %d %s", httpCode, http.StatusText(httpCode))))
	case isGRPC:
		facts = append(facts, "gRPC status "+grpcStatus.Code().String())
	}
	for _, cause := range knownCauses {
		if strings.Contains(text, cause) {
			facts = append(facts, cause)
		}
	}
	return facts
}
