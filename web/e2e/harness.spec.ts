import { expect, expectAccessible, test } from "./fixtures";

test("a browser at the bare address reaches the UI", async ({ page }) => {
  await page.goto("/");
  await expect(page.getByRole("heading", { name: "Overview", level: 1 })).toBeVisible();
});

test("the policy stops markup and inline script, and axe's findings count", async ({ page, allowError }) => {
  allowError(/Trusted(HTML|Script)|CSP: require-trusted-types-for/);
  await page.goto("nowhere");
  await expect(page.getByText("There is no such page")).toBeVisible();
  await expect(page.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<b>"))).rejects.toThrow(
    /TrustedHTML/,
  );
  await expect(page.evaluate(() => document.body.setAttribute("onclick", "1"))).rejects.toThrow(/TrustedScript/);

  const nameless = await page.evaluateHandle(() => document.body.appendChild(document.createElement("button")));
  await expect(expectAccessible(page)).rejects.toThrow(/button-name/);
  await nameless.evaluate((button) => button.remove());
});
