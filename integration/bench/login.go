package main

import "context"

var _ = register(suite{Name: "Login", Run: benchLogin})

func benchLogin(ctx context.Context, b *bench) error {
	type login struct{ Token string }
	return b.compare(ctx, comparison{
		Name: "`POST /api/v1/login`",
		Ours: b.V1.post("/login", adminLogin, decoded(func(l login) bool { return l.Token != "" })),
		Peer: b.SaltAPI.post("/login", adminLogin, decoded(func(l struct{ Return [1]login }) bool {
			return l.Return[0].Token != ""
		})),
		Aim: faster(2),
	})
}
