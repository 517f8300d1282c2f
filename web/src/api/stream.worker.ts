// Holds the event streams of all of a browser's windows. Without HTTP/2 a browser opens only six connections to
// a server, so a stream for each window would soon leave none for requests.

export type StreamState = "connecting" | "live" | "reconnecting";

/** What a page asks of the worker. `types` are the events that the stream at `url` sends. */
export type Request = { url: string; account: string; types: string[]; listen: boolean };

/** What the worker tells a page of the stream at `url`: its state, or an event as JSON text. */
export type Message = { url: string; state?: StreamState; event?: string };

type Port = Pick<MessagePort, "postMessage" | "onmessage">;

const longestPauseMs = 8000;

/** One stream, which resumes after any break. */
class Stream {
  readonly listeners = new Set<Port>();
  state: StreamState = "connecting";
  private source?: EventSource;
  private timer?: ReturnType<typeof setTimeout>;
  private lastId = "";
  private failures = 0;

  constructor(readonly request: Request) {
    this.connect();
  }

  private connect() {
    const url = new URL(this.request.url);
    if (this.lastId) url.searchParams.set("last_event_id", this.lastId);
    const source = new EventSource(url);
    this.source = source;
    for (const type of this.request.types) {
      source.addEventListener(type, ({ data, lastEventId }) => {
        this.lastId = lastEventId;
        this.tell({ event: data });
      });
    }
    source.onopen = () => {
      this.failures = 0;
      this.setState("live");
    };
    source.onerror = () => {
      this.setState("reconnecting");
      // The browser resumes a broken connection by itself, and gives up after an error status.
      if (source.readyState === EventSource.CLOSED) {
        this.timer = setTimeout(() => this.connect(), Math.min(longestPauseMs, 1000 * 2 ** this.failures++));
      }
    };
  }

  setState(state: StreamState) {
    this.state = state;
    this.tell({ state });
  }

  private tell(message: Omit<Message, "url">) {
    for (const port of this.listeners) port.postMessage({ url: this.request.url, ...message });
  }

  close() {
    clearTimeout(this.timer);
    this.source?.close();
    streams.delete(this.request.url);
  }
}

const streams = new Map<string, Stream>();

function listen(port: Port, request: Request) {
  // A stream keeps the rights of the login that opened it, and the browser has only one login at a time.
  for (const stream of streams.values()) {
    if (stream.request.account === request.account) continue;
    stream.setState("reconnecting");
    stream.close();
  }
  const stream = streams.get(request.url) ?? new Stream(request);
  streams.set(request.url, stream);
  stream.listeners.add(port);
  port.postMessage({ url: request.url, state: stream.state });
}

function leave(port: Port, { url }: Request) {
  const stream = streams.get(url);
  stream?.listeners.delete(port);
  if (stream?.listeners.size === 0) stream.close();
}

function serve(port: Port) {
  port.onmessage = ({ data }: MessageEvent<Request>) => (data.listen ? listen(port, data) : leave(port, data));
}

// As a shared worker it gets a port for each page. As a page's own worker, it is the port.
addEventListener("connect", (event) => serve((event as MessageEvent).ports[0] as Port));
serve(self as unknown as Port);
