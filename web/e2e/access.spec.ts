import { startLivelyDemo } from "./demo";
import { expect, expectAccessible, test } from "./fixtures";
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
