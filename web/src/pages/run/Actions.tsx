import { FlaskConical, Layers, Play } from "lucide-preact";
import { Button } from "../../components/Button";
import { Doubts } from "../../components/Doubts";
import { ErrorNotice } from "../../components/States";
import type { PreviewState } from "../../targets/usePreview";
import { asDryRun, type Draft, hasDryRun, sameDraft } from "./draft";
import { reachText } from "./Matches";
import { reachesAny } from "./reach";
import { isFirstClick, type Launch } from "./useLaunch";

interface Props {
  job: Draft;
  /** The form is whole, and what the page shows of it is current. */
  ready: boolean;
  matches: PreviewState;
  launch: Launch;
}

export function Actions({ job, ready, matches: { preview }, launch }: Props) {
  const { pending, error, dryRun } = launch;
  const reaches = preview && reachesAny(preview);
  const disabled = !ready || !!pending || (job.kind === "local" && !reaches);
  const tried = dryRun && sameDraft(dryRun.draft, asDryRun(job)) && !job.words.some((word) => word.startsWith("test="));
  const [verb, preposition] = job.waves ? ["Roll out", "to"] : [tried ? "Apply" : "Run", "on"];
  const where = job.kind === "local" ? reaches && reachText(preview) : "the master";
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
            onClick={(event) =>
              isFirstClick(event) && launch.start({ draft: asDryRun(job), dry: true, shown: preview })
            }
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
