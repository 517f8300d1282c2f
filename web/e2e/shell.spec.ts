import { expect, expectAccessible, test, withoutSharedWorker } from "./fixtures";
import { findJobs, runJob } from "./jobs-api";

test.describe("a viewer", () => {
  test.use({ user: "viewer" });

  test("is offered only what they may do", async ({ page }) => {
    await page.goto("");
    const links = page.getByRole("navigation").getByRole("link");
    await expect(links).toContainText(["Overview", "Jobs", "API docs"]);
    await expect(links.filter({ hasText: /^(Minions|Keys|Files|Audit)$/ })).toHaveCount(0);
    await expect(page.getByRole("region", { name: "Keys waiting" })).toHaveCount(0);
    await page.getByRole("table", { name: "Failed jobs" }).getByRole("link").first().click();
    await expect(page.getByText("Job id")).toBeVisible();
    await expect(page.getByRole("button", { name: "Rerun" })).toHaveCount(0);
    await page.goto("keys");
    await expect(page.getByText("Your account may not use this page")).toBeVisible();
  });
});

test("the keyboard alone finds a job and opens it", async ({ page }) => {
  await page.goto("");
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "Keyboard shortcuts" })).toContainText("Next row");
  await page.keyboard.press("Escape");
  await page.keyboard.type("gj");
  await expect(page.getByRole("table", { name: "Jobs", exact: true })).toBeVisible();
  await page.keyboard.type("/grains.get");
  await expect(page).toHaveURL(/jobs\?fun=grains\.get$/);
  await expect(page.locator("[data-row]").filter({ hasNotText: "grains.get" })).toHaveCount(0);
  await page.keyboard.press("Escape");
  await page.keyboard.type("jjjk");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(`jobs/${(await findJobs(page, "fun=grains.get"))[1]?.jid}`);
  await expect(page.getByRole("heading", { name: "grains.get" })).toBeVisible();
});

test("the palette finds pages, minions and jobs, and sets a theme that lasts", async ({ page }) => {
  const choose = async (text: string, option: string) => {
    await page.keyboard.press("Control+k");
    await page.keyboard.type(text);
    await expect(page.getByRole("dialog").getByRole("option", { selected: true })).toContainText(option);
    await page.keyboard.press("Enter");
  };
  await page.goto("");
  await page.getByRole("button", { name: "Search" }).click();
  await page.keyboard.press("ArrowDown");
  await expect(page.getByRole("option", { selected: true })).toContainText("Run");
  await expectAccessible(page);
  await page.keyboard.press("Escape");

  await choose("ping", "test.ping");
  await expect(page.getByRole("textbox", { name: "Function" })).toHaveText("test.ping");
  await choose("highstate", "state.highstate");
  await choose("ACHE1", "cache1");
  await expect(page).toHaveURL("minions/cache1");
  const jid = `${(await findJobs(page, "status=failed&fun=state.apply"))[0]?.jid}`;
  await choose(jid, "Job");
  await expect(page).toHaveURL(`jobs/${jid}`);
  await choose("dark", "dark theme");
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await expect(page.getByText("No space left on device").first()).toBeVisible();
});

test("a lost connection is shown, and what was missed appears once it is back", async ({ page, allowError }) => {
  allowError(/ERR_FAILED/);
  await withoutSharedWorker(page);
  await page.route("**/api/v1/events?*", (route) => route.abort());
  await page.goto("jobs");
  await expect(page.getByText("The connection to saltgate is lost")).toBeVisible();
  await expect(page.getByRole("table")).toBeVisible();
  await runJob(page, { tgt: "web1", fun: "test.echo", arg: ["while away"] });
  await page.unrouteAll();
  await expect(page.getByRole("link", { name: "while away" })).toBeVisible();
  await expect(page.getByText("The connection to saltgate is lost")).toBeHidden();
});

test("a link with a broken escape leaves the navigation in place", async ({ page, allowError }) => {
  allowError(/URI malformed/);
  await page.goto("minions/%ff");
  await expect(page.getByRole("heading", { name: "Something went wrong" })).toBeVisible();
  await page.getByRole("navigation").getByRole("link", { name: "Jobs" }).click();
  await expect(page.getByRole("table", { name: "Jobs", exact: true })).toBeVisible();
});

test("a history that is behind says why", async ({ page }) => {
  const json = { current: false, read: 0, total: 0, skipped: 0, reconciled_at: null, error: "the cache is unreadable" };
  await page.route("**/stats/history", (route) => route.fulfill({ json }));
  await page.goto("jobs");
  await expect(page.getByText("may be incomplete: the cache is unreadable")).toBeVisible();
});

test("a phone gets a menu, and nothing in a page is wider than its screen", async ({ page }) => {
  await page.setViewportSize({ width: 375, height: 740 });
  await page.goto("");
  await expect(page.getByRole("navigation")).toBeHidden();
  const tooWide = () =>
    page
      .locator("main, .table, .segmented")
      .evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.ariaLabel));
  for (const name of ["Run", "Rollouts", "Events", "Minions", "Keys", "Files", "Tokens", "Audit", "Overview", "Jobs"]) {
    await page.getByRole("button", { name: "Menu" }).click();
    await page.getByRole("navigation").getByRole("link", { name, exact: true }).click();
    await expect(page.getByRole("heading", { level: 1 })).toContainText(name, { ignoreCase: true });
    await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
    expect(await tooWide(), name).toEqual([]);
  }
});

test("it works behind a proxy that adds a path", async ({ page, demo }) => {
  const outside: string[] = [];
  await page.route("**", (route) => {
    const url = route.request().url();
    if (!url.startsWith(`${demo.url}/salt/`)) outside.push(url);
    return route.continue({ url: url.replace("/salt/", "/") });
  });
  await page.context().addCookies((await page.context().cookies()).map((cookie) => ({ ...cookie, path: "/" })));
  await page.goto(`/salt/ui/jobs/${(await findJobs(page, "limit=1"))[0]?.jid}`);
  await page.getByRole("navigation").getByRole("link", { name: "Overview" }).click();
  await expect(page.getByRole("img", { name: "Jobs over time" })).toBeVisible();
  await expect(page).toHaveURL(`${demo.url}/salt/ui/`);
  expect(outside).toEqual([]);
});
