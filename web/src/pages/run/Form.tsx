import { useMe } from "../../api/session";
import { Segmented } from "../../components/Fields";
import { Card } from "../../components/Page";
import { usePreview } from "../../targets/usePreview";
import { Actions } from "./Actions";
import { ArgumentRows, useArguments } from "./ArgumentRows";
import { Command } from "./Command";
import { Confirmation } from "./Confirmation";
import { DryRun } from "./DryRun";
import { type Draft, isFunctionName, kindsOf, tidy, validWaves } from "./draft";
import { FunctionField, FunctionHelp } from "./Function";
import { Matches } from "./Matches";
import { checkOf } from "./request";
import { TargetSection } from "./TargetSection";
import { useLaunch } from "./useLaunch";
import { WaveOptions } from "./WaveOptions";

const kindTitles = { local: "On minions", runner: "Runner", wheel: "Wheel" };

export function Form({ draft, onChange }: { draft: Draft; onChange: (draft: Draft) => void }) {
  const { can } = useMe();
  const change = (fields: Partial<Draft>) => onChange({ ...draft, ...fields });
  const job = tidy(draft);
  const local = job.kind === "local";
  const matches = usePreview(job);
  const { read, error: argsError } = useArguments(checkOf(job, matches.last));
  const args = read?.items;
  const launch = useLaunch();
  const kinds = kindsOf(can).map((kind) => [kind, kindTitles[kind]] as const);
  const complete = isFunctionName(job.fun) && (!local || !!matches.preview) && (!job.waves || validWaves(job.waves));

  return (
    <>
      <div class="run">
        <Card class="run-form">
          <div class="stack">
            {kinds.length > 1 && (
              <Segmented
                label="Where it runs"
                options={kinds}
                value={draft.kind}
                onChange={(kind) => change({ kind })}
              />
            )}
            {local && <TargetSection target={draft} state={matches} onChange={change} />}
            <FunctionField draft={draft} warnings={read?.warnings ?? []} onChange={(fun) => change({ fun })} />
            <ArgumentRows words={draft.words} read={read} error={argsError} onChange={(words) => change({ words })} />
            {local && (can.run_rollouts || draft.waves) && (
              <WaveOptions waves={draft.waves} onChange={(waves) => change({ waves })} />
            )}
            <Actions
              job={job}
              ready={complete && !!args}
              forbidden={isFunctionName(job.fun) && read?.allowed === false}
              matches={matches}
              launch={launch}
            />
          </div>
        </Card>
        <div class="stack">
          {local && <Matches state={matches} />}
          <FunctionHelp draft={draft} />
          <Command job={job} args={complete ? args : undefined} preview={matches.preview} />
        </div>
      </div>
      {launch.dryRun && <DryRun {...launch.dryRun} job={job} />}
      {launch.question && <Confirmation question={launch.question} launch={launch} />}
    </>
  );
}
