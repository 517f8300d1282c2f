import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./fixtures";
import { button } from "./run-form";

test("the tree leads to a coloured file, which follows its changes", async ({ page, demo }) => {
  await page.goto("files");
  await button(page, "redis").click();
  await expect(page.getByRole("row", { name: "init.sls" })).toHaveText(/\d+ B\d d ago[0-9a-f]{8}$/);
  await page.getByRole("link", { name: "init.sls" }).click();
  const key = page.getByRole("textbox", { name: "Content of redis/init.sls" }).getByText("pkg.installed");
  await expect(key).toBeVisible();
  await expect(page.locator(".cm-line span").first()).not.toHaveCSS("color", "rgb(26, 31, 41)");

  const path = "odd/<b>%41 #.html";
  demo.write(`srv/salt/${path}`, "<script>one</script>");
  await page.goto(`files?${new URLSearchParams({ path })}`);
  await expect(page.getByRole("link", { name: "<b>%41 #.html" })).toHaveAttribute("aria-current", "true");
  await expect(page.locator(".cm-content")).toHaveText("<script>one</script>");
  let round = 0;
  await expect(async () => {
    demo.write(`srv/salt/${path}`, `round ${round++}`);
    await expect(page.locator(".cm-content")).toContainText("round", { timeout: 3000 });
  }).toPass();
});

test("a binary file, a huge one and a crowded directory stay small on the page", async ({ page, demo, allowError }) => {
  allowError(/status of 404/);
  demo.write("srv/salt/big/a.bin", new Uint8Array(3_000_000));
  demo.write("srv/salt/big/a.json", `[${'"one long line",'.repeat(1_300_000)}0]`);
  for (let n = 0; n < 1001; n++) demo.write(`srv/salt/big/n${n}`, "");
  await page.goto("files?path=big/a.bin");
  await expect(page.getByText("This file is not UTF-8 text")).toBeVisible();
  await page.getByRole("link", { name: "a.json" }).click();
  await expect(page.getByText("Only the first 1.0 MB are shown")).toBeVisible();
  await expect(page.locator(".cm-content")).toContainText("one long line");
  expect((await page.locator(".cm-content").innerText()).length).toBeLessThan(100_000);
  expect(await page.locator("[data-row]").count()).toBeLessThan(60);

  await page.getByRole("region", { name: "Files table" }).evaluate((table) => table.scrollTo(0, 995 * 36));
  await button(page, "Show more").click();
  await page.getByRole("link", { name: "n999" }).click();
  await expect(page.getByText("This file is empty")).toBeVisible();
  await page.goto("files?path=nowhere.sls");
  await expect(page.getByRole("alert")).toContainText("nowhere.sls");
  rmSync(join(demo.folder, "srv/salt/big"), { recursive: true });
});

test("a file is found by a part of its name", async ({ page }) => {
  await page.goto("files");
  await page.getByRole("searchbox", { name: "Search by name" }).fill("SSHD");
  await expect(page.locator("[data-row]")).toHaveText([/ssh\/files\/sshd_config/]);
  await page.locator("[data-row]").getByRole("link").click();
  await expect(page.locator(".cm-content")).toContainText("MaxAuthTries");
});
