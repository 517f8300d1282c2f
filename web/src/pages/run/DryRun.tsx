import { useEffect, useRef } from "preact/hooks";
import { Link } from "wouter-preact";
import { Status } from "../../components/Badge";
import { Freshness } from "../../components/Freshness";
import { Async, Notice } from "../../components/States";
import { jobPath } from "../../lib/location";
import { useJob } from "../job/queries";
import { Results } from "../job/Results";
import { asDryRun, type Draft, sameDraft } from "./draft";

/** What the last dry run found, below the form from which it is then applied. */
export function DryRun({ jid, draft, job }: { jid: string; draft: Draft; job: Draft }) {
  const query = useJob(jid);
  const section = useRef<HTMLElement>(null);
  useEffect(() => section.current?.scrollIntoView({ block: "nearest" }), [jid]);
  return (
    <section ref={section} class="run-dry" aria-label="Dry run">
      <div class="row">
        <h2>Dry run</h2>
        <Freshness query={query}>{query.data && <Status status={query.data.status} />}</Freshness>
        <Link href={jobPath(jid)} className="end">
          Open the job
        </Link>
      </div>
      {!sameDraft(draft, asDryRun(job)) && <Notice tone="warn">The form has changed since this dry run.</Notice>}
      <Async query={query}>{(found) => <Results job={found} />}</Async>
    </section>
  );
}
