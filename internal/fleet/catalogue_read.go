package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/argcheck"
	"github.com/saltgate/saltgate/normalize/value"
)

// docParts divides a minion's help, which as a whole is larger than one of Salt's events.
var docParts = []string{"[a-f]*", "[g-p]*", "[!a-p]*"}

func (c *catalogue) read(ctx context.Context, from origin) ([]function, error) {
	docCalls := []link.Call{{Fun: "doc." + string(from.kind)}}
	specCall := link.Call{
		Fun: "salt.cmd", Arg: []any{"slsutil.renderer"}, Kwarg: normalize.SignatureKeywords("sys.runner_argspec", "*"),
	}
	ask := c.reader.ReadRunner
	if from.kind == api.KindLocal {
		docCalls = nil
		specCall = link.Call{Fun: "slsutil.renderer", Kwarg: normalize.SignatureKeywords("sys.argspec", "*")}
		for _, part := range docParts {
			docCalls = append(docCalls, link.Call{Fun: "sys.doc", Arg: []any{part}})
		}
		ask = func(ctx context.Context, call link.Call) (any, error) {
			return c.reader.ReadMinion(ctx, from.minion, call)
		}
	}
	var specs any
	docs := make([]any, len(docCalls))
	group, ctx := errgroup.WithContext(ctx)
	for i, call := range docCalls {
		group.Go(func() (err error) {
			docs[i], err = ask(ctx, call)
			return err
		})
	}
	if from.kind != api.KindWheel {
		group.Go(func() error {
			specs, _ = ask(ctx, specCall) // The list is of use without signatures.
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return describeFunctions(from.kind, docs, specs)
}

func describeFunctions(kind api.JobKind, docs []any, specs any) (functions []function, err error) {
	specOf, _ := specs.(*value.Map)
	for _, part := range docs {
		docOf, ok := part.(*value.Map)
		if !ok {
			return nil, api.MasterError.Errorf("Salt gave no list of %s functions", kind)
		}
		for name, doc := range docOf.Named() {
			f := function{Function: api.Function{Name: name, Kind: kind}}
			if spec := specOf.Map(name); spec != nil && !normalize.Trimmed(spec) {
				f.signature = argcheck.ReadSignature(spec)
				f.Signature = new(f.signature.String())
			}
			if text, ok := doc.(string); ok && !normalize.Trimmed(text) {
				f.Doc = new(dedent(text))
			}
			functions = append(functions, f)
		}
	}
	slices.SortFunc(functions, func(a, b function) int { return cmp.Compare(a.Name, b.Name) })
	return functions, nil
}

// dedent removes from a docstring the indentation of its source file.
func dedent(doc string) string {
	doc = strings.TrimLeft(doc, "\n")
	indent := doc[:len(doc)-len(strings.TrimLeft(doc, " "))]
	return strings.TrimSpace(strings.ReplaceAll(doc, "\n"+indent, "\n"))
}
