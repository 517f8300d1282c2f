package sim

import (
	"sync"

	"github.com/saltgate/saltgate/normalize/value"
)

// maxParsed bounds what is remembered, for files that render otherwise on each minion.
const maxParsed = 256

// parsedTexts remembers the data of texts, as each minion of a fleet reads the same few files.
type parsedTexts struct {
	mu sync.Mutex
	// packed holds msgpack, so that each reader gets a copy of its own.
	packed map[string][]byte
}

var slsFiles, topTexts parsedTexts

func (p *parsedTexts) parse(text string, parse func([]byte) (any, error)) (any, error) {
	p.mu.Lock()
	packed, known := p.packed[text]
	p.mu.Unlock()
	if known {
		return value.Unpack(packed)
	}
	data, err := parse([]byte(text))
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.packed == nil || len(p.packed) >= maxParsed {
		p.packed = map[string][]byte{}
	}
	p.packed[text] = value.Pack(data)
	return data, nil
}
