package gitfs

import (
	"crypto"
	_ "crypto/md5"  //nolint:gosec // A hash_type, which only names a folder here.
	_ "crypto/sha1" //nolint:gosec // The same.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"encoding/base64"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/normalize/value"
)

var (
	defaults = value.NewMap("base", "master", "fallback", "", "root", "", "mountpoint", "",
		"saltenv_whitelist", []any{}, "saltenv_blacklist", []any{}, "ref_types", []any{"branch", "tag", "sha"})
	hashTypes = map[string]crypto.Hash{
		"md5": crypto.MD5, "sha1": crypto.SHA1, "sha224": crypto.SHA224,
		"sha256": crypto.SHA256, "sha384": crypto.SHA384, "sha512": crypto.SHA512,
	}
	hexadecimal = regexp.MustCompile(`^[0-9a-fA-F]+$`)
	userInfo    = regexp.MustCompile(`//[^/]*@`)
)

// settings are those of one item of gitfs_remotes, with the global ones filled in.
type settings struct {
	// label names the remote in messages, without the password that its URL may hold.
	label string
	// folder is the remote's own in the master's cache.
	folder                           string
	base, fallback, root, mountpoint string
	// provider and globalFallback are gitfs_provider and gitfs_fallback. Either may be empty.
	provider, globalFallback string
	// allEnvs is the ref of every environment, if it is set.
	allEnvs  string
	refTypes []string
	unmapped bool
	exposed  func(env string) bool
	// envs holds the root, mountpoint and ref that single environments override.
	envs map[string]map[string]string
}

func readSettings(opts *value.Map, item any) settings {
	url := value.Str(item)
	own := value.NewMap()
	if withOptions, ok := item.(*value.Map); ok && withOptions.Len() > 0 {
		first := withOptions.Entries()[0]
		url = value.Str(first.Key)
		own = repack(first.Value)
	}
	get := func(key string) any {
		if v, ok := own.Lookup(key); ok {
			return v
		}
		if v, ok := opts.Lookup("gitfs_" + key); ok {
			return v
		}
		return defaults.Get(key)
	}
	s := settings{
		label:  userInfo.ReplaceAllString(url, "//"),
		folder: filepath.Join(opts.Text("cachedir"), "gitfs", folderName(opts, own, url), "_"),
		base:   value.Str(get("base")), fallback: value.Str(get("fallback")),
		root: value.Str(get("root")), mountpoint: value.Str(get("mountpoint")),
		refTypes: commaList(get("ref_types")),
		unmapped: value.Truthy(get("disable_saltenv_mapping")),
		exposed:  tree.Exposure(commaList(get("saltenv_whitelist")), commaList(get("saltenv_blacklist"))),
		envs:     perEnv(opts.Get("gitfs_saltenv"), own.Get("saltenv")),
	}
	s.provider = strings.ToLower(opts.Text("gitfs_provider"))
	if fallback := opts.Get("gitfs_fallback"); value.Truthy(fallback) {
		s.globalFallback = value.Str(fallback)
	}
	if ref, ok := own.Lookup("all_saltenvs"); ok {
		s.allEnvs = value.Str(ref)
	}
	// Only a remote's own ref for base replaces the base branch; Salt ignores the global one.
	if ref, ok := perEnv(own.Get("saltenv"))["base"]["ref"]; ok {
		s.base = ref
	}
	for i, refType := range s.refTypes {
		s.refTypes[i] = strings.ToLower(refType)
	}
	return s
}

// folderName is the name of the remote's folder in the master's cache.
func folderName(opts, own *value.Map, url string) string {
	if name, ok := own.Lookup("name"); ok {
		return value.Str(name)
	}
	hashType, ok := hashTypes[opts.Text("hash_type")]
	if !ok {
		hashType = crypto.SHA256
	}
	sum := hashType.New()
	sum.Write([]byte(url))
	return strings.ReplaceAll(base64.StdEncoding.EncodeToString(sum.Sum(nil)), "/", "_")
}

// repack reads a list of maps with one key each as one map.
func repack(list any) *value.Map {
	merged := value.NewMap()
	items, _ := list.([]any)
	for _, item := range items {
		pair, _ := item.(*value.Map)
		for key, v := range pair.All() {
			merged.Set(value.Str(key), v)
		}
	}
	return merged
}

// perEnv reads lists of per-environment settings, the later over the earlier.
func perEnv(lists ...any) map[string]map[string]string {
	envs := map[string]map[string]string{}
	for _, list := range lists {
		for env, overrides := range repack(list).Named() {
			if envs[env] == nil {
				envs[env] = map[string]string{}
			}
			for key, v := range repack(overrides).Named() {
				envs[env][key] = value.Str(v)
			}
		}
	}
	return envs
}

func commaList(setting any) []string {
	if _, isList := setting.([]any); isList {
		return tree.Texts(setting)
	}
	items := strings.Split(value.Str(setting), ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

// ref gives the branch, tag or commit that an environment asks for, or "".
func (s *settings) ref(env string) string {
	mapped := s.envs[env]["ref"]
	switch {
	case s.allEnvs != "":
		return s.allEnvs
	case env == "base":
		return s.base
	case mapped != "" || s.unmapped:
		return mapped
	}
	return env
}

// placement is the folder of the repository that an environment serves, and where it appears.
type placement struct{ root, mountpoint string }

func (s *settings) placement(env string) placement {
	place := map[string]string{"root": s.root, "mountpoint": s.mountpoint}
	maps.Copy(place, s.envs[env])
	return placement{strings.TrimRight(place["root"], "/"), tree.Mountpoint(place["mountpoint"])}
}

// hasRoot reports whether any environment serves a folder of the repository, rather than all of it.
func (s *settings) hasRoot() bool {
	for _, overrides := range s.envs {
		if overrides["root"] != "" {
			return true
		}
	}
	return s.root != ""
}

// environments gives those that the remote offers when it has these branches and tags.
func (s *settings) environments(refs []string) (envs []string) {
	for env, overrides := range s.envs {
		if _, mapped := overrides["ref"]; mapped {
			envs = append(envs, env)
		}
	}
	slices.Sort(envs)
	for _, env := range s.refEnvironments(refs) {
		if _, mapped := s.envs[env]["ref"]; !mapped {
			envs = append(envs, env)
		}
	}
	return slices.DeleteFunc(envs, func(env string) bool { return !s.exposed(env) })
}

// refEnvironments gives the environments that these branches and tags stand for, exposed or not.
func (s *settings) refEnvironments(refs []string) (envs []string) {
	mapped := map[string][]string{}
	for env, overrides := range s.envs {
		if ref, ok := overrides["ref"]; ok {
			mapped[ref] = append(mapped[ref], env)
		}
	}
	if hexadecimal.MatchString(s.base) {
		envs = append(envs, "base")
	}
	for _, ref := range refs {
		switch {
		case mapped[ref] != nil:
			envs = append(envs, mapped[ref]...)
		case ref == s.base:
			envs = append(envs, "base")
		case !s.unmapped:
			envs = append(envs, ref)
		}
	}
	return envs
}
