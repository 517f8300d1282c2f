import { Compass, Lock } from "lucide-preact";
import type { ComponentType } from "preact";
import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { matchRoute, useRouter } from "wouter-preact";
import { useMe } from "../api/session";
import { LinkButton } from "../components/Button";
import { Page } from "../components/Page";
import { Empty, ErrorState, Loading } from "../components/States";
import { usePath } from "../lib/location";
import { loaderOf, type PageEntry, type PageProps, pages } from "./pages";

type Code = ComponentType<PageProps> | Error;

const loaded = new Map<PageEntry, Code>();

/** Fetches a page's code, unless it is here. */
export async function loadPage(page: PageEntry) {
  const gone = new Error("This page could not be loaded. saltgate may be unreachable, or may have been upgraded.");
  loaded.set(page, (await loaderOf(page)?.().catch(() => undefined)) ?? gone);
}

/** Finds the page of the present URL and fetches its code. That need not wait for the login to be checked. */
export function usePageCode() {
  const path = usePath();
  const { parser } = useRouter();
  const [, setLoads] = useState(0);
  const matches = pages.map((page) => ({ page, params: matchRoute(parser, page.path, path)[1] }));
  const { page, params } = matches.find((match) => match.params) ?? {};
  useEffect(() => {
    if (page) void loadPage(page).then(() => setLoads((loads) => loads + 1));
  }, [page]);
  return { path, page, id: (params as Partial<PageProps> | undefined)?.id ?? "", code: page && loaded.get(page) };
}

export function CurrentPage({ path, page, id, code }: ReturnType<typeof usePageCode>) {
  const { can } = useMe();
  if (!page) {
    return (
      <Page title="Not found">
        <Empty
          icon={Compass}
          title="There is no such page"
          action={<LinkButton href="/">Go to the overview</LinkButton>}
        />
      </Page>
    );
  }
  if (page.allowed?.(can) === false) {
    return (
      <Page title="Not permitted">
        <Empty icon={Lock} title="Your account may not use this page">
          Rights come from external_auth in the master's configuration.
        </Empty>
      </Page>
    );
  }
  return code ? <Guarded key={path} code={code} encodedId={id} /> : <Loading />;
}

/** Keeps a page's failure from taking the navigation with it. */
function Guarded({ code, encodedId }: { code: Code; encodedId: string }) {
  const [thrown] = useErrorBoundary((error) => console.error(error));
  if (thrown || code instanceof Error) {
    return (
      <Page title="Something went wrong">
        <ErrorState error={thrown ?? code} retry={() => location.reload()} />
      </Page>
    );
  }
  return <Decoded code={code} encodedId={encodedId} />;
}

/** Decoding throws at a broken escape, and a boundary catches only what its children throw. */
function Decoded({ code: Component, encodedId }: { code: ComponentType<PageProps>; encodedId: string }) {
  return <Component id={decodeURIComponent(encodedId)} />;
}
