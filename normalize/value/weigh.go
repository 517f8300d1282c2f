package value

// BareWeight is what Weigh counts for each key and value, apart from its text.
const BareWeight = 32

// Weigh estimates the bytes that a value takes in memory.
func Weigh(v any) int {
	weight := BareWeight
	switch v := v.(type) {
	case string:
		weight += len(v)
	case []byte:
		weight += len(v)
	case []any:
		for _, item := range v {
			weight += Weigh(item)
		}
	case *Map:
		for _, e := range v.Entries() {
			weight += Weigh(e.Key) + Weigh(e.Value)
		}
	}
	return weight
}
