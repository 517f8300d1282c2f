package sim

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

var wheelFunctions = clientModule{
	"key.list_all": {"", "Lists all keys.", func(c *clientCall, _ arguments) (any, error) {
		return c.master.listKeys("all"), nil
	}},
	"key.list": {"match", "Lists the keys in one state.", func(c *clientCall, a arguments) (any, error) {
		return c.master.listKeys(a.str("match")), nil
	}},
	"key.name_match": {"match", "Finds keys by glob.", func(c *clientCall, a arguments) (any, error) {
		return c.master.matchKeys(names(a.Get("match"))), nil
	}},
	"key.print":  {"match", "Gives public keys.", showKeys(func(key string) string { return key })},
	"key.finger": {"match, hash_type=None", "Gives the SHA-256 fingerprints of keys.", showKeys(fingerprint)},
	"key.accept": {
		"match, include_rejected=False, include_denied=False", "Accepts keys by glob.",
		keyAction("accept", Accepted),
	},
	"key.accept_dict": {
		"match, include_rejected=False, include_denied=False", "Accepts listed keys.", keyAction("accept", Accepted),
	},
	"key.reject": {
		"match, include_accepted=False, include_denied=False", "Rejects keys by glob.",
		keyAction("reject", Rejected),
	},
	"key.reject_dict": {
		"match, include_accepted=False, include_denied=False", "Rejects listed keys.", keyAction("reject", Rejected),
	},
	"key.delete":      {"match", "Deletes keys by glob.", keyAction("delete", "")},
	"key.delete_dict": {"match", "Deletes listed keys.", keyAction("delete", "")},
	"key.gen_accept":  {"id_, keysize=2048, force=False", "Makes a key pair and accepts it.", generateKey},
	"config.values": {"", "Gives the master's settings.", func(c *clientCall, _ arguments) (any, error) {
		return c.master.opts(), nil
	}},
	"file_roots.read": {
		"path, saltenv=base", "Reads a file in each root that has it.",
		func(c *clientCall, a arguments) (any, error) {
			found := []any{}
			for _, path := range c.master.fileRoots().find(a.saltenv(), a.str("path")) {
				content, err := os.ReadFile(path)
				if err != nil {
					return nil, err
				}
				if text, ok := value.FromBytes(content).(string); ok {
					found = append(found, value.NewMap(path, text))
				}
			}
			return found, nil
		},
	},
}

// listKeys takes the start of a state's name, as salt-key does.
func (m *Master) listKeys(which string) *value.Map {
	prefixes := map[KeyState][]string{Accepted: {"acc"}, Pending: {"pre", "un"}, Rejected: {"rej"}, Denied: {"den"}}
	keys := value.NewMap()
	for _, state := range keyStates {
		for _, prefix := range append(prefixes[state], "all") {
			if strings.HasPrefix(which, prefix) {
				keys.Set(string(state), value.FromStrings(m.keyIDs(state)))
			}
		}
	}
	if strings.HasPrefix(which, "all") {
		keys.Set("local", []any{"master.pub"})
	}
	return keys
}

func showKeys(show func(key string) string) func(*clientCall, arguments) (any, error) {
	return func(c *clientCall, a arguments) (any, error) {
		shown := value.NewMap()
		for state, ids := range c.master.matchKeys(names(a.Get("match"))).Named() {
			keys := value.NewMap()
			for _, id := range value.Strings(ids) {
				key, err := os.ReadFile(c.master.keyPath(KeyState(state), id))
				if err != nil {
					return nil, err
				}
				keys.Append(id, show(string(key)))
			}
			shown.Append(state, keys)
		}
		return shown, nil
	}
}

// keyAction changes the keys that a glob or a map by state names, and answers where they are afterwards.
func keyAction(act string, to KeyState) func(*clientCall, arguments) (any, error) {
	return func(c *clientCall, a arguments) (any, error) {
		from := []KeyState{Pending}
		options := map[KeyState]string{Accepted: "include_accepted", Rejected: "include_rejected", Denied: "include_denied"}
		for state, option := range options {
			if to == "" || a.flag(option) {
				from = append(from, state)
			}
		}
		var match []string
		chosen := a.Map.Map("match")
		for _, ids := range chosen.All() {
			match = append(match, value.Strings(ids)...)
		}
		if chosen == nil {
			match = names(a.Get("match"))
			chosen = c.master.matchKeys(match)
		}
		c.master.changeKeys(chosen, from, to, act)
		return c.master.matchKeys(match), nil
	}
}

func generateKey(c *clientCall, a arguments) (any, error) {
	id := filepath.Base(a.str("id_"))
	if !isName(id) {
		return nil, raise(invalidKeywords, "%q cannot be a minion's id", id)
	}
	path := c.master.keyPath(Accepted, id)
	if _, err := os.Stat(path); err == nil && !a.flag("force") {
		return value.NewMap(), nil
	}
	key, err := rsa.GenerateKey(rand.Reader, keyBits)
	if err != nil {
		return nil, err
	}
	private := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	public := publicPEM(&key.PublicKey)
	return value.NewMap("priv", string(private), "pub", string(public)), writeFile(path, public)
}
