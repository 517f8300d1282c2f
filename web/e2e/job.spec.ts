import { rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, expectAccessible, test } from "./fixtures";
import { findJobs, runJob, runJobText } from "./jobs-api";

const groups = (page: Page) => page.locator(".group-head");
const verdict = (page: Page) => page.getByRole("status", { name: "Verdict" });

async function openJob(page: Page, query: string) {
  await page.goto(`jobs/${(await findJobs(page, query)).at(-1)?.jid}`);
}

test("equal results are one row, and the failure comes first with its states in order", async ({ page }) => {
  await openJob(page, "metadata=ticket=OPS-1182&status=failed");
  await expect(page.getByRole("img", { name: "14 succeeded, 1 failed" })).toBeVisible();
  await expect(groups(page)).toHaveText([/Failed\s*web2.*1 failed.*1 skipped/, /Succeeded\s*14 minions.*2 changed/]);
  await expect(page.locator(".state-head")).toHaveText([
    /Unchanged.*pkg\.installed/,
    /Failed.*file\.managed/,
    /Skipped/,
  ]);
  await expect(page.locator(".state-detail").first()).toContainText("No space left on device");

  await groups(page).last().click();
  await expect(page.locator(".diff-line.added")).toHaveText("+    worker_connections 4096;");
  await expect(page.locator(".diff-line.removed")).toHaveText("-    worker_connections 1024;");
  await expect(page.locator(".state-head").last()).toContainText(/\d+ ms/);
  await expectAccessible(page);

  await page.getByRole("searchbox", { name: "Find a minion" }).fill("web11");
  await expect(groups(page)).toHaveText([/Succeeded\s*web11/]);
  await page.getByRole("button", { name: "Failed", exact: true }).click();
  await expect(page.getByText("No minion fits")).toBeVisible();
});

test("a row that is narrowed to some minions copies only those", async ({ page }) => {
  await openJob(page, "fun=test.ping&status=incomplete&user=admin");
  await page.getByRole("searchbox", { name: "Find a minion" }).fill("WEB11");
  await expect(groups(page)).toHaveText([/Succeeded\s*web11/]);
  await page.getByRole("button", { name: "Copy the ids" }).click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe("web11");
});

test("a silent minion is told apart, and a large group can be listed and copied", async ({ page }) => {
  await openJob(page, "fun=test.ping&status=incomplete&user=admin");
  await expect(groups(page)).toHaveText([/No response\s*cache2/, /52 minions.*true/]);
  await groups(page).last().click();
  await page.getByRole("button", { name: "Copy the ids" }).click();
  await expect
    .poll(async () => (await page.evaluate(() => navigator.clipboard.readText())).split(","))
    .toHaveLength(52);
  await page.getByRole("button", { name: "All 52" }).click();
  await expect(page.getByRole("dialog").getByRole("table")).toHaveAttribute("aria-rowcount", "53");
});

