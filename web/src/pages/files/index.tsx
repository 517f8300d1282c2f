import "./files.css";
import { useQuery } from "@tanstack/preact-query";
import { FileText } from "lucide-preact";
import { api, body } from "../../api/client";
import { FilterInput, Select } from "../../components/Fields";
import { Card, Page } from "../../components/Page";
import { Empty } from "../../components/States";
import { useUrlParams } from "../../lib/location";
import { FilePane } from "./FilePane";
import { Matches } from "./Matches";
import { Tree } from "./Tree";

export default function Files() {
  const [params, setParams] = useUrlParams();
  const environments = useQuery({
    queryKey: ["files", "environments"],
    queryFn: ({ signal }) => body(api.GET("/environments", { signal })),
  });
  const names = environments.data?.items.map(({ saltenv }) => saltenv).filter((name) => name !== "__env__") ?? [];
  const saltenv = params.get("saltenv") ?? (names.includes("base") ? "base" : (names[0] ?? "base"));
  const path = params.get("path") ?? "";
  const search = params.get("search") ?? "";
  const finder = <FilterInput label="Search by name" value={search} onChange={(search) => setParams({ search })} />;
  const chooser = (
    <Select
      label="Environment"
      options={[...new Set([...names, saltenv])].map((name) => [name, name] as const)}
      value={saltenv}
      onChange={(saltenv) => setParams({ saltenv, path: null }, { push: true })}
    />
  );
  return (
    <Page title="Files" beside={chooser} actions={finder} fill>
      <div class="files" data-open={path !== ""}>
        {search.trim() ? (
          <Matches saltenv={saltenv} search={search} />
        ) : (
          <Tree key={saltenv} saltenv={saltenv} selected={path} />
        )}
        {path ? (
          <FilePane
            key={`${saltenv}:${path}`}
            saltenv={saltenv}
            path={path}
            onClose={() => setParams({ path: null }, { push: true })}
          />
        ) : (
          <Card class="fill file-pane" flush>
            <Empty icon={FileText} title="Choose a file">
              These are the files that minions get from the master, after each backend has shadowed the next.
            </Empty>
          </Card>
        )}
      </div>
    </Page>
  );
}
