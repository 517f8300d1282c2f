import { queryOptions, useQuery } from "@tanstack/preact-query";
import { api, body } from "../../api/client";
import { queryClient } from "../../api/queries";
import { Card } from "../../components/Page";
import { Async } from "../../components/States";
import { Text } from "../../components/Text";
import { LineField } from "../../editor/LineField";
import { clip } from "../../lib/format";
import { useDebounced } from "../../lib/hooks";
import { type Draft, isFunctionName } from "./draft";
import type { Warning } from "./request";
import { isAboutName, Warnings } from "./Warnings";

const functions = (kind: Draft["kind"], prefix: string) =>
  queryOptions({
    queryKey: ["functions", kind, prefix],
    queryFn: () => body(api.GET("/functions", { params: { query: { kind, prefix } } })),
    staleTime: 300_000,
  });

/** A docstring without the indentation of its source. */
const dedent = (doc: string) => doc.replace(/^ {4}/gm, "").trim();

async function suggest(kind: Draft["kind"], before: string) {
  const { items } = await queryClient.fetchQuery(functions(kind, before));
  const options = items.map(({ name, doc }) => ({
    label: name,
    detail: clip(dedent(doc ?? "").split("\n")[0] ?? "", 70),
  }));
  return { replaces: before, options };
}

interface FieldProps {
  draft: Draft;
  warnings: Warning[];
  onChange: (fun: string) => void;
}

export function FunctionField({ draft, warnings, onChange }: FieldProps) {
  const malformed = /[^\w.-]/.test(draft.fun);
  const message = "Give one function's name, such as cmd.run. Its arguments go below.";
  const doubts = warnings.filter((warning) => isAboutName(warning) && (!malformed || warning.fix.length > 0));
  return (
    <div class="field">
      <span>Function</span>
      <LineField
        label="Function"
        placeholder="module.function"
        value={draft.fun}
        onChange={onChange}
        suggest={(before) => suggest(draft.kind, before)}
        marks={malformed ? [{ from: 0, to: draft.fun.length, severity: "error", message }] : []}
      />
      {malformed && <small role="alert">{message}</small>}
      <Warnings warnings={doubts} onFix={(fix) => onChange(fix.join())} />
    </div>
  );
}

export function FunctionHelp({ draft }: { draft: Draft }) {
  const name = useDebounced(draft.fun);
  const query = useQuery({ ...functions(draft.kind, name), enabled: isFunctionName(name) });
  const found = query.data?.items.find((fun) => fun.name === name);
  const stillTyping = !found && query.data?.items.length;
  if (!isFunctionName(name) || stillTyping) return null;
  return (
    <Card title="Help">
      <Async query={query}>
        {() =>
          found ? (
            // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
            <div class="stack run-scroll" tabIndex={0}>
              <code>
                <strong>{name}</strong>
                {found.signature}
              </code>
              <Text text={dedent(found.doc ?? "") || "It has no help."} />
            </div>
          ) : (
            <p class="muted">
              <code>{name}</code> is not among the functions that you may run
              {draft.kind === "local" && " on the minion that was asked. Other minions may have it"}.
            </p>
          )
        }
      </Async>
    </Card>
  );
}
