import { useQuery } from "@tanstack/preact-query";
import { FileX, Lock, X } from "lucide-preact";
import { api, body, type Schemas } from "../../api/client";
import { useMe } from "../../api/session";
import { Button, CopyButton } from "../../components/Button";
import { DownloadButton } from "../../components/Download";
import { Card, Facts } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { Time, Unknown } from "../../components/Time";
import { bytes } from "../../lib/format";
import { Content } from "./Content";

/** The file of that path, or null for a directory. */
async function describe(saltenv: string, path: string, signal: AbortSignal) {
  const { items } = await body(api.GET("/files", { params: { query: { saltenv, path, limit: 1 } }, signal }));
  return items.find((file) => file.path === path && file.type === "file") ?? null;
}

export function FilePane({ saltenv, path, onClose }: { saltenv: string; path: string; onClose: () => void }) {
  const { can } = useMe();
  const query = useQuery({
    queryKey: ["files", "one", saltenv, path],
    queryFn: ({ signal }) => describe(saltenv, path, signal),
  });
  const readContent = () => body(api.GET("/files/content", { params: { query: { saltenv, path } }, parseAs: "blob" }));
  return (
    <Card class="fill file-pane" flush>
      <div class="card-head">
        <h2 class="ellipsis">{path}</h2>
        <CopyButton small kind="quiet" title="Copy the salt:// URL" text={`salt://${path}`} />
        {can.read_files && query.data && query.data.served !== false && (
          <DownloadButton small fileName={path.slice(path.lastIndexOf("/") + 1)} read={readContent}>
            Download
          </DownloadButton>
        )}
        <Button small kind="quiet" icon={X} title="Close the file" onClick={onClose} />
      </div>
      <Async query={query}>
        {(file) =>
          file ? <Details saltenv={saltenv} file={file} /> : <Empty icon={FileX} title="This is a directory" />
        }
      </Async>
    </Card>
  );
}

function Details({ saltenv, file }: { saltenv: string; file: Schemas["File"] }) {
  const { can } = useMe();
  const facts = {
    Size: file.size === null ? <Unknown /> : bytes(file.size),
    Changed: <Time at={file.time} exact />,
    Backend: file.backend,
    ETag: file.etag && (
      <>
        <code title={file.etag}>{file.etag.slice(0, 16)}…</code>
        <CopyButton small kind="quiet" title="Copy the ETag" text={file.etag} />
      </>
    ),
  };
  const absent =
    file.served === false ? (
      <Empty icon={FileX} title="Salt lists this name and cannot serve it" />
    ) : (
      !can.read_files && <Empty icon={Lock} title="You may list files, and not read them" />
    );
  return (
    <>
      <Facts facts={facts} />
      {absent || <Content saltenv={saltenv} file={file} />}
    </>
  );
}
