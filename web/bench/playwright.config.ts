import { defineConfig } from "@playwright/test";
import tests from "../playwright.config";

export default defineConfig({
  testMatch: "*.bench.ts",
  outputDir: "../../node_modules/.cache/playwright-bench",
  workers: 1,
  reporter: "list",
  timeout: 30 * 60_000,
  expect: { timeout: 120_000 },
  use: { viewport: tests.use?.viewport, launchOptions: tests.use?.launchOptions },
});
