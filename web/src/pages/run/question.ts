import type { Schemas } from "../../api/client";
import type { Preview } from "../../targets/target";
import { readAllReturns } from "../job/queries";
import type { Draft } from "./draft";
import { needsConfirmation, reachOf, sameReach } from "./reach";
import type { Warning } from "./request";

/** A press of a button. Its draft is a copy, so nothing that is typed afterwards can change it. */
export interface Press {
  draft: Draft;
  dry: boolean;
  /** The minions that were on the screen. */
  shown?: Preview;
  /** The question that the user has said yes to. */
  confirmed?: Question;
}

/** A job that waits for the user to confirm it. */
export interface Question extends Pick<Press, "draft" | "dry"> {
  /** It is absent for a job on the master. */
  preview?: Preview;
  /** What the user had been shown, if the minions are no longer those. */
  before?: Preview;
  warnings: Warning[];
  /** The minions that the job would change, and that have not answered its dry run. */
  untried: string[];
}

/** What the server says of the job at the moment of the press. */
interface Findings {
  read: Schemas["Arguments"];
  preview?: Preview;
  untried: string[];
}

export async function untriedAmong(preview: Preview, dryRunJid: string): Promise<string[]> {
  const returns = await readAllReturns(dryRunJid, { values: false });
  const answered = returns.filter(({ status }) => status === "succeeded" || status === "failed");
  const tried = new Set(answered.map(({ minion }) => minion));
  return reachOf(preview).filter((id) => !tried.has(id));
}

/** What has to be asked before the job goes, if anything. A yes covers only what its question showed. */
export function questionFor({ draft, dry, shown, confirmed }: Press, findings: Findings): Question | undefined {
  const { read, preview, untried } = findings;
  const question = { draft, dry, preview, warnings: read.warnings, untried };
  if (preview && !(shown && sameReach(shown, preview))) return { ...question, before: shown };
  if (confirmed) {
    const seen = confirmed.warnings.map(({ message }) => message);
    return read.warnings.every(({ message }) => seen.includes(message)) ? undefined : question;
  }
  const weighty = preview ? needsConfirmation(preview) : !read.read_only && !dry;
  return weighty || read.warnings.length > 0 || untried.length > 0 ? question : undefined;
}
