import type { Demo } from "./demo";
import { expect, expectAccessible, test } from "./fixtures";
import { button } from "./run-form";

const offer = (demo: Demo, id: string, body = "AAAA") =>
  demo.write(
    `master/etc/salt/pki/master/minions_pre/${id}`,
    `-----BEGIN PUBLIC KEY-----\n${body}\n-----END PUBLIC KEY-----\n`,
  );

test("a key is accepted only with the fingerprint that was shown", async ({ page, demo, allowError }) => {
  allowError(/status of 412/);
  const id = "new <b>%41 #?*";
  offer(demo, id);
  await page.goto("keys?search=NEW");
  const dialog = page.getByRole("dialog");
  const accept = dialog.getByRole("button", { name: "Accept" });
  await button(page, `Accept ${id}`).click();
  const fingerprint = await dialog.locator("li code").innerText();
  await page.getByLabel("Fingerprint to compare").fill("aa:bb");
  await expect(dialog).toContainText("That is another key");
  await expect(accept).toBeDisabled();
  await page.getByLabel("Fingerprint to compare").fill(`local: ${fingerprint.toUpperCase()}`);
  await expectAccessible(page);

  offer(demo, id, "BBBB");
  await accept.click();
  await expect(dialog.getByRole("alert")).toContainText("fingerprint", { ignoreCase: true });
  await expect(dialog).not.toContainText("The fingerprints are the same");
  await expect(page.locator(".key-fingerprint")).not.toHaveText(fingerprint);
  await button(page, "Cancel").click();
  await button(page, `Accept ${id}`).click();
  await accept.click();
  await page.getByRole("link", { name: id }).click();
  await expect(page.getByText("No grains to show")).toBeVisible();
  await expect(page.getByRole("heading", { name: id })).toBeVisible();

  await page.goBack();
  await button(page, `Delete ${id}`).click();
  await button(page, "Delete").click();
  await expect(page.getByText("No key fits this search")).toBeVisible();
});

test("several keys are accepted at once, and one is rejected", async ({ page, demo }) => {
  for (const n of [1, 2, 3]) offer(demo, `batch${n}`);
  await page.goto("keys?status=pending&search=batch");
  await button(page, "Reject batch3").click();
  await button(page, "Reject").click();
  await button(page, "Accept these 2…").click();
  await button(page, "Accept 2 keys").click();
  await expect(page.getByRole("group", { name: "Status" })).toHaveText(/Pending 0Accepted 2Rejected 1/);
  for (const n of [1, 2, 3]) await expect(await page.request.delete(`../api/v1/keys/batch${n}`)).toBeOK();
});

test("a key whose status has changed since it was shown is left alone", async ({ page, demo, allowError }) => {
  allowError(/status of 412/);
  const dialog = page.getByRole("dialog");
  for (const [action, meanwhile] of [
    ["Accept", "rejected"],
    ["Delete", "accepted"],
  ] as const) {
    const id = `raced-${meanwhile}`;
    offer(demo, id);
    await page.goto(`keys?search=${id}`);
    await button(page, `${action} ${id}`).click();
    await expect(dialog.getByRole("listitem")).toContainText("Pending");
    await expect(await page.request.put(`../api/v1/keys/${id}`, { data: { status: meanwhile } })).toBeOK();
    await button(page, action).click();
    await expect(dialog.getByRole("alert")).toContainText(`is now ${meanwhile}, not pending`);
    await expect(await page.request.delete(`../api/v1/keys/${id}?status=${meanwhile}`)).toBeOK();
  }
});

test("long ids show how they end", async ({ page, demo }) => {
  const ids = [1, 2].map((n) => `frontend.production.eu-central.datacenter.example.com-node${n}`);
  for (const id of ids) offer(demo, id);
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto("keys?search=FRONT*node+");
  for (const n of [1, 2]) await expect(page.getByText(`.com-node${n}`, { exact: true })).toBeInViewport({ ratio: 1 });
  for (const id of ids) await expect(await page.request.delete(`../api/v1/keys/${id}`)).toBeOK();
});
