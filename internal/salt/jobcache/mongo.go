package jobcache

import (
	"context"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// mongoLoads holds each job's load, and after it a copy of each return.
	mongoLoads   = "jobs"
	mongoReturns = "saltReturns"
)

// mongoCache reads the mongo returner's two collections.
type mongoCache struct {
	name string
	db   *mongo.Database
}

func openMongo(m *config.Master, cache normalize.Cache) (Reader, error) {
	s := settings{
		master: m, prefix: "mongo", defaults: map[string]string{"host": "localhost", "port": "27017", "db": "salt"},
	}
	client := options.Client().SetConnectTimeout(connectTimeout).SetServerSelectionTimeout(connectTimeout)
	uri, address, database := s.get("uri"), s.address(), s.get("db")
	login := options.Credential{Username: s.get("user"), Password: s.get("password")}
	if s.err != nil {
		return nil, s.err
	}
	if uri != "" {
		// The parser's error may quote the password.
		parsed, err := connstring.ParseAndValidate(uri)
		if err != nil || parsed.Database == "" {
			return nil, m.Errorf("mongo.uri", "must be a MongoDB URI that names a database")
		}
		client, database = client.ApplyURI(uri), parsed.Database
	} else {
		client.SetHosts([]string{address})
		if login.Username != "" {
			client.SetAuth(login)
		}
	}
	connected, err := mongo.Connect(client)
	if err != nil {
		return nil, fmt.Errorf("the settings of mongo: %w", err)
	}
	return rowReader{&mongoCache{cache.Name, connected.Database(database)}, cache}, nil
}

func (c *mongoCache) Close() error { return c.db.Client().Disconnect(context.Background()) }

func (c *mongoCache) List(ctx context.Context) (Listing, error) {
	var names []string
	for _, collection := range []string{mongoLoads, mongoReturns} {
		err := c.find(ctx, collection, bson.M{}, bson.M{"_id": 0, "jid": 1}, func(document *value.Map, _ int) error {
			names = append(names, document.Text("jid"))
			return nil
		})
		if err != nil {
			return Listing{}, err
		}
	}
	return newListing(names), nil
}

func (c *mongoCache) rows(ctx context.Context, jids []string, each func(row) error) error {
	filter := bson.M{"jid": bson.M{"$in": append([]string{}, jids...)}}
	err := c.find(ctx, mongoLoads, filter, bson.M{"_id": 0}, func(load *value.Map, size int) error {
		r := row{jid: load.Text("jid"), isLoad: true, content: load, size: size}
		if load.Has("return") {
			r.minion = load.Text("id")
		}
		return each(r)
	})
	if err != nil {
		return err
	}
	fields := bson.M{"_id": 0, "jid": 1, "minion": 1, "full_ret": 1}
	return c.find(ctx, mongoReturns, filter, fields, func(document *value.Map, size int) error {
		r := row{jid: document.Text("jid"), minion: document.Text("minion"), content: normalize.Unreadable{}, size: size}
		if whole := document.Map("full_ret"); whole.Has("return") {
			r.content = whole
		}
		return each(r)
	})
}

func (c *mongoCache) find(
	ctx context.Context, collection string, filter, fields bson.M, each func(document *value.Map, size int) error,
) error {
	ctx, resetIdle, cancel := withIdleTimeout(ctx)
	defer cancel()
	cursor, err := c.db.Collection(collection).Find(ctx, filter, options.Find().SetProjection(fields))
	if err != nil {
		return readError(ctx, c.name, err)
	}
	defer cursor.Close(ctx)
	for cursor.Next(ctx) {
		if err := each(fromDocument(cursor.Current), len(cursor.Current)); err != nil {
			return err
		}
		resetIdle()
	}
	if err := cursor.Err(); err != nil {
		return readError(ctx, c.name, err)
	}
	return nil
}

// fromDocument converts a document that the server has already validated.
func fromDocument(document bson.Raw) *value.Map {
	elements, _ := document.Elements()
	m := value.NewMap()
	for _, element := range elements {
		m.Set(element.Key(), fromBSON(element.Value()))
	}
	return m
}

func fromBSON(v bson.RawValue) any {
	switch v.Type {
	case bson.TypeNull:
		return nil
	case bson.TypeBoolean:
		return v.Boolean()
	case bson.TypeInt32, bson.TypeInt64:
		return v.AsInt64()
	case bson.TypeDouble:
		return v.Double()
	case bson.TypeString:
		return value.FromBytes([]byte(v.StringValue()))
	case bson.TypeBinary:
		_, data := v.Binary()
		return value.FromBytes(append([]byte{}, data...))
	case bson.TypeDateTime:
		return v.Time().UTC()
	case bson.TypeEmbeddedDocument:
		return fromDocument(v.Document())
	case bson.TypeArray:
		items, _ := v.Array().Values()
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = fromBSON(item)
		}
		return list
	default:
		return v.String()
	}
}
