/** A period's name is also its length, as the API reads it. */
export const periods = [
  { name: "24h", title: "24 hours", interval: "hour" },
  { name: "7d", title: "7 days", interval: "hour" },
  { name: "30d", title: "30 days", interval: "day" },
] as const;

export type Period = (typeof periods)[number];

export const periodOf = (name: string | null): Period => periods.find((period) => period.name === name) ?? periods[0];
