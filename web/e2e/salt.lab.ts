// These run on real Salt, which TestConsoleOnRealSalt starts: with the minions web1 and db1, and the states `demo`
// and `broken`, and the orchestration `orch`.
import { expect, labTest as test } from "./fixtures";
import { runJob, runJobText } from "./jobs-api";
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
} from "./run-form";

/** Runs a copied salt or salt-run command as it is, with JSON for its output. */
const inSalt = (command: string) =>
  bash(`salt() { "$SALT_BIN/salt" -c "$SALT_MASTER" --out=json --static -t 60 "$@"; }
        salt-run() { "$SALT_BIN/salt-run" -c "$SALT_MASTER" --out=json "$@"; }
        ${command}`).then(JSON.parse);

/** What test.arg_repr was given. Of the keywords, Salt adds those that start with __pub_, which tell of the job. */
const typed = ({ args, kwargs }: { args: string; kwargs: string }) => args + kwargs.replace(/, '__pub_.*/s, "");

test.describe.configure({ timeout: 600_000 });

test("the button, the curl command and the salt command give a minion the same arguments", async ({ page }) => {
  await openRun(page, { tgt: "role:web", tgt_type: "grain", fun: "test.arg_repr" }, awkwardWords);
  const bySalt = await inSalt(await copied(page, "Copy as salt command"));
  expect(Object.keys(bySalt)).toEqual(["web1"]);
  expect(typed(bySalt.web1)).toContain("12345678901234567891");
  expect(typed(JSON.parse(await returnText(page, await runCurl(page))))).toBe(typed(bySalt.web1));
  await button(page, "Run on 1 minion").click();
  await button(page, "Run on 1 minion anyway").click();
  expect(typed(JSON.parse(await returnText(page, await shownJob(page))))).toBe(typed(bySalt.web1));
});

test("an edited job gives a minion the same arguments as the first", async ({ page }) => {
  const first = await runJobText(page, `{"tgt":"web1","fun":"test.arg_repr","wait":true,${awkwardCall}}`);
  await page.goto(`run?from=${first}`);
  const bySalt = await inSalt(await copied(page, "Copy as salt command"));
  await button(page, "Run on 1 minion").click();
  const wanted = typed(JSON.parse(await returnText(page, first)));
  expect(wanted).toContain("3.0, -0.0, 1e+16, 1e-05");
  expect(typed(JSON.parse(await returnText(page, await shownJob(page))))).toBe(wanted);
  expect(typed(bySalt.web1)).toBe(wanted);
});

test("a return of 20 MB, which Salt trims on its bus, is loaded on request", async ({ page }) => {
  // It is a runner's, as a minion may cut its own return before the master has it.
  await page.goto(`jobs/${await runJob(page, { kind: "runner", fun: "salt.cmd", arg: ["cmd.run", "seq 2700000"] })}`);
  await button(page, /Load this answer of 2\d\.\d MB/).click({ timeout: 120_000 });
  await expect(page.getByText("of 20,488,895 characters")).toBeVisible({ timeout: 120_000 });
});

test("a runner gets the same arguments from the button and from salt-run", async ({ page }) => {
  // salt-run sends nothing, so it alone keeps an integer that Salt's wire cannot hold.
  const words = awkwardWords.filter((word) => !word.startsWith("huge="));
  await openRun(page, { kind: "runner", fun: "test.arg" }, words);
  const bySalt = await inSalt(await copied(page, "Copy as salt command"));
  await button(page, "Run on the master").click();
  await button(page, "Run on the master anyway").click();
  expect(JSON.parse(await returnText(page, await shownJob(page)))).toEqual(bySalt);
});

test("each kind of target reaches the same minions from the button and the salt command", async ({ page }) => {
  for (const [tgt_type, tgt] of Object.entries({
    list: "db1,nobody",
    nodegroup: "prod-db",
    compound: "not G@role:web and *1",
  })) {
    await openRun(page, { tgt, tgt_type, fun: "grains.get" }, ["id"]);
    const command = await copied(page, "Copy as salt command");
    const answers = Object.entries(await inSalt(`${command} || true`)).filter(([id, answer]) => id === answer);
    await button(page, /^Run on \d/).click();
    const jid = await shownJob(page);
    await expect(page.getByText(`${answers.length} succeeded`)).toBeVisible({ timeout: 120_000 });
    const returns = await (await page.request.get(`../api/v1/jobs/${jid}/returns?status=succeeded`)).json();
    expect(returns.items.map(({ minion }: { minion: string }) => minion)).toEqual(answers.map(([id]) => id).sort());
  }
});

test("a dry run is watched and applied, and the minion and file pages show it", async ({ page }) => {
  await openRun(page, { tgt: "G@role:web", fun: "state.apply" });
  await expect(page.getByRole("region", { name: "Help" })).toContainText("highstate", { timeout: 120_000 });
  await field(page, "Argument 1").fill("demo");
  await button(page, "Dry run").click();
  await expect(page.getByRole("region", { name: "Dry run" })).toContainText("would change", {
    ignoreCase: true,
    timeout: 120_000,
  });
  await button(page, "Apply on 1 minion").click();
  await shownJob(page);
  await expect(page.getByText("1 succeeded")).toBeVisible({ timeout: 120_000 });

  await page.goto("minions?tgt=G@role:web");
  await page.getByRole("link", { name: "web1" }).click();
  await expect(page.getByText("saltversion:")).toBeVisible();
  await button(page, "Last state run").click();
  await expect(page.getByText("pretend").first()).toBeVisible();
  await page.goto("files?path=demo.sls");
  await expect(page.locator(".cm-content")).toContainText("test.succeed_with_changes");
});

test("a key is shown with Salt's fingerprint, and accepted", async ({ page }) => {
  await bash(`openssl genrsa 2048 | openssl rsa -pubout -out "$SALT_KEYS/newcomer"`);
  const fingers = () => bash(`"$SALT_BIN/salt-key" -c "$SALT_MASTER" --out=json -f newcomer`).then(JSON.parse);
  const fingerprint = (await fingers()).minions_pre.newcomer;
  await page.goto("keys?status=pending");
  await button(page, "Accept newcomer").click();
  await page.getByLabel("Fingerprint to compare").fill(fingerprint);
  await button(page, "Accept").click();
  await expect(page.getByText("Accepted the key of newcomer")).toBeVisible({ timeout: 120_000 });
  expect(await fingers()).toEqual({ minions: { newcomer: fingerprint } });
});

test("a key that was rejected meanwhile is not accepted, and can then be deleted", async ({ page, allowError }) => {
  allowError(/status of 412/);
  const saltKey = (options: string) => bash(`"$SALT_BIN/salt-key" -c "$SALT_MASTER" --out=json -y ${options}`);
  await bash(`openssl genrsa 2048 | openssl rsa -pubout -out "$SALT_KEYS/stranger"`);
  await page.goto("keys?search=stranger");
  await button(page, "Accept stranger").click();
  await saltKey("-r stranger");
  await button(page, "Accept").click();
  await expect(page.getByRole("alert")).toContainText("is now rejected, not pending");
  await button(page, "Cancel").click();
  await button(page, "Delete stranger").click();
  await button(page, "Delete").click();
  await expect(page.getByText("Deleted the key of stranger")).toBeVisible({ timeout: 120_000 });
  expect(await saltKey("-L")).not.toContain("stranger");
});

test("malformed arguments are caught by Salt's own signatures, and fail as foretold", async ({ page }) => {
  await openRun(page, { tgt: "web1", fun: "test.sleep" }, ["lenght=5"]);
  await expect(button(page, "Change to length=5")).toBeVisible({ timeout: 120_000 });
  await button(page, "Run on 1 minion").click();
  await button(page, "Run on 1 minion anyway").click();
  await expect(page.getByText("keyword arguments are not valid").first()).toBeVisible({ timeout: 120_000 });

  await openRun(page, { tgt: "web1", fun: "state.apply" }, ["demo test=True", "pillar={port:80}"]);
  await button(page, "Split into 2 rows").click();
  await button(page, 'Change to pillar={"port":80}').click();
  await expect(page.locator(".run-form .notice")).toHaveCount(0);
  await button(page, "Run on 1 minion").click();
  await expect(page.getByRole("status", { name: "Verdict" })).toHaveText("Succeededdry run", { timeout: 120_000 });
});

test("a running job is found on its minion's page, and killed", async ({ page }) => {
  const jid = await runJob(page, { tgt: "db1", fun: "test.sleep", arg: [900], wait: false });
  await expect(async () => {
    await page.goto("minions/db1?tab=running");
    await page.getByRole("link", { name: "Open the job" }).click();
  }).toPass();
  await expect(page).toHaveURL(`jobs/${jid}`);
  await button(page, "Kill").click();
  await button(page, "Kill on 1 minion").click();
  await expect(page.getByRole("status", { name: "Verdict" })).toHaveText("Killed", { timeout: 120_000 });
  await expect(page.getByText("killed by admin")).toBeVisible();
});

test("a failing orchestration asks first, and then shows the job that failed", async ({ page }) => {
  await openRun(page, { kind: "runner", fun: "state.orchestrate" }, ["orch"]);
  await button(page, "Run on the master").click();
  await page.getByRole("dialog").getByRole("button", { name: "Run on the master" }).click();
  await expect(page.getByRole("status", { name: "Verdict" })).toHaveText("Failed", { timeout: 240_000 });
  await expect(page.getByText("it is broken").first()).toBeVisible({ timeout: 120_000 });
  await expect(page.getByText("state.sls").first()).toBeVisible();
});
