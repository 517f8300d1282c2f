import { expect, expectAccessible, test } from "./fixtures";
import { findJobs, runJob } from "./jobs-api";
import { button, field, openRun, shownJob, watchSends } from "./run-form";

const slips = [
  {
    fun: "state.apply",
    words: ["nginx", "tset=True"],
    says: "ignores the keyword tset",
    fixed: ["nginx", "test=True"],
  },
  { fun: "state.apply", words: ["nginx", "Test=True"], says: "lower case", fixed: ["nginx", "test=True"] },
  { fun: "state.apply", words: ['pillar={"port": 80'], says: "bracket is not closed", fixed: ['pillar={"port": 80}'] },
  { fun: "state.apply", words: ["pillar={port:80}"], says: "without a value", fixed: ['pillar={"port":80}'] },
  { fun: "state.apply", words: ["test=Flase"], says: "neither True nor False", fixed: ["test=False"] },
  { fun: "state.apply", words: ["nginx test=True"], says: "sent as one argument", fixed: ["nginx", "test=True"] },
  { fun: "test.sleep", words: ["lenght=5"], says: "takes no keyword lenght", fixed: ["length=5"] },
];

test("a mistyped argument gets a warning with a fix, and is sent only after a question", async ({ page }) => {
  const sent = watchSends(page);
  for (const { fun, words, says, fixed } of slips) {
    await openRun(page, { tgt: "web1", fun }, words);
    const warning = page.locator(".run-form").getByRole("status").filter({ hasText: says });
    await expect(warning).toBeVisible();
    await button(page, "Run on 1 minion").click();
    await expect(page.getByRole("dialog")).toContainText(says);
    await button(page, "Cancel").click();
    await warning.getByRole("button").click();
    for (const [i, word] of fixed.entries()) await expect(field(page, `Argument ${i + 1}`)).toHaveValue(word);
    await expect(page.locator(".run-argument .badge")).toHaveCount(fixed.length);
    await expect(page.locator(".run-form .notice")).toHaveCount(0);
  }
  expect(sent).toEqual([]);

  await openRun(page, { tgt: "web1", fun: "test.sleep" }, ["lenght=5"]);
  await button(page, "Run on 1 minion").click();
  await expect(page.getByRole("dialog")).toBeVisible();
  await expectAccessible(page);
  await button(page, "Run on 1 minion anyway").click();
  await shownJob(page);
  expect(sent).toMatchObject([{ body: { kwarg: { lenght: 5 } } }]);
});

test("a mistyped function says why, and offers the right one", async ({ page }) => {
  await openRun(page, { tgt: "web1", fun: "state.appl" });
  await button(page, "Run on 1 minion").click();
  await expect(page.getByRole("dialog")).toContainText("There is no function state.appl");
  await button(page, "Cancel").click();
  await button(page, "Change to state.apply").click();
  await expect(button(page, "Dry run")).toBeEnabled();

  await openRun(page, { tgt: "web1", fun: "testping" });
  await expect(page.getByText("A function is named module.function")).toBeVisible();
  await button(page, "Change to test.ping").click();
  await expect(button(page, "Run on 1 minion")).toBeEnabled();
});

test("Apply names a minion that the dry run did not try, also after a visit to its job", async ({ page, demo }) => {
  const sent = watchSends(page);
  await openRun(page, { tgt: "web-* or web1", fun: "state.apply" }, ["common"]);
  await button(page, "Dry run").click();
  const dryRun = page.getByRole("region", { name: "Dry run" });
  await expect(dryRun).toContainText("Succeeded");
  await dryRun.getByRole("link", { name: "Open the job" }).click();
  await shownJob(page);
  await page.goBack();
  await expect(dryRun).toContainText("Succeeded");

  demo.write("master/etc/salt/pki/master/minions/web-late", "key");
  await button(page, /^Apply on/).click();
  await expect(page.getByRole("dialog")).toContainText("The dry run has not tried 1 minion");
  await button(page, "Cancel").click();
  await button(page, /^Apply on (up to )?2 minions/).click();
  await expect(page.getByRole("dialog")).toContainText(/has not tried 1 minion.*web-late/);
  expect(sent).toHaveLength(1);
  await expect(await page.request.delete("../api/v1/keys/web-late")).toBeOK();
});

test("a call on the master asks first, unless it is known to change nothing", async ({ page }) => {
  const sent = watchSends(page);
  await openRun(page, { kind: "wheel", fun: "key.delete" }, ["match=lb*"]);
  await button(page, "Run on the master").dblclick();
  await expect(page.getByRole("dialog")).toContainText("key.delete 'match=lb*'");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toBeHidden();
  expect(sent).toEqual([]);

  await openRun(page, { kind: "wheel", fun: "key.list_all" });
  await button(page, "Run on the master").click();
  await shownJob(page);
});

test("Edit and run gives back the target that was typed", async ({ page }) => {
  await openRun(page, { tgt: "G@role:lb", fun: "test.ping" });
  await button(page, /^Run on \d/).click();
  await shownJob(page);
  await expect(page.getByText(/G@role:lb and L@lb1/)).toBeVisible();
  await page.getByRole("link", { name: "Edit and run" }).click();
  await expect(field(page, "Target")).toHaveText("G@role:lb");
});

test("a job is run again on its failed and silent minions together", async ({ page }) => {
  const jid = await runJob(page, { tgt: "web1,web2,cache2", tgt_type: "list", fun: "state.apply", arg: ["nginx"] });
  await page.goto(`jobs/${jid}`);
  await expect(page.getByText(/1 of \d+ states failed, 1 skipped/).first()).toBeVisible();
  await button(page, "Rerun on 2 failed or silent").click();
  await button(page, "Run on 2 minions").click();
  await expect(page).not.toHaveURL(`jobs/${jid}`);
  await expect(page.getByText("cache2,web2", { exact: true })).toBeVisible();
});

test.describe("a viewer", () => {
  test.use({ user: "viewer" });

  test("is offered no runner that they may not run", async ({ page }) => {
    const jid = (await findJobs(page, "fun=state.orchestrate"))[0]?.jid;
    const actions = page.waitForResponse(/\/actions$/);
    await page.goto(`jobs/${jid}`);
    await actions;
    await expect(page.getByText("Job id")).toBeVisible();
    await expect(page.locator(".page-actions").locator("a, button")).toHaveCount(0);
    await page.goto(`run?from=${jid}`);
    await expect(page.getByText("Your account may not run state.orchestrate")).toBeVisible();
    await expect(button(page, "Dry run")).toBeHidden();
  });
});
