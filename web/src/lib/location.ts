import { useMemo } from "preact/hooks";
import { navigate, usePathname, useSearch } from "wouter-preact/use-browser-location";

/** The UI's own path, such as /ui. */
export const uiBase = new URL(document.baseURI).pathname.replace(/\/$/, "");
/** The path under which a proxy serves saltgate, or nothing. */
export const serverBase = uiBase.replace(/\/ui$/, "");

/** Parameters of a URL. Those that are empty, false or absent are left out. */
export type Params = Record<string, string | number | boolean | readonly string[] | null | undefined>;

function setParams(search: URLSearchParams, params: Params): string {
  for (const [name, value] of Object.entries(params)) {
    search.delete(name);
    for (const one of [value].flat()) if (one || one === 0) search.append(name, String(one));
  }
  return search.size ? `?${search}` : "";
}

export const withParams = (path: string, params: Params) => path + setParams(new URLSearchParams(), params);

export const jobPath = (jid: string) => `/jobs/${encodeURIComponent(jid)}`;
export const rolloutPath = (id: string) => `/rollouts/${encodeURIComponent(id)}`;
export const minionPath = (id: string) => `/minions/${encodeURIComponent(id)}`;
export const resourcePath = (id: string) => `/resources/${encodeURIComponent(id)}`;

/** Opens a page of the UI. With `replace`, the Back button skips the present one. */
export const go = (path: string, { replace = false } = {}) => navigate(uiBase + path, { replace });

// The router's own useLocation and useSearchParams decode twice, which would change an id or a target that holds a %.

/** The path within the UI, still encoded. */
export const usePath = () => usePathname().slice(uiBase.length) || "/";

const changeParams = (changes: Params, { push = false } = {}) =>
  navigate(location.pathname + setParams(new URLSearchParams(location.search), changes), { replace: !push });

/** The URL's parameters, and a function that changes some of them and keeps the rest. */
export function useUrlParams() {
  const search = useSearch();
  return [useMemo(() => new URLSearchParams(search), [search]), changeParams] as const;
}
