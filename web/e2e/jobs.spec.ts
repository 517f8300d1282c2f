import { readFile } from "node:fs/promises";
import { expect, test, withoutSharedWorker } from "./fixtures";
import { findJobs, runJob } from "./jobs-api";

test("filters are kept in the URL, and the export obeys them", async ({ page }) => {
  await page.goto("jobs");
  await page.getByRole("searchbox", { name: "Metadata" }).fill("ticket=OPS-1182");
  await expect(page.locator("[data-row]")).toHaveCount(2);
  await page.getByRole("button", { name: "Failed" }).click();
  await page.reload();
  await expect(page.getByRole("searchbox", { name: "Metadata" })).toHaveValue("ticket=OPS-1182");
  await expect(page.locator("[data-row]")).toHaveText([/Failed.*state\.apply.*nginx.*web\*/]);

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "CSV" }).click(),
  ]);
  const lines = (await readFile(await download.path(), "utf8")).trim().split("\n");
  expect(lines.slice(1)).toEqual([expect.stringContaining("failed")]);

  await page.getByRole("searchbox", { name: "User" }).fill("nobody%41");
  await expect(page.getByText("No job fits these filters")).toBeVisible();
  await expect(page.getByRole("searchbox", { name: "User" })).toHaveValue("nobody%41");
  await page.getByRole("link", { name: "Clear filters" }).click();
  await expect(page.getByRole("searchbox", { name: "User" })).toBeEmpty();
});

test("a new job appears by itself, and scrolling reaches the oldest with few rows in the page", async ({ page }) => {
  await page.goto("jobs");
  await expect(page.getByText("Live", { exact: true })).toBeVisible();
  await runJob(page, { tgt: "web1", fun: "test.echo", arg: ["fresh"] });
  await expect(page.locator("[data-row]").first()).toContainText(/Succeeded.*test\.echo\s+fresh/);

  const all = await findJobs(page, "limit=1000");
  expect(all.length).toBeGreaterThan(150);
  await expect(async () => {
    await page.getByRole("region", { name: "Jobs table" }).evaluate((table) => table.scrollTo(0, table.scrollHeight));
    await expect(page.locator(`a[href$="${all.at(-1)?.jid}"]`)).toBeInViewport({ timeout: 300 });
  }).toPass({ intervals: [100] });
  expect(await page.locator("[data-row]").count()).toBeLessThan(50);

  // A job that arrives above does not move the rows that are being read.
  const oldest = page.locator(`a[href$="${all.at(-1)?.jid}"]`);
  const place = await oldest.boundingBox();
  await runJob(page, { tgt: "web1", fun: "test.ping" });
  await expect(page.getByRole("table")).toHaveAttribute("aria-rowcount", `${all.length + 2}`);
  await expect.poll(() => oldest.boundingBox()).toEqual(place);
});

test("a bad filter is named, and a failed read can be tried again", async ({ page, allowError }) => {
  allowError(/status of (400|502)/);
  // An open stream would have the list read again by itself.
  await withoutSharedWorker(page);
  await page.route("**/api/v1/events?*", () => {});
  await page.goto("jobs?since=yesterday");
  await expect(page.getByRole("alert")).toContainText("since");
  await page.route("**/api/v1/jobs", (route) => route.fulfill({ status: 502, body: "<h1>Bad Gateway</h1>" }));
  await page.getByRole("button", { name: "Since" }).click();
  await expect(page.getByRole("alert")).toContainText("HTTP 502");
  await page.unroute("**/api/v1/jobs");
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByRole("table")).toBeVisible();
});

test.describe("in another zone", () => {
  test.use({ timezoneId: "Asia/Tokyo" });

  test("From and To are local times", async ({ page }) => {
    await page.goto("jobs");
    const asked = page.waitForRequest(/until=/);
    await page.getByLabel("From").fill("2020-01-02T09:00");
    await page.getByLabel("To", { exact: true }).fill("2020-01-03T09:30");
    const query = new URL((await asked).url()).searchParams;
    expect([query.get("since"), query.get("until")]).toEqual(["2020-01-02T00:00:00.000Z", "2020-01-03T00:30:00.000Z"]);
    await expect(page.getByText("No job fits these filters")).toBeVisible();
    await page.reload();
    await expect(page.getByLabel("From")).toHaveValue("2020-01-02T09:00");
  });
});

test("filters take a pattern, any letter case, a part of a function and stray spaces", async ({ page }) => {
  await page.goto("jobs");
  for (const [name, text] of Object.entries({ Function: "apply ", Minion: "WEB*", User: " Root" })) {
    await page.getByRole("searchbox", { name }).fill(text);
    await expect(page).toHaveURL(new RegExp(`${name.slice(0, 3)}\\w*=`, "i"));
  }
  await expect(page.locator("[data-row]").first()).toHaveText(/state\.apply.*root/);
  await expect(page.locator("[data-row]").filter({ hasNotText: /state\.apply.*root/ })).toHaveCount(0);
});

test("Back returns to the same place in the list", async ({ page }) => {
  await page.goto("jobs");
  const table = page.getByRole("region", { name: "Jobs table" });
  await expect(page.locator("[data-row]").first()).toBeVisible();
  await table.evaluate((element) => element.scrollTo(0, 1800));
  const row = page.locator("[aria-rowindex='60']");
  await expect(row).toBeInViewport();
  const href = await row.getByRole("link").getAttribute("href");
  await row.getByRole("link").click();
  await expect(page.getByText("Job id")).toBeVisible();
  await page.goBack();
  await expect(page.locator(`a[href='${href}']`)).toBeInViewport();
});
