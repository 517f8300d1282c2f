import { CopyButton } from "../../components/Button";
import { Card } from "../../components/Page";
import { clip } from "../../lib/format";
import type { Preview } from "../../targets/target";
import { curlCommand, saltCommand } from "./commands";
import type { Draft } from "./draft";
import type { Argument } from "./request";

interface Props {
  job: Draft;
  /** It is absent while the form is not whole. */
  args: Argument[] | undefined;
  preview: Preview | undefined;
}

/** The same job for a terminal. */
export function Command({ job, args, preview }: Props) {
  if (!args) return null;
  const salt = saltCommand(job, preview);
  const buttons = (
    <>
      {"command" in salt && (
        <CopyButton small text={salt.command}>
          Copy as salt command
        </CopyButton>
      )}
      <CopyButton small text={() => curlCommand(job, args)}>
        Copy as curl
      </CopyButton>
    </>
  );
  return (
    <Card title="Command" actions={buttons}>
      {"command" in salt ? <pre>{clip(salt.command, 2000)}</pre> : <p class="muted">{salt.reason}</p>}
    </Card>
  );
}
