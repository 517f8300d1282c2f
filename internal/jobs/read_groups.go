package jobs

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/platform/wildcard"
)

// namedMinions is the number of its minions that a group names.
const namedMinions = 20

// withheldResult stands for every result that is withheld, so that groups do not tell who has the same secret.
// No real result is an even number.
const withheldResult = 2

// groupOrder puts first what needs a look.
var groupOrder = []api.ReturnStatus{
	api.ReturnFailed, api.ReturnKilled, api.ReturnNoResponse, api.ReturnUnknown, api.ReturnSucceeded, api.ReturnPending,
}

// GroupQuery asks for a page of a job's groups. An empty field allows any value.
type GroupQuery struct {
	Status api.ReturnStatus
	// Minion keeps the minions whose id holds this wildcard pattern.
	Minion string
	Cursor string
	Limit  int
}

type group struct {
	index.Group
	count   int
	minions []string
}

// Groups gives a page of a job's returns, with those that say the same as one. It reads no large value.
func (s *Service) Groups(ctx context.Context, caller *auth.Caller, jid string, q GroupQuery) (api.ReturnGroupList, error) {
	list := api.ReturnGroupList{Items: []api.ReturnGroup{}}
	skip, err := strconv.Atoi(cmp.Or(q.Cursor, "0"))
	if err != nil || skip < 0 {
		return list, badCursor(q.Cursor)
	}
	job, err := s.written(ctx, caller, jid)
	if err != nil {
		return list, err
	}
	seen := s.viewOf(ctx, caller, &job.Job)
	groups, err := s.groups(ctx, job, seen, q)
	if err != nil {
		return list, err
	}
	list.Total = len(groups)
	groups = groups[min(skip, len(groups)):]
	if len(groups) > q.Limit {
		groups = groups[:q.Limit]
		list.NextCursor = new(strconv.Itoa(skip + q.Limit))
	}
	list.Items, err = s.describeGroups(ctx, job, groups, seen)
	return list, err
}

// groups gives all the groups that pass the query, in order.
func (s *Service) groups(ctx context.Context, job found, seen view, q GroupQuery) ([]group, error) {
	groups, err := s.gather(ctx, job.seq, seen, q)
	if err == nil && slices.ContainsFunc(groups, func(g group) bool { return g.Result == 0 }) {
		err = s.index.AddDigests(ctx, job.seq, func(r index.Return) index.Digest {
			return job.Digest(s.unpackReturn(job.Load.JID, r), len(r.Body))
		})
		if err == nil {
			groups, err = s.gather(ctx, job.seq, seen, q)
		}
	}
	slices.SortFunc(groups, func(a, b group) int {
		return cmp.Or(
			slices.Index(groupOrder, a.Status)-slices.Index(groupOrder, b.Status),
			a.count-b.count,
			strings.Compare(a.minions[0], b.minions[0]),
		)
	})
	return groups, err
}

func (s *Service) gather(ctx context.Context, seq int64, seen view, q GroupQuery) (groups []group, err error) {
	fits := wildcard.Part(q.Minion)
	everything := seen.readsAllSecrets()
	positions := map[index.Group]int{}
	err = s.index.Members(ctx, seq, func(key index.Group, minion string) {
		if cmp.Or(q.Status, key.Status) != key.Status || !fits(minion) {
			return
		}
		if !everything && key.Result > 0 && seen.withholds(minion) {
			key.Result = withheldResult
		}
		position, known := positions[key]
		if !known {
			position = len(groups)
			positions[key] = position
			groups = append(groups, group{Group: key})
		}
		groups[position].add(minion)
	})
	return groups, err
}

// add keeps the first ids in order. Only those of a withheld group come in another.
func (g *group) add(minion string) {
	g.count++
	if at, _ := slices.BinarySearch(g.minions, minion); at < namedMinions {
		g.minions = slices.Insert(g.minions, at, minion)
		g.minions = g.minions[:min(len(g.minions), namedMinions)]
	}
}

// chooseGroup narrows a choice of returns to one of the groups that the reader is shown.
func (v view) chooseGroup(choice *index.Choice, g *index.Group) {
	if g.Result == withheldResult {
		choice.Only = func(r index.Return) bool { return r.Status == g.Status && r.Answered && v.withholds(r.Minion) }
		return
	}
	choice.Group = g
	if !v.readsAllSecrets() {
		choice.Only = func(r index.Return) bool { return !r.Answered || !v.withholds(r.Minion) }
	}
}

func (s *Service) describeGroups(
	ctx context.Context, job found, groups []group, seen view,
) ([]api.ReturnGroup, error) {
	var answering []string
	for _, g := range groups {
		if g.Result > 0 {
			answering = append(answering, g.minions[0])
		}
	}
	samples, err := s.index.Briefs(ctx, job.seq, answering)
	if err != nil {
		return nil, err
	}
	ids, err := s.groupIDs(job.seq)
	if err != nil {
		return nil, err
	}
	items := make([]api.ReturnGroup, len(groups))
	for i, g := range groups {
		r := samples[g.minions[0]]
		r.Minion = g.minions[0]
		r.Status = g.Status
		o := s.outlineOf(seen, r)
		items[i] = api.ReturnGroup{
			ID: ids.of(g.Group), Count: g.count, Minions: g.minions,
			Return: o.Return, Size: r.Size, Omitted: r.Size > summary.LargeBytes, StatesSummary: o.States,
			Preview: o.Preview,
		}
		if o.Return.Withheld {
			items[i].Size = 0 // It would tell the length of a password.
		}
		if !items[i].Omitted {
			items[i].Return = s.describe(seen, r)
		}
	}
	return items, nil
}

// groupIDs names the groups of one job. A result's hash is encrypted in them,
// as it would let a reader test guesses at a masked value.
type groupIDs struct {
	cipher cipher.Block
	seq    int64
}

func (s *Service) groupIDs(seq int64) (groupIDs, error) {
	key, err := s.DB.Secret().Key("group ids")
	if err != nil {
		return groupIDs{}, err
	}
	block, err := aes.NewCipher(key)
	return groupIDs{block, seq}, err
}

func (ids groupIDs) of(g index.Group) string {
	block := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(ids.seq)), uint64(g.Result))
	ids.cipher.Encrypt(block, block)
	return string(g.Status) + "." + base64.RawURLEncoding.EncodeToString(block)
}

func (s *Service) parseGroup(seq int64, id string) (*index.Group, error) {
	ids, err := s.groupIDs(seq)
	if err != nil {
		return nil, err
	}
	status, text, _ := strings.Cut(id, ".")
	block, err := base64.RawURLEncoding.DecodeString(text)
	if err == nil && len(block) == aes.BlockSize {
		ids.cipher.Decrypt(block, block)
		if int64(binary.BigEndian.Uint64(block)) == seq && slices.Contains(groupOrder, api.ReturnStatus(status)) {
			return &index.Group{Status: api.ReturnStatus(status), Result: int64(binary.BigEndian.Uint64(block[8:]))}, nil
		}
	}
	return nil, api.InvalidRequest.Errorf("%.80q is not the id of one of this job's groups", id)
}
