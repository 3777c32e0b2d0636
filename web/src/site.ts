import "./element.ts";
import { loadModule } from "./worker/client.ts";

// Whoever opens the site means to compile. A failure here is shown when they try.
loadModule().catch(() => undefined);

if (import.meta.env.MODE === "production" && "serviceWorker" in navigator) {
  const { serviceWorker } = navigator;
  let installed = serviceWorker.controller !== null;
  // A new version takes over at once, but reloading would lose the open model, so that is the user's choice.
  serviceWorker.addEventListener("controllerchange", () => {
    if (installed) document.querySelector("#update")?.removeAttribute("hidden");
    installed = true;
  });
  document.querySelector("#update button")?.addEventListener("click", () => location.reload());
  void serviceWorker.register("./sw.js");
}
