// Tables that sort, filter and show a page of rows at a time.

/** @typedef {{tr: HTMLTableRowElement, text: string, links: string[], opened?: HTMLElement | null}} Row */

const pageRows = 12;
/** The tables for which the report tells how many rows there would be without a limit. */
const totals = { requests: [report.input.slow_requests, "slow request"], stalls: [report.input.stalls, "stall"] };
/** What stands before a value in a trace, a request line, an audit event or a record. */
const fieldLabel = /(?<![^\s,{])"?(url|(request_?)?uri|verb|resource|(client_)?user[-_]?agent|username|client(_ip|_name)?|(etcd_)?key)"?[:=]/g;

/**
 * Every word must occur in a row, without the labels and the punctuation that
 * a pasted text brings. An audit id or a trace's id names the request, whatever
 * else was pasted with it. "stall 2" and "finding 3" match that number only.
 * @type {(query: string) => (row: Row) => boolean}
 */
function matcher(query) {
  const text = query.toLowerCase();
  const id = text.match(/audit[-_ ]?id[\\":=\s]+([^\\",\s]+)/)?.[1] ?? text.match(/trace\[\d+\]/)?.[0];
  const terms = [...(id ?? text.replace(fieldLabel, " ")).matchAll(/(stall|finding)[\s=#]+(\d+)[.,:;]?(?!\S)|[^\s",]+/g)];
  return (row) => terms.every(([word, kind, n]) =>
    (kind ? row.links.includes(`#${kind}=${n}`) : row.text.includes(word.replace(/(?<=\w\]?)[.:;…]$/, ""))));
}

class Table {
  /** @param {HTMLElement} section @param {(i: number) => string} [searchText] More words by which the filter finds row i. */
  constructor(section, searchText = () => "") {
    this.section = section;
    this.body = section.querySelector("tbody");
    this.headers = [...section.querySelectorAll("th")];
    /** @type {Row[]} */
    this.rows = [...this.body.rows].map((tr, i) => {
      const links = [...tr.querySelectorAll("a")].map((a) => a.hash);
      return { tr, links, text: [...[...tr.cells].map((td) => td.textContent), ...links, searchText(i)].join(" ").toLowerCase() };
    });
    this.order = [...this.rows];
    this.limit = pageRows;
    const [total, noun] = totals[section.id] ?? [];
    this.limitNote = total > this.rows.length && `A limit left ${plural(total - this.rows.length, noun)} out of the report, and so of the search.`;

    const title = section.querySelector("h2").textContent;
    this.filter = html("input", { type: "search", placeholder: "Filter", "aria-label": `Filter ${title}`, input: () => this.draw() });
    this.filter.hidden = this.rows.length < 2;
    section.querySelector(".bar").append(this.filter);
    this.status = html("span", { class: "muted", role: "status" });
    this.more = button("Show more", () => {
      this.limit *= 4;
      this.draw();
    });
    section.append(html("div", { class: "controls" }, this.more, this.status));
    this.headers.forEach((th, column) => th.replaceChildren(button(th.textContent, () => this.sort(column))));
    places.parts.push(() => this.search.bind(this, this.filter.value));
    this.draw();
  }

  /** @param {string} query */
  search(query) {
    this.filter.value = query;
    this.draw();
  }

  /** @param {number} column */
  sort(column) {
    const th = this.headers[column];
    const numeric = th.classList.contains("n");
    const descending = th.ariaSort ? th.ariaSort === "ascending" : numeric;
    for (const other of this.headers) other.removeAttribute("aria-sort");
    th.setAttribute("aria-sort", descending ? "descending" : "ascending");
    this.order.sort((a, b) => {
      const [x, y] = [a.tr.cells[column], b.tr.cells[column]];
      return (descending ? -1 : 1) * (numeric ? x.dataset.sort - y.dataset.sort : x.textContent.localeCompare(y.textContent));
    });
    this.draw();
  }

  /** @returns {Row[]} */
  matching() {
    return this.order.filter(matcher(this.filter.value));
  }

  draw() {
    this.show(this.matching(), this.rows.length);
  }

  /** @param {Row[]} matching @param {number} among How many rows were searched. */
  show(matching, among) {
    const shown = matching.filter((row, i) => i < this.limit || row.opened);
    const focused = document.activeElement;
    this.body.replaceChildren(...shown.flatMap((row) => (row.opened ? [row.tr, row.opened] : [row.tr])));
    if (this.body.contains(focused)) focused.focus({ preventScroll: true });
    this.more.hidden = shown.length === matching.length;
    this.status.textContent = [
      matching.length < among && `The filter matches ${number(matching.length)} of ${number(among)}.`,
      shown.length < matching.length && `Showing ${number(shown.length)} of ${number(matching.length)}.`,
      !matching.length && this.filter.value && this.limitNote,
    ].filter(Boolean).join(" ");
  }
}

