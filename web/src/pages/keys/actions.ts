import { api, type Schemas } from "../../api/client";

export type Key = Schemas["Key"];
export type Action = "accept" | "reject" | "delete";

/** An action on keys as they were when the user chose it. */
export interface Decision {
  action: Action;
  keys: Key[];
}

/** One id can have several keys. */
export const nameOf = ({ status, fingerprint, id }: Key) => `${status} ${fingerprint} ${id}`;

/** A key that cannot be read can only be deleted, as nothing would tie a decision to it. */
export function actionsOn({ status, fingerprint }: Key, can: Schemas["Permissions"]): Action[] {
  const offered: Record<Action, boolean> = {
    accept: can.accept_keys && status !== "accepted" && fingerprint !== null,
    reject: can.reject_keys && (status === "pending" || status === "accepted") && fingerprint !== null,
    delete: can.delete_keys,
  };
  return (["accept", "reject", "delete"] as const).filter((action) => offered[action]);
}

/** Demands the fingerprint and status that were shown, so that a key which has changed meanwhile is left alone. */
export async function decide(action: Action, key: Key) {
  const path = { id: key.id };
  const fingerprint = key.fingerprint ?? undefined;
  if (action === "delete")
    await api.DELETE("/keys/{id}", { params: { path, query: { fingerprint, status: key.status } } });
  else
    await api.PUT("/keys/{id}", {
      params: { path },
      body: { status: `${action}ed`, fingerprint, from_status: key.status },
    });
}
