// Measures each page on a small and a large demo, and prints Markdown. A wrong page fails the run; a missed aim does not.
import { cpus } from "node:os";
import { type Browser, expect, type Page, test } from "@playwright/test";
import { type Demo, startDemo } from "../e2e/demo";
import { bytesLoaded, cpuClock, quantile, signedIn, takeTurns, timeToUsable, type Usable, verdict } from "./measure";

interface Fleet {
  minions: number;
  demo: Demo;
  page: Page;
  /** The latest highstate of the whole fleet. */
  highstate: string;
  rollout: string;
}

const largeMinions = Number(process.env.MINIONS || 10_000);
const largeJobs = Number(process.env.JOBS || 100_000);
const number = (n: number) => Math.round(n).toLocaleString("en");

async function call(page: Page, path: string, data?: object) {
  const response = await page.request.fetch(`../api/v1${path}`, { method: data ? "POST" : "GET", data, timeout: 0 });
  await expect(response).toBeOK();
  return response.json();
}

async function openFleet(browser: Browser, minions: number, jobs: number): Promise<Fleet> {
  const demo = await startDemo(`--minions=${minions}`, `--jobs=${jobs}`);
  const page = await (await signedIn(browser, demo.url)).newPage();
  await expect.poll(async () => (await call(page, "/stats/history")).current, { timeout: 0 }).toBe(true);
  const failed = await call(page, "/jobs?fun=state.apply&status=failed&minion=cache2&limit=1000");
  const highstate = failed.items.find((job: { tgt: string }) => job.tgt === "*").jid;
  // Its first wave runs, and then it pauses for longer than the benchmark takes.
  const rollout = await call(page, "/rollouts", { tgt: "*", fun: "test.ping", batch_size: 10, pause: 3600 });
  await call(page, "/tokens", { name: "dashboard" });
  return { minions, demo, page, highstate, rollout: rollout.id };
}

const rows = (count: number, text = ""): Usable => ({ selector: "main [data-row]", count, text });
const says = (text: string): Usable => ({ selector: "main", text });

const cases: Record<string, (fleet: Fleet) => [path: string, Usable]> = {
  Overview: ({ minions }) => ["", says(`of ${number(minions)} minions.*Recent failures.*state\\.apply`)],
  Jobs: () => ["jobs", rows(15)],
  "Jobs, filtered": () => ["jobs?status=failed&minion=web2", rows(3, "Failed")],
  "A highstate of the whole fleet": ({ highstate }) => [`jobs/${highstate}`, says("No space left on device")],
  "Run, with the whole fleet matched": ({ minions }) => ["run?tgt=*&fun=test.ping", says(`${number(minions)} minions`)],
  Rollouts: () => ["rollouts", rows(1, "test\\.ping")],
  "A rollout of the whole fleet": ({ rollout }) => [`rollouts/${rollout}`, says("Wave")],
  Minions: () => ["minions", rows(15)],
  "Minions, by target": () => ["minions?tgt=G@role:db and G@env:prod", rows(3, "^db")],
  "A minion": () => ["minions/web2", says("web2\\.\\w+\\.example\\.com")],
  Keys: () => ["keys", rows(2)],
  Files: () => ["files", says("top\\.sls")],
  Events: () => ["events", says("Pause")],
  Tokens: () => ["tokens", rows(1, "dashboard")],
  Audit: () => ["audit", rows(3)],
};

/** Runs in the page: scrolls the results at each frame until its count is the one given, and gives the times between frames. */
function scrollUntil(count: string) {
  return new Promise<{ frames: number[]; deepest: number }>((resolve) => {
    const list = document.querySelector("section[aria-label=Results]") as HTMLElement;
    const head = list.previousElementSibling as HTMLElement;
    const times: number[] = [];
    const frame = (now: number) => {
      times.push(now);
      list.scrollTop += 40;
      if (!head.textContent?.endsWith(count)) return void requestAnimationFrame(frame);
      const deepest = Number([...list.querySelectorAll("li")].at(-1)?.dataset.index);
      resolve({ frames: times.slice(1).map((time, i) => time - (times[i] as number)), deepest });
    };
    requestAnimationFrame(frame);
  });
}

