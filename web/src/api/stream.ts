import { parseExact } from "../lib/exact";
import { withParams } from "../lib/location";
import { apiBase, type Schemas } from "./client";
import { meKey, queryClient } from "./queries";

export type StreamState = "connecting" | "live" | "reconnecting";

export interface StreamOptions {
  /** The parameters of GET /events. A gap is always heard. */
  filter: { type: Schemas["EventType"][]; tag?: string[]; jid?: string[]; minion?: string[] };
  onEvent: (event: Schemas["Event"]) => void;
  onState: (state: StreamState) => void;
}

const longestPauseMs = 8000;

/** Follows GET /events, resuming after any break, until the returned function is called. */
export function openStream({ filter, onEvent, onState }: StreamOptions): () => void {
  let source: EventSource;
  let timer: ReturnType<typeof setTimeout>;
  let lastId = "";
  let failures = 0;

  const hear = (message: MessageEvent<string>) => {
    lastId = message.lastEventId;
    onEvent(parseExact(message.data) as Schemas["Event"]);
  };
  const connect = () => {
    source = new EventSource(withParams(`${apiBase}/events`, { ...filter, last_event_id: lastId }));
    for (const type of new Set([...filter.type, "gap"])) source.addEventListener(type, hear);
    source.onopen = () => {
      failures = 0;
      onState("live");
    };
    source.onerror = () => {
      onState("reconnecting");
      // A stream also ends with its login, and does not say why.
      void queryClient.invalidateQueries({ queryKey: meKey }, { cancelRefetch: false });
      // The browser resumes a broken connection by itself, and gives up after an error status.
      if (source.readyState === EventSource.CLOSED) {
        timer = setTimeout(connect, Math.min(longestPauseMs, 1000 * 2 ** failures++));
      }
    };
  };

  onState("connecting");
  connect();
  return () => {
    clearTimeout(timer);
    source.close();
  };
}
