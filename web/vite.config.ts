// The default mode builds the site. `--mode single-file` then adds lateen.html, which holds everything itself.
import { defineConfig, type UserConfig } from "vite";
import { VitePWA } from "vite-plugin-pwa";
import { viteSingleFile } from "vite-plugin-singlefile";
import { builtInCatalogue, moduleFromPage, singleFilePage, sitePolicy } from "./plugins.ts";

const site: UserConfig = {
  plugins: [
    builtInCatalogue(),
    sitePolicy(),
    VitePWA({
      injectRegister: false,
      manifest: {
        name: "Lateen",
        short_name: "Lateen",
        description: "Compile models for Arm Ethos-U NPUs, in the browser",
        theme_color: "#0b6b72",
        background_color: "#f4f6f7",
        icons: [{ src: "icon.svg", sizes: "any", type: "image/svg+xml" }],
      },
      workbox: {
        globPatterns: ["**/*.{html,js,css,wasm,tflite}"],
        maximumFileSizeToCacheInBytes: 2 ** 23,
        inlineWorkboxRuntime: true,
        ignoreURLParametersMatching: [/./],
        navigateFallback: null,
        skipWaiting: true,
        clientsClaim: true,
      },
    }),
  ],
  build: {
    emptyOutDir: true,
    assetsInlineLimit: 0,
    rolldownOptions: {
      input: { index: "index.html", "lateen-compiler": "src/element.ts" },
      output: { entryFileNames: ({ name }) => (name === "index" ? "assets/[name]-[hash].js" : "[name].js") },
    },
  },
};

const singleFile: UserConfig = {
  plugins: [builtInCatalogue(), viteSingleFile(), singleFilePage("lateen.html")],
  publicDir: false,
  build: { emptyOutDir: false },
};

export default defineConfig(({ mode }) => {
  const config = mode === "single-file" ? singleFile : site;
  return {
    ...config,
    base: "./",
    logLevel: "warn",
    assetsInclude: ["**/*.tflite"],
    worker: { plugins: () => [moduleFromPage()] },
    build: {
      ...config.build,
      outDir: "../build/site",
      modulePreload: { polyfill: false },
      // For older targets light-dark() is rewritten in a way that can't follow an embedding page's colour scheme.
      cssTarget: ["chrome123", "firefox120", "safari17.5"],
    },
  };
});
