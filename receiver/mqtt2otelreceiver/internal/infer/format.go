package infer

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// format is how a topic's payloads are written, as decode.format names it. It is empty if every payload was.
type format string

const (
	formatBinary       format = "binary"
	formatText         format = "text"
	formatLineProtocol format = "line_protocol"
	formatJSON         format = "json"
	formatJSON5        format = "json5"
)

// A topic has the last format in this list that any of its payloads has.
var formatRank = []format{"", formatBinary, formatText, formatLineProtocol, formatJSON, formatJSON5}

// decoders read payloads as a rule will.
type decoders map[format]*decode.Payload

func newDecoders() (decoders, error) {
	settings := decode.Settings{MaxDepth: config.Default().Limits.PayloadDepth, MaxSize: maxCaptureMemory}
	all := decoders{}
	for _, f := range []format{formatText, formatLineProtocol, formatJSON, formatJSON5} {
		decoder, err := decode.New(config.Decode{Format: string(f)}, settings)
		if err != nil {
			return nil, err
		}
		all[f] = &decode.Payload{Decoder: decoder, Budget: value.NewBudget(maxCaptureMemory)}
	}
	return all, nil
}

// read returns a copy of what a payload holds, or false if it is not in that format.
func (d decoders) read(f format, msg *message.Message) (value.Value, bool) {
	payload := d[f]
	if payload == nil {
		return value.Value{}, false
	}
	payload.Budget.Renew()
	payload.Reset(msg)
	data, err := payload.Get(nil)
	switch {
	case err != nil:
		return value.Value{}, false
	case data.IsContainer():
		return value.FromJSON(strings.Clone(data.Raw())), true
	}
	return value.NewText(strings.Clone(data.String())), true
}

// JSON returns what the last message of a topic holds. It is absent unless that is JSON.
func (a *Analysis) JSON(s *Sample) value.Value {
	data, _ := a.decoders.read(formatJSON, &s.kept[len(s.kept)-1])
	return data
}

func (d decoders) formatOf(s *Sample) format {
	rank := 0
	for i := range s.kept {
		rank = max(rank, slices.Index(formatRank, d.detect(&s.kept[i])))
	}
	return formatRank[rank]
}

func (d decoders) detect(msg *message.Message) format {
	if msg.Payload == "" {
		return ""
	}
	data, isText := d.read(formatText, msg)
	text := data.String()
	isGarbled := strings.ContainsRune(text, utf8.RuneError) && !utf8.ValidString(msg.Payload)
	var candidates []format
	switch {
	case isText && strings.IndexAny(text, `{["`) == 0:
		candidates = []format{formatJSON, formatJSON5}
	case !isText || isGarbled || strings.ContainsRune(text, 0):
		return formatBinary
	case strings.Contains(text, "=") && strings.Contains(text, " "):
		candidates = []format{formatLineProtocol}
	}
	for _, f := range candidates {
		if _, fits := d.read(f, msg); fits {
			return f
		}
	}
	return formatText
}
