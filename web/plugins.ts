import { createHash } from "node:crypto";
import { catalogue } from "lateen";
import type { Plugin } from "vite";

/** Lets the settings show before any WebAssembly has loaded. */
export function builtInCatalogue(): Plugin {
  const name = "virtual:catalogue";
  return {
    name,
    resolveId: (id) => (id === name ? `\0${name}` : null),
    load: async (id) => (id === `\0${name}` ? `export default ${JSON.stringify(await catalogue())}` : null),
  };
}

/** The page hands its workers the compiled module, so their bundle must not refer to a second copy. */
export function moduleFromPage(): Plugin {
  return {
    name: "module-from-page",
    enforce: "pre",
    transform: (code, id) => (id.endsWith("lateen.mjs") ? code.replaceAll("import.meta.url", "location.href") : null),
  };
}

function withPolicy(page: string, sources: Record<string, string>): string {
  const policy = Object.entries({ "default-src": "'none'", "base-uri": "'none'", "form-action": "'none'", ...sources })
    .map((directive) => directive.join(" "))
    .join("; ");
  return page.replace("<title>", `<meta http-equiv="Content-Security-Policy" content="${policy}" />\n    <title>`);
}

export function sitePolicy(): Plugin {
  return {
    name: "site-policy",
    apply: "build",
    transformIndexHtml: (page) =>
      withPolicy(page, {
        "script-src": "'self' 'wasm-unsafe-eval'",
        "worker-src": "'self' blob:",
        "connect-src": "'self'",
        "style-src": "'self'",
        "img-src": "'self'",
        "manifest-src": "'self'",
      }),
  };
}

function hashesOf(page: string, tag: string): string {
  return [...page.matchAll(new RegExp(`<${tag}[^>]*>(.*?)</${tag}>`, "gs"))]
    .map(([, content]) => `'sha256-${createHash("sha256").update(content).digest("base64")}'`)
    .join(" ");
}

/** Renames the page that holds everything, cuts its ties to the site, and allows it only its own contents. */
export function singleFilePage(fileName: string): Plugin {
  return {
    name: "single-file-page",
    enforce: "post",
    transformIndexHtml: { order: "pre", handler: (page) => page.replace(/<!-- site -->.*?<!-- \/site -->/gs, "") },
    generateBundle: {
      order: "post",
      handler(_, bundle) {
        const index = bundle["index.html"];
        if (index.type !== "asset") return;
        const page = index.source.toString();
        const source = withPolicy(page, {
          "script-src": `${hashesOf(page, "script")} 'wasm-unsafe-eval'`,
          "worker-src": "blob:",
          "connect-src": "data:",
          "style-src": hashesOf(page, "style"),
          "img-src": "data:",
        });
        delete bundle["index.html"];
        this.emitFile({ type: "asset", fileName, source });
      },
    },
  };
}
