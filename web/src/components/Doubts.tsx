import { Link } from "wouter-preact";
import { forget, useDoubts } from "../api/once";
import { useMe } from "../api/session";
import { withParams } from "../lib/location";
import { Button } from "./Button";
import { Notice } from "./States";
import { Time } from "./Time";

/** Warns of each job that may have started without an answer saying so, or only of the one with that subject. */
export function Doubts({ subject }: { subject?: string }) {
  const { user } = useMe();
  return useDoubts()
    .filter((attempt) => subject === undefined || attempt.subject === subject)
    .map((attempt) => (
      <Notice key={attempt.key} tone="warn">
        <strong>{attempt.subject} may have started.</strong>
        <p>
          It was sent at <Time at={attempt.sentAt} exact />. Sending the same again from this tab is safe: it starts
          only if the first did not. To send a different one, first look among{" "}
          <Link href={withParams("/jobs", { user })}>your jobs</Link>.
        </p>
        <div class="notice-action">
          <Button small onClick={() => forget(attempt)}>
            I have checked: forget that attempt
          </Button>
        </div>
      </Notice>
    ));
}
