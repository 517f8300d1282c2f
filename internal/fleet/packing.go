package fleet

import (
	"errors"

	"github.com/saltgate/saltgate/internal/fleet/packed"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// tableSlack is how far past twice its first size a packer's table may grow, in bytes.
	tableSlack = 256 << 10
	// movesPerLoad is how many minions move to a new packer for each that is loaded.
	movesPerLoad = 8
)

// packing keeps a packer from filling with values that no minion has any more. Once its table has
// doubled, the minions move to a new one, a few with each update so that no read waits for them all.
type packing struct {
	packer *packed.Packer
	// firstSize is that of the table when it first held every minion, and 0 until then.
	firstSize int
	// moving says that the minions from the id moveFrom on may still use the previous table.
	moving   bool
	moveFrom string
}

// dataOf gives msgpack as the master caches it. Either part may be nil.
func dataOf(grains, pillar target.Data) []byte {
	return value.Pack(value.NewMap("grains", packed.Plain(grains), "pillar", packed.Plain(pillar)))
}

// pack gives a minion the grains and pillar in its cached data, if it has any.
func (p *packing) pack(m *target.Minion, data []byte) error {
	if data == nil {
		return nil
	}
	both, err := p.packer.Pack(m.ID, data)
	if err != nil {
		return err
	}
	grains, _ := both.Lookup("grains")
	pillar, _ := both.Lookup("pillar")
	m.Grains, _ = grains.(target.Data)
	m.Pillar, _ = pillar.(target.Data)
	return nil
}

// packEntry gives a minion the grains and pillar of an entry. Where they come apart, bad data in one leaves the other known.
func (p *packing) packEntry(m *target.Minion, e entry) error {
	if e.data != nil {
		return p.pack(m, e.data)
	}
	var grainsErr, pillarErr error
	if e.grains != nil {
		m.Grains, grainsErr = p.packer.Pack(m.ID, e.grains)
	}
	if e.pillar != nil {
		m.Pillar, pillarErr = p.packer.Pack(m.ID, e.pillar)
	}
	return errors.Join(grainsErr, pillarErr)
}

// repack starts a new packer if the table has doubled, and moves minions to it in proportion to the number loaded.
func (p *packing) repack(draft *snapshot, loaded int) {
	if p.firstSize > 0 && p.packer.Size() > 2*p.firstSize+tableSlack {
		*p = packing{packer: packed.NewPacker(), moving: true}
	}
	if p.moving {
		i, _ := draft.find(p.moveFrom)
		for end := min(i+movesPerLoad*loaded, len(draft.Minions)); i < end; i++ {
			m := &draft.Minions[i]
			_ = p.pack(m, dataOf(m.Grains, m.Pillar)) // After an error it keeps what it has.
		}
		p.moving = i < len(draft.Minions)
		if p.moving {
			p.moveFrom = draft.Minions[i].ID
		}
	}
	if p.firstSize == 0 && !p.moving {
		p.firstSize = p.packer.Size()
	}
}
