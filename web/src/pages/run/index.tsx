import "./run.css";
import { useQuery } from "@tanstack/preact-query";
import { useEffect } from "preact/hooks";
import { accountOf, useMe } from "../../api/session";
import { Page } from "../../components/Page";
import { ErrorState, Loading } from "../../components/States";
import { toast } from "../../components/Toasts";
import { useUrlParams } from "../../lib/location";
import { blankDraft, type Draft, savedDraft, savedDryRun } from "./draft";
import { Form } from "./Form";
import { prefill } from "./prefill";

export default function Run() {
  const me = useMe();
  const [params, setParams] = useUrlParams();
  const user = accountOf(me);
  const saved = savedDraft.useValue();
  const draft = saved?.user === user ? saved.draft : blankDraft(me.can);
  const setDraft = (draft: Draft) => savedDraft.set({ user, draft });

  const link = useQuery({
    queryKey: ["prefill", params.toString()],
    queryFn: () => prefill(params, blankDraft(me.can), me.can),
    enabled: params.size > 0,
  });
  useEffect(() => {
    if (!link.data) return;
    setDraft(link.data.draft);
    savedDryRun.set(undefined);
    if (link.data.caveat) toast(link.data.caveat, "bad");
    setParams(Object.fromEntries([...params.keys()].map((name) => [name, null])));
  }, [link.data]);

  const waiting = link.error ? <ErrorState error={link.error} retry={link.refetch} /> : <Loading />;
  return <Page title="Run">{params.size > 0 ? waiting : <Form draft={draft} onChange={setDraft} />}</Page>;
}
