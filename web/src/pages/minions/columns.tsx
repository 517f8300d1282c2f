import type { Schemas } from "../../api/client";
import { Status } from "../../components/Badge";
import { Id } from "../../components/Id";
import type { Column } from "../../components/Table";
import { Time, Unknown } from "../../components/Time";
import { clip, count, plural } from "../../lib/format";
import { inline, isCollection } from "../../lib/json";

type Minion = Schemas["Minion"];

function Grain({ of: { grains }, name }: { of: Minion; name: string }) {
  if (!isCollection(grains) || !Object.hasOwn(grains, name)) return <Unknown />;
  const value = (grains as Record<string, unknown>)[name];
  const text = clip(Array.isArray(value) ? value.slice(0, 50).map(inline).join(", ") : inline(value), 300);
  return <span title={text}>{text}</span>;
}

export const LastSeen = ({ silent_since, last_seen }: Minion) =>
  silent_since ? (
    <Status status="silent">
      {last_seen ? (
        <span>
          Silent, <Time at={last_seen} />
        </span>
      ) : (
        "Silent"
      )}
    </Status>
  ) : (
    <Time at={last_seen} />
  );

export const columnsFor = (grains: string[]): Column<Minion>[] => [
  {
    title: "Minion",
    link: true,
    cell: ({ id, resource_count }) => (
      <>
        <span class="fun" title={id}>
          <Id id={id} />
        </span>
        {resource_count && (
          <small title={`It manages ${plural(resource_count, "resource")}`}> +{count(resource_count)}</small>
        )}
      </>
    ),
  },
  {
    title: "Highstate",
    width: 112,
    phoneWidth: 100,
    cell: ({ last_highstate }) => (last_highstate ? <Status status={last_highstate.status} /> : <Unknown />),
  },
  // It comes before the grains, however many are chosen, as it holds the mark of a silent minion.
  { title: "Last seen", width: 156, phoneWidth: 138, cell: (minion) => <LastSeen {...minion} /> },
  ...grains.map((name) => ({
    title: name,
    phoneWidth: 0,
    cell: (minion: Minion) => <Grain of={minion} name={name} />,
  })),
];
