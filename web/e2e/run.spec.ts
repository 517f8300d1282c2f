import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Route } from "@playwright/test";
import { expect, expectAccessible, test } from "./fixtures";
import { findJobs, runJob, runJobText } from "./jobs-api";
import {
  awkwardCall,
  awkwardWords,
  bash,
  button,
  copied,
  field,
  openRun,
  returnText,
  runCurl,
  shownJob,
  watchSends,
} from "./run-form";

test("a target is completed, mended and fenced, and a dry run leads to the real one", async ({ page, allowError }) => {
  allowError(/status of 400/);
  const sent = watchSends(page);
  await page.goto("run");
  await field(page, "Target").fill("db1 AND");
  await expect(page.locator(".cm-lintRange-error")).toBeVisible();
  await field(page, "Target").fill("db1 OR db2");
  await button(page, "Use db1 or db2").click();
  await expect(page.getByRole("list", { name: "Matching minions" })).toHaveText("db1db2");

  await field(page, "Target").fill("N@pro");
  await page.getByRole("option", { name: "prod-db" }).click();
  await field(page, "Target").pressSequentially(" and G@datac");
  await page.getByRole("option", { name: "datacenter:" }).click();
  await page.getByRole("option", { name: "fra" }).click();
  await field(page, "Function").pressSequentially("state.app");
  await page.getByRole("option", { name: "state.apply" }).click();
  await expect(page.getByRole("region", { name: "Help" })).toContainText("state.apply(");
  await field(page, "Argument 1").fill("ssh");
  await field(page, "Argument 2").fill("test=False");
  await expect(page.getByText("keyword, boolean")).toBeVisible();

  await button(page, "Dry run").dblclick();
  await expect(page.getByRole("region", { name: "Dry run" })).toContainText("2 succeeded");
  await button(page, "Remove argument 2").click();
  await expect(page.getByText("The form has changed since this dry run.")).toBeVisible();
  await button(page, "Dry run").click();
  await expect(button(page, "Apply on 2 minions")).toBeEnabled();
  await expectAccessible(page);
  await button(page, "Apply on 2 minions").click();
  await shownJob(page);
  const job = {
    metadata: { typed_target: "N@prod-db and G@datacenter:fra", typed_tgt_type: "compound" },
    tgt: expect.stringMatching(/^\( .*G@role:db.*datacenter:fra \) and L@db1,db4$/),
    tgt_type: "compound",
    fun: "state.apply",
    arg: ["ssh"],
  };
  const dry = { ...job, kwarg: { test: true } };
  expect(sent.map(({ body }) => body)).toEqual([dry, dry, job]);
  expect(new Set(sent.map(({ key }) => key)).size).toBe(3);
});

test("a job for many minions names them first, and stops when they have changed", async ({ page, demo }) => {
  const sent = watchSends(page);
  await openRun(page, { tgt: "web*", fun: "test.ping" });
  await button(page, /^Run on \d+ minions$/).click();
  const dialog = page.getByRole("dialog");
  const confirm = dialog.getByRole("button", { name: /^Run on/ });
  await expect(confirm).toBeVisible();
  const named = await dialog.getByRole("listitem").count();
  await expect(confirm).toHaveText(`Run on ${named} minions`);
  await expect(dialog.getByRole("button", { name: "Cancel" })).toBeFocused();
  await expectAccessible(page);

  const key = "master/etc/salt/pki/master/minions/web-late";
  demo.write(key, "key");
  await confirm.click();
  await expect(dialog).toContainText("New: web-late");
  await expect(confirm).toHaveText(`Run on ${named + 1} minions`);
  rmSync(join(demo.folder, key));
  await confirm.click();
  await expect(dialog).toContainText("Gone: web-late");
  expect(sent).toEqual([]);

  // This key comes after the last check, as the request leaves.
  const withLateKey = (route: Route) => {
    demo.write(key, "key");
    return route.continue();
  };
  await page.route("**/api/v1/jobs", withLateKey, { times: 1 });
  await confirm.click();
  await shownJob(page);
  rmSync(join(demo.folder, key));
  await expect(page.getByText(`${named} minions`, { exact: true }).first()).toBeVisible();
  await expect(page.getByText("web*", { exact: true })).toBeVisible();
  expect((await findJobs(page, "metadata=typed_target=web*"))[0]?.counts.expected).toBe(named);
});

