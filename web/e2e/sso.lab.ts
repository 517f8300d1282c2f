// TestConsoleSingleSignOn starts these, with a real OpenID Connect provider. There ann may run test.* on db*.
import type { Page } from "@playwright/test";
import { expect, labTest as test } from "./fixtures";
import { button, field } from "./run-form";

test.use({ user: null });

test.beforeEach(async ({ page, allowError }) => {
  allowError(/status of 404.*favicon/);
  // The provider's pages import a font from the internet.
  await page.route(
    ({ hostname }) => !["localhost", "127.0.0.1"].includes(hostname),
    (route) => route.fulfill({ contentType: "text/css", body: "" }),
  );
});

async function signInAs(page: Page, login: string) {
  await page.getByRole("link", { name: "single sign-on" }).click();
  await page.locator("[name=login]").fill(login);
  await page.locator("[name=password]").fill("any");
  await button(page, "Sign-in").click();
  await button(page, "Continue").click();
}

test("single sign-on leads back to the page that was asked for, runs a job, and is signed out of", async ({ page }) => {
  await page.goto("run?tgt=db*&fun=test.ping");
  await signInAs(page, "ann@example.com");
  await expect(page.getByRole("navigation")).toContainText("ann@example.com");
  await expect(field(page, "Target")).toHaveText("db*");
  await button(page, "Run on 1 minion").click();
  await expect(page.getByText("1 succeeded")).toBeVisible({ timeout: 120_000 });

  await button(page, "Sign out").click();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
  expect((await page.request.get("../api/v1/me")).status()).toBe(401);
});

test("a refused sign-on says why, and leaves nobody signed in", async ({ page }) => {
  await page.goto("jobs");
  await signInAs(page, "unverified@example.com");
  await expect(page.getByRole("alert")).toContainText("verified");
  expect((await page.request.get("../api/v1/me")).status()).toBe(401);
});
