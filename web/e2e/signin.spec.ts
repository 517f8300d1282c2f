import type { Page } from "@playwright/test";
import { expect, expectAccessible, test } from "./fixtures";

test.use({ user: null });

async function signIn(page: Page, username: string, password = username) {
  await page.getByLabel("User name").fill(username);
  await page.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
}

test("a wrong password is refused, and the right one opens the page that was asked for", async ({
  page,
  allowError,
}) => {
  allowError(/status of 401/);
  await page.goto("jobs?status=failed");
  await expect(page.getByLabel("User name")).toBeFocused();
  await signIn(page, "admin", "wrong");
  await expect(page.getByRole("alert")).toBeVisible();
  await expectAccessible(page);
  await signIn(page, "admin");
  await expect(page.getByRole("button", { name: "Failed", pressed: true })).toBeVisible();

  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
  expect((await page.request.get("../api/v1/me")).status()).toBe(401);
});

test("a login that ends returns to the same page, without the last user's data", async ({ page, allowError }) => {
  allowError(/status of 401/);
  await page.goto("jobs?fun=state.*");
  await signIn(page, "admin");
  await expect(page.getByRole("link", { name: "state.apply" }).first()).toBeVisible();
  await expect(page.getByText("Live", { exact: true })).toBeVisible();

  await page.request.post("../api/v1/logout");
  await expect(page.getByText("Your login has ended")).toBeVisible();
  // With the new list held back, only a leftover of the old one could show.
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route("**/api/v1/jobs?*", (route) => held.then(() => route.continue()));
  await signIn(page, "webops");
  await expect(page.getByRole("searchbox", { name: "Function" })).toHaveValue("state.*");
  await expect(page.getByRole("link", { name: "state.apply" })).toHaveCount(0);
  release();
  await expect(page.getByText("No job fits these filters")).toBeVisible();
});

test("single sign-on is offered with the way back, beside a choice of eauth", async ({ page }) => {
  await page.route("**/login/options", (route) => route.fulfill({ json: { eauths: ["pam", "file"], sso: true } }));
  await page.goto("jobs?status=failed");
  await expect(page.getByRole("link", { name: "single sign-on" })).toHaveAttribute(
    "href",
    "/sso/login?return_to=%2Fui%2Fjobs%3Fstatus%3Dfailed",
  );
  await page.getByLabel("Authenticate with").selectOption("file");
  await signIn(page, "viewer");
  await expect(page.getByRole("heading", { name: "Jobs" })).toBeVisible();
});
