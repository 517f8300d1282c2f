package fleet

import (
	"github.com/saltgate/saltgate/internal/fleet/packed"
	"github.com/saltgate/saltgate/normalize/target"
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

func (p *packing) pack(m target.Minion) target.Minion {
	m.Grains, m.Pillar = p.packer.Pack(m.ID, m.Grains), p.packer.Pack(m.ID, m.Pillar)
	return m
}

// tidy follows the loading of so many minions into a draft.
func (p *packing) tidy(draft *snapshot, loaded int) {
	if p.firstSize > 0 && p.packer.Size() > 2*p.firstSize+tableSlack {
		*p = packing{packer: packed.NewPacker(), moving: true}
	}
	if p.moving {
		i, _ := draft.find(p.moveFrom)
		for end := min(i+movesPerLoad*loaded, len(draft.Minions)); i < end; i++ {
			draft.Minions[i] = p.pack(draft.Minions[i])
		}
		if p.moving = i < len(draft.Minions); p.moving {
			p.moveFrom = draft.Minions[i].ID
		}
	}
	if p.firstSize == 0 && !p.moving {
		p.firstSize = p.packer.Size()
	}
}
