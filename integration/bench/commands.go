package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/saltgate/saltgate/integration/lab"
)

// command is the side that runs saltgate, logged in to the lab's gateway, and wants a text in its output.
func (b *bench) command(want string, args ...string) side {
	return side{Name: "saltgate", Check: contains(want), Call: func(ctx context.Context) ([]byte, error) {
		cmd, err := lab.Saltgate(ctx, args...)
		if err != nil {
			return nil, err
		}
		token := strings.TrimPrefix(b.V1.Header.Get("Authorization"), "Bearer ")
		cmd.Env = append(cmd.Env, "SALTGATE_URL="+b.Gateway.URL, "SALTGATE_TOKEN="+token)
		out, err := cmd.CombinedOutput()
		if err != nil {
			return nil, fmt.Errorf("%w: %.300s", err, out)
		}
		return out, nil
	}}
}

// into makes a command start each time without a folder.
func into(dir string, s side) side {
	s.Prepare = func(context.Context) (call, error) { return s.Call, os.RemoveAll(dir) }
	return s
}

func (b *bench) saltCommand(check func([]byte) error, args ...string) side {
	return side{Name: "`salt`", Check: check, Call: func(ctx context.Context) ([]byte, error) {
		return b.Command(ctx, "salt", append([]string{"--out=json", "--timeout=60"}, args...)...)
	}}
}

func (s *site) commandCases(context.Context) ([]comparison, error) {
	mirror, three := s.Path("mirror"), strings.Join(s.Minions, ",")
	sync := []string{"files", "sync", mirror, "--saltenv", s.files.env()}
	cases := []comparison{
		beside("`saltgate run` on one minion", s.command("succeeded", "run", "web1", "test.ping"),
			s.saltCommand(counts(": true", 1), "web1", "test.ping"), nil),
		alone("`saltgate run` in three waves", s.command("succeeded", "run", "-b", "1", "-L", three, "test.ping")),
		alone("`saltgate files sync` into an empty folder",
			into(mirror, s.command(fmt.Sprintf("%d fetched", s.files), sync...))),
		alone("`saltgate files sync` with nothing to do", s.command(fmt.Sprintf("%d unchanged", s.files), sync...)),
		alone("`saltgate lint` of every file", s.command("", "lint", s.Path("trees"))),
		alone("`saltgate returner check`",
			s.command("is read directly", "returner", "check", "--master-config", s.ConfigDir)),
		alone("`saltgate extension install`",
			into(s.Path("ext"), s.command("_renderers", "extension", "install", s.Path("ext")))),
	}
	for i := range cases {
		cases[i].Serial, cases[i].Calls = true, 5
	}
	return cases, nil
}
