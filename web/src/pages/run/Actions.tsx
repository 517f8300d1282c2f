import { FlaskConical, Layers, Play } from "lucide-preact";
import { Button, isFirstClick } from "../../components/Button";
import { Doubts } from "../../components/Doubts";
import { ErrorNotice } from "../../components/States";
import type { PreviewState } from "../../targets/usePreview";
import { applies, type Draft, hasDryRun } from "./draft";
import { reachText } from "./Matches";
import { reachesAny } from "./reach";
import type { Launch } from "./useLaunch";

interface Props {
  job: Draft;
  /** The form is whole, and what the page shows of it is current. */
  ready: boolean;
  /** The user's rights do not cover the function. */
  forbidden: boolean;
  matches: PreviewState;
  launch: Launch;
}

export function Actions({ job, ready, forbidden, matches: { preview }, launch }: Props) {
  const { pending, error, dryRun } = launch;
  const reaches = preview && reachesAny(preview);
  const disabled = !ready || !!pending || (job.kind === "local" && !reaches);
  const tried = dryRun && applies(job, dryRun.draft);
  const [verb, preposition] = job.waves ? ["Roll out", "to"] : [tried ? "Apply" : "Run", "on"];
  const where = job.kind === "local" ? reaches && reachText(preview) : "the master";
  if (forbidden) {
    return (
      <p class="run-actions muted" role="status">
        Your account may not run <code>{job.fun}</code>.
      </p>
    );
  }
  return (
    <>
      <ErrorNotice error={error} />
      <Doubts />
      <div class="row run-actions">
        {hasDryRun(job) && (
          <Button
            icon={FlaskConical}
            busy={pending?.dry}
            disabled={disabled}
            onClick={(event) => isFirstClick(event) && launch.start({ draft: job, dry: true, shown: preview })}
          >
            Dry run
          </Button>
        )}
        <Button
          kind="primary"
          icon={job.waves ? Layers : Play}
          busy={pending && !pending.dry}
          disabled={disabled}
          onClick={(event) => isFirstClick(event) && launch.start({ draft: job, dry: false, shown: preview })}
        >
          {where ? `${verb} ${preposition} ${where}` : verb}
        </Button>
      </div>
    </>
  );
}
