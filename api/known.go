package api

// Known gives a field for which the zero value means "not known", and so null.
func Known[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}
