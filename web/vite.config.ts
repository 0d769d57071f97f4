import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  build: {
    outDir: "../infra/benchside_infra/page",
    emptyOutDir: true,
    // The content security policy refuses data: addresses.
    assetsInlineLimit: 0,
    // The chart viewer is about this large, and loads on demand.
    chunkSizeWarningLimit: 1000,
    modulePreload: { polyfill: false },
    license: { fileName: "licences.txt" },
  },
});
