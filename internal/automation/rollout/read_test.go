package rollout

import (
	"slices"
	"testing"

	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestAnUnreadableRolloutDoesNotEndTheList(t *testing.T) {
	s, r := stored(t, progress{})
	want := []string{r.id, "2", "0"}
	for _, r.id = range []string{"0", "1", "2"} {
		_, err := s.insert(t.Context(), r, roster{}, Request{})
		testkit.Check(t, err)
	}
	_, err := s.DB.Exec(t.Context(), `UPDATE rollouts SET progress = '{' WHERE id = '1'`)
	testkit.Check(t, err)
	owner := auth.NewCaller(link.Token{Name: "ann", Eauth: "pam"}, func() *value.Map { return nil })
	var got []string
	for cursor := new(""); cursor != nil; {
		list, err := s.List(t.Context(), owner, *cursor, 1)
		testkit.Check(t, err)
		for _, item := range list.Items {
			got = append(got, item.ID)
		}
		cursor = list.NextCursor
	}
	if !slices.Equal(got, want) {
		t.Errorf("the list has %q, want %q", got, want)
	}
}
