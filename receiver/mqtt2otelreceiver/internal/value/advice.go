package value

// AdvisedError is an error with what to do about it. Only the advice may be shown where a message's text is private.
type AdvisedError struct {
	cause  error
	Advice string
}

// Advise adds advice, such as the key to set, to an error. The error may quote the message, but the advice must not.
func Advise(cause error, advice string) error { return &AdvisedError{cause: cause, Advice: advice} }

func (e *AdvisedError) Error() string { return e.cause.Error() + "; " + e.Advice }

func (e *AdvisedError) Unwrap() error { return e.cause }
