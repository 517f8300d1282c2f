import { useLayoutEffect, useRef } from "preact/hooks";
import { meKey, queryClient } from "../api/queries";
import { accountOf, MeContext, useLogin } from "../api/session";
import { ErrorState, Loading } from "../components/States";
import SignIn from "../pages/signin";
import { CurrentPage, usePageCode } from "./CurrentPage";
import { Shell } from "./Shell";

/** Shows the sign-in form in place of the page, under the page's own URL, so that a login leads back to it. */
export function App() {
  const { data: me, error, refetch } = useLogin();
  const code = usePageCode();
  const wasSignedIn = useRef(false);
  if (me) wasSignedIn.current = true;

  // What one user has read is never shown to the next.
  const user = me && accountOf(me);
  useLayoutEffect(() => {
    if (user) return () => queryClient.removeQueries({ predicate: (query) => query.queryKey[0] !== meKey[0] });
  }, [user]);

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
