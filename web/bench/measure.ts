import { type Browser, type BrowserContext, expect, type Page, type Request } from "@playwright/test";

/** What a page shows once it is of use: so many elements that fit the selector, whose text fits the pattern. */
export interface Usable {
  selector: string;
  text?: string;
  count?: number;
}

/** Runs in the page from its start, and notes the first frame in which it is usable and nothing is still loading. */
function watch({ selector, text = "", count = 1 }: Usable) {
  const pattern = new RegExp(text);
  const look = () => {
    const found = [...document.querySelectorAll(selector)].filter((element) => pattern.test(element.textContent ?? ""));
    if (found.length >= count && !document.querySelector("[aria-label=Loading]")) performance.mark("usable");
    else requestAnimationFrame(look);
  };
  requestAnimationFrame(look);
}

/** Follows the page's calls for data that have no answer yet. */
function openCalls(page: Page) {
  const calls = new Set<Request>();
  page.on("request", (request) => request.resourceType() === "fetch" && calls.add(request));
  page.on("response", (response) => calls.delete(response.request()));
  page.on("requestfailed", (request) => calls.delete(request));
  return calls;
}

/** The milliseconds from asking for a page until it shows the right data. */
export async function timeToUsable(page: Page, url: string, usable: Usable): Promise<number> {
  await page.goto("about:blank");
  const watching = await page.addInitScript(watch, usable);
  const calls = openCalls(page);
  await page.goto(url, { waitUntil: "commit" });
  const mark = () => page.evaluate(() => performance.getEntriesByName("usable")[0]?.startTime);
  await expect.poll(mark, { message: `${url} shows ${JSON.stringify(usable)}`, intervals: [400] }).toBeDefined();
  const ms = (await mark()) as number;
  await watching.dispose();
  // A call that was left unanswered would still be worked on, and slow the next turn.
  await expect.poll(() => calls.size, { message: `${url} has its answers` }).toBe(0);
  for (const event of ["request", "response", "requestfailed"]) page.removeAllListeners(event);
  await page.goto("about:blank");
  return ms;
}

const rounds = 5;

/** Times several sides in turn, after one round that fills the browser's cache and is not counted. */
export async function takeTurns(...sides: (() => Promise<number>)[]): Promise<number[][]> {
  const times = sides.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [i, side] of sides.entries()) times[i]?.push(await side());
  }
  return times.map((all) => all.slice(1));
}

export const quantile = (values: number[], q: number) =>
  values.toSorted((a, b) => a - b)[Math.round(q * (values.length - 1))] ?? Number.NaN;

/** A browser's window with an empty cache, signed in to a saltgate as admin. */
export async function signedIn(browser: Browser, url: string): Promise<BrowserContext> {
  const context = await browser.newContext({ baseURL: `${url}/ui/` });
  const data = { username: "admin", password: "admin" };
  await expect(await context.request.post("../api/v1/session", { data })).toBeOK();
  return context;
}

/** The bytes that the page has fetched, with their headers, leaving out its calls for data. */
export const bytesLoaded = (page: Page) =>
  page.evaluate(() =>
    [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")]
      .map((entry) => entry as PerformanceResourceTiming)
      .filter(({ initiatorType }) => initiatorType !== "fetch")
      .reduce((sum, { transferSize }) => sum + transferSize, 0),
  );

export const verdict = (met: boolean) => (met ? "met" : "**missed**");

/** Gives a function that tells how many milliseconds of CPU time the page's main thread has used since. */
export async function cpuClock(page: Page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  return async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? Number.NaN);
  };
}
