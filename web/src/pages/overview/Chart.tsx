import "uplot/dist/uPlot.min.css";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import type { Schemas } from "../../api/client";
import { theme } from "../../app/theme";
import { Status } from "../../components/Badge";
import { count, timestamp } from "../../lib/format";
import { useMedia } from "../../lib/hooks";
import { go, withParams } from "../../lib/location";
import { bucketMs, chartData, chartOptions, stacked } from "./plot";

type Bucket = Schemas["StatsBucket"];

/** Stacked bars of jobs by outcome. A click on one lists its jobs. */
export function Chart({ buckets }: { buckets: Bucket[] }) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const [pointed, setPointed] = useState<number | null>(null);
  const colours = `${theme.useValue()} ${useMedia("(prefers-color-scheme: dark)")}`;

  // A canvas keeps its colours, so each theme gets a new one.
  useLayoutEffect(() => {
    const element = holder.current as HTMLElement;
    const chart = new uPlot(chartOptions(element, setPointed), chartData(buckets), element);
    const resizing = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height: chart.height }));
    resizing.observe(element);
    plot.current = chart;
    return () => {
      resizing.disconnect();
      chart.destroy();
    };
  }, [colours]);
  useLayoutEffect(() => plot.current?.setData(chartData(buckets)), [buckets]);

  const bucket = pointed === null ? undefined : buckets[pointed];
  const open = ({ start }: Bucket) =>
    go(withParams("/jobs", { since: start, until: new Date(Date.parse(start) + bucketMs(buckets)).toISOString() }));
  return (
    <div class="chart">
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: the totals above lead to the same list */}
      <div ref={holder} role="img" aria-label="Jobs over time, by outcome" onClick={() => bucket && open(bucket)} />
      {bucket && <Tip bucket={bucket} side={(pointed ?? 0) < buckets.length / 2 ? "right" : "left"} />}
    </div>
  );
}

function Tip({ bucket, side }: { bucket: Bucket; side: string }) {
  const present = stacked.filter((status) => bucket.counts[status]);
  return (
    <div class="chart-tip" data-side={side}>
      <strong>From {timestamp(bucket.start).slice(0, -3)}</strong>
      {present.map((status) => (
        <div key={status}>
          <Status status={status} /> {count(bucket.counts[status])}
        </div>
      ))}
      {present.length === 0 && <span class="muted">No jobs</span>}
    </div>
  );
}
