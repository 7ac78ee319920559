// Using the timeline: to point, select, zoom and pan, by pointer and by keyboard.

const printedWidth = 700; // about what A4 and Letter leave within their margins
const shortestRange = 200; // in milliseconds: two ticks of the time axis
const timelineHint = byTouch
  ? "Swipe to pan, and zoom with the buttons. Tap a finding, a stall or a request."
  : "Drag to zoom; drag the time axis, or with Shift, to pan. Click a finding, a stall or a request.";

/** @type {(from: number, to: number, share: number) => Range} */
function padded(from, to, share) {
  const margin = Math.max((to - from) * share, 1000);
  return [from - margin, to + margin];
}

class Timeline {
  /** @param {HTMLElement} section @param {() => void} revealRequest */
  constructor(section, revealRequest) {
    Object.assign(this, { section, revealRequest, chart: new Chart(new Marks()) });
    const times = [...this.chart.marks.flatMap((m) => [m.from ?? m.t, m.t]), Date.parse(report.input.start), Date.parse(report.input.end)]
      .filter(Number.isFinite).sort((a, b) => a - b);
    this.whole = padded(times[0], times.at(-1), 0.02);

    fill(this.chart.node, {
      tabindex: 0, role: "application",
      "aria-label": "Timeline. Left and right arrows move between marks, and pan with Shift. Enter selects, plus and minus zoom.",
      pointerdown: (e) => this.press(e), pointermove: (e) => this.move(e), pointerup: (e) => this.release(e),
      lostpointercapture: () => this.endDrag(), keydown: (e) => this.key(e), wheel: (e) => this.wheel(e),
    });
    this.readout = html("p", { class: "muted readout", role: "status" }, timelineHint);
    const buttons = html("div", { class: "controls" },
      fill(button("←", () => this.pan(-0.5)), { "aria-label": "Earlier" }), fill(button("→", () => this.pan(0.5)), { "aria-label": "Later" }),
      button("Zoom in", () => this.zoom(0.5)), button("Zoom out", () => this.zoom(2)), button("Whole log", () => this.show(this.whole)));
    section.append(html("div", { class: "tools" }, this.chart.legend(), buttons), this.chart.node, this.readout, narrowingBar());
    this.show(this.whole);
    selection.listeners.push(() => this.follow());
    places.parts.push(() => this.show.bind(this, this.chart.range));
    new ResizeObserver(() => this.chart.node.clientWidth !== this.chart.width && this.show(this.chart.range)).observe(section);
    addEventListener("beforeprint", () => this.chart.draw(this.chart.range, printedWidth));
    addEventListener("afterprint", () => this.show(this.chart.range));
  }

  follow() {
    const [item, before] = [selection.group?.item, this.followed];
    this.followed = item;
    this.current = this.chart.marks.find((m) => m.request && m.request === selection.now.requests.at(-1));
    if (item === before) this.show(this.chart.range);
    else this.show(item?.start ? padded(Date.parse(item.start), Date.parse(item.end), 0.25) : this.whole);
  }

  reveal() {
    this.followed = undefined;
    this.follow();
    jumpTo(this.section, this.chart.node);
  }

  /** Shows a range, moved to lie within the log. @param {Range} range */
  show([from, to]) {
    const length = Math.min(to - from, this.whole[1] - this.whole[0]);
    const start = clamp(from, this.whole[0], this.whole[1] - length);
    this.chart.draw([start, start + length], this.chart.node.clientWidth);
    this.point(this.chart.seen.includes(this.current) ? { mark: this.current } : {});
  }

  /** @param {number} factor */
  zoom(factor) {
    const [from, to] = this.chart.range;
    const centre = clamp(this.current?.t ?? (from + to) / 2, from, to);
    const half = Math.max((to - from) * factor, shortestRange) / 2;
    this.show([centre - half, centre + half]);
  }

  /** @param {number} share Of what is in view. @param {Range} [range] */
  pan(share, [from, to] = this.chart.range) {
    this.show([from + share * (to - from), to + share * (to - from)]);
  }

  /** @param {Target} target */
  point({ mark, stall, bar }) {
    Object.assign(this, { current: mark, stall, bar });
    this.chart.circle(mark);
    this.chart.node.classList.toggle("pointing", Boolean(stall ?? mark?.request ?? (mark ?? bar)?.finding));
    let words = stall ? `stall ${stall.id}: ${groupOf({ stall }).title}` : (mark ?? bar)?.words;
    if (mark?.lane.server) words = `${day(mark.t)} ${clock(mark.t, mark.request ? 12 : 8)} · ${shortName(mark.lane.server)}, ${mark.lane.name} · ${words}`;
    this.readout.textContent = words ?? timelineHint;
  }

  select() {
    const { request, finding } = this.current ?? this.bar ?? {};
    if (request) selection.open(request, this.revealRequest);
    else if (finding || this.stall) selection.set({ finding, stall: this.stall });
  }

  /** @param {PointerEvent} event @returns {[x: number, y: number]} */
  place(event) {
    const box = this.chart.node.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  /** @param {PointerEvent} event */
  press(event) {
    if (event.button !== 0) return;
    this.move(event);
    const [x, y] = this.place(event);
    this.drag = { x, range: this.chart.range, pans: event.shiftKey || event.pointerType === "touch" || y > this.chart.bottom };
    this.chart.node.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  move(event) {
    const [[x, y], { drag, chart }] = [this.place(event), this];
    if (!drag) return this.point(chart.at(x, y));
    drag.moved ||= Math.abs(x - drag.x) > 8;
    if (!drag.moved) return;
    if (drag.pans) this.pan((drag.x - x) / (chart.width - frame.left - frame.right), drag.range);
    else fill(chart.brush, { x: Math.min(x, drag.x), width: Math.abs(x - drag.x) });
  }

  /** @param {PointerEvent} event */
  release(event) {
    const { drag } = this;
    if (!drag) return;
    if (!drag.moved) return this.select();
    const [from, to] = [drag.x, this.place(event)[0]].map((x) => clamp(this.chart.time(x), ...drag.range)).sort((a, b) => a - b);
    if (!drag.pans && to > from) this.show([from, Math.max(to, from + shortestRange)]);
  }

  endDrag() {
    this.drag = undefined;
    fill(this.chart.brush, { width: 0 });
  }

  /** Only a sideways turn pans; any other scrolls the page. @param {WheelEvent} event */
  wheel(event) {
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
    if (!sideways) return;
    event.preventDefault();
    this.pan(sideways / this.chart.width);
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    const { seen } = this.chart;
    const step = (by) => this.point({ mark: seen[clamp(seen.indexOf(this.current) + by, 0, seen.length - 1)] });
    const sideways = (by) => (event.shiftKey ? this.pan(by / 4) : step(by));
    const action = {
      ArrowRight: () => sideways(1), ArrowLeft: () => sideways(-1), Home: () => step(-Infinity), End: () => step(Infinity),
      Enter: () => this.select(), "+": () => this.zoom(0.5), "-": () => this.zoom(2),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

