package normalize

import (
	"net/url"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// Cache describes how a returner behaves as a job cache.
type Cache struct {
	// Name is the returner's name in the master's configuration.
	Name string
	// Custom says that the returner is none of Salt's own job caches.
	Custom bool
	// Lossy says that it drops some returns: those with bytes, for most.
	Lossy bool
	// KeepsMinions says that its loads name the targeted minions.
	KeepsMinions bool
	// MinionsSuffice says that a job whose target is lost is judged by those minions. See Load.MinionsSuffice.
	MinionsSuffice bool
	// Overwrites says that each return replaces its job's load.
	Overwrites bool
	// Unlistable says that its get_jids is absent or gives nothing.
	Unlistable bool

	// How the returner changes what it stores: as Python's printed text, without the dots in keys,
	// or with each single quote doubled.
	printed, dotless, doublesQuotes bool
}

var caches = map[string]Cache{
	"local_cache":          {KeepsMinions: true},
	"salt_cache":           {KeepsMinions: true, MinionsSuffice: true, Overwrites: true},
	"multi_returner":       {KeepsMinions: true, Lossy: true, Overwrites: true},
	"couchbase":            {KeepsMinions: true, Lossy: true, Overwrites: true},
	"cassandra_cql":        {Lossy: true, Overwrites: true, doublesQuotes: true},
	"couchdb":              {Lossy: true},
	"elasticsearch":        {Lossy: true, Unlistable: true},
	"etcd":                 {Lossy: true, Overwrites: true},
	"influxdb":             {Lossy: true, Unlistable: true},
	"memcache":             {Lossy: true, Overwrites: true},
	"mongo":                {Lossy: true, dotless: true},
	"mysql":                {Lossy: true},
	"odbc":                 {Lossy: true},
	"pgjsonb":              {Lossy: true, Overwrites: true},
	"postgres":             {Lossy: true},
	"postgres_local_cache": {Lossy: true, printed: true},
	"redis":                {Lossy: true, Overwrites: true},
	"sqlite3":              {Lossy: true},
}

// CacheOf describes a returner by its name. A custom one is taken to keep every return.
func CacheOf(name string) Cache {
	c, known := caches[name]
	c.Name = name
	c.Custom = !known
	return c
}

// decodeLoad undoes what the returner did to a load in storing it. It does not change its argument.
func (c Cache) decodeLoad(m *value.Map) *value.Map {
	switch {
	case c.printed:
		return printedLoad(m)
	case c.dotless:
		m, _ = unescapeKeys(m).(*value.Map)
	case c.doublesQuotes:
		m = singleQuotes(m)
	}
	return m
}

// decodeReturn is decodeLoad for a return.
func (c Cache) decodeReturn(m *value.Map) *value.Map {
	switch {
	case c.printed:
		if text, ok := m.Get("return").(string); ok {
			m = m.Clone()
			m.Set("return", fromPrinted(text))
		}
	case c.dotless:
		m = dottedFunctions(m)
	case c.doublesQuotes:
		m = singleQuotes(m)
	}
	return m
}

// printedLoad reads the columns of postgres_local_cache, which hold Python's printed text, and the arguments as JSON.
func printedLoad(m *value.Map) *value.Map {
	m = m.Clone()
	for _, name := range []string{"fun", "tgt", "tgt_type", "user", "kwargs"} {
		text, isText := m.Get(name).(string)
		// A glob or a pattern may look like a list.
		isPrinted := name != "tgt" || text == "None" || m.Text("tgt_type") == "list" || strings.HasPrefix(text, "['")
		if isText && isPrinted {
			m.Set(name, fromPrinted(text))
		}
	}
	// The jobs runner makes a list of the JSON's characters.
	text := m.Text("arg")
	if characters := m.List("arg"); len(characters) > 1 && (characters[0] == "[" || characters[0] == "n") {
		text = joinItems(characters, "")
	}
	if arg, err := value.ParsePythonJSON([]byte(text)); err == nil {
		m.Set("arg", arg)
	}
	return m
}

// unescapeKeys restores the keys of a load, in which the mongo returner escapes "%", "\", "$" and "." as URLs do.
func unescapeKeys(v any) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = unescapeKeys(item)
		}
		return list
	case *value.Map:
		m := value.NewMap()
		for key, item := range v.Named() {
			if plain, err := url.PathUnescape(key); err == nil {
				key = plain
			}
			m.Set(key, unescapeKeys(item))
		}
		return m
	default:
		return v
	}
}

// dottedFunctions restores the names in a return of several functions. In returns the mongo returner
// writes "-" for each "." of a key, which cannot be undone anywhere else.
func dottedFunctions(ret *value.Map) *value.Map {
	funs := value.Strings(ret.Get("fun"))
	if funs == nil {
		return ret
	}
	ret = ret.Clone()
	for _, field := range []string{"return", "retcode", "success"} {
		if ret.Map(field) == nil {
			continue
		}
		byName := ret.Map(field).Clone()
		for _, fun := range funs {
			if stored := strings.ReplaceAll(fun, ".", "-"); byName.Has(stored) {
				byName.Set(fun, byName.Delete(stored))
			}
		}
		ret.Set(field, byName)
	}
	return ret
}

func singleQuotes(m *value.Map) *value.Map {
	undouble := func(text string) string { return strings.ReplaceAll(text, "''", "'") }
	m, _ = scrubber{text: undouble}.fields(m)
	return m
}
