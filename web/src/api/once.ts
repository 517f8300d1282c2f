import { toast } from "../components/Toasts";
import { createStore } from "../lib/store";
import { problemOf } from "./client";
import { accountOf, useMe } from "./session";

/** A request that may have started a job. Sent again under its key, it finds that job and starts no second. */
export interface Attempt {
  account: string;
  /**
   * What was asked for, such as "The job cmd.run". It is stored, so it holds nothing of the arguments or the target,
   * and no hash of them either, against which a password could be guessed. The server tells two such jobs apart.
   */
  subject: string;
  key: string;
  sentAt: string;
  /** Its answer is still awaited. */
  underWay?: boolean;
}

type Request = Pick<Attempt, "account" | "subject">;

const storageKey = "saltgate.attempts";
/** How long the server remembers a key. */
const keyLifeMs = 7 * 86_400_000;

function load(): Attempt[] {
  const stored: Attempt[] = JSON.parse(sessionStorage.getItem(storageKey) ?? "[]");
  return stored.map((attempt) => ({ ...attempt, underWay: false }));
}

const attempts = createStore(load());
// The Back button can restore this page as it was left, without the attempts of the pages that came after it.
addEventListener("pageshow", ({ persisted }) => persisted && attempts.set(load()));

const isRemembered = ({ sentAt }: Attempt) => Date.now() - Date.parse(sentAt) < keyLifeMs;
const same = (a: Request, b: Request) => a.account === b.account && a.subject === b.subject;

function record(request: Request, attempt?: Attempt) {
  const all = [...attempts.get().filter((other) => !same(other, request)), ...(attempt ? [attempt] : [])];
  sessionStorage.setItem(storageKey, JSON.stringify(all));
  attempts.set(all);
}

/** Drops an attempt's key, so that the next such request is a new job. */
export const forget = (request: Request) => record(request);

/** Unlike crypto.randomUUID, this also works on a page without TLS. */
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

function leavesDoubt(error: unknown): boolean {
  const code = problemOf(error)?.code;
  return code === undefined || code === "outcome_unknown" || code === "unavailable" || code === "internal";
}

type Post<T> = (header: { "Idempotency-Key": string }) => Promise<T>;

/** The key is stored before the request leaves, and stays, also over a reload, until an answer says what became of it. */
async function sendOnce<T>(request: Request, post: Post<T>): Promise<T> {
  const earlier = attempts.get().find((attempt) => same(attempt, request) && isRemembered(attempt));
  const attempt = earlier ?? { ...request, key: newKey(), sentAt: new Date().toISOString() };
  record(request, { ...attempt, underWay: true });
  try {
    const answer = await post({ "Idempotency-Key": attempt.key });
    forget(request);
    if (earlier) toast("If the earlier attempt had started, this is that one, and nothing new was sent.");
    return answer;
  } catch (error) {
    // The refusal of a repeat says nothing of the first attempt.
    record(request, earlier || leavesDoubt(error) ? { ...attempt, underWay: false } : undefined);
    throw error;
  }
}

/** Gives a function that makes a request which starts a job, so that asking again cannot start it twice. */
export function useSendOnce() {
  const account = accountOf(useMe());
  return <T>(subject: string, post: Post<T>) => sendOnce({ account, subject }, post);
}

/** The user's attempts from this tab of which it is not known whether they started a job. */
export function useDoubts(): Attempt[] {
  const account = accountOf(useMe());
  return attempts.useValue().filter((one) => one.account === account && !one.underWay && isRemembered(one));
}
