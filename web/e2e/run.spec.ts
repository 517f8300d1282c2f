import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, expectAccessible, test } from "./fixtures";
import { findJobs, runJob } from "./jobs-api";
import {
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
  await confirm.click();
  await shownJob(page);
  expect(sent.map(({ body }) => body.tgt)).toEqual(["web*"]);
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

test("a job whose answer is lost runs once, however often it is sent again", async ({ page, allowError }) => {
  allowError(/ERR_FAILED/);
  const sent = watchSends(page);
  await openRun(page, { tgt: "lb1", fun: "test.echo" }, ["only once"]);
  await page.route("**/api/v1/jobs", (route) => route.fetch().then(() => route.abort()), { times: 2 });
  for (const attempts of [1, 2]) {
    await button(page, "Run on 1 minion").click();
    await expect.poll(() => sent.length).toBe(attempts);
    await expect(page.getByText("The job may have started.")).toBeVisible();
  }
  await button(page, "Run on 1 minion").click();
  const jid = await shownJob(page);
  expect((await findJobs(page, "fun=test.echo&minion=lb1")).map((job) => job.jid)).toEqual([jid]);
});

test("the copied commands hold exactly the words that were typed", async ({ page }) => {
  await openRun(page, { tgt: "db1 or 'x;y'", fun: "test.arg_clean" }, awkwardWords);
  const salt = await copied(page, "Copy as salt command");
  expect(salt).not.toMatch(/[\t\p{Cf}]/u);
  const words = (await bash(`salt() { printf '%s\\0' "$@"; }; ${salt}`)).split("\0").slice(0, -1);
  expect(words).toEqual(["-C", "--", "db1 or 'x;y'", "test.arg_clean", ...awkwardWords]);

  const byCurl = await returnText(page, await runCurl(page));
  await button(page, "Run on 1 minion").click();
  const jid = await shownJob(page);
  expect(await returnText(page, jid)).toBe(byCurl);
  expect(byCurl).toContain('"12345678901234567891",1234567890123456789,1.1,755,"5","",true,null');
});

test("a job fills the form with the same arguments, unless they are masked", async ({ page }) => {
  const call = {
    tgt: "db1",
    fun: "test.arg_clean",
    arg: ["5", 5, "yes", "a: b # c", "x\ny", { k: [null] }],
    kwarg: { t: true, s: "on" },
  };
  await page.goto(`run?from=${await runJob(page, call)}`);
  const sent = watchSends(page);
  await button(page, "Run on 1 minion").click();
  await shownJob(page);
  expect(sent[0]?.body).toEqual({ ...call, tgt_type: "glob" });

  await page.goto(`run?from=${await runJob(page, { ...call, kwarg: { password: "hunter2" } })}`);
  await expect(page.getByText("The arguments of that job are masked")).toBeVisible();
  await expect(button(page, "Run on 1 minion")).toBeDisabled();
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
  await button(page, "Resume").click();
  await button(page, "Resume on 1 minion").click();
  await expect(waves.last()).toHaveText(/Wave 2After the pause/);
  await expectAccessible(page);
  await page.getByRole("main").getByRole("link", { name: "Rollouts" }).click();
  await expect(page.getByRole("row", { name: "L@lb1,lb2,lb3" })).toContainText("Running");
});

test.describe("with few rights", () => {
  test.use({ user: "webops" });

  test("only what may be run is offered, and a refusal is told", async ({ page, allowError }) => {
    allowError(/status of 403/);
    await openRun(page, { tgt: "web1 or db1", fun: "cmd.run" });
    await expect(page.getByRole("region", { name: "Help" })).toContainText("not among the functions that you may run");
    await expect(page.getByRole("list", { name: "Matching minions" })).toHaveText("web1");
    await expect(button(page, "Runner")).toBeHidden();
    await button(page, "Run on 1 minion").click();
    await expect(page.getByRole("alert")).toContainText("does not allow webops");
  });
});
