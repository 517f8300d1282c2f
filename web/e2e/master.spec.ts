import { expect, expectAccessible, test } from "./fixtures";

test("the master's release is shown, with a caution or a refusal", async ({ page, allowError }) => {
  allowError(/status of 503/);
  const release = page.getByRole("navigation", { name: "Main" }).locator(".master-release");
  await page.goto("keys");
  await expect(release).toHaveText(/^Master: Salt \d{4}\.\d+$/);

  const newer = "Salt 3009.1, which is newer than 3008.7, the newest release that this saltgate knows";
  await page.route("**/readyz", (route) =>
    route.fulfill({ json: { status: "ok", checks: [{ name: "salt_release", ok: true, detail: newer }] } }),
  );
  await page.reload();
  await expect(release).toContainText(newer);
  await expect(release).toHaveAttribute("data-tone", "warn");
  await expectAccessible(page);

  const checks = [
    { name: "salt_release", ok: false, detail: "the master has not told its release yet" },
    { name: "master", ok: false, detail: "the master refuses saltgate's requests" },
  ];
  await page.route("**/readyz", (route) => route.fulfill({ status: 503, json: { status: "unavailable", checks } }));
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("the master refuses saltgate's requests");
  await expectAccessible(page);

  await page.unrouteAll();
  await expect(page.getByRole("alert")).toBeHidden();
  await expect(release).toBeVisible();
});
