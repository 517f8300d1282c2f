import { expect, test } from "./fixtures";
import { findJobs, runJob } from "./jobs-api";
import { button, openRun } from "./run-form";

const asWebops = { data: { username: "webops", password: "webops" } };

test("a window never acts as another user than the one it shows", async ({ page, allowError }) => {
  allowError(/status of 401/);
  await openRun(page, { tgt: "web1", fun: "test.echo" }, ["as whom"]);
  // The page reads everything once more soon after its stream opens, and would find out by itself.
  await page.waitForResponse(/targets\/preview/);
  await page.waitForResponse(/targets\/preview/);
  await expect(button(page, "Run on 1 minion")).toBeEnabled();
  await expect(await page.request.post("../api/v1/session", asWebops)).toBeOK();
  await button(page, "Run on 1 minion").click();
  await expect(page.getByText("Another window has signed in as webops")).toBeVisible();
  await expect(page.getByRole("navigation", { name: "Main" })).toContainText("webops");
  expect((await findJobs(page, "fun=test.echo")).map(({ arg }) => arg)).not.toContainEqual(["as whom"]);
});

test("a window follows a login in another at once", async ({ page, context, allowError }) => {
  allowError(/status of 401/);
  await page.goto("jobs");
  await expect(page.getByRole("navigation", { name: "Main" })).toContainText("admin");
  const other = await context.newPage();
  await expect(await other.request.post("../api/v1/session", asWebops)).toBeOK();
  await other.goto("jobs");
  await expect(page.getByRole("navigation", { name: "Main" })).toContainText("webops", { timeout: 10_000 });
});

test("eight windows of events all hear a job, and can still sign out", async ({ page, context, allowError }) => {
  allowError(/status of 401/);
  const windows = [page, ...(await Promise.all(Array.from({ length: 7 }, () => context.newPage())))];
  for (const [i, window] of windows.entries()) {
    await window.goto(i % 2 ? "events?kind=raw" : `events?minion=lb${1 + i / 2}`);
    await expect(window.getByRole("main").getByText("Live", { exact: true })).toBeVisible();
  }
  await runJob(page, { tgt: "lb*", fun: "test.ping" });
  for (const window of windows) await expect(window.locator("[data-row]").first()).toBeVisible();
  await button(page, "Sign out").click();
  for (const window of windows) await expect(window.getByLabel("Password")).toBeVisible();
});
