import { useEffect, useMemo } from "preact/hooks";
import { type Schemas, shownAccount } from "../../api/client";
import { openStream, type StreamState } from "../../api/stream";
import { createStore } from "../../lib/store";
import type { Filter } from "./filter";

export interface Heard {
  key: string;
  event: Schemas["Event"];
  size: number;
}

/** Events, newest first, and how many there have been in all. */
interface Events {
  heard: Heard[];
  total: number;
}

/** A tail keeps this much of all events, and as much again of those that fit the filter. */
const kept = { events: 2000, characters: 20_000_000 };

const renderEveryMs = 250;

/** How long a tail goes on listening once no page shows it. */
const lingerMs = 5 * 60_000;

function newest(events: Heard[]): Heard[] {
  let size = 0;
  return events.slice(0, kept.events).filter((heard, i) => {
    size += heard.size;
    return i === 0 || size <= kept.characters;
  });
}

let serial = 0;

/** What has been heard on one stream. It outlasts its page, so that a look at a job loses nothing. */
class Tail {
  readonly state = createStore<StreamState>("connecting");
  readonly events = createStore<Events>({ heard: [], total: 0 });
  /** What was heard until the tail was paused. */
  readonly paused = createStore<Events | undefined>(undefined);
  pick: Filter["pick"] = (heard) => heard;
  private arrived: Heard[] = [];
  private linger?: ReturnType<typeof setTimeout>;
  private readonly flusher = setInterval(() => this.flush(), renderEveryMs);
  private readonly closeStream: () => void;

  constructor(private readonly stream: Filter["stream"]) {
    this.closeStream = openStream({
      types: stream,
      onState: this.state.set,
      onEvent: (event, size) => {
        this.arrived.push({ key: String(serial++), event, size });
        // A hidden tab's timers can be a minute apart.
        if (this.arrived.length >= kept.events) this.flush();
      },
    });
  }

  private flush() {
    if (this.arrived.length === 0) return;
    const { heard, total } = this.events.get();
    const all = this.arrived.reverse().concat(heard);
    const keep = new Set([...newest(all), ...newest(this.pick(all))]);
    this.events.set({ heard: all.filter((one) => keep.has(one)), total: total + this.arrived.length });
    this.arrived = [];
  }

  clear() {
    this.events.set({ heard: [], total: 0 });
    if (this.paused.get()) this.setPaused(true);
  }

  setPaused(paused: boolean) {
    this.paused.set(paused ? this.events.get() : undefined);
  }

  /** Keeps it listening until a while after the returned function is called. */
  show() {
    clearTimeout(this.linger);
    return () => {
      this.linger = setTimeout(() => this.end(), lingerMs);
    };
  }

  end() {
    clearInterval(this.flusher);
    this.closeStream();
    if (tails.get(this.stream) === this) tails.delete(this.stream);
  }
}

const tails = new Map<Filter["stream"], Tail>();

// What one user has heard is never shown to the next.
shownAccount.subscribe(() => {
  for (const tail of tails.values()) tail.end();
});

/** Follows the events that fit a filter. While paused it goes on listening, and shows nothing new. */
export function useTail({ stream, pick }: Filter) {
  const tail = tails.get(stream) ?? new Tail(stream);
  tails.set(stream, tail);
  tail.pick = pick;
  useEffect(() => tail.show(), [tail]);
  const [state, latest, paused] = [tail.state.useValue(), tail.events.useValue(), tail.paused.useValue()];
  const { heard, total } = paused ?? latest;
  const events = useMemo(() => pick(heard), [heard, pick]);
  const held = useMemo(() => (paused ? pick(latest.heard).length - events.length : 0), [paused, latest, events]);
  return { tail, state, events, total, paused: !!paused, held: Math.max(0, held) };
}
