import { useMutation } from "@tanstack/preact-query";
import { useEffect, useRef, useState } from "preact/hooks";
import { api, body, type Schemas } from "../../api/client";
import { queryClient } from "../../api/queries";
import { useMe } from "../../api/session";
import { Button, CopyButton, isFirstClick } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Checkbox, Field } from "../../components/Fields";
import { ErrorNotice, Notice } from "../../components/States";
import { toast } from "../../components/Toasts";

const lifetimes = [7, 30, 90, 365];
const day = 86_400_000;

/** Revokes a token that was made after its dialog had been closed, as nobody has its secret. */
async function withdraw({ id, name }: Schemas["NewToken"]) {
  await api.DELETE("/tokens/{id}", { params: { path: { id } } }).then(
    () => toast(`The token ${name} had been made already, and is revoked.`),
    (error: Error) => toast(`The token ${name} had been made already. Revoke it: ${error.message}`, "bad"),
  );
}

export function NewToken({ onClose }: { onClose: () => void }) {
  const { can } = useMe();
  const [write, setWrite] = useState(false);
  const closed = useRef(false);
  useEffect(
    () => () => {
      closed.current = true;
    },
    [],
  );
  // A second Enter can come before the button is disabled.
  const underWay = useRef(false);
  const create = useMutation({
    mutationFn: (request: Schemas["TokenRequest"]) => body(api.POST("/tokens", { body: request })),
    onSuccess: (token) => (closed.current ? withdraw(token) : undefined),
    onError: () => {
      underWay.current = false;
    },
    onSettled: () => void queryClient.invalidateQueries({ queryKey: ["tokens"] }),
    // The secret is not kept once the dialog has gone.
    gcTime: 0,
  });
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    if (underWay.current) return;
    underWay.current = true;
    const form = new FormData(event.currentTarget as HTMLFormElement);
    const expires_at = new Date(Date.now() + Number(form.get("days")) * day).toISOString();
    create.mutate({ name: String(form.get("name")).trim(), expires_at, write });
  };
  if (create.data) return <Secret token={create.data} onClose={onClose} />;
  return (
    <Dialog title="New token" onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        <Field label="Name">
          <input name="name" placeholder="What it is for, such as grafana" autocomplete="off" autofocus required />
        </Field>
        <Field label="Expires in">
          <select name="days">
            {lifetimes.map((days) => (
              <option key={days} value={days} selected={days === 90}>
                {days} days
              </option>
            ))}
          </select>
        </Field>
        {can.create_write_tokens ? (
          <Checkbox label="Let it run jobs as me" value={write} onChange={setWrite} />
        ) : (
          <small>It reads what you may read, and runs no job.</small>
        )}
        <ErrorNotice error={create.error} />
        <div class="row end">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" kind="primary" busy={create.isPending}>
            Create
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

/** A second Enter lands in the token's field, and a second click on Copy, so neither closes the secret unseen. */
function Secret({ token: { name, token }, onClose }: { token: Schemas["NewToken"]; onClose: () => void }) {
  return (
    <Dialog title={`The token ${name}`} onClose={onClose}>
      <div class="stack">
        <Notice tone="warn">Copy it now. saltgate does not keep it, and cannot show it again.</Notice>
        <Field label="Token" hint="Send it in the header Authorization: Bearer TOKEN.">
          <input class="mono" readOnly autofocus value={token} onFocus={(event) => event.currentTarget.select()} />
        </Field>
        <div class="row end">
          <Button onClick={(event) => isFirstClick(event) && onClose()}>Done</Button>
          <CopyButton kind="primary" text={token}>
            Copy
          </CopyButton>
        </div>
      </div>
    </Dialog>
  );
}
