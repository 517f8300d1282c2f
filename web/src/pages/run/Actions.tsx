import { FlaskConical, Layers, Play } from "lucide-preact";
import { Link } from "wouter-preact";
import { useMe } from "../../api/session";
import { Button } from "../../components/Button";
import { ErrorNotice, Notice } from "../../components/States";
import { withParams } from "../../lib/location";
import type { PreviewState } from "../../targets/usePreview";
import { asDryRun, type Draft, hasDryRun, sameDraft } from "./draft";
import { reachText } from "./Matches";
import { reachesAny } from "./reach";
import { giveUpOn, UnknownOutcome } from "./send";
import { isFirstClick, type Launch } from "./useLaunch";

interface Props {
  job: Draft;
  /** The form is whole, and what the page shows of it is current. */
  ready: boolean;
  matches: PreviewState;
  launch: Launch;
}

export function Actions({ job, ready, matches: { preview }, launch }: Props) {
  const { pending, failure, dryRun } = launch;
  const reaches = preview && reachesAny(preview);
  const disabled = !ready || !!pending || (job.kind === "local" && !reaches);
  const tried = dryRun && sameDraft(dryRun.draft, asDryRun(job)) && !job.words.some((word) => word.startsWith("test="));
  const [verb, preposition] = job.waves ? ["Roll out", "to"] : [tried ? "Apply" : "Run", "on"];
  const where = job.kind === "local" ? reaches && reachText(preview) : "the master";
  return (
    <>
      {failure && <Failure {...failure} launch={launch} />}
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

function Failure({ error, draft, launch }: { error: Error; draft: Draft; launch: Launch }) {
  const { user } = useMe();
  if (!(error instanceof UnknownOutcome)) return <ErrorNotice error={error} />;
  const giveUp = () => {
    giveUpOn(draft);
    launch.dismiss();
  };
  return (
    <Notice tone="bad">
      <strong>The job may have started.</strong> {error.message}
      <p>
        Sending it again unchanged from this tab is safe: it starts only if the first did not. You can also look among{" "}
        <Link href={draft.waves ? "/rollouts" : withParams("/jobs", { user })}>
          your {draft.waves ? "rollouts" : "jobs"}
        </Link>
        .
      </p>
      <div class="target-fix">
        <Button small onClick={giveUp}>
          I have checked: treat it as a new job
        </Button>
      </div>
    </Notice>
  );
}
