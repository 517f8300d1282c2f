import { useMutation } from "@tanstack/preact-query";
import { Eye, EyeOff } from "lucide-preact";
import { api, body } from "../../api/client";
import { Button } from "../../components/Button";
import { Async, ErrorNotice } from "../../components/States";
import { Time } from "../../components/Time";
import { DataPanel } from "./DataPanel";
import { type MinionProps, useAsked } from "./queries";

export function Pillar({ minion: { id } }: MinionProps) {
  const read = (reveal: boolean, signal?: AbortSignal) =>
    body(api.GET("/minions/{id}/pillar", { params: { path: { id }, query: { reveal } }, signal }));
  const masked = useAsked(["pillar", id], (signal) => read(false, signal));
  // The values are dropped when they are hidden again, or the tab is left.
  const revealed = useMutation({ mutationFn: () => read(true), gcTime: 0 });
  return (
    <Async query={masked}>
      {(pillar) => {
        const { data, cached_at } = revealed.data ?? pillar;
        return (
          <>
            <small>
              {cached_at ? (
                <>
                  As the master compiled it <Time at={cached_at} />.{" "}
                </>
              ) : (
                "As the minion gave it just now. "
              )}
              The audit trail records who reveals its values.
            </small>
            <ErrorNotice error={revealed.error} />
            <DataPanel name="pillar" data={data}>
              {revealed.data ? (
                <Button icon={EyeOff} onClick={revealed.reset}>
                  Hide values
                </Button>
              ) : (
                <Button icon={Eye} busy={revealed.isPending} onClick={() => revealed.mutate()}>
                  Reveal values
                </Button>
              )}
            </DataPanel>
          </>
        );
      }}
    </Async>
  );
}
