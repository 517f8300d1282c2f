import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { type Demo, startDemo } from "./demo";

export { expect };

interface Fixtures {
  /** Who is signed in before the test starts. With null nobody is. */
  user: "admin" | "webops" | "viewer" | null;
  /** Lets the console hold errors that fit, such as /status of 400/ for a request that the test means to fail. */
  allowError: (pattern: RegExp) => void;
}

/** Fails on any serious or critical finding of axe. It runs after each test; call it too while a dialog is open. */
export async function expectAccessible(page: Page) {
  const { violations } = await new AxeBuilder({ page })
    .options({ resultTypes: ["violations"] })
    .setLegacyMode()
    .analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))).toEqual(
    [],
  );
}

/**
 * A test whose `page` is signed in, and takes paths within the UI, as in page.goto("jobs"). Its `page.request` has the
 * same login. It fails on a console error, an uncaught exception, a breach of the content security policy or axe's findings.
 */
export const test = base.extend<Fixtures, { demo: Demo }>({
  demo: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const demo = await startDemo();
      await use(demo);
      await demo.stop();
    },
    { scope: "worker", timeout: 300_000 },
  ],
  baseURL: ({ demo }, use) => use(`${demo.url}/ui/`),
  user: ["admin", { option: true }],
  allowError: [
    async ({ page, user }, use, info) => {
      const errors: string[] = [];
      // Asking is the only way to learn that there is no login.
      const allowed = user ? [] : [/status of 401.*\/api\/v1\/me$/];
      page.on("console", (line) => line.type() === "error" && errors.push(`${line.text()} ${line.location().url}`));
      page.on("pageerror", (error) => errors.push(String(error.stack ?? error)));
      await page.addInitScript(() =>
        addEventListener("securitypolicyviolation", (breach) => console.error(`CSP: ${breach.violatedDirective}`)),
      );
      if (user) {
        const login = await page.request.post("../api/v1/session", { data: { username: user, password: user } });
        await expect(login).toBeOK();
      }
      await use((pattern) => allowed.push(pattern));
      expect(errors.filter((error) => !allowed.some((pattern) => pattern.test(error)))).toEqual([]);
      if (info.status === "passed" && page.url().includes("/ui/")) await expectAccessible(page);
    },
    { auto: true },
  ],
});

/** The same against the lab that a Go test has started. */
export const labTest = test.extend({ baseURL: `${process.env.SALTGATE_LAB}/ui/` });

/** Holds back the next request to a URL until the returned function is called. */
export async function holdRequest(page: Page, url: string): Promise<() => void> {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route(url, (route) => released.then(() => route.continue()), { times: 1 });
  return release;
}

/** Has the page open its own event stream, as a browser without shared workers does. A route cannot reach into one. */
export async function withoutSharedWorker(page: Page) {
  await page.addInitScript(() => Reflect.deleteProperty(window, "SharedWorker"));
}
