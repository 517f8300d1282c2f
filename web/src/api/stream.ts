import { parseExact } from "../lib/exact";
import { withParams } from "../lib/location";
import { apiBase, type Schemas, shownAccount } from "./client";
import { meKey, queryClient } from "./queries";
import type { Message, Request, StreamState } from "./stream.worker";
import workerUrl from "./stream.worker?worker&url";

export type { StreamState };

interface StreamOptions {
  /** A gap is always heard. Each other set of types costs the browser a connection, so keep to a few fixed ones. */
  types: Schemas["EventType"][];
  /** It also gets the length of the event's text. */
  onEvent: (event: Schemas["Event"], size: number) => void;
  onState: (state: StreamState) => void;
}

declare const trustedTypes: { createPolicy<Rules>(name: string, rules: Rules): Rules } | undefined;

function startWorker(): Pick<MessagePort, "postMessage" | "onmessage"> {
  const rules = { createScriptURL: (_: string) => workerUrl };
  // The page's security policy takes a script's URL only from a policy of Trusted Types.
  const url = (
    typeof trustedTypes === "undefined" ? rules : trustedTypes.createPolicy("worker", rules)
  ).createScriptURL("");
  const options = { type: "module" } as const;
  // Some phones' browsers have no shared workers. They also show only one window.
  return typeof SharedWorker === "undefined"
    ? (new Worker(url, options) as never)
    : new SharedWorker(url, options).port;
}

const worker = startWorker();

/** This page's streams, by URL. */
const open = new Map<string, StreamOptions & { request: Request }>();

worker.onmessage = ({ data: { url, state, event } }: MessageEvent<Message>) => {
  const stream = open.get(url);
  if (event) stream?.onEvent(parseExact(event) as Schemas["Event"], event.length);
  if (state) stream?.onState(state);
  // A stream also ends with its login, and does not say why.
  if (state === "reconnecting") void queryClient.invalidateQueries({ queryKey: meKey }, { cancelRefetch: false });
};

function listenToAll(listen: boolean) {
  for (const { request } of open.values()) worker.postMessage({ ...request, listen });
}

// The worker cannot tell by itself that a page has gone.
addEventListener("pagehide", () => listenToAll(false));
addEventListener("pageshow", ({ persisted }) => persisted && listenToAll(true));

/** Follows GET /events until the returned function is called. A page can follow each set of types once. */
export function openStream(options: StreamOptions): () => void {
  const url = new URL(withParams(`${apiBase}/events`, { type: options.types }), location.href).href;
  const request = { url, account: shownAccount.get() ?? "", types: [...options.types, "gap"], listen: true };
  const stream = { ...options, request };
  open.set(url, stream);
  options.onState("connecting");
  worker.postMessage(request);
  return () => {
    if (open.get(url) !== stream) return;
    open.delete(url);
    worker.postMessage({ ...request, listen: false });
  };
}