test("nothing can be sent on the preview of an earlier target", async ({ page }) => {
  await openRun(page, { tgt: "db1", fun: "test.ping" });
  await expect(button(page, "Run on 1 minion")).toBeEnabled();
  await page.route("**/targets/preview", () => {});
  await field(page, "Target").fill("*");
  await expect(button(page, "Run")).toBeDisabled();
  await expect(button(page, "Copy as curl")).toBeHidden();
  await page.unrouteAll();
  await field(page, "Target").fill("db2");
  await expect(button(page, "Run on 1 minion")).toBeEnabled();
});

test("a job whose answer is lost runs once, also when it is sent again after a reload", async ({
  page,
  allowError,
}) => {
  allowError(/ERR_FAILED/);
  const sent = watchSends(page);
  const doubt = page.getByText("The job test.echo may have started.");
  await page.route("**/api/v1/jobs", (route) => route.fetch().then(() => route.abort()), { times: 2 });
  for (const attempts of [1, 2]) {
    await openRun(page, { tgt: "lb1", fun: "test.echo" }, ["hunter2"]);
    await button(page, "Run on 1 minion").click();
    await expect.poll(() => sent.length).toBe(attempts);
    await expect(page.getByRole("alert")).toContainText("cannot be reached");
    await expect(doubt).toBeVisible();
  }
  expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toMatch(/hunter2|lb1/);
  await page.reload();
  await expect(doubt).toBeVisible();
  await expectAccessible(page);

  await openRun(page, { tgt: "lb1", fun: "test.echo" }, ["'hunter2'"]);
  await button(page, "Run on 1 minion").click();
  const jid = await shownJob(page);
  expect((await findJobs(page, "fun=test.echo&minion=lb1")).map((job) => job.jid)).toEqual([jid]);
  await page.goto("run");
  await expect(button(page, "Run")).toBeVisible();
  await expect(doubt).toBeHidden();
});

test("a reload during a request keeps its key, and a different job waits until that is given up", async ({
  page,
  allowError,
}) => {
  allowError(/status of 409/);
  const arrived = new Promise((resolve) =>
    page.route("**/api/v1/jobs", (route) => route.fetch().then(resolve), { times: 1 }),
  );
  await openRun(page, { tgt: "lb3", fun: "test.arg" }, ["first"]);
  await button(page, "Run on 1 minion").click();
  await arrived;
  await openRun(page, { tgt: "lb3", fun: "test.arg" }, ["second"]);
  await button(page, "Run on 1 minion").click();
  await expect(page.getByRole("alert")).toContainText("different job");
  await button(page, /^I have checked/).click();
  await button(page, "Run on 1 minion").click();
  await shownJob(page);
  expect((await findJobs(page, "fun=test.arg&minion=lb3")).map((job) => job.arg)).toEqual([["second"], ["first"]]);
});

test("a page that the Back button restores takes up the keys of the pages after it", async ({ page, allowError }) => {
  allowError(/ERR_FAILED/);
  await page.route("**/api/v1/jobs", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await openRun(page, { tgt: "lb2", fun: "test.echo" }, ["once"]);
  await button(page, "Run on 1 minion").click();
  await expect(page.getByRole("alert")).toContainText("cannot be reached");

  // Playwright cannot go back to a page that was kept alive, so this one is loaded without the key and then woken.
  const stored = await page.evaluate(() => Object.entries(sessionStorage));
  await page.evaluate(() => sessionStorage.clear());
  await openRun(page, { tgt: "lb2", fun: "test.echo" }, ["once"]);
  await expect(button(page, "Run on 1 minion")).toBeEnabled();
  await page.evaluate((entries) => {
    for (const [name, text] of entries) sessionStorage.setItem(name, text);
    dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true }));
  }, stored);
  await button(page, "Run on 1 minion").click();
  const jid = await shownJob(page);
  const echoes = await findJobs(page, "fun=test.echo&minion=lb2");
  expect(echoes.filter((job) => String(job.arg) === "once").map((job) => job.jid)).toEqual([jid]);
});

test("without the clipboard's API a text is still copied, or the page says that it was not", async ({ page }) => {
  await openRun(page, { tgt: "db1", fun: "test.ping" });
  const clipboard = await page.evaluateHandle(() => navigator.clipboard);
  await page.evaluate(() => Object.defineProperty(navigator, "clipboard", { value: undefined }));
  await button(page, "Copy as salt command").click();
  await expect.poll(() => clipboard.evaluate((real) => real.readText())).toBe("salt -C db1 test.ping");

  await page.evaluate(() => Object.assign(document, { execCommand: () => false }));
  await button(page, "Copy as curl").click();
  await expect(page.getByText("Nothing was copied")).toBeVisible();
  // The user's own next copy must not be replaced by that text.
  expect(await page.evaluate(() => document.dispatchEvent(new ClipboardEvent("copy", { cancelable: true })))).toBe(
    true,
  );
});

