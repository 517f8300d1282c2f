import { expect, expectAccessible, test } from "./fixtures";
import { runJob } from "./jobs-api";
import { button, field } from "./run-form";

test("minions are filtered by target, broken down by a grain, and given columns", async ({ page, allowError }) => {
  allowError(/status of 400/);
  await page.goto("minions?by=datacenter");
  const rows = page.locator("[data-row]");
  await field(page, "Target").fill("db* or lb1");
  await expect(rows).toHaveCount(6);
  await field(page, "Target").fill("db* or lb1 or");
  await expect(page.getByRole("alert")).toBeVisible();
  await expect(rows).toHaveCount(6);

  await page.getByRole("region", { name: "Breakdown" }).getByRole("button", { name: "fra" }).click();
  await expect(field(page, "Target")).toHaveText("( db* or lb1 ) and G@datacenter:fra");
  await expect(rows).toHaveText([/^db1/, /^db4/, /^lb1/]);

  await button(page, "Columns").click();
  await page.getByLabel("num_cpus", { exact: true }).check();
  await expectAccessible(page);
  await page.reload();
  await expect(page.getByRole("columnheader", { name: "num_cpus" })).toBeVisible();
  await page.goto("minions?compliance=failed");
  await expect(rows).toHaveText([/^web2Failed/]);
});

test("the breakdown narrows the whole of a nodegroup that holds an or", async ({ page, demo }) => {
  const settings = "master/master.d/either.conf";
  const preview = () =>
    page.request.post("../api/v1/targets/preview", { data: { tgt: "either", tgt_type: "nodegroup" } });
  demo.write(settings, "nodegroups: {either: 'db* or lb1', webs: 'web*', prod-db: 'G@role:db and G@env:prod'}");
  await expect.poll(async () => (await preview()).ok()).toBe(true);
  await page.goto("minions?tgt=N@either&by=datacenter");
  const rows = page.locator("[data-row]");
  await expect(rows).toHaveCount(6);
  await page.getByRole("region", { name: "Breakdown" }).getByRole("button", { name: "fra" }).click();
  await expect(rows).toHaveText([/^db1/, /^db4/, /^lb1/]);
});

test("a minion shows its grains as text, its last state run, history and top matches", async ({ page }) => {
  const markup = "<img src=x onerror=alert(1)>";
  await runJob(page, { tgt: "web2", fun: "grains.setval", arg: ["note", markup] });
  await runJob(page, { tgt: "web2", fun: "state.apply", arg: ["nginx"] });
  await page.goto("minions/web2");
  await page.getByLabel("Filter grains").fill("onerror");
  await expect(page.locator(".value")).toHaveText(`note: ${markup}`);
  await button(page, "Last state run").click();
  await expect(page.getByText("No space left on device").first()).toBeVisible();
  await button(page, "History").click();
  await expect(page.getByRole("row", { name: "grains.setval" }).first()).toBeVisible();
  await button(page, "Top matches").click();
  await expect(page.getByRole("row", { name: "nginx" })).toContainText("web");
});

test.describe("with few rights", () => {
  test.use({ user: "webops" });

  test("other minions are neither listed, counted nor found", async ({ page, allowError }) => {
    allowError(/status of 404/);
    await page.goto("minions?by=role");
    await expect(page.getByRole("region", { name: "Breakdown" }).getByRole("listitem")).toHaveText([/^web\d+$/]);
    await page.getByRole("link", { name: "web1", exact: true }).click();
    await expect(button(page, "History")).toBeVisible();
    await expect(button(page, "Top matches")).toBeHidden();
    await page.goto("minions/db1");
    await expect(page.getByRole("alert")).toContainText("no accepted minion");
  });
});

test("Back undoes a narrowing by the breakdown", async ({ page }) => {
  await page.goto("minions");
  await page.getByRole("region", { name: "Breakdown" }).getByRole("button", { name: "Rocky" }).click();
  await expect(page).toHaveURL(/tgt=/);
  await page.goBack();
  await expect(page).toHaveURL("minions");
  await expect(page.getByRole("region", { name: "Breakdown" })).toContainText("Debian");
});

test("the mark of a silent minion stays in view beside many grains", async ({ page }) => {
  await runJob(page, { tgt: "cache2", fun: "test.ping" });
  await page.setViewportSize({ width: 1000, height: 800 });
  await page.goto("minions?tgt=cache2");
  await button(page, "Columns").click();
  for (const grain of ["cpu_model", "datacenter", "domain", "fqdn"])
    await page.getByLabel(grain, { exact: true }).check();
  await page.keyboard.press("Escape");
  await expect(page.locator("[data-row] [data-status=silent]")).toBeInViewport({ ratio: 1 });
});
