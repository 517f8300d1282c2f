import { expect, expectAccessible, test } from "./fixtures";
import { runJob } from "./jobs-api";
import { button, openRun, shownJob, watchSends } from "./run-form";

test("resources are listed, and lead to their minion and back", async ({ page }) => {
  const rows = page.locator("[data-row]");
  await page.goto("resources");
  await expect(rows).toHaveText([/^pdu1pdulb1/, /^switch1switchlb1/, /^switch2switchlb1/]);
  await page.getByLabel("Find a resource").fill("PDU");
  await expect(rows).toHaveCount(1);
  await page.getByRole("link", { name: "pdu1" }).click();
  await expect(page.locator(".value")).toContainText("PX-24");
  await expectAccessible(page);

  await page.getByRole("link", { name: "lb1" }).click();
  await button(page, "Resources").click();
  await expect(rows).toHaveCount(3);
  await page.goto("minions?tgt=lb1");
  await expect(rows.getByTitle("It manages 3 resources")).toHaveText("+3");
});

test("a job's preview, confirmation and returns name the resources that it reaches", async ({ page }) => {
  const sent = watchSends(page);
  await openRun(page, { tgt: "*", tgt_type: "glob", fun: "test.ping" });
  await button(page, /^Run on \d+ minions and 3 resources$/).click();
  await expect(page.getByRole("dialog").getByLabel("Matching resources")).toHaveText("pdu1switch1switch2");
  await button(page, "Cancel").click();

  await openRun(page, { tgt: "lb[1]", tgt_type: "glob", fun: "test.ping" });
  await button(page, "Run on 1 minion and 3 resources").click();
  await shownJob(page);
  expect(sent.map(({ body }) => body.tgt)).toEqual(["lb1,pdu1,switch1,switch2"]);
  await expect(page.getByText("4 succeeded")).toBeVisible();
  await page.getByRole("link", { name: "switch1 (resource of lb1)" }).click();
  await button(page, "History").click();
  await expect(page.getByRole("row", { name: "test.ping" }).first()).toBeVisible();
  await page.getByRole("link", { name: "Run a job" }).click();
  await expect(button(page, "Run on 1 resource")).toBeVisible();
  await expect(page.getByRole("region", { name: "Matches" }).getByRole("status")).toHaveText("1 resource");
});

test("a link that takes a resource for a minion leads to the resource", async ({ page, allowError }) => {
  allowError(/status of 404/);
  await runJob(page, { tgt: "pdu1", fun: "test.ping" });
  await page.goto("minions/pdu1");
  await expect(page).toHaveURL(/resources\/pdu1$/);
  await expect(page.getByText("just now")).toBeVisible();
});

test.describe("with few rights", () => {
  test.use({ user: "webops" });

  test("the resources of others are neither listed nor found", async ({ page }) => {
    await page.goto("resources");
    await expect(page.getByText("No resources")).toBeVisible();
    await page.goto("resources/pdu1");
    await expect(page.getByText("no such resource")).toBeVisible();
  });
});
