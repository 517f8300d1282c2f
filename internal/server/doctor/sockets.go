package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/saltgate/saltgate/internal/salt/config"
)

// need is a file of the master's that the native link uses.
type need struct {
	path, what string
	mode       uint32
	// private says that whoever has the same access can command the master, or hear its secrets.
	private bool
}

func needs(m *config.Master) []need {
	const list = unix.R_OK | unix.X_OK
	all := []need{
		{filepath.Join(m.CacheDir, "."+m.User+"_key"), "read the master's key", unix.R_OK, true},
	}
	if dir := m.KeyDir(); dir != "" {
		all = append(all, need{filepath.Join(dir, "minions"), "list the accepted keys", list, false})
	}
	if m.IPCMode != "tcp" {
		all = append(all,
			need{filepath.Join(m.SockDir, "master_event_pub.ipc"), "hear events", unix.W_OK, true},
			need{filepath.Join(m.SockDir, "master_event_pull.ipc"), "fire events", unix.W_OK, true})
	}
	if store, _ := m.TokenStore(); store == "localfs" {
		all = append(all, need{m.TokenDir, "end a Salt token at a logout", unix.W_OK | unix.X_OK, false})
	}
	if dir := m.MinionDataDir(); dir != "" && m.Release.KeepsDataInBanks() {
		all = append(all, firstFile(dir, "grains/*.p", "read the minions' grains")...)
		all = append(all, firstFile(dir, "pillar/*.p", "read the minions' pillar")...)
	} else if dir != "" {
		all = append(all, firstFile(dir, "*/data.p", "read the minions' grains")...)
	}
	if m.Release.HasResources() {
		all = append(all, firstFile(m.CacheDir, "resources/*.mmap", "read the registry of resources")...)
	}
	return all
}

// firstFile requires read access to the first file that matches a pattern, if there is one. The master makes such files
// when a minion connects, and lets only its own user read them.
func firstFile(dir, pattern, what string) []need {
	found, _ := fs.Glob(os.DirFS(dir), pattern)
	if len(found) == 0 {
		return nil
	}
	return []need{{filepath.Join(dir, found[0]), what, unix.R_OK, false}}
}

// Sockets checks this process's access to the master's sockets and files.
func Sockets(m *config.Master) (r Result) {
	if m.Remote {
		return Skip("the proxy link opens no file of the master's")
	}
	for _, n := range needs(m) {
		err := unix.Access(n.path, n.mode)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			r.fail("Start salt-master, which makes it. Its user, root_dir, "+
				"sock_dir and cachedir must be those that its files now give.",
				"saltgate cannot %s: %s does not exist", n.what, n.path)
		case errors.Is(err, unix.EROFS):
			r.fail("Mount it writable. Under systemd, add it to ReadWritePaths with systemctl edit saltgate.",
				"saltgate cannot %s: %s is read-only", n.what, n.path)
		case err != nil:
			r.fail(fmt.Sprintf("Run saltgate as root or as the master's user, %s, "+
				"who must own the file and be able to use it.", m.User),
				"%s cannot %s: %s: %v", whoAmI(), n.what, n.path, err)
		case n.private && othersMay(n.path, n.mode):
			r.warn("chmod o= "+n.path, "the mode of %s lets any user of this host %s", n.path, n.what)
		}
	}
	return r.orOK("%s may use the master's sockets, key and caches", whoAmI())
}

func othersMay(path string, mode uint32) bool {
	info, err := os.Stat(path)
	return err == nil && uint32(info.Mode().Perm())&mode == mode
}

func whoAmI() string {
	if me, err := user.Current(); err == nil {
		return "the user " + me.Username
	}
	return "the user " + strconv.Itoa(os.Geteuid())
}
