import createClient from "openapi-fetch";
import { parseExact } from "../lib/json";
import { serverBase } from "../lib/location";
import type { components, paths } from "./schema.gen";

/** The API's types by name, as in Schemas["Job"]. */
export type Schemas = components["schemas"];

/** The start of every URL of the API, for links and streams. */
export const apiBase = `${serverBase}/api/v1`;

/** A request that failed. It has no problem when no answer of saltgate's came, and so may have been carried out. */
export class ApiError extends Error {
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

async function send(request: Request): Promise<Response> {
  const response = await fetch(request).catch((cause) => {
    throw request.signal.aborted ? cause : unanswered(request, "saltgate cannot be reached.");
  });
  if (!response.ok) throw await failure(request, response);
  return response;
}

/** The typed client. A call that fails throws an ApiError. */
export const api = createClient<paths>({ baseUrl: apiBase, fetch: send });

/** The body of a call's answer. */
export async function body<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

/** The body of a call with `parseAs: "text"`, for answers that hold minions' data, whose long integers must stay exact. */
export async function exactBody<T>(call: Promise<{ data?: string }>): Promise<T> {
  return parseExact(await body(call)) as T;
}

/** A value for the header Idempotency-Key. Unlike crypto.randomUUID, it also works on a page without TLS. */
export const newIdempotencyKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
