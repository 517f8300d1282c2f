package api

// Known gives a field for which the zero value means "not known", and so null.
func Known[T comparable](v T) *T {
	if v == *new(T) {
		return nil
	}
	return &v
}
