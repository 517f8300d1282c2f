import { useQuery } from "@tanstack/preact-query";
import { Binary, File } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { api, body, type Schemas } from "../../api/client";
import { Async, Empty, Notice } from "../../components/States";
import { useLazy } from "../../editor/useLazy";
import { bytes } from "../../lib/format";

/** How much of a file is fetched. */
const most = 1_000_000;

/** Reads no more than the start of a file, as a backend may ignore a range. */
async function readStart(saltenv: string, path: string, signal: AbortSignal) {
  const stream = await body(
    api.GET("/files/content", { params: { query: { saltenv, path } }, parseAs: "stream", signal }),
  );
  const reader = stream?.getReader();
  const start = new Uint8Array(most + 1);
  let size = 0;
  while (reader && size < start.length) {
    const { value } = await reader.read();
    if (!value) break;
    const part = value.subarray(0, start.length - size);
    start.set(part, size);
    size += part.length;
  }
  await reader?.cancel();
  const content = start.subarray(0, Math.min(size, most));
  return { binary: content.includes(0), cut: size > most, text: new TextDecoder().decode(content) };
}

export function Content({ saltenv, file: { path, etag, time } }: { saltenv: string; file: Schemas["File"] }) {
  const query = useQuery({
    queryKey: ["content", saltenv, path, etag, time],
    queryFn: ({ signal }) => readStart(saltenv, path, signal),
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  return (
    <Async query={query}>
      {({ binary, cut, text }) => {
        if (binary)
          return (
            <Empty icon={Binary} title="This file is not UTF-8 text">
              Download it to see what it holds.
            </Empty>
          );
        if (text === "") return <Empty icon={File} title="This file is empty" />;
        return (
          <>
            {cut && <Notice tone="info">Only the first {bytes(most)} are shown. The download has it all.</Notice>}
            <Viewer path={path} text={text} />
          </>
        );
      }}
    </Async>
  );
}

function Viewer({ path, text }: { path: string; text: string }) {
  const host = useRef<HTMLDivElement>(null);
  const module = useLazy("viewer", () => import("../../editor/viewer"));
  useLayoutEffect(() => {
    const view = host.current && module.data?.createViewer(host.current, path, text);
    return () => view?.destroy();
  }, [module.data, path, text]);
  return <Async query={module}>{() => <div ref={host} class="file-viewer" />}</Async>;
}
