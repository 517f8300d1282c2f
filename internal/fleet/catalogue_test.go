package fleet

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// clockMinion has one function, whose name is the time at which it was asked for it.
type clockMinion struct{ link.Reader }

func (clockMinion) ReadMinion(context.Context, string, link.Call) (any, error) {
	return value.NewMap(time.Now().UTC().Format("15:04"), ""), nil
}

func TestAListOfFunctionsIsKeptForAnHourFromItsLastReading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // Its clock starts at midnight.
		c := &catalogue{reader: clockMinion{}, lists: map[origin]functionList{}}
		pass := func(minutes time.Duration) { time.Sleep(minutes * time.Minute); synctest.Wait() }
		expect := func(minion, readAt string) {
			t.Helper()
			if got, err := c.functions(t.Context(), origin{api.KindLocal, minion}); err != nil || got[0].Name != readAt {
				t.Errorf("%s has %v, %v; want the list of %s", minion, got, err, readAt)
			}
		}
		expect("web1", "00:00")
		expect("web2", "00:00")
		pass(59)
		c.dropMinion("web2")
		expect("web1", "00:00")
		expect("web2", "00:59")
		pass(1)
		if kept := c.minions(); !slices.Equal(kept, []string{"web2"}) {
			t.Errorf("the lists of %v are kept", kept)
		}
		expect("web1", "01:00")
		expect("web2", "00:59")
	})
}
