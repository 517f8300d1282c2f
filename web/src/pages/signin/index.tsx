import "./signin.css";
import { useMutation, useQuery } from "@tanstack/preact-query";
import { useLayoutEffect, useRef } from "preact/hooks";
import { api, body, type Schemas } from "../../api/client";
import { meKey } from "../../api/queries";
import { signIn } from "../../api/session";
import { Brand } from "../../app/Brand";
import { Button } from "../../components/Button";
import { Field } from "../../components/Fields";
import { useTitle } from "../../components/Page";
import { Async, ErrorNotice, Notice } from "../../components/States";
import { serverBase, withParams } from "../../lib/location";

/** Why single sign-on has just failed, which the server puts into the page. */
const ssoError = document.querySelector<HTMLMetaElement>('meta[name="sso-error"]')?.content;

export default function SignIn({ expired }: { expired: boolean }) {
  useTitle("Sign in");
  // Under meKey it outlives the last user's queries, whose removal would empty the form.
  const options = useQuery({ queryKey: [...meKey, "options"], queryFn: () => body(api.GET("/login/options")) });
  const singleSignOn = withParams(`${serverBase}/sso/login`, { return_to: location.pathname + location.search });
  return (
    <main class="centered">
      <div class="signin card">
        <Brand />
        <h1>Sign in</h1>
        {expired && <Notice tone="info">Your login has ended. Sign in to go back to where you were.</Notice>}
        {ssoError && !expired && <Notice tone="bad">{ssoError}</Notice>}
        <Async query={options}>
          {({ eauths, sso }) => (
            <>
              {sso && (
                <a class="button primary" href={singleSignOn}>
                  Sign in with single sign-on
                </a>
              )}
              {sso && eauths.length > 0 && <div class="signin-or">or</div>}
              {eauths.length > 0 && <PasswordForm eauths={eauths} primary={!sso} />}
              {!sso && eauths.length === 0 && (
                <Notice tone="warn">Nobody can sign in, as the master's configuration has no external_auth.</Notice>
              )}
            </>
          )}
        </Async>
      </div>
    </main>
  );
}

function PasswordForm({ eauths, primary }: { eauths: string[]; primary: boolean }) {
  // The password is not kept once the form has gone.
  const login = useMutation({ mutationFn: signIn, gcTime: 0 });
  const username = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => username.current?.focus(), []);
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        login.mutate(Object.fromEntries(new FormData(event.currentTarget)) as Schemas["LoginRequest"]);
      }}
    >
      <Field label="User name">
        <input ref={username} name="username" autocomplete="username" autocapitalize="none" required />
      </Field>
      <Field label="Password">
        <input name="password" type="password" autocomplete="current-password" required />
      </Field>
      {eauths.length > 1 && (
        <Field label="Authenticate with">
          <select name="eauth">
            {eauths.map((eauth) => (
              <option key={eauth}>{eauth}</option>
            ))}
          </select>
        </Field>
      )}
      <ErrorNotice error={login.error} />
      <Button type="submit" kind={primary ? "primary" : undefined} busy={login.isPending}>
        Sign in
      </Button>
    </form>
  );
}