/** The worst case for grouping: each minion gives an answer of its own, a tenth of them in each second. */
async function scrollLiveJob({ demo, page, minions }: Fleet) {
  const digits = [...Array(10).keys()];
  demo.write("srv/pillar/top.sls", `base:\n${digits.map((d) => `  '*${d}': [pause${d}]\n`).join("")}`);
  for (const d of digits) demo.write(`srv/pillar/pause${d}.sls`, `pause: ${d + 2}\n`);
  demo.write("srv/salt/wait.sls", "wait:\n  cmd.run:\n    - name: sleep {{ pillar.pause }}; hostname\n");
  const request = { tgt: "not cache2", tgt_type: "compound", fun: "state.apply", arg: ["wait"], timeout: 300 };
  const { jid } = await call(page, "/jobs", request);
  await page.goto(`jobs/${jid}`);
  await page.getByRole("region", { name: "Results" }).waitFor();
  const cpu = await cpuClock(page);
  const { frames, deepest } = await page.evaluate(scrollUntil, `${number(minions - 1)} distinct results`);
  const cpuMs = (await cpu()) / frames.length;
  await expect(page.getByRole("img", { name: `${number(minions - 1)} succeeded`, exact: true })).toBeVisible();
  const [median, p95, worst] = [0.5, 0.95, 1].map((q) => quantile(frames, q)) as [number, number, number];
  return (
    `A job with ${number(minions - 1)} different answers, scrolled to row ${number(deepest)} as they arrive: ${frames.length} frames, ` +
    `median ${median.toFixed(1)} ms, p95 ${p95.toFixed(1)} ms, worst ${number(worst)} ms, ` +
    `and ${cpuMs.toFixed(1)} ms of the page's CPU time for each. A p95 of at most two frames at 60 Hz: ${verdict(p95 < 34)}.`
  );
}

async function firstLoad(browser: Browser, { demo }: Fleet) {
  const page = await (await signedIn(browser, demo.url)).newPage();
  await page.goto("");
  await page.getByRole("img", { name: "Jobs over time" }).waitFor();
  await page.evaluate(() => document.fonts.ready);
  const bytes = await bytesLoaded(page);
  await page.close();
  return `The first load of the overview is ${number(bytes / 1000)} kB on the wire. Under 150 kB: ${verdict(bytes < 150_000)}.`;
}

let fleets: [Fleet, Fleet];

test.beforeAll(async ({ browser }) => {
  fleets = [await openFleet(browser, 50, 200), await openFleet(browser, largeMinions, largeJobs)];
});

test.afterAll(async () => {
  for (const { page, demo } of fleets) await page.close().then(demo.stop);
});

test("pages at scale", async ({ browser }) => {
  console.log(
    `\n### The web UI at scale\n\nChromium ${browser.version()}, ${cpus().length} cores of ${cpus()[0]?.model}.\n`,
  );
  console.log(
    `| Page | 50 minions | ${number(largeMinions)} minions, ${number(largeJobs)} jobs | Ratio | At most 2× |`,
  );
  console.log("| --- | ---: | ---: | ---: | --- |");
  for (const [name, open] of Object.entries(cases)) {
    const times = await takeTurns(...fleets.map((fleet) => () => timeToUsable(fleet.page, ...open(fleet))));
    const [small, large] = times.map((all) => quantile(all, 0.5)) as [number, number];
    const ratio = large / small;
    console.log(
      `| ${name} | ${number(small)} ms | ${number(large)} ms | ${ratio.toFixed(2)} | ${verdict(ratio <= 2)} |`,
    );
  }
});

test("first load", async ({ browser }) => console.log(`\n${await firstLoad(browser, fleets[0])}`));

test("scrolling a live job", async () => {
  test.setTimeout(10 * 60_000);
  console.log(`\n${await scrollLiveJob(fleets[1])}\n`);
});
