import createClient from "openapi-fetch";
import { parseExact } from "../lib/exact";
import { serverBase } from "../lib/location";
import { createStore } from "../lib/store";
import type { components, paths } from "./schema.gen";

/** The API's types by name, as in Schemas["Job"]. */
export type Schemas = components["schemas"];

/** The start of every URL of the API, for links and streams. */
export const apiBase = `${serverBase}/api/v1`;

/** A request that failed. It has no problem when no answer of saltgate's came, and so may have been carried out. */
class ApiError extends Error {
  constructor(
    message: string,
    readonly problem?: Schemas["Problem"],
  ) {
    super(message);
  }
}

export const problemOf = (error: unknown) => (error instanceof ApiError ? error.problem : undefined);

const unanswered = ({ method }: Request, text: string) =>
  new ApiError(method === "GET" ? text : `${text} The request may have been carried out all the same.`);

async function failure(request: Request, response: Response): Promise<ApiError> {
  if (!response.headers.get("Content-Type")?.includes("problem+json")) {
    return unanswered(request, `The server answered with HTTP ${response.status}.`);
  }
  const problem: Schemas["Problem"] = await response.json();
  return new ApiError(problem.detail, problem);
}

/** The user whom this window shows. Another window can change the cookie's, so each request names this one. */
export const shownAccount = createStore<string | undefined>(undefined);

async function send(request: Request): Promise<Response> {
  const account = shownAccount.get();
  const asksWho = new URL(request.url).pathname === `${apiBase}/me`;
  if (account && !asksWho) request.headers.set("Saltgate-Account", encodeURIComponent(account));
  const response = await fetch(request).catch((cause) => {
    throw request.signal.aborted ? cause : unanswered(request, "saltgate cannot be reached.");
  });
  if (!response.ok) throw await failure(request, response);
  return response;
}

const client = createClient<paths>({ baseUrl: apiBase, fetch: send });

/** Any read may hold Salt's data, which the client's own JSON.parse would change. */
async function getExact(path: "/me", init?: { parseAs?: "stream" | "blob" }) {
  if (init?.parseAs) return client.GET(path, init);
  const { data, response } = await client.GET(path, { ...init, parseAs: "text" });
  return { data: data && parseExact(data), response };
}

/** The typed client. A call that fails throws an ApiError. */
export const api = { ...client, GET: getExact as typeof client.GET };

/** The body of a call's answer. */
export async function body<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}
