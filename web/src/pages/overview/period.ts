export const periods = [
  { name: "24h", title: "24 hours", interval: "hour", bucketMs: 3_600_000, buckets: 24 },
  { name: "7d", title: "7 days", interval: "hour", bucketMs: 3_600_000, buckets: 7 * 24 },
  { name: "30d", title: "30 days", interval: "day", bucketMs: 86_400_000, buckets: 30 },
] as const;

export type Period = (typeof periods)[number];

export const periodOf = (name: string | null): Period => periods.find((period) => period.name === name) ?? periods[0];
