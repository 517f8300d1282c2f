import { useQuery } from "@tanstack/preact-query";
import { X } from "lucide-preact";
import { Fragment } from "preact";
import type { Schemas } from "../../api/client";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { ErrorNotice } from "../../components/States";
import { clip } from "../../lib/format";
import { useDebounced } from "../../lib/hooks";
import { type Argument, readArguments } from "./request";
import { Warnings } from "./Warnings";

/** How Salt reads the words, and what looks mistyped. `read` is absent until that is known for the present ones. */
export function useArguments(request: Schemas["ArgumentsRequest"]) {
  const text = JSON.stringify([request.kind, request.fun, request.words]);
  const settled = useDebounced(text, 150) === text;
  const { data, error } = useQuery({
    queryKey: ["arguments", text, request.minion],
    queryFn: ({ signal }) => readArguments(request, signal),
    enabled: settled,
    gcTime: 0,
    staleTime: Number.POSITIVE_INFINITY,
    // Another minion changes nothing of how the words are read.
    placeholderData: (earlier, query) => (query?.queryKey[1] === text ? earlier : undefined),
    refetchInterval: (query) => query.state.data?.complete === false && query.state.dataUpdateCount < 5 && 2000,
  });
  return { read: data, error };
}

const typeNames: Record<string, string> = {
  '"': "text",
  "[": "list",
  "{": "map",
  t: "boolean",
  f: "boolean",
  n: "None",
};

/** Says what a word becomes, and gives the value too where Salt makes another of it, as of 0755 or 1.10. */
function Reading({ word, keyword, json }: Argument & { word: string }) {
  const typed = keyword === null ? word : word.slice(keyword.length + 1);
  const type = typeNames[json.charAt(0)] ?? "number";
  const differs = type === "text" ? JSON.parse(json) !== typed : type === "number" && json !== typed;
  return (
    <Badge tone={type === "number" && differs ? "warn" : "neutral"}>
      {keyword !== null && "keyword, "}
      {type}
      {differs && ` ${clip(json, 16)}`}
    </Badge>
  );
}

interface Props {
  words: string[];
  /** It is about the words that are not empty. */
  read: Schemas["Arguments"] | undefined;
  error: Error | null;
  onChange: (words: string[]) => void;
}

/** One argument to a row, so that none needs a shell's quotes. There is always an empty row at the end. */
export function ArgumentRows({ words, read, error, onChange }: Props) {
  const rows = words.at(-1) === "" ? words : [...words, ""];
  const warnings = read?.warnings ?? [];
  let filled = 0;
  return (
    <div class="field">
      <span>Arguments</span>
      {rows.map((word, i) => {
        const index = word === "" ? -1 : filled++;
        const arg = read?.items[index];
        const doubts = warnings.filter((warning) => warning.word === index);
        return (
          <Fragment key={i}>
            <div class="run-argument">
              <textarea
                class="mono"
                aria-label={`Argument ${i + 1}`}
                placeholder={i === 0 ? "value, or name=value" : "Another argument"}
                rows={Math.min(12, word.split("\n").length)}
                spellcheck={false}
                autocapitalize="none"
                autocorrect="off"
                aria-invalid={doubts.length > 0}
                value={word}
                onInput={(event) => onChange(rows.with(i, event.currentTarget.value))}
              />
              {arg && <Reading word={word} {...arg} />}
              {i < rows.length - 1 && (
                <Button
                  small
                  kind="quiet"
                  icon={X}
                  title={`Remove argument ${i + 1}`}
                  onClick={() => onChange(rows.toSpliced(i, 1))}
                />
              )}
            </div>
            <Warnings warnings={doubts} onFix={(fix) => onChange(rows.toSpliced(i, 1, ...fix))} />
          </Fragment>
        );
      })}
      <Warnings warnings={warnings.filter(({ code }) => code === "missing_argument")} onFix={onChange} />
      <small>One in each row, without a shell's quotes. Values are read as YAML, as by the salt command.</small>
      <ErrorNotice error={error} />
    </div>
  );
}
