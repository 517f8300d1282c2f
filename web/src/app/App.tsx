import { useLayoutEffect, useRef } from "preact/hooks";
import { shownAccount } from "../api/client";
import { meKey, queryClient } from "../api/queries";
import { accountOf, announceLogin, MeContext, useLogin } from "../api/session";
import { ErrorState, Loading } from "../components/States";
import { toast } from "../components/Toasts";
import SignIn from "../pages/signin";
import { CurrentPage, usePageCode } from "./CurrentPage";
import { Shell } from "./Shell";

function useAccountChange(account: string | undefined, name: string | undefined) {
  // It is set before the pages render, as their first reads start before this component's effects.
  const before = shownAccount.get();
  if (before !== account) shownAccount.set(account);
  useLayoutEffect(() => {
    if (!account) return;
    if (before && before !== account)
      toast(`Another window has signed in as ${name}, so this one is now theirs too.`, "bad");
    else announceLogin();
    // What one user has read is never shown to the next.
    return () => queryClient.removeQueries({ predicate: (query) => query.queryKey[0] !== meKey[0] });
  }, [account]);
}

/** Shows the sign-in form in place of the page, under the page's own URL, so that a login leads back to it. */
export function App() {
  const { data: me, error, refetch } = useLogin();
  const code = usePageCode();
  const wasSignedIn = useRef(false);
  if (me) wasSignedIn.current = true;

  const user = me ? accountOf(me) : undefined;
  useAccountChange(user, me?.user);

  if (me === null) return <SignIn expired={wasSignedIn.current} />;
  if (!me) return <main class="centered">{error ? <ErrorState error={error} retry={refetch} /> : <Loading />}</main>;
  return (
    <MeContext.Provider key={user} value={me}>
      <Shell>
        <CurrentPage {...code} />
      </Shell>
    </MeContext.Provider>
  );
}
