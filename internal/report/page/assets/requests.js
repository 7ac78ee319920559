// The table of slow requests, which a selected finding or stall narrows.

/** @type {(group: Group) => string} */
function countListed({ has, total }) {
  const listed = report.slow_requests.filter(has).length;
  if (listed < total) return `${number(listed)} of its ${number(total)} slow requests are listed: the report keeps only the slowest.`;
  return total ? `Only its ${plural(total, "slow request")}.` : "It has no slow requests.";
}

class RequestTable extends Table {
  /** @param {HTMLElement} section */
  constructor(section) {
    // With "by" and "at", the filter finds a request as a finding words it.
    super(section, (i) => [...wordsOf(report.slow_requests[i]), report.slow_requests[i].resource, "by at"].join(" "));
    this.rows.forEach((row, i) => {
      row.request = report.slow_requests[i];
      row.button = button(row.tr.cells[0].textContent, () => this.toggle(row));
      row.tr.cells[0].replaceChildren(row.button);
    });
    section.querySelector(".scroll").before(narrowingBar(countListed));
    selection.listeners.push(() => this.follow());
  }

  /** @param {Row} row */
  toggle({ request, opened }) {
    if (opened) selection.set({ ...selection.now, requests: selection.now.requests.filter((q) => q !== request) });
    else selection.open(request);
  }

  follow() {
    for (const row of this.rows) {
      const open = selection.now.requests.includes(row.request);
      row.button.ariaExpanded = open;
      if (open) row.opened ??= html("tr", { class: "opened" }, html("td", { colspan: this.headers.length }, waterfall(row.request)));
      else row.opened = null;
    }
    if (selection.group && selection.group.item !== this.narrowedBy) this.filter.value = "";
    this.narrowedBy = selection.group?.item;
    this.draw();
  }

  // What the filter finds only outside the narrowing is shown all the same.
  draw() {
    const { group } = selection;
    if (!group) return super.draw();
    const matching = this.matching();
    const own = matching.filter((row) => group.has(row.request));
    if (own.length || !this.filter.value.trim()) return this.show(own, report.slow_requests.filter(group.has).length);
    super.draw();
    this.status.prepend(`None in ${group.name}, so all requests were searched. `);
  }

  /** Goes to the waterfall that was opened last. */
  reveal() {
    const row = this.rows.find(({ request }) => request === selection.now.requests.at(-1));
    if (!row.tr.isConnected) this.search("");
    jumpTo(row.tr, row.button, "center");
  }
}

