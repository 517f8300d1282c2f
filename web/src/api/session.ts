import { useQuery } from "@tanstack/preact-query";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { api, body, problemOf, type Schemas } from "./client";
import { meKey, queryClient } from "./queries";

async function readMe(): Promise<Schemas["Me"] | null> {
  try {
    return await body(api.GET("/me"));
  } catch (error) {
    if (problemOf(error)?.code === "unauthenticated") return null;
    throw error;
  }
}

/** The present login, which is null when there is none. Rights can change, so it is read again now and then. */
export const useLogin = () =>
  useQuery({
    queryKey: meKey,
    queryFn: readMe,
    refetchInterval: (query) => query.state.data !== null && (query.state.error ? 3000 : 60_000),
    refetchOnWindowFocus: true,
  });

export const MeContext = createContext<Schemas["Me"] | null>(null);

/** The user who is signed in. Pages are only shown to one. */
export const useMe = () => useContext(MeContext) as Schemas["Me"];

/** Tells one user from another, also of the same name under another eauth. */
export const accountOf = ({ eauth, user }: Schemas["Me"]) => `${eauth}:${user}`;

/** Tells the browser's other windows that the cookie has changed, as they share it. */
const logins = new BroadcastChannel("saltgate.login");
logins.onmessage = () => void queryClient.invalidateQueries({ queryKey: meKey });

export const announceLogin = () => logins.postMessage(null);

export async function signIn(credentials: Schemas["LoginRequest"]) {
  queryClient.setQueryData(meKey, await body(api.POST("/session", { body: credentials })));
}

export async function signOut() {
  await api.POST("/logout");
  announceLogin();
  location.assign(document.baseURI);
}
