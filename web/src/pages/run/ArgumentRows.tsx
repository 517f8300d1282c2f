import { useQuery } from "@tanstack/preact-query";
import { X } from "lucide-preact";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { ErrorNotice } from "../../components/States";
import { clip } from "../../lib/format";
import { useDebounced } from "../../lib/hooks";
import { type Argument, readArguments } from "./request";

/** How Salt reads the words. `args` is absent until that is known for the present ones. */
export function useArguments(words: string[]) {
  const text = JSON.stringify(words);
  const settled = useDebounced(text, 150) === text;
  const { data, error } = useQuery({
    queryKey: ["arguments", text],
    queryFn: ({ signal }) => readArguments(words, signal),
    enabled: settled,
    gcTime: 0,
    staleTime: Number.POSITIVE_INFINITY,
  });
  return { args: data, error };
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
  /** Has an item for each word that is not empty. */
  args: Argument[] | undefined;
  error: Error | null;
  onChange: (words: string[]) => void;
}

/** One argument to a row, so that none needs a shell's quotes. There is always an empty row at the end. */
export function ArgumentRows({ words, args, error, onChange }: Props) {
  const rows = words.at(-1) === "" ? words : [...words, ""];
  let read = 0;
  return (
    <div class="field">
      <span>Arguments</span>
      {rows.map((word, i) => {
        const arg = word === "" ? undefined : args?.[read++];
        return (
          <div key={i} class="run-argument">
            <textarea
              class="mono"
              aria-label={`Argument ${i + 1}`}
              placeholder={i === 0 ? "value, or name=value" : "Another argument"}
              rows={Math.min(12, word.split("\n").length)}
              spellcheck={false}
              autocapitalize="none"
              autocorrect="off"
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
        );
      })}
      <small>One in each row, without a shell's quotes. Values are read as YAML, as by the salt command.</small>
      <ErrorNotice error={error} />
    </div>
  );
}
