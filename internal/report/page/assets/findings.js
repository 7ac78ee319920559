// The list of findings. To open one is to select it.

const firstFindings = 12;

class Findings {
  /** @param {HTMLElement} section @param {Timeline | null} timeline @param {RequestTable | null} requests */
  constructor(section, timeline, requests) {
    /** @type {Map<Item, HTMLDetailsElement>} */
    this.details = new Map(report.findings.map((finding) => [finding, document.getElementById(`finding=${finding.id}`).firstElementChild]));
    for (const [finding, details] of this.details) {
      details.parentNode.classList.toggle("later", finding.id > firstFindings);
      details.firstElementChild.addEventListener("click", (event) => {
        event.preventDefault();
        this.toggle(finding);
      });
      const links = html("div", { class: "controls" });
      const link = (label, jump) => links.append(button(label, () => selection.set({ finding }, jump)));
      if (timeline && finding.start) link("Show on the timeline", () => timeline.reveal());
      if (finding.request_ids.length) link("Show its requests", () => jumpTo(fill(requests.section, { tabindex: -1 })));
      details.querySelector(".detail").lastElementChild.append(links);
    }
    this.more = button(`Show ${report.findings.length - firstFindings} more`, () => {
      this.more.remove();
      section.querySelector(".later summary").focus();
    });
    if (report.findings.length > firstFindings) section.append(this.more); // its presence hides the later ones
    selection.listeners.push(() => this.follow());
    places.parts.push(() => this.noteOpen());
    addEventListener("beforeprint", () => {
      addEventListener("afterprint", this.noteOpen(), { once: true });
      for (const details of this.details.values()) details.open = true;
    });
  }

  /** @param {Item} finding */
  toggle(finding) {
    const details = this.details.get(finding);
    if (!details.open) return selection.set({ finding });
    if (selection.now.finding === finding) selection.set({});
    details.open = false;
  }

  follow() {
    const selected = selection.now.finding;
    for (const [finding, details] of this.details) details.parentNode.classList.toggle("selected", finding === selected);
    if (selected) this.details.get(selected).open = true;
    if (selected?.id > firstFindings) this.more.remove();
  }

  /** @returns {() => void} Opens those that are open now, and closes the others. */
  noteOpen() {
    const states = [...this.details.values()].map((details) => [details, details.open]);
    return () => states.forEach(([details, open]) => (details.open = open));
  }
}

