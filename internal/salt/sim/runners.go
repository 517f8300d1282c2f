package sim

import (
	"slices"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

var basicRunners = clientModule{
	"test.arg": {"*args, **kwargs", "Gives its arguments back.", echoArguments[*clientCall]},
	"test.sleep": {"s_time=10", "Waits for a number of seconds.", func(c *clientCall, a arguments) (any, error) {
		length, err := a.number("s_time")
		c.clock.wait(c.master.life, seconds(length))
		return true, err
	}},
	"error.error": {"name=None, message=''", "Raises the named exception.", func(_ *clientCall, a arguments) (any, error) {
		if !a.flag("name") {
			return value.NewMap(), nil
		}
		return nil, raise("salt.exceptions."+a.str("name"), "%s", a.str("message"))
	}},
	"event.send": {"tag, data=None", "Fires an event.", func(c *clientCall, a arguments) (any, error) {
		c.master.fire(&c.clock, a.str("tag"), a.Map.Map("data").Clone())
		return true, nil
	}},
	"salt.cmd": {"fun, *args, **kwargs", "Runs a function on the master.", func(c *clientCall, a arguments) (any, error) {
		more := arguments{Map: a.keywords}
		switch {
		case a.str("fun") == "test.version":
			return c.master.version(), nil
		case a.str("fun") == "slsutil.renderer" && more.Text("string") == normalize.SettingsTemplate:
			return c.master.reportSettings(value.Strings(more.Get("plain"))), nil
		case a.str("fun") == "slsutil.renderer" && more.Text("string") == normalize.SignaturesTemplate:
			return describe(runnerFunctions, []any{more.Get("pattern")}, printedArgspec), nil
		}
		return "'" + a.str("fun") + "' is not available.", nil
	}},
	"manage.up":   {"tgt='*', tgt_type=glob", "Lists the minions that answer.", presence(true)},
	"manage.down": {"tgt='*', tgt_type=glob", "Lists the minions that do not answer.", presence(false)},
	"cache.grains": {
		"tgt='*', tgt_type=glob, **kwargs", "Gives cached grains.",
		func(c *clientCall, a arguments) (any, error) {
			grains := value.NewMap()
			_, expected := c.master.predict(target.Spec{Tgt: a.Get("tgt"), Type: a.str("tgt_type")}, c.master.acceptedIDs())
			for _, id := range expected.Minions {
				grains.Append(id, readMap(c.master.bankPath(grainsBank, id)).Clone())
			}
			return grains, nil
		},
	},
	"cache.mine": {"tgt=None, tgt_type=glob, **kwargs", "Gives the mine.", func(c *clientCall, a arguments) (any, error) {
		mine := value.NewMap()
		_, expected := c.master.predict(target.Spec{Tgt: a.Get("tgt"), Type: a.str("tgt_type")}, c.master.acceptedIDs())
		for _, id := range expected.Minions {
			grains, pillar := readMap(c.master.bankPath(grainsBank, id)), readMap(c.master.bankPath(pillarBank, id))
			mine.Append(id, mineOf(facts{grains: grains, pillar: pillar}))
		}
		return mine, nil
	}},
	"fileserver.envs": {"backend=None", "Lists the environments.", func(c *clientCall, _ arguments) (any, error) {
		return value.FromStrings(slices.Sorted(slices.Values(c.master.fileRoots().envs()))), nil
	}},
	"fileserver.file_list": {"saltenv=base, backend=None", "Lists an environment's files.", listFiles(false)},
	"fileserver.dir_list":  {"saltenv=base, backend=None", "Lists an environment's directories.", listFiles(true)},
}

func listFiles(dirs bool) func(*clientCall, arguments) (any, error) {
	return func(c *clientCall, a arguments) (any, error) {
		return value.FromStrings(c.master.fileRoots().list(a.saltenv(), "", dirs)), nil
	}
}

func presence(up bool) func(*clientCall, arguments) (any, error) {
	return func(c *clientCall, a arguments) (any, error) {
		ping, _ := c.master.gather(&c.clock, Job{Tgt: a.Get("tgt"), TgtType: a.str("tgt_type"), Fun: "test.ping"})
		return value.FromStrings(slices.DeleteFunc(ping.Minions, func(id string) bool {
			return ping.Returns.Has(id) != up
		})), nil
	}
}
