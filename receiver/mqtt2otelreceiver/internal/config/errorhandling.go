package config

import "time"

// ErrorHandling says what failures lead to. A nil field inherits: a rule's from
// the receiver's, and the receiver's from the default.
type ErrorHandling struct {
	BlockTopics         *bool          `mapstructure:"block_topics,omitempty"`
	DeactivateItems     *bool          `mapstructure:"deactivate_items,omitempty"`
	DeactivateRules     *bool          `mapstructure:"deactivate_rules,omitempty"`
	BlockedTopicLimit   *int           `mapstructure:"blocked_topic_limit,omitempty"`
	FailuresBeforeBlock *int           `mapstructure:"failures_before_block,omitempty"`
	RetryAfter          *time.Duration `mapstructure:"retry_after,omitempty"`
	LogMessageDetails   *bool          `mapstructure:"log_message_details,omitempty"`
}

// Policy is an ErrorHandling with every key settled.
type Policy struct {
	BlockTopics         bool
	DeactivateItems     bool
	DeactivateRules     bool
	BlockedTopicLimit   int
	FailuresBeforeBlock int
	// Heals is true if no retry_after is written. Blocked work is then tried again at a pace of the receiver's choosing.
	Heals bool
	// RetryAfter is the written wait. With 0, a block lasts until a reload.
	RetryAfter        time.Duration
	LogMessageDetails bool
}

// DefaultPolicy is what holds where no key is set.
func DefaultPolicy() Policy {
	return Policy{
		BlockTopics:         true,
		DeactivateItems:     true,
		DeactivateRules:     true,
		BlockedTopicLimit:   3,
		FailuresBeforeBlock: 1,
		Heals:               true,
	}
}

// Over returns base with the keys that e sets.
func (e ErrorHandling) Over(base Policy) Policy {
	return Policy{
		BlockTopics:         Or(e.BlockTopics, base.BlockTopics),
		DeactivateItems:     Or(e.DeactivateItems, base.DeactivateItems),
		DeactivateRules:     Or(e.DeactivateRules, base.DeactivateRules),
		BlockedTopicLimit:   Or(e.BlockedTopicLimit, base.BlockedTopicLimit),
		FailuresBeforeBlock: Or(e.FailuresBeforeBlock, base.FailuresBeforeBlock),
		Heals:               base.Heals && e.RetryAfter == nil,
		RetryAfter:          Or(e.RetryAfter, base.RetryAfter),
		LogMessageDetails:   Or(e.LogMessageDetails, base.LogMessageDetails),
	}
}

// Or returns the value of a key that is set, and otherwise fallback.
func Or[T any](set *T, fallback T) T {
	if set != nil {
		return *set
	}
	return fallback
}
