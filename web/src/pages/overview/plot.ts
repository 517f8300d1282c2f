import uPlot from "uplot";
import type { Schemas } from "../../api/client";
import { toneOf } from "../../components/Badge";

type Bucket = Schemas["StatsBucket"];

/** The statuses from the bottom of a bar to its top. Failures sit on the axis, where they are easiest to compare. */
export const stacked = ["failed", "killed", "incomplete", "unknown", "succeeded", "running"] as const;

export const bucketMs = (buckets: Bucket[]) =>
  Date.parse(buckets[1]?.start ?? "") - Date.parse(buckets[0]?.start ?? "");

/** Each series holds the sum up to its status, and the tallest is drawn first. */
export function chartData(buckets: Bucket[]): uPlot.AlignedData {
  const half = bucketMs(buckets) / 2;
  const upTo = (last: number) =>
    buckets.map(({ counts }) => stacked.slice(0, last + 1).reduce((sum, status) => sum + counts[status], 0));
  return [buckets.map(({ start }) => Date.parse(start) + half), ...stacked.map((_, i) => upTo(i)).reverse()];
}

/** A canvas cannot read a CSS variable, so an element is asked what it comes to. */
function colour(element: HTMLElement, token: string): string {
  element.style.color = `var(--${token})`;
  return getComputedStyle(element).color;
}

const day = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });
const hour = new Intl.DateTimeFormat("en-GB", { timeStyle: "short" });
const wholeSteps = [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap((power) => [power, 2 * power, 5 * power]);

export function chartOptions(element: HTMLElement, onPoint: (index: number | null) => void): uPlot.Options {
  const axis = { stroke: colour(element, "muted"), font: "11px Inter, system-ui, sans-serif", ticks: { show: false } };
  const bars = uPlot.paths.bars?.({ size: [0.72, 48] });
  const series = stacked.map((status) => ({
    fill: colour(element, `${toneOf(status)}-fill`),
    width: 0,
    paths: bars,
    points: { show: false },
  }));
  return {
    width: element.clientWidth,
    height: 222,
    ms: 1,
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    hooks: { setCursor: [(chart) => onPoint(chart.cursor.idx ?? null)] },
    scales: {
      x: {
        range(chart, min, max) {
          const half = (max - min) / (chart.data[0].length - 1) / 2;
          return [min - half, max + half];
        },
      },
      y: { range: (_chart, _min, max) => [0, Math.max(4, max * 1.05)] },
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: 70,
        grid: { show: false },
        values: (_chart, times) => times.map((time) => (new Date(time).getHours() ? hour : day).format(time)),
      },
      { ...axis, size: 44, incrs: wholeSteps, grid: { stroke: colour(element, "line"), width: 1 } },
    ],
    series: [{}, ...series.reverse()],
  };
}
