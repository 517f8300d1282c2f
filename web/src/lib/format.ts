const numbers = new Intl.NumberFormat("en");

export const count = (n: number) => numbers.format(n);

/** Such as "1 minion" and "2,000 minions". */
export const plural = (n: number, noun: string, many = `${noun}s`) => `${count(n)} ${n === 1 ? noun : many}`;

/** Turns a name of the API, such as no_response, into a label. */
export const label = (name: string) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

export const clip = (text: string, most: number) => (text.length > most ? `${text.slice(0, most)}…` : text);

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

export function bytes(size: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(size, 1)) / 3));
  return power ? `${(size / 1000 ** power).toFixed(1)} ${" kMGT"[power]}B` : `${size} B`;
}

/** A time in the browser's zone, as 2027-01-02 15:04:05. */
export const timestamp = (time: string | number) => localTimes.format(new Date(time));

// Swedish is the locale that writes ISO 8601 with a space.
const localTimes = new Intl.DateTimeFormat("sv-SE", { dateStyle: "short", timeStyle: "medium" });

const units = [
  [86_400_000, "d"],
  [3_600_000, "h"],
  [60_000, "min"],
] as const;

/** Such as "5 min ago" and "in 3 d". */
export function relative(time: string, now: number): string {
  const ms = now - Date.parse(time);
  const unit = units.find(([size]) => Math.abs(ms) >= size);
  if (!unit) return "just now";
  const amount = `${Math.floor(Math.abs(ms) / unit[0])} ${unit[1]}`;
  return ms > 0 ? `${amount} ago` : `in ${amount}`;
}
