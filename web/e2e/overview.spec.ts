import { expect, test } from "./fixtures";
import { runJob } from "./jobs-api";

test("the overview counts jobs and minions, and each figure leads to its list", async ({ page }) => {
  await page.goto("?last=7d");
  const { total, compliance } = await (await page.request.get("../api/v1/stats/minions")).json();
  const fleet = page.getByRole("region", { name: "Fleet compliance" });
  await expect(fleet).toContainText(`of ${total} minions`);
  await expect(fleet.getByRole("link", { name: "Drifted" })).toHaveText(new RegExp(`\\D${compliance.drifted}$`));
  await expect(fleet.getByRole("link", { name: "Silent" })).toHaveAttribute("href", "/ui/minions?silent=true");

  const incomplete = page.getByRole("link", { name: /^Incomplete \d+$/ });
  const counted = Number(await incomplete.locator("strong").textContent());
  await incomplete.click();
  await expect(page.getByRole("table", { name: "Jobs", exact: true })).toHaveAttribute(
    "aria-rowcount",
    `${counted + 1}`,
  );
});

test("a job shows while it runs, and its bar of the chart lists it", async ({ page }) => {
  await page.goto("");
  await expect(page.getByText("Live", { exact: true })).toBeVisible();
  const jid = await runJob(page, { tgt: "lb1", fun: "test.sleep", arg: [601], wait: false });
  const running = page.getByRole("region", { name: "Running now" });
  await expect(running).toContainText("test.sleep 601");
  await page.request.post(`../api/v1/jobs/${jid}/kill`);
  await expect(running).not.toContainText("test.sleep 601");
  await expect(page.getByRole("table", { name: "Failed jobs" })).toContainText("test.sleep 601");

  const plot = page.locator(".u-over");
  await plot.hover({ position: { x: 200, y: 50 } });
  await expect(page.getByText(/^From \d{4}-/)).toBeVisible();
  await plot.click({ position: { x: 200, y: 50 } });
  const { since = "", until = "" } = Object.fromEntries(new URL(page.url()).searchParams);
  expect(Date.parse(until) - Date.parse(since)).toBe(3_600_000);
  await expect(page.getByLabel("To", { exact: true })).toHaveValue(/T\d\d:\d\d$/);
});
