import { startLivelyDemo } from "./demo";
import { expect, expectAccessible, holdRequest, test } from "./fixtures";
import { button, field } from "./run-form";

test("a token is shown once, works until it is revoked, and is in the audit trail", async ({ page, request }) => {
  await page.goto("tokens");
  await button(page, "New token").click();
  await field(page, "Name").fill("<b>board</b>");
  await button(page, "Create").click();
  const secret = await page.getByRole("textbox", { name: /^Token/ }).inputValue();
  await expectAccessible(page);
  await button(page, "Done").click();
  const status = async () =>
    (await request.get("../api/v1/me", { headers: { Authorization: `Bearer ${secret}` } })).status();
  expect(await status()).toBe(200);

  await button(page, "Revoke <b>board</b>").click();
  await button(page, "Revoke").click();
  await expect(page.getByRole("row", { name: "<b>board</b>" })).toBeHidden();
  expect(await status()).toBe(401);

  await page.goto("audit");
  await page.getByLabel("Action").selectOption("token_revoke");
  await expect(page.locator("[data-row]")).toHaveText([/Acceptedadmin.*<b>board<\/b>/]);
  await page.getByRole("link", { name: "Token revoke" }).click();
  await expect(page.getByRole("dialog")).toContainText("127.0.0.1");
});

test("the demo as users start it has rollouts, tokens and a refusal", async ({ page }) => {
  const { url, stop } = await startLivelyDemo("--minions=20", "--jobs=20");
  try {
    await page.request.post(`${url}/api/v1/session`, { data: { username: "admin", password: "admin" } });
    await page.goto(`${url}/ui/rollouts`);
    await expect(page.locator("[data-row]")).toHaveText([/^Running/, /^Failed/, /^Succeeded/]);
    await page.goto(`${url}/ui/audit?outcome=refused`);
    await expect(page.getByRole("row", { name: "webops" })).toContainText("cmd.run");
    await page.goto(`${url}/ui/tokens`);
    await expect(page.getByRole("row", { name: "grafana" })).toBeVisible();
    await page.goto(`${url}/ui/minions?silent=true`);
    await expect(page.locator("[data-row]")).toHaveText([/^cache2.*Silent/], { timeout: 60_000 });
  } finally {
    await page.goto("about:blank");
    await stop();
  }
});

test("a double click or a second Enter on Create leaves the secret in view", async ({ page }) => {
  await page.goto("tokens");
  for (const name of ["clicked", "entered"]) {
    await button(page, "New token").click();
    await page.getByLabel("Name").fill(name);
    if (name === "clicked") await button(page, "Create").dblclick({ delay: 150 });
    else await page.keyboard.press("Enter");
    await expect(page.getByLabel("Token", { exact: false }).and(page.locator("input"))).toBeVisible();
    if (name === "entered") await page.keyboard.press("Enter");
    await expect(page.getByText("Copy it now")).toBeVisible();
    await button(page, "Done").click();
    await expect(button(page, `Revoke ${name}`)).toHaveCount(1);
  }
});

test("a token whose dialog was cancelled during a slow Create is revoked", async ({ page }) => {
  await page.goto("tokens");
  await button(page, "New token").click();
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  const release = await holdRequest(page, "**/api/v1/tokens");
  await page.getByLabel("Name").fill("regretted");
  await button(page, "Create").click();
  await button(page, "Cancel").click();
  release();
  await expect(page.getByText("regretted had been made already, and is revoked")).toBeVisible();
  expect(await (await page.request.get("../api/v1/tokens")).text()).not.toContain("regretted");
});

test("a link opens an audit record that the list does not hold", async ({ page }) => {
  const { items } = await (await page.request.get("../api/v1/audit?action=login&limit=1")).json();
  await page.goto(`audit?action=webhook&record=${items[0].id}`);
  await expect(page.getByRole("dialog", { name: "Login" })).toContainText("admin");
});

test("a phone shows whose a token or an audit record is", async ({ page }) => {
  await expect(await page.request.post("../api/v1/tokens", { data: { name: "pocket" } })).toBeOK();
  await page.setViewportSize({ width: 390, height: 800 });
  for (const path of ["tokens", "audit"]) {
    await page.goto(path);
    await expect(page.getByRole("cell", { name: "admin", exact: true }).first()).toBeInViewport({ ratio: 0.9 });
  }
});
