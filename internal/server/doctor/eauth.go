package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

const restartMaster = ", and restart salt-master."

// Eauth checks external_auth. The account is saltgate's own on the proxy link.
func Eauth(m *config.Master, account link.Token) (r Result) {
	if m.ExternalAuth.Len() == 0 {
		return problem("Add an eauth and its users, such as "+
			"external_auth: {pam: {ann: ['.*', '@runner', '@wheel', '@jobs']}}"+restartMaster,
			"external_auth is empty, so nobody can log in")
	}
	var names []string
	for key, section := range m.ExternalAuth.All() {
		name := value.Str(key)
		names = append(names, name)
		entries, _ := section.(*value.Map)
		r.checkModule(m, name, entries)
		r.checkRules(m, name, entries)
	}
	r.checkLoginRights(m, names)
	if store, setting := m.TokenStore(); store != "localfs" && !m.Remote {
		r.warn("Set "+setting+" to localfs, or use a short token_expire.",
			"a logout cannot end a Salt token in the store %q", store)
	}
	if m.Remote && !acl.For(m.Opts, m.Release, account).Full() {
		r.warn(mendOwnRights,
			"saltgate's account %s lacks full rights, unless a group gives them; "+
				"history, keys and running jobs need them", account.Name)
	}
	return r.orOK("logins go to %s", strings.Join(names, ", "))
}

func (r *Result) checkModule(m *config.Master, name string, entries *value.Map) {
	file := entries.Text("^filename")
	switch {
	case name == "auto":
		r.warn("Remove it from external_auth"+restartMaster, "the eauth auto takes any password")
	case name == "pam" && m.User != "root":
		r.warn("Let that user read /etc/shadow, as the group shadow does on Debian, "+
			"unless PAM asks a directory such as LDAP.",
			"the master runs as %s, and PAM checks other users' local passwords only for a user who may read them", m.User)
	case name == "sharedsecret" && !value.Truthy(m.Opts.Get("sharedsecret")):
		r.fail("Set sharedsecret in the master's configuration"+restartMaster, "the eauth sharedsecret has no secret")
	case name == "file" && file == "":
		r.fail("Set ^filename in its section"+restartMaster, "the eauth file names no file of users")
	case name == "file" && !m.Remote && isMissing(file):
		r.fail("Create it, or correct ^filename"+restartMaster, "the eauth file reads %s, which does not exist", file)
	case !slices.Contains(acl.SaltEauths, name) && notSynced(m, "auth", name):
		r.warn(mendModule("_auth", acl.SaltEauths), "the eauth %q is neither Salt's own nor synced to the master", name)
	}
}

func (r *Result) checkRules(m *config.Master, name string, entries *value.Map) {
	holders := 0
	for key, rules := range entries.All() {
		if strings.HasPrefix(value.Str(key), "^") {
			continue
		}
		holders++
		if _, isList := rules.([]any); !isList {
			r.warn("Write them as a list, such as ['test.*', '@jobs']"+restartMaster,
				"the rights of %s under the eauth %s are not a list", value.Str(key), name)
		}
	}
	if holders == 0 && !acl.ModuleMayGiveACL(m.Opts, name) {
		r.warn("List users or groups under it, each with their rights"+restartMaster,
			"the eauth %s gives nobody any right", name)
	}
}

// checkLoginRights finds rules that the master applies to a call with a password, and not to one with a token.
func (r *Result) checkLoginRights(m *config.Master, eauths []string) {
	const onlyRun = "only a call with a password to /run gets them"
	if !value.Truthy(m.Opts.Get("keep_acl_in_token")) {
		if m.Opts.Text("eauth_acl_module") != "" {
			r.warn("Set keep_acl_in_token: True"+restartMaster,
				"the master does not give a login the rights from eauth_acl_module; %s", onlyRun)
		}
		if acl.UsesLDAPTargets(m.Opts, "ldap") {
			r.warn("Name the minions by a target, such as a nodegroup"+restartMaster,
				"the master does not give a login the rights on ldap(...) targets; %s", onlyRun)
		}
		return
	}
	affected := slices.DeleteFunc(slices.Clone(eauths), func(name string) bool {
		return acl.ModuleMayGiveACL(m.Opts, name)
	})
	if len(affected) == 0 {
		return
	}
	report := r.warn
	if len(affected) == len(eauths) {
		report = r.fail
	}
	report("Turn keep_acl_in_token off, and remove the eauth rest, which turns it on"+restartMaster,
		"under keep_acl_in_token the master gives a login by %s none of its rights in external_auth; %s, "+
			"and the master then stores the password in its job cache", strings.Join(affected, " or "), onlyRun)
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// notSynced reports whether a master on this host surely lacks a custom module in extension_modules.
func notSynced(m *config.Master, kind, name string) bool {
	module := filepath.Join(m.Opts.Text("extension_modules"), kind, name)
	elsewhere := value.Truthy(m.Opts.Get("module_dirs")) || value.Truthy(m.Opts.Get(kind+"_dirs"))
	return !m.Remote && !elsewhere && isMissing(module+".py") && isMissing(module)
}

func mendModule(folder string, own []string) string {
	return "Correct the name to one of " + strings.Join(own, ", ") + "; or put the module in a file root's " + folder +
		" (saltgate extension install does so for saltgate), run salt-run saltutil.sync_all" + restartMaster +
		" One that pip installed is fine."
}
