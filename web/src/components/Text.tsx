import { useState } from "preact/hooks";
import { count } from "../lib/format";
import { Button } from "./Button";
import { DownloadButton } from "./Download";

/** How much of a long text is added at a time. A browser needs seconds to lay out megabytes. */
const step = { characters: 20_000, lines: 200 };

function endOfStep(text: string, start: number): number {
  const lines = text.slice(start, start + step.characters).split("\n", step.lines);
  return Math.min(text.length, start + lines.join("\n").length + 1);
}

const isDiff = (text: string) => /^(--- .*\n\+\+\+ .*\n)?@@ -\d/.test(text.slice(0, 1000));

const diffKinds: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

function diffLines(text: string) {
  // Salt leaves the names of the two files empty, and such a head says nothing.
  const lines = text.replace(/^--- \n\+\+\+ \n|\n$/g, "").split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  return lines.map((line, i) => (
    <span key={i} class={`diff-line ${i < firstHunk ? "hunk" : (diffKinds[line.charAt(0)] ?? "")}`}>
      {`${line}\n`}
    </span>
  ));
}

/** Text of any length, with its line breaks. A unified diff is coloured, and a long text is shown a part at a time. */
export function Text({ text, fileName = "output.txt" }: { text: string; fileName?: string }) {
  const [steps, setSteps] = useState(1);
  let end = 0;
  for (let i = 0; i < steps; i++) end = endOfStep(text, end);
  const shown = text.slice(0, end);
  return (
    <div class="text">
      {isDiff(shown) ? <pre class="diff">{diffLines(shown)}</pre> : <pre>{shown}</pre>}
      {end < text.length && (
        <div class="row text-rest">
          <span class="muted">
            {count(end)} of {count(text.length)} characters
          </span>
          <Button small onClick={() => setSteps(steps * 2)}>
            Show more
          </Button>
          <DownloadButton small fileName={fileName} read={() => text}>
            Download
          </DownloadButton>
        </div>
      )}
    </div>
  );
}
