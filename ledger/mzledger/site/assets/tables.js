// Sorting, filtering and paging. They always act on all of a table's rows, which are loaded when first needed.
// A table's state is in the address, as ?NAME.filter=…&NAME.sort=…&NAME.from=…
"use strict";

mzledger.tables = (() => {
  const { counted, element, number } = mzledger;
  const PAGE_ROWS = 25;
  const ROWS_WORTH_FILTERING = 6;
  const byName = new Intl.Collator("en", { numeric: true }).compare;

  /** Cells with a value sort by it. Rows that lack one stay last in either direction. */
  function sorted(rows, column, sign) {
    const keyed = rows.map((row) => [row.value(column), row.text(column), row]);
    const byValue = ([a], [b]) => (a === null) - (b === null) || sign * (a - b) || 0;
    keyed.sort(keyed.some(([value]) => value !== null) ? byValue : ([, a], [, b]) => sign * byName(a, b));
    return keyed.map(([, , row]) => row);
  }

  /** A word that is the whole of some row's name matches that name alone, unless it ends in a star. */
  function filtered(rows, typed, headers) {
    const names = headers.flatMap((header, at) => (header.matches(".name") ? at : []));
    const cells = (row) => (row.lowered ??= headers.map((_, at) => row.text(at).toLowerCase()));
    const named = (word) => (row) => names.some((at) => cells(row)[at] === word);
    const whole = typed.trim().toLowerCase();
    const words = !whole ? [] : rows.some(named(whole)) ? [whole] : whole.split(/\s+/);
    const exact = words.filter((word) => rows.some(named(word)));
    const holding = (part) => (row) => cells(row).some((text) => text.includes(part));
    const tests = words.map((word) => (exact.includes(word) ? named(word) : holding(word.replace(/\*$/, ""))));
    return [tests.length ? rows.filter((row) => tests.every((test) => test(row))) : rows, exact.length > 0];
  }

  /** Rows become tighter, and then cards, before anything is cut off. */
  const fitting = new ResizeObserver((changes) => requestAnimationFrame(() => changes.forEach(({ target }) => fit(target))));
  function fit(grid) {
    const scroller = grid.querySelector(".scroller");
    grid.classList.remove("tight", "cards");
    for (const step of ["tight", "cards"]) if (scroller.scrollWidth > scroller.clientWidth + 1) grid.classList.add(step);
  }

  /**
   * `allRows` promises a {text(column), value(column), build()} for each row. The table already shows the first.
   * `onMatch` is given the rows that pass the filter.
   */
  function enliven(grid, name, total, allRows, { rowsPerPage = PAGE_ROWS, onMatch } = {}) {
    const body = grid.querySelector("tbody");
    const paged = total > body.rows.length;
    const pageRows = paged ? rowsPerPage : total;
    const headers = [...grid.querySelectorAll("th")];
    const labels = headers.map((header) => header.textContent);
    const statuses = [element("span", { role: "status" }), element("span")];
    const pager = (label, step) => element("button", { type: "button", click: (event) => turn(event.target, step) }, label);
    const pagers = statuses.map(() => [pager("Previous", -1), pager("Next", 1)]);
    const filter = element("input", { type: "search", placeholder: "Filter rows", "aria-label": "Filter rows", autocomplete: "off" });
    let state = { filter: "", sort: "", from: "" };
    let [rows, ordered, start] = [null, {}, 0];

    function describe(matching, exact) {
      const shown = body.rows.length;
      const of = matching < total ? `${counted(matching, "row")} matching, of ${number(total)}` : counted(total, "row");
      const text = shown < matching ? `${number(start + 1)}–${number(start + shown)} of ${of}` : of;
      for (const status of statuses) status.textContent = text + (exact ? ". End a name with * to match longer ones" : "");
      for (const [previous, next] of pagers) {
        previous.setAttribute("aria-disabled", start === 0);
        next.setAttribute("aria-disabled", start + shown >= matching);
      }
    }

    async function refresh() {
      grid.setAttribute("aria-busy", "true");
      try {
        rows ??= await allRows();
      } catch (error) {
        for (const status of statuses) status.textContent = error.message;
        return;
      } finally {
        grid.setAttribute("aria-busy", "false");
      }
      const sign = state.sort.startsWith("-") ? -1 : 1;
      const column = labels.indexOf(state.sort.replace(/^-/, ""));
      for (const header of headers) header.removeAttribute("aria-sort");
      headers[column]?.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      if (ordered.by !== state.sort) ordered = { by: state.sort, rows: column < 0 ? rows : sorted(rows, column, sign) };
      const [matching, exact] = filtered(ordered.rows, state.filter, headers);
      const wanted = paged ? parseInt(state.from) - 1 : 0;
      start = wanted > 0 && wanted < matching.length ? wanted : 0;
      body.replaceChildren(...matching.slice(start, start + pageRows).map((row) => row.build()));
      describe(matching.length, exact);
      onMatch?.(matching);
      if (grid.isConnected) fit(grid);
    }

    function change(changes) {
      state = { ...state, from: "", ...changes };
      const address = new URL(location.href);
      for (const [key, value] of Object.entries(state)) {
        value ? address.searchParams.set(`${name}.${key}`, value) : address.searchParams.delete(`${name}.${key}`);
      }
      const done = refresh();
      history.replaceState(null, "", address);
      dispatchEvent(new Event("tablechange"));
      return done;
    }

    function readAddress() {
      const query = new URLSearchParams(location.search);
      const asked = Object.keys(state).map((key) => [key, query.get(`${name}.${key}`) ?? ""]);
      const differs = asked.some(([key, value]) => state[key] !== value);
      state = Object.fromEntries(asked);
      filter.value = state.filter;
      if (differs) refresh();
    }

    async function turn(button, step) {
      if (button.getAttribute("aria-disabled") === "true") return;
      const first = Math.max(0, start + (step > 0 ? body.rows.length : -pageRows));
      await change({ from: first ? String(first + 1) : "" });
      if (grid.getBoundingClientRect().top < 0) grid.scrollIntoView();
    }

    filter.addEventListener("input", () => change({ filter: filter.value }));
    for (const [at, header] of total > 1 ? headers.entries() : []) {
      const click = () => change({ sort: state.sort === labels[at] ? `-${labels[at]}` : labels[at] });
      header.replaceChildren(element("button", { type: "button", click }, labels[at]));
    }
    describe(total);
    readAddress();
    if (paged || total >= ROWS_WORTH_FILTERING || state.filter) {
      grid.prepend(element("div", { class: "controls" }, filter, statuses[0], paged && pagers[0]));
    }
    if (paged) grid.querySelector(".scroller").after(element("div", { class: "controls below" }, statuses[1], pagers[1]));
    fitting.observe(grid);
    return readAddress;
  }

  /** A table of these records. A column is {label, kind, text}, and may have `value` and `content`. */
  function gridOf(name, columns, records, { attributes = () => ({}), ...options }) {
    const cell = (record) => ({ label, kind, text, content }) =>
      element("td", { class: kind, "data-label": label }, content?.(record) ?? shortOrLong(text(record)));
    const build = (record) => element("tr", attributes(record), columns.map(cell(record)));
    const heads = columns.map(({ label, kind, meaning }) => element("th", { scope: "col", class: kind, title: meaning }, label));
    const first = records.slice(0, options.rowsPerPage ?? PAGE_ROWS).map(build);
    const table = element("table", {}, element("thead", {}, element("tr", {}, heads)), element("tbody", {}, first));
    const grid = element("div", { class: "grid" }, element("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": name }, table));
    const rowOf = (record) => ({
      record,
      text: (at) => columns[at].text(record),
      value: (at) => columns[at].value?.(record) ?? null,
      build: () => build(record),
    });
    enliven(grid, name, records.length, async () => records.map(rowOf), options);
    return grid;
  }

  function rate(text, [, , value, low, high]) {
    const share = (part) => `${part * 100}%`;
    const [first, ...rest] = text.split(" ");
    const drawn = value !== null && [
      element("rect", { width: share(value), height: "100%" }),
      low !== null && element("line", { x1: share(low), x2: share(high), y1: "50%", y2: "50%" }),
      element("circle", { cx: share(value), cy: "50%", r: 5 }),
    ];
    return [
      element("svg", { class: "interval", "aria-hidden": "true" }, drawn),
      element("b", {}, first),
      " ",
      element("small", {}, rest.join(" ")),
    ];
  }

  function tag(text) {
    const [word] = text.split(" (");
    const rest = text.slice(word.length + 1);
    return text && [element("span", { class: "tag", "data-tag": word }, word), rest && [" ", element("small", {}, rest)]];
  }

  /** Only a long name is ever broken across lines. */
  const shortOrLong = (text) => element("span", { class: text.length > 18 && "long" }, text);

  /** The same row as the template's `table_row`. */
  function builtRow(columns, selection, cells, setAside) {
    const built = cells.map((cell, at) => {
      const [label, kind, subset] = columns[at];
      const [text, own] = cell;
      const content = { rate, tag, name: shortOrLong }[kind]?.(text, cell) ?? text;
      const shared = subset !== null && selection && `episodes.html#${selection}${subset && `&${subset}`}`;
      const href = (kind === "name" || !["", "0", "—"].includes(text)) && (own || shared);
      return element("td", { class: kind, "data-label": label }, href ? element("a", { href }, content) : content);
    });
    return element("tr", { class: setAside > 0 && "set-aside" }, built);
  }

  async function rowsOf(grid) {
    if (!grid.dataset.source) {
      return [...grid.querySelector("tbody").rows].map((row) => ({
        text: (at) => row.cells[at].textContent.trim(),
        value: (at) => JSON.parse(row.cells[at].dataset.value ?? "null"),
        build: () => row,
      }));
    }
    const { columns, cells, rows } = await mzledger.load(grid.dataset.source);
    return rows.map(([selection, places, setAside]) => ({
      text: (at) => cells[places[at]][0],
      value: (at) => cells[places[at]][2],
      build: () => builtRow(columns, selection, places.map((place) => cells[place]), setAside),
    }));
  }

  for (const section of document.querySelectorAll("section")) {
    for (const [at, grid] of section.querySelectorAll(".grid").entries()) {
      const name = (section.id || "table") + (at ? `-${at + 1}` : "");
      const readAddress = enliven(grid, name, Number(grid.dataset.rows), () => rowsOf(grid), { rowsPerPage: Number(grid.dataset.pageRows) });
      for (const event of ["popstate", "pageshow"]) addEventListener(event, readAddress);
    }
  }
  return { gridOf, name: shortOrLong };
})();
