// The reader's place at each step of the browser's history, to which Back and Forward return.

const places = {
  /** Each notes a part of the place, and returns a function that restores it. @type {(() => () => void)[]} */
  parts: [],
  /** By the state of a step. @type {Map<number, (() => void)[]>} */
  left: new Map(),

  /** @param {() => void} move Leads to another step. @returns {boolean} Whether that step had a place to return to. */
  travel(move) {
    this.left.set(this.step, this.parts.map((note) => note()));
    move();
    this.step = history.state ?? Math.random(); // a counter would repeat itself after a reload
    history.replaceState(this.step, "");
    for (const restore of this.left.get(this.step) ?? []) restore();
    return this.left.has(this.step);
  },
};

/** Goes by the topmost section in view, since those above it may grow. */
function noteScroll() {
  const section = [...document.querySelectorAll("section")].find((s) => s.getBoundingClientRect().bottom > 0) ?? document.body;
  const [{ top }, focused] = [section.getBoundingClientRect(), document.activeElement];
  return () => {
    focused.focus({ preventScroll: true });
    scrollBy(0, section.getBoundingClientRect().top - top);
  };
}

