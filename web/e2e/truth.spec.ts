import { expect, holdRequest, test } from "./fixtures";
import { findJobs, runJob } from "./jobs-api";
import { button } from "./run-form";

test.describe("webops", () => {
  test.use({ user: "webops" });

  test("is told that highstates are hidden, and not that none is compliant", async ({ page }) => {
    await page.goto("");
    const card = page.getByRole("region", { name: "Fleet compliance" });
    await expect(card).toContainText("You may not see the highstates");
    await expect(card).not.toContainText("%");
  });
});

test("the overview's 24 hours are those of the list", async ({ page }) => {
  await page.goto("");
  const total = page.locator(".totals strong").first();
  await expect(total).toHaveText(String((await findJobs(page, "since=24h&limit=1000")).length));
});

test("the last state run is found behind many that the minion missed", async ({ page }) => {
  const missed = { tgt: "cache2", fun: "state.apply", arg: ["common"], timeout: 0.1 };
  await Promise.all(Array.from({ length: 21 }, () => runJob(page, missed)));
  await page.goto("minions/cache2?tab=states");
  await expect(page.getByRole("link", { name: /^Job of/ })).toBeVisible();
});

test("a dry run that is given by position has its badge", async ({ page }) => {
  await page.goto(`jobs/${await runJob(page, { tgt: "web1", fun: "state.sls", arg: ["common", true] })}`);
  await expect(page.getByRole("status", { name: "Verdict" })).toContainText("dry run");
});

test("the old rows go while a slow read for a new filter is under way", async ({ page }) => {
  await page.goto("jobs");
  await expect(page.locator("[data-row]").first()).toBeVisible();
  const release = await holdRequest(page, "**/api/v1/jobs?*status=failed*");
  await button(page, "Failed").click();
  await expect(page.locator("[data-row]")).toHaveCount(0);
  release();
  await expect(page.locator("[data-row]").first()).toContainText("Failed");
});

test("a job that cannot be read again is no longer said to be running", async ({ page, allowError }) => {
  allowError(/status of 502/);
  const jid = await runJob(page, { tgt: "web1", fun: "test.sleep", arg: [600], wait: false });
  await page.goto(`jobs/${jid}`);
  const verdict = page.getByRole("status", { name: "Verdict" });
  await expect(verdict).toHaveText("Running");
  await page.route(`**/api/v1/jobs/${jid}`, (route) => route.fulfill({ status: 502 }));
  await expect(verdict).toHaveText("Was running");
  await expect(page.getByText("This may be out of date")).toBeVisible();
  await page.unrouteAll();
  await expect(verdict).toHaveText("Running");
  await expect(await page.request.post(`../api/v1/jobs/${jid}/kill`)).toBeOK();
});

test("a failed export says so", async ({ page, allowError }) => {
  allowError(/status of 502/);
  await page.route("**/api/v1/jobs/export?*", (route) => route.fulfill({ status: 502 }));
  await page.goto("jobs");
  await button(page, "CSV").click();
  await expect(page.getByText("jobs.csv was not saved")).toBeVisible();
});
