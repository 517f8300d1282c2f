//go:build external

package files_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/filestest"
)

func TestABareShallowCloneIsFollowed(t *testing.T) {
	t.Parallel()
	const editedAt = 1_800_000_000
	f := newRepository(t, map[string]filestest.Tree{"master": filestest.Texts("f", "old", "d/kept", "kept")})
	f.start("file_roots: {base: []}\nfileserver_backend: [roots, git]\ngitfs_remotes: ['file://$T/g']")
	f.await("f", "")
	f.fetchShallow("g")
	eventually(t, "the clone", func() bool { _, err := f.Server.Read(t.Context(), "base", "f", 100); return err == nil })
	f.await("f", "old")

	f.write(filestest.Texts("g/f", "new"))
	f.git("g", editedAt, "commit", "-qam", "edit")
	f.fetchShallow("g")
	f.await("f", "new")
	f.expectETagsOfServed("base")
	for _, item := range f.list("base").Items {
		if item.Time.Unix() != editedAt {
			t.Errorf("%s has the time %v, which is not that of the clone's only commit", item.Path, item.Time)
		}
	}
}

// The answers are those of Salt 3008.7. An empty one means that the file is not served.
func TestEachProviderChoosesItsOwnCommit(t *testing.T) {
	const remote = "fileserver_backend: [git]\ngitfs_remotes: [{'file://$T/g': "
	for name, c := range map[string]struct{ settings, env, library, cli string }{
		"all_saltenvs in base":     {"[{all_saltenvs: dev}]}]", "base", "dev", "master"},
		"a remote's fallback":      {"[{fallback: dev}]}]", "nope", "dev", ""},
		"the global fallback":      {"[{fallback: dev}]}]\ngitfs_fallback: master", "nope", "dev", "master"},
		"a base that is missing":   {"[{base: main}]}]\ngitfs_fallback: dev", "base", "dev", ""},
		"a blacklist and fallback": {"[{saltenv_blacklist: dev}]}]\ngitfs_fallback: master", "dev", "", "dev"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newRepository(t, map[string]filestest.Tree{
				"master": filestest.Texts("f", "master"), "dev": filestest.Texts("f", "dev"),
			})
			expect := func(provider, want string) {
				f.start(remote + c.settings + "\ngitfs_provider: " + provider)
				got, err := f.Server.Read(t.Context(), c.env, "f", 100)
				if string(got) != want {
					t.Errorf("the provider %q serves %q (%v), want %q", provider, got, err, want)
				}
			}
			f.fetch("g")
			expect("", c.library)
			expect("GitCLI", c.cli)
			f.write(filestest.Tree{f.cloneOf("g"): nil})
			f.fetchShallow("g")
			expect("", c.cli)
		})
	}
}

func TestOnlyGitcliListsASubmodule(t *testing.T) {
	f := newRepository(t, map[string]filestest.Tree{"master": {"f": {Text: "f"}, "link": {Link: "sub"}}})
	f.git("g", 0, "update-index", "--add", "--cacheinfo", "160000,1234567890123456789012345678901234567890,sub")
	f.git("g", 1_800_000_000, "commit", "-qm", "submodule")
	f.fetch("g")
	for provider, want := range map[string][]string{"pygit2": {}, "gitcli": {"sub"}} {
		f.start(oneRemote + "\ngitfs_provider: " + provider)
		dirs, err := f.runner("admin", "fileserver.dir_list")
		check(t, err)
		if diff := cmp.Diff(want, dirs); diff != "" {
			t.Errorf("%s:\n%s", provider, diff)
		}
		f.expectServed("base", "link", nil)
	}
}

func TestACloneOfAnUnknownFormIsAnError(t *testing.T) {
	for name, tree := range map[string]filestest.Tree{
		"no repository": filestest.Texts("something", ""),
		"reftable":      filestest.Texts("HEAD", "ref: refs/heads/.invalid\n", "reftable/tables.list", ""),
	} {
		f := &fixture{t: t, dir: t.TempDir()}
		check(t, tree.Write(f.path(f.cloneOf("g"))))
		f.start(oneRemote)
		if _, err := f.Server.Manifest(t.Context(), "base"); !errors.Is(err, api.Unavailable) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestListsAreLeftToTheMasterWhileACloneIsMissing(t *testing.T) {
	f := newFixture(t, oneRemote, nil)
	for _, fun := range []string{"fileserver.envs", "fileserver.file_list"} {
		if result, err := f.runner("admin", fun); !errors.Is(err, errDeclined) {
			t.Errorf("%s gave %v, %v", fun, result, err)
		}
	}
}