test("a rerun reaches only those that failed, and only once when its answer is lost", async ({ page, allowError }) => {
  allowError(/ERR_FAILED/);
  const jid = await runJob(page, { tgt: "web*", fun: "state.apply", arg: ["nginx"], metadata: { case: "rerun" } });
  await page.goto(`jobs/${jid}`);
  await page.getByRole("button", { name: "Rerun on 1 failed" }).click();
  await expect(page.getByRole("button", { name: "Cancel" })).toBeFocused();
  await page.route("**/rerun", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.getByRole("button", { name: "Run on 1 minion" }).click();
  await expect(page.getByRole("alert")).toContainText("may have been carried out");
  await page.reload();
  await page.getByRole("button", { name: "Rerun on 1 failed" }).click();
  await expect(page.getByRole("dialog")).toContainText("may have started");
  await page.getByRole("button", { name: "Run on 1 minion" }).click();
  await expect(page).not.toHaveURL(`jobs/${jid}`);
  await expect(groups(page)).toHaveText([/Failed\s*web2/]);
  expect((await findJobs(page, "metadata=case=rerun")).map((job) => job.tgt)).toEqual(["web2", "web*"]);
});

test("a running job is followed until it is killed", async ({ page }) => {
  await page.goto(`jobs/${await runJob(page, { tgt: "db*", fun: "test.sleep", arg: [600], wait: false })}`);
  await expect(groups(page)).toHaveText([/Pending\s*5 minions/]);
  await page.getByRole("button", { name: "Kill" }).click();
  await page.getByRole("button", { name: "Kill on 5 minions" }).click();
  await expect(verdict(page)).toHaveText("Killed");
  await expect(groups(page)).toHaveText([/Killed\s*5 minions/]);
  await expect(page.getByRole("button", { name: "Rerun on 5 killed" })).toBeVisible();
});

test("an orchestration is a tree of its jobs", async ({ page }) => {
  await openJob(page, "fun=state.orchestrate");
  const tree = page.getByRole("region", { name: "Child jobs" });
  await expect(tree.getByRole("link")).toHaveText([/test\.ping/, /state\.sls\s+shop/, /state\.sls\s+nginx/]);
  await expect(page.locator(".state-head").first()).toContainText("check-the-databases");
  await tree.getByRole("button", { name: "Results of test.ping" }).click();
  await expect(groups(page)).toHaveText([/5 minions.*true/]);
  await expectAccessible(page);
  await tree.getByRole("link", { name: "shop" }).click();
  await page
    .getByRole("definition")
    .getByRole("link", { name: /^\d{20}$/ })
    .click();
  await expect(page.getByRole("heading", { name: "state.orchestrate" })).toBeVisible();
});

test("a minion's text stays text, and its long integers stay exact", async ({ page }) => {
  const markup = `<img src=x onerror="alert(1)"><script>alert(2)</script>`;
  const data = `{"tgt": "web1", "fun": "test.arg_clean", "wait": true, "metadata": {"<b>": "<i>"},
    "arg": [${JSON.stringify(markup)}, 9007199254740993, {"__proto__": "</pre>", "constructor": "javascript:alert(3)"}]}`;
  await page.goto(`jobs/${await runJobText(page, data)}`);
  for (const text of [markup, "9007199254740993", "__proto__: </pre>", "constructor: javascript:alert(3)"]) {
    await expect(page.locator(".value")).toContainText(text);
  }
  await expect(page.getByRole("link", { name: "<b>=<i>" })).toBeVisible();
  await expect(page.locator("main img, main script, main b")).toHaveCount(0);

  await page.getByRole("button", { name: "Raw JSON" }).click();
  await expect(page.getByRole("region", { name: "Returns" })).toContainText("9007199254740993");
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("with all returns").click()]);
  expect(JSON.parse(await readFile(await download.path(), "utf8")).returns[0].value.args[0]).toBe(markup);
});

test("numbers and the order of keys are shown as Salt has them, on each page", async ({ page }) => {
  const value = '{"z":3.0,"10":9007199254740993,"2":[1e+16,-0.0]}';
  const tree = "z: 3.010: 90071992547409932: [1e+16, -0.0]";
  await page.goto("events?minion=app2");
  await expect(page.getByRole("main").getByText("Live", { exact: true })).toBeVisible();
  const run = (arg: string) => runJobText(page, `{"tgt":"app2","fun":"grains.setval","wait":true,"arg":${arg}}`);
  await run('["weight",2.0]');
  const jid = await run(`["odd",${value}]`);
  await expect(page.getByRole("main")).toContainText(value);
  for (const [path, ...texts] of [
    ["jobs?minion=app2", value],
    [`jobs/${jid}`, value, tree],
    [`jobs/${jid}?view=json`, '"z": 3.0, "10": 9007199254740993'],
    ["minions/app2", tree],
    ["minions?tgt=app2&grains=odd&by=weight", value],
  ] as const) {
    await page.goto(path);
    for (const text of texts) await expect(page.getByRole("main")).toContainText(text);
  }
  await page.getByRole("region", { name: "Breakdown" }).getByRole("button", { name: "2.0" }).click();
  await expect(page.getByRole("textbox", { name: "Target" })).toHaveText("app2 and G@weight:2.0");
});

test("of a 20 MB return only a part is put into the page", async ({ page, demo }) => {
  demo.write("srv/salt/large.log", "a line of output\n".repeat(1_200_000));
  const packages = Object.fromEntries(Array.from({ length: 20_000 }, (_, i) => [`package-${i}`, { 80: "http" }]));
  const jid = await runJob(page, {
    tgt: "web1",
    fun: ["slsutil.renderer", "test.echo"],
    arg: [["salt://large.log", "default_renderer=jinja"], [packages]],
    timeout: 120,
  });
  rmSync(join(demo.folder, "srv/salt/large.log"));
  await page.goto(`jobs/${jid}`);
  await page.getByRole("button", { name: /Load this answer of 2\d\.\d MB/ }).click();
  await expect(page.getByText("of 20,400,000 characters")).toBeVisible();
  await page.getByRole("button", { name: "Show more of 20,000" }).click();
  await expect(page.getByText("package-199:")).toBeVisible();
  const shown = await page
    .locator(".value")
    .evaluate((tree) => [tree.textContent?.length, tree.querySelectorAll("*").length]);
  expect(Math.max(...(shown as number[]))).toBeLessThan(50_000);
});

test("a job that does not exist says so", async ({ page, allowError }) => {
  allowError(/status of 404/);
  await page.goto("jobs/20200101000000000000");
  await expect(page.getByRole("alert")).toContainText("Not Found");
});
