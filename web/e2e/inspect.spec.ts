import { expect, expectAccessible, test } from "./fixtures";
import { findJobs, runJob } from "./jobs-api";
import { button } from "./run-form";

test("a minion's pillar is masked until it is revealed, which is audited", async ({ page }) => {
  await page.goto("minions/db1?tab=pillar");
  await expect(page.getByText("max_connections:")).toBeVisible();
  await expect(page.getByRole("main")).not.toContainText("correct-horse");
  await button(page, "Reveal values").click();
  await expect(page.getByText("correct-horse")).toBeVisible();
  await button(page, "Hide values").click();
  await expect(page.getByRole("main")).not.toContainText("correct-horse");
  await page.goto("audit?action=pillar_reveal");
  await expect(page.locator("[data-row]")).toHaveText([/admin.*Pillar reveal db1/]);
});

test("a minion shows its mine, its running jobs and its release", async ({ page }) => {
  const jid = await runJob(page, { tgt: "db1", fun: "test.sleep", arg: [600], wait: false });
  await page.goto("minions/db1?tab=mine");
  await expect(page.getByText(/addresses: \["10\./)).toBeVisible();
  await expect(page.getByText(/\d{4}\.\d+, as the master/)).toBeVisible();
  await button(page, "Running").click();
  await expect(page.getByRole("link", { name: "Open the job" })).toHaveAttribute("href", `/ui/jobs/${jid}`);
  await expect(await page.request.post(`../api/v1/jobs/${jid}/kill`)).toBeOK();
  await page.goto("minions/cache2");
  await expect(page.getByText("older than the master's")).toBeVisible();
});

test("schedules and beacons are switched, and an entry is run now", async ({ page }) => {
  for (const [tab, name] of [
    ["schedules", "heartbeat"],
    ["beacons", "load"],
  ]) {
    await page.goto(`minions/db1?tab=${tab}`);
    const entry = page.getByRole("listitem").filter({ hasText: name });
    for (const verb of ["Disable", "Enable"]) {
      await button(page, `${verb} ${name}`).click();
      await button(page, verb).click();
      await expect(entry).toContainText(`${verb}d`);
    }
  }
  await button(page, "Schedules").click();
  await expect(page.getByRole("listitem").filter({ hasText: "nightly" })).toContainText("From pillar");
  await expect(button(page, "Disable nightly")).toBeHidden();
  await button(page, "Run now heartbeat").click();
  await expectAccessible(page);
  await button(page, "Run now").click();
  await expect
    .poll(() => findJobs(page, "minion=db1&fun=test.ping&limit=1"))
    .toMatchObject([{ schedule: "heartbeat" }]);
});

test("the overview names the minions whose highstate is overdue", async ({ page }) => {
  await page.goto("");
  const card = page.getByRole("region", { name: "Highstate overdue" });
  await expect(card.getByRole("link", { name: /Last run/ })).toHaveText([/^cache2/]);
  await card.getByRole("link", { name: "All overdue minions" }).click();
  await expect(page.locator("[data-row]")).toHaveText([/^cache2/]);
});

test.describe("webops", () => {
  test.use({ user: "webops" });

  test("is offered none of it", async ({ page }) => {
    await page.goto("minions/web1?tab=pillar");
    await expect(page.getByRole("group", { name: "Details" }).getByRole("button")).toHaveText([
      "Grains",
      "Last state run",
      "History",
    ]);
  });
});
