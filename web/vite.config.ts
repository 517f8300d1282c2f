import { readFileSync } from "node:fs";
import { defineConfig, type Plugin } from "vite";
import { firstLoadBudget } from "./first-load.ts";

/** The gateway behind `npm run dev`. */
const gateway = process.env.SALTGATE_URL ?? "http://127.0.0.1:8000";

/** Vite's list of licenses covers only scripts. */
const fontLicense: Plugin = {
  name: "font-license",
  generateBundle() {
    const source = readFileSync(`${import.meta.dirname}/../node_modules/@fontsource-variable/inter/LICENSE`);
    this.emitFile({ type: "asset", fileName: "font-license.txt", source });
  },
};

export default defineConfig(({ command }) => ({
  root: import.meta.dirname,
  // A build refers to its files relative to <base>, so it works under any path.
  base: command === "build" ? "./" : "/ui/",
  plugins: [firstLoadBudget(), fontLicense],
  build: {
    // The first versions that have light-dark().
    target: ["chrome123", "firefox120", "safari17.5"],
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    license: { fileName: "licenses.txt" },
  },
  server: {
    proxy: Object.fromEntries(
      ["/api", "/sso", "/docs", "/openapi.json", "/readyz"].map((p) => [p, { target: gateway }]),
    ),
  },
}));
