package expr

func extraConverters() []factory { return nil }
