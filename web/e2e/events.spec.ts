import { expect, test } from "./fixtures";
import { runJob } from "./jobs-api";
import { button } from "./run-form";

test("the tail is filtered, holds still while paused, and loses nothing", async ({ page }) => {
  await page.goto("events?minion=lb2");
  const rows = page.locator("[data-row]");
  const live = page.getByRole("main").getByText("Live", { exact: true });
  await expect(live).toBeVisible();
  await runJob(page, { tgt: "lb3", fun: "test.ping" });
  await runJob(page, { tgt: "lb2", fun: "test.echo", arg: ["<i>hello</i>"] });
  await expect(rows).toHaveText([/Job succeeded/, /Returnlb2 <i>hello<\/i>/, /Job started/]);

  await button(page, "Pause").click();
  await runJob(page, { tgt: "lb2", fun: "test.ping" });
  await expect(button(page, "Resume (3 new)")).toBeVisible();
  await expect(rows).toHaveCount(3);
  await button(page, "Resume (3 new)").click();
  await expect(rows).toHaveCount(6);

  await page.goto("events?kind=raw&tag=/ret/lb2");
  await expect(live).toBeVisible();
  const jid = await runJob(page, { tgt: "lb?", fun: "test.ping" });
  await expect(rows).toHaveText([new RegExp(`salt/job/${jid}/ret/lb2`)]);
  await rows.getByRole("button").click();
  await expect(page.getByRole("link", { name: "Open the job" })).toHaveAttribute("href", `/ui/jobs/${jid}`);
});

test("what was heard outlasts a change of filter and a visit to a job", async ({ page }) => {
  await page.goto("events");
  const rows = page.locator("[data-row]");
  const live = page.getByRole("main").getByText("Live", { exact: true });
  await expect(live).toBeVisible();
  const first = await runJob(page, { tgt: "lb2", fun: "test.ping" });
  await runJob(page, { tgt: "lb3", fun: "test.ping" });
  await expect(rows).toHaveCount(6);
  await page.getByRole("searchbox", { name: "Job id" }).fill(first.slice(8));
  await expect(rows).toHaveCount(3);
  await expect(live).toBeVisible();
  await page.getByRole("searchbox", { name: "Job id" }).fill("");
  await expect(rows).toHaveCount(6);

  await page.getByRole("navigation").getByRole("link", { name: "Jobs" }).click();
  await runJob(page, { tgt: "lb2", fun: "test.ping" });
  await page.goBack();
  await expect(rows).toHaveCount(9);
});
