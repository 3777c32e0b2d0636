import { LitElement } from "lit";

/** A piece of the app with state of its own. It shares the shadow root, and so the styles, of `<lateen-compiler>`. */
export class Part extends LitElement {
  protected override createRenderRoot(): HTMLElement {
    return this;
  }
}
