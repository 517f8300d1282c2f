import { useEffect, useRef, useState } from "preact/hooks";
import type { Schemas } from "../../api/client";
import { openStream, type StreamOptions, type StreamState } from "../../api/stream";

export interface Heard {
  key: string;
  event: Schemas["Event"];
  size: number;
}

/** What the page keeps. Older events are dropped, and counted. */
const kept = { events: 2000, characters: 20_000_000 };

const renderEveryMs = 250;

function newest(events: Heard[]): Heard[] {
  let size = 0;
  return events.slice(0, kept.events).filter((heard, i) => {
    size += heard.size;
    return i === 0 || size <= kept.characters;
  });
}

/** Follows the events that pass a filter, newest first. While paused it goes on listening, and shows nothing new. */
export function useTail(filter: StreamOptions["filter"], paused: boolean) {
  const [state, setState] = useState<StreamState>("connecting");
  const [tail, setTail] = useState({ events: [] as Heard[], total: 0 });
  const [shown, setShown] = useState(tail);
  const serial = useRef(0);
  const clear = () => {
    setTail({ events: [], total: 0 });
    setShown({ events: [], total: 0 });
  };

  useEffect(() => {
    clear();
    let arrived: Heard[] = [];
    const flush = () => {
      const batch = arrived.reverse();
      arrived = [];
      if (batch.length)
        setTail(({ events, total }) => ({ events: newest(batch.concat(events)), total: total + batch.length }));
    };
    const onEvent = (event: Schemas["Event"]) => {
      arrived.push({ key: String(serial.current++), event, size: JSON.stringify(event).length });
      // A hidden tab's timers can be a minute apart.
      if (arrived.length >= kept.events) flush();
    };
    const close = openStream({ filter, onEvent, onState: setState });
    const timer = setInterval(flush, renderEveryMs);
    return () => {
      close();
      clearInterval(timer);
    };
  }, [JSON.stringify(filter)]);
  useEffect(() => {
    if (!paused) setShown(tail);
  }, [paused, tail]);

  return { state, events: shown.events, total: shown.total, held: paused ? tail.total - shown.total : 0, clear };
}
