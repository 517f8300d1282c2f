import { gzipSync } from "node:zlib";
import type { Plugin, Rolldown } from "vite";

const budget = 150_000;

/** A file of the bundle, with all that it needs at once. */
function needs(bundle: Rolldown.OutputBundle, name: string, found: Set<string>) {
  const file = bundle[name];
  if (found.has(name)) return;
  found.add(name);
  if (file?.type !== "chunk") return;
  const { importedCss = [], importedAssets = [] } = file.viteMetadata ?? {};
  for (const next of [...file.imports, ...importedCss, ...importedAssets]) needs(bundle, next, found);
}

/** Fails the build when the first load is over its budget. That is all that the overview needs, the font included. */
export const firstLoadBudget = (): Plugin => ({
  name: "first-load-budget",
  writeBundle(_options, bundle) {
    const files = new Set(["index.html"]);
    for (const file of Object.values(bundle)) {
      const first = file.type === "chunk" && (file.isEntry || file.facadeModuleId?.endsWith("/overview/index.tsx"));
      if (first) needs(bundle, file.fileName, files);
    }
    const size = Object.values(bundle)
      .filter((file) => files.has(file.fileName))
      .reduce((sum, file) => sum + gzipSync(file.type === "chunk" ? file.code : file.source).length, 0);
    const text = `the first load is ${size} bytes gzipped, in ${files.size} files; its budget is ${budget}`;
    if (size >= budget) this.error(text);
    console.log(text);
  },
});
