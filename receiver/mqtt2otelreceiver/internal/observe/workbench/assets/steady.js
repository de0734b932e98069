// Keeps a list from changing under the reader.
import { holdsSelection } from "./dom.js";

// SteadyList holds new rows back while the reader points at the list or works in it. A button in the pane's footer shows them.
export class SteadyList {
  #list;
  #button;
  #known = new Set();
  #isAsked = true;

  constructor(list, render) {
    this.#list = list;
    this.#button = list.closest(".pane").querySelector(".waiting");
    this.#button.addEventListener("click", () => {
      this.release();
      render();
    });
  }

  // release lets the next rows through, since the reader has asked for a change.
  release() {
    this.#isAsked = true;
  }

  // admit returns the rows that may be shown now. Each has a key.
  admit(rows) {
    const isInUse = this.#list.matches(":hover, :focus-within") || holdsSelection(this.#list);
    const holdsBack = isInUse && !this.#isAsked && rows.some((row) => this.#known.has(row.key));
    const admitted = holdsBack ? rows.filter((row) => this.#known.has(row.key)) : rows;
    this.#known = new Set(admitted.map((row) => row.key));
    this.#button.hidden = admitted.length === rows.length;
    this.#isAsked = false;
    return admitted;
  }
}
