import { Button } from "../../components/Button";
import { Notice } from "../../components/States";
import { clip } from "../../lib/format";
import type { Warning } from "./request";

/** Whether a warning is about the function's name. The others without a word are about a missing argument. */
export const isAboutName = ({ word, code }: Warning) => word === null && code !== "missing_argument";

/** Says what looks mistyped, and offers each fix. */
export function Warnings({ warnings, onFix }: { warnings: Warning[]; onFix: (fix: string[]) => void }) {
  return warnings.map(({ message, fix }) => (
    <Notice key={message} tone="warn">
      {message}
      {fix.length > 0 && (
        <div class="notice-action">
          <Button small onClick={() => onFix(fix)}>
            {fix.length > 1 ? (
              `Split into ${fix.length} rows`
            ) : (
              <>
                Change to <code>{clip(fix.join(), 60)}</code>
              </>
            )}
          </Button>
        </div>
      )}
    </Notice>
  ));
}
