package sim

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/value"
)

// KeyState says what the master thinks of a minion's key. Its value is the folder that holds it.
type KeyState string

// The states of a key.
const (
	Accepted KeyState = "minions"
	Pending  KeyState = "minions_pre"
	Rejected KeyState = "minions_rejected"
	Denied   KeyState = "minions_denied"
)

// keyStates is in the order of the master's answers.
var keyStates = []KeyState{Pending, Rejected, Accepted, Denied}

const (
	keyBits = 2048
	// settlingTime is how old a folder's time of change must be before the next change surely gives it another.
	settlingTime = 2 * time.Second
)

func (m *Master) keyPath(state KeyState, id string) string {
	return m.path("pki_dir", string(state), id)
}

// keyIDs lists the keys in one state. The folder is the truth, so a test may add a file to it.
func (m *Master) keyIDs(state KeyState) []string {
	ids := []string{}
	entries, _ := os.ReadDir(m.path("pki_dir", string(state)))
	for _, entry := range entries {
		if isName(entry.Name()) && entry.Type().IsRegular() {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

// keyListing is the accepted keys, as they were when their folder had a time of change.
type keyListing struct {
	changed time.Time
	ids     []string
}

// acceptedIDs is keyIDs(Accepted) for those who do not change the list. It reads a large fleet's
// folder again only when that has changed, or so lately that its time cannot tell.
func (m *Master) acceptedIDs() []string {
	info, err := os.Stat(m.path("pki_dir", string(Accepted)))
	if err != nil || time.Since(info.ModTime()) < settlingTime {
		return m.keyIDs(Accepted)
	}
	listing := m.accepted.Load()
	if listing == nil || !listing.changed.Equal(info.ModTime()) {
		listing = &keyListing{info.ModTime(), m.keyIDs(Accepted)}
		m.accepted.Store(listing)
	}
	return listing.ids
}

// matchKeys finds keys by globs, and leaves out the states that have none.
func (m *Master) matchKeys(globs []string) *value.Map {
	found := value.NewMap()
	for _, state := range keyStates {
		ids := slices.DeleteFunc(m.keyIDs(state), func(id string) bool {
			return !slices.ContainsFunc(globs, func(glob string) bool { return pyre.Glob(glob, id) })
		})
		if len(ids) > 0 {
			found.Append(string(state), value.FromStrings(ids))
		}
	}
	return found
}

// changeKeys moves the chosen keys that are in one of the from states, or deletes them when to is empty.
func (m *Master) changeKeys(chosen *value.Map, from []KeyState, to KeyState, act string) {
	for _, state := range from {
		for _, id := range value.Strings(chosen.Get(string(state))) {
			if !isName(id) || m.moveKey(id, state, to) != nil {
				continue
			}
			m.Fire("salt/key", value.NewMap("result", true, "act", act, "id", id))
			n := m.minions[id]
			if to == "" && state == Accepted {
				_ = os.Remove(m.bankPath(grainsBank, id))
				_ = os.Remove(m.bankPath(pillarBank, id))
			} else if n != nil && to == Accepted {
				m.connect(n)
			}
		}
	}
}

func (m *Master) moveKey(id string, from, to KeyState) error {
	if to == "" {
		return os.Remove(m.keyPath(from, id))
	}
	return os.Rename(m.keyPath(from, id), m.keyPath(to, id))
}

// pretendKey gives a well-formed public key for which nobody has the private one.
// Real ones would take minutes for a large fleet.
func pretendKey() []byte {
	modulus := make([]byte, keyBits/8)
	rand.Read(modulus)
	modulus[0] |= 0x80
	modulus[len(modulus)-1] |= 1
	return publicPEM(&rsa.PublicKey{N: new(big.Int).SetBytes(modulus), E: 65537})
}

func publicPEM(key *rsa.PublicKey) []byte {
	der, _ := x509.MarshalPKIXPublicKey(key) // It fails only for other types of key.
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
}

// fingerprint is the SHA-256 of the lines between a PEM file's first and last.
func fingerprint(key string) string {
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(key)), func(line string) bool {
		return strings.TrimSpace(line) == ""
	})
	if len(lines) < 2 {
		return ""
	}
	sum := sha256.Sum256([]byte(strings.Join(lines[1:len(lines)-1], "")))
	return strings.ReplaceAll(fmt.Sprintf("% x", sum), " ", ":")
}
