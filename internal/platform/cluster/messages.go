package cluster

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// channel has the database's number in it, as Redis shares its channels among all databases.
func (c *Cluster) channel(topic string) string {
	return c.Key(fmt.Sprintf("%d:%s", c.client.Options().DB, topic))
}

// Publish tells every replica that is subscribed just now, this one included. For one process it does nothing.
func (c *Cluster) Publish(ctx context.Context, topic string, payload []byte) error {
	if c == nil {
		return nil
	}
	return c.client.Publish(ctx, c.channel(topic), payload).Err()
}

// Subscribe calls handle with each message on a topic, in order, until ctx ends. Messages are lost while Redis cannot
// be reached, so handle is also called with nil each time that the subscription begins. For one process it returns at once.
func (c *Cluster) Subscribe(ctx context.Context, topic string, handle func(payload []byte)) {
	if c == nil {
		return
	}
	for ctx.Err() == nil {
		c.listen(ctx, topic, handle)
		Sleep(ctx, pollEvery)
	}
}

// listen ends with its connection. It pings, as a server that has vanished would never close that.
func (c *Cluster) listen(ctx context.Context, topic string, handle func([]byte)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	subscription := c.client.Subscribe(ctx, c.channel(topic))
	go func() {
		defer subscription.Close()
		for ctx.Err() == nil && subscription.Ping(ctx) == nil {
			Sleep(ctx, Timeout)
		}
	}()
	for {
		received, err := subscription.ReceiveTimeout(ctx, 2*Timeout)
		if err != nil {
			return
		}
		switch message := received.(type) {
		case *redis.Subscription:
			handle(nil)
		case *redis.Message:
			handle([]byte(message.Payload))
		}
	}
}
