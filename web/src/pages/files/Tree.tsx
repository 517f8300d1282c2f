import { ChevronRight, File, Folder, FolderOpen } from "lucide-preact";
import { Link } from "wouter-preact";
import type { Schemas } from "../../api/client";
import { Button } from "../../components/Button";
import { Card } from "../../components/Page";
import { Async, Empty, Notice } from "../../components/States";
import { type Column, Table } from "../../components/Table";
import { Time, Unknown } from "../../components/Time";
import { bytes, plural } from "../../lib/format";
import { withParams } from "../../lib/location";
import { type Row, type TreeState, useTree } from "./useTree";

interface Place {
  saltenv: string;
  selected: string;
}

export function Tree(place: Place) {
  const tree = useTree(place.saltenv, place.selected);
  const ofFile = (cell: Column<Schemas["File"]>["cell"]) => (row: Row) => "file" in row && cell(row.file);
  const columns: Column<Row>[] = [
    {
      title: "Name",
      cell: (row) => (
        <div class="file-name" style={{ paddingLeft: `${Math.min(row.depth, 8) * 16}px` }}>
          <Name row={row} tree={tree} {...place} />
        </div>
      ),
    },
    { title: "Size", width: 84, right: true, cell: ofFile(sizeOf) },
    { title: "Changed", width: 96, right: true, cell: ofFile(({ time }) => <Time at={time} />) },
    {
      title: "ETag",
      width: 86,
      phoneWidth: 0,
      cell: ofFile(({ etag }) =>
        etag ? (
          <code class="muted" title={etag}>
            {etag.slice(0, 8)}
          </code>
        ) : (
          <Unknown />
        ),
      ),
    },
  ];
  return (
    <Card class="fill file-tree" flush>
      <Async query={tree.root}>
        {({ warnings }) => (
          <>
            {warnings.slice(0, 3).map((warning) => (
              <Notice key={warning} tone="warn">
                {warning}
              </Notice>
            ))}
            <Table
              label="Files"
              columns={columns}
              rows={tree.rows}
              rowKey={({ key }) => key}
              empty={<Empty title="This environment has no files" />}
            />
          </>
        )}
      </Async>
    </Card>
  );
}

export function sizeOf({ type, size }: Schemas["File"]) {
  if (size === null) return <Unknown />;
  return type === "file" ? bytes(size) : <span class="muted">{plural(size, "item")}</span>;
}

function Name({ row, tree, saltenv, selected }: Place & { row: Row; tree: TreeState }) {
  if ("part" in row) {
    if (row.asked)
      return (
        <span class="muted ellipsis" title={row.error?.message}>
          {row.error?.message ?? "Loading…"}
        </span>
      );
    return (
      <Button small onClick={() => tree.open(row.part)}>
        Show more
      </Button>
    );
  }
  const { path, type } = row.file;
  const name = <span class="ellipsis">{path.slice(path.lastIndexOf("/") + 1)}</span>;
  if (type === "file") {
    return (
      <Link href={withParams("/files", { saltenv, path })} title={path} aria-current={path === selected}>
        <File size={15} />
        {name}
      </Link>
    );
  }
  return (
    <button
      type="button"
      title={path}
      aria-expanded={row.open}
      onClick={() => (row.open ? tree.close(path) : tree.open({ path }))}
    >
      <ChevronRight size={12} class="chevron" />
      {row.open ? <FolderOpen size={15} /> : <Folder size={15} />}
      {name}
    </button>
  );
}