test("the copied commands hold exactly the words that were typed", async ({ page }) => {
  await openRun(page, { tgt: "db1 or 'x;y'", fun: "test.arg_clean" }, awkwardWords);
  const salt = await copied(page, "Copy as salt command");
  expect(salt).not.toMatch(/[\t\p{Cf}]/u);
  const words = (await bash(`salt() { printf '%s\\0' "$@"; }; ${salt}`)).split("\0").slice(0, -1);
  expect(words).toEqual(["-C", "--", "db1 or 'x;y'", "test.arg_clean", ...awkwardWords]);

  const byCurl = await returnText(page, await runCurl(page));
  await button(page, "Run on 1 minion").click();
  await button(page, /anyway$/).click();
  const jid = await shownJob(page);
  expect(await returnText(page, jid)).toBe(byCurl);
  expect(byCurl).toContain('"12345678901234567891",1234567890123456789,1.1,755,"5","",true,null');
});

test("a job fills the form with exactly its arguments, or with none", async ({ page }) => {
  const job = `{"tgt":"db1","tgt_type":"glob","fun":"test.arg_clean",${awkwardCall}}`;
  await page.goto(`run?from=${await runJobText(page, job)}`);
  await expect(field(page, "Argument 1")).toHaveValue("3.0");
  await expect(page.getByText('The key "10" is text here')).toBeVisible();
  const sent = watchSends(page);
  await button(page, "Run on 1 minion").click();
  await shownJob(page);
  expect(sent[0]?.text).toBe(job);

  for (const kwarg of [{ password: "hunter2" }, { "no keyword": 1 }]) {
    await page.goto(`run?from=${await runJob(page, { tgt: "db1", fun: "test.arg_clean", kwarg })}`);
    await expect(page.getByText("are masked, or cannot be taken over exactly")).toBeVisible();
    await expect(button(page, "Run on 1 minion")).toBeDisabled();
  }
});

test("an argument that JSON cannot carry is refused", async ({ page }) => {
  await openRun(page, { tgt: "db1", fun: "test.arg_clean" });
  const causes = {
    "p={80: http}": "read as 80",
    ".inf": ".inf",
    "{on: 1}": "as true",
    'p={443: "443"}': "read as 443",
  };
  for (const [word, cause] of Object.entries(causes)) {
    await field(page, "Argument 1").fill(word);
    await expect(page.getByRole("alert")).toContainText(cause);
    await expect(button(page, "Run on 1 minion")).toBeDisabled();
  }
  await field(page, "Argument 1").fill("p={'80': http, 10.0.0.1: web}");
  await expect(button(page, "Run on 1 minion")).toBeEnabled();
});

test("a rollout is started, cancelled and resumed", async ({ page }) => {
  await page.goto("rollouts");
  await page.getByRole("link", { name: "Start a rollout" }).click();
  await field(page, "Target").fill("L@lb1,lb2,lb3");
  await field(page, "Function").fill("test.ping");
  await page.getByLabel("Wave size").fill("2");
  await page.getByLabel("Pause (s)").fill("3600");
  await expect(page.getByText("Salt has no command for a rollout")).toBeVisible();
  await button(page, "Roll out to 3 minions").click();
  const waves = page.getByRole("table", { name: "Waves" }).locator("[data-row]");
  await expect(waves).toHaveText([/Wave 1Succeeded.*lb1, lb2/, /Wave 2After the pause.*lb3/]);

  await button(page, "Cancel rollout").click();
  await button(page, "Send no further wave").click();
  await expect(waves.last()).toHaveText(/Wave 2Not started/);
  await expect(page.getByText("1 not started")).toBeVisible();
  await button(page, "Resume").click();
  await button(page, "Resume on 1 minion").click();
  await expect(waves.last()).toHaveText(/Wave 2After the pause/);
  await expectAccessible(page);
  await page.getByRole("main").getByRole("link", { name: "Rollouts" }).click();
  await expect(page.getByRole("row", { name: "L@lb1,lb2,lb3" })).toContainText("Running");
});

test.describe("with few rights", () => {
  test.use({ user: "webops" });

  test("only what may be run is offered", async ({ page }) => {
    await openRun(page, { tgt: "web1 or db1", fun: "cmd.run" });
    await expect(page.getByRole("region", { name: "Help" })).toContainText("not among the functions that you may run");
    await expect(page.getByRole("list", { name: "Matching minions" })).toHaveText("web1");
    await expect(button(page, "Runner")).toBeHidden();
    await expect(page.getByText("Your account may not run cmd.run")).toBeVisible();
    await expect(button(page, "Run on 1 minion")).toBeHidden();
  });
});
