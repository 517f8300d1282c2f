import { api, body, newIdempotencyKey, problemOf } from "../../api/client";
import { toast } from "../../components/Toasts";
import type { Preview } from "../../targets/target";
import type { Draft } from "./draft";
import { fenced } from "./reach";
import { type Argument, bodyOf } from "./request";

/** A job that is ready to be sent. It is a copy, so nothing that is typed afterwards can change it. */
export interface Plan {
  draft: Draft;
  args: Argument[];
  /** Whom it reaches. Only a local job has it. */
  preview?: Preview;
  dry: boolean;
}

/** The job may have started, although no answer said so. */
export class UnknownOutcome extends Error {}

/**
 * The idempotency key of each draft that has been sent, and of which it is not known that it has started.
 * Sending that draft again finds the first job, and starts no second.
 */
const openKeys = new Map<string, string>();

/** Lets a draft be sent as a new job, once the user has looked for the first. */
export const giveUpOn = (draft: Draft) => openKeys.delete(JSON.stringify(draft));

function leavesDoubt(error: unknown): boolean {
  const code = problemOf(error)?.code;
  return code === undefined || ["outcome_unknown", "conflict", "internal"].includes(code);
}

/** Sends a plan once, and gives the id of its job or rollout. */
export async function send({ draft, args, preview }: Plan): Promise<string> {
  const text = bodyOf(draft, args, preview && fenced(draft, preview));
  const name = JSON.stringify(draft);
  const earlier = openKeys.get(name);
  const key = earlier ?? newIdempotencyKey();
  openKeys.set(name, key);
  const request = {
    params: { header: { "Idempotency-Key": key } },
    body: JSON.parse(text),
    bodySerializer: () => text,
  };
  try {
    const id = draft.waves
      ? (await body(api.POST("/rollouts", request))).id
      : (await body(api.POST("/jobs", request))).jid;
    openKeys.delete(name);
    if (earlier) toast("If the earlier attempt had started, this is that one, and nothing new was sent.");
    return id;
  } catch (error) {
    if (leavesDoubt(error)) throw new UnknownOutcome((error as Error).message);
    if (!earlier) openKeys.delete(name);
    throw error;
  }
}
