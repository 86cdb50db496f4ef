// A leaderboard's figures, drawn to the width that they have. boards.py writes the data; here it is only placed.
"use strict";

mzledger.board = async (source) => {
  const board = await mzledger.load(source);
  const [values, runs] = board.scores;
  const codes = mzledger.expanded(runs);
  /** Gives [value, text]. The value is null where the entry has no result. */
  const scoreOf = (entry, task) => values[codes[entry * board.tasks.length + task]];
  return { ...board, source, scoreOf };
};

(() => {
  const { element, dollars } = mzledger;
  const LETTER = 6;
  const SHADES = 6;

  const text = (x, y, content, anchor, kind) => element("text", { x, y, "text-anchor": anchor, class: kind }, content);
  const line = (x1, y1, x2, y2, kind) => element("line", { x1, y1, x2, y2, class: kind });
  const scale = (low, high, from, to) => (value) => from + ((value - low) / (high - low || 1)) * (to - from);
  const extent = (values) => values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
  const episodes = (selection) => `episodes.html#${selection}`;
  const key = (...items) =>
    element("ul", { class: "legend" }, items.map(([kind, label]) =>
      element("li", {}, element("svg", { width: 12, height: 12 }, element("rect", { class: kind, width: 12, height: 12, rx: 2 })), label)));

  /** Cut in the middle, since names tend to differ at their ends. */
  function fitted(name, pixels) {
    const half = Math.floor(pixels / LETTER / 2);
    return name.length <= 2 * half + 1 ? name : `${name.slice(0, half)}…${name.slice(-half)}`;
  }

  function ticks(low, high, count) {
    const rough = (high - low || Math.abs(high) || 1) / count;
    const step = [1, 2, 5, 10].map((size) => size * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
    const first = Math.floor(low / step + 1e-9);
    return Array.from({ length: Math.max(2, Math.ceil(high / step - 1e-9) - first + 1) }, (_, at) => +((first + at) * step).toPrecision(12));
  }

  /** The vertical axis, for points that have a score and perhaps an interval. */
  function scoreAxis(points, width, height, isRate) {
    const marks = ticks(...extent(points.flatMap(({ score, low, high }) => [low ?? score, high ?? score])), 6);
    const y = scale(marks[0], marks.at(-1), height - 40, 14);
    const label = (mark) => (isRate ? `${+(mark * 100).toPrecision(6)}%` : String(mark));
    return [y, marks.map((mark) => [line(44, y(mark), width, y(mark), "rule"), text(38, y(mark) + 4, label(mark), "end", "soft")])];
  }

  const nearest = (points) => (x, y) =>
    points.map((point) => [Math.hypot(point.x - x, point.y - y), point]).filter(([far]) => far < 24).sort(([a], [b]) => a - b)[0]?.[1];
  const dot = ({ x, y, low, high }, place, kind) => [
    low !== null && line(x, place(low), x, place(high), `whisker ${kind}`),
    element("circle", { cx: x, cy: y, r: 5, class: kind }),
  ];

  // Each chart gives its size, its shapes, its legend, and `at(x, y)`: the {says, href} of what is there.
  function cost(board, width) {
    const height = 360;
    const entries = board.entries.filter((entry) => entry.rank !== null && entry.cost);
    const [least, most] = extent(entries.map((entry) => entry.cost[0]));
    const isLog = least > 0 && most / least > 20;
    const powers = Array.from({ length: isLog ? Math.ceil(Math.log10(most / least)) + 2 : 0 }, (_, at) => 10 ** (Math.floor(Math.log10(least)) + at));
    const steps = powers.length < width / 150 ? [1, 2, 5] : [1];
    const marks = isLog ? powers.flatMap((power) => steps.map((step) => step * power)).filter((mark) => mark >= least / 1.4 && mark <= most * 1.4) : ticks(0, most, width / 130);
    const placed = isLog ? Math.log : Number;
    const along = scale(...(isLog ? [least / 1.4, most * 1.4] : [0, marks.at(-1)]).map(placed), 52, width - 22);
    const [y, axis] = scoreAxis(entries, width, height, board.isRate);
    const points = entries.map((entry) => ({ ...entry, x: along(placed(entry.cost[0])), y: y(entry.score), href: episodes(entry.selection), says: `${entry.name}: ${entry.text}, at ${entry.cost[1]} an episode` }));
    const frontier = points.filter((point) => point.frontier).sort((a, b) => a.x - b.x);
    const taken = points.map((point) => [point.x - 5, point.x + 5, point.y]);
    // The frontier is named first, and the rest where there is room.
    const labels = [...frontier, ...points.filter((point) => !point.frontier)].map((point) => {
      const name = fitted(point.name, 220);
      const size = name.length * LETTER;
      const places = [-13, 0, 13].flatMap((down) => [point.x - 9 - size, point.x + 9].map((x) => [x, x + size, point.y + down]));
      const order = point.frontier ? places : [places[3], places[5], places[2], places[4]];
      const free = order.find(([from, to, at]) => from > 44 && to < width && taken.every(([a, b, c]) => to < a || from > b || Math.abs(at - c) > 12));
      const [end, anchor] = free?.[0] < point.x ? [1, "end"] : [0, "start"];
      return free && taken.push(free) && text(free[end], free[2] + 4, name, anchor, point.frontier ? "halo" : "halo soft");
    });
    const shapes = [
      axis,
      marks.map((mark) => text(along(placed(mark)), height - 22, dollars(mark), "middle", "soft")),
      text((width + 44) / 2, height - 3, `mean cost of an episode${isLog ? ", log scale" : ""}`, "middle", "soft"),
      element("path", { class: "frontier", d: frontier.map(({ x, y }, at) => (at ? `H${x}V${y}` : `M${x} ${y}`)).join("") }),
      points.map((point) => dot(point, y, point.frontier ? "series-0" : "other")),
      labels,
    ];
    return { width, height, shapes, at: nearest(points), legend: key(["series-0", "on the frontier"], ["other", "another entry scores as much for less"]) };
  }

  function trend(board, width) {
    const height = 320;
    const series = board.trends;
    const all = series.flatMap(({ points }) => points);
    const [first, last] = extent(all.map(({ time }) => time));
    const x = scale(first, last, 84, width - 40);
    const [y, axis] = scoreAxis(all, width, height, true);
    const lines = series.map(({ name, points }) => points.map((point) => ({ ...point, x: x(point.time), y: y(point.score), href: episodes(point.selection), says: `${name}: ${point.text}` })));
    let reached = -Infinity;
    const days = all.map(({ time }) => time).sort((a, b) => a - b).filter((time) => x(time) - reached > 85 && (reached = x(time)));
    const joined = (points) => points.map((point, at) => `${point.tasks === points[at - 1]?.tasks ? "L" : "M"}${point.x} ${point.y}`).join("");
    const shapes = [
      axis,
      days.map((time) => text(x(time), height - 20, new Date(time).toISOString().slice(0, 10), "middle", "soft")),
      lines.map((points, at) => [element("path", { class: `trend series-${at}`, d: joined(points) }), points.map((point) => dot(point, y, `series-${at}`))]),
    ];
    return { width, height, shapes, at: nearest(lines.flat()), legend: key(...series.map(({ name }, at) => [`series-${at}`, name])) };
  }

  /** A row for each entry, with its rank and name on the left. */
  function rows(entries, width, step, top) {
    const left = Math.min(width * 0.55, 34 + LETTER * Math.min(44, Math.max(...entries.map(({ name }) => name.length))));
    const labels = entries.map(({ name, rank }, at) => {
      const y = top + (at + 0.5) * step + 4;
      return [text(18, y, rank ?? "–", "end", "soft"), text(25, y, fitted(name, left - 32))];
    });
    return [left, labels];
  }

  function pairs(board, room) {
    const entries = board.entries.slice(0, board.inMatrix);
    const [top, step] = [18, entries.length > 16 ? 17 : 28];
    const [left, labels] = rows(entries, room, step, top);
    const wide = Math.min(step * 2, (room - left) / entries.length);
    const pair = (a, b) => board.pairs[Math.max(a, b)][Math.min(a, b)];
    const kind = (a, b) => (!pair(a, b)[0] ? "shade-0" : a < b ? "ahead" : "behind");
    const gap = wide > 8 ? 2 : 0.6;
    const cells = entries.map((_, a) => entries.map((_, b) => a !== b && [
      element("rect", { x: left + b * wide, y: top + a * step, width: wide - gap, height: step - 2, rx: gap, class: kind(a, b) }),
      wide > 12 && pair(a, b)[0] && text(left + (b + 0.5) * wide - 1, top + (a + 0.5) * step + 3, a < b ? "+" : "−", "middle", "sign"),
    ]));
    const heads = entries.map(({ rank }, at) => at % Math.ceil(17 / wide) === 0 && text(left + (at + 0.5) * wide - 1, 11, rank, "middle", "soft"));
    function at(x, y) {
      const [a, b] = [Math.floor((y - top) / step), Math.floor((x - left) / wide)];
      if (a === b || !entries[a] || !entries[b]) return null;
      const [higher, lower] = [entries[Math.min(a, b)].name, entries[Math.max(a, b)].name];
      return {
        says: `${higher} ${pair(a, b)[0] ? "beats" : "cannot be told from"} ${lower}: ${pair(a, b)[1]}`,
        href: `pair.html#${new URLSearchParams({ board: board.source, a: entries[a].name, b: entries[b].name })}`,
      };
    }
    const legend = key(["ahead", "+ the row is better"], ["behind", "− the row is worse"], ["shade-0", "too close to tell"]);
    return { width: room, height: top + entries.length * step, shapes: [labels, heads, cells], at, legend };
  }

  function tasks(board, width) {
    const entries = board.entries.slice(0, board.drawn);
    const step = entries.length > 16 ? 15 : 24;
    const [left, labels] = rows(entries, width, step, 0);
    const wide = Math.min(56, (width - left) / board.tasks.length);
    const known = board.scores[0].filter(([value]) => value !== null).sort(([a], [b]) => a - b);
    const [low, high] = board.isRate ? [[0, "0%"], [1, "100%"]] : [known[0] ?? [0, ""], known.at(-1) ?? [1, ""]];
    const shade = scale(low[0], high[0], 0, SHADES - 1);
    const kindOf = ([value]) => (value === null ? "missing" : `shade-${value === low[0] ? 0 : value === high[0] ? SHADES - 1 : Math.min(SHADES - 2, Math.max(1, Math.round(shade(value))))}`);
    const totals = board.tasks.map((_, task) => entries.reduce((sum, _, entry) => sum + (board.scoreOf(entry, task)[0] ?? low[0]), 0));
    const order = [...totals.keys()].sort((a, b) => totals[b] - totals[a]);
    const gap = wide > 6 ? 1.5 : 0;
    // One path for each shade, since an element for each cell would be slow.
    const paths = {};
    for (const entry of entries.keys()) {
      for (const [place, task] of order.entries()) {
        const across = (wide - gap).toFixed(2);
        (paths[kindOf(board.scoreOf(entry, task))] ??= []).push(`M${(left + place * wide).toFixed(2)} ${entry * step}h${across}v${step - 1.5}h-${across}z`);
      }
    }
    const [height, right] = [entries.length * step + 18, left + order.length * wide];
    const shapes = [
      labels,
      Object.entries(paths).map(([kind, cells]) => element("path", { class: kind, d: cells.join("") })),
      right - left > 90 && [text(left, height - 3, "easiest", "start", "soft"), text(right, height - 3, "hardest", "end", "soft")],
    ];
    function at(x, y) {
      const [entry, task] = [Math.floor(y / step), order[Math.floor((x - left) / wide)]];
      if (!entries[entry] || task === undefined) return null;
      const href = episodes(`${entries[entry].selection}&${new URLSearchParams({ task: board.tasks[task] })}`);
      return { says: `${entries[entry].name} on ${board.tasks[task]}: ${board.scoreOf(entry, task)[1]}`, href };
    }
    const legend = key(["shade-0", low[1]], ...(known.length > 2 ? [["shade-2", "between"]] : []), [`shade-${SHADES - 1}`, high[1]], ...(paths.missing ? [["missing", "no result"]] : []));
    return { width, height, shapes, at, legend };
  }

  async function draw(figure) {
    const box = figure.appendChild(element("div", { class: "drawing", "aria-busy": "true" }));
    const readout = figure.appendChild(element("p", { class: "readout" }));
    let drawnAt;
    const board = await mzledger.board(figure.dataset.source).catch((error) => box.append(mzledger.failure(error)));
    function redraw() {
      if (!board || drawnAt === box.clientWidth) return;
      drawnAt = box.clientWidth;
      const { width, height, shapes, at, legend } = { cost, trend, pairs, tasks }[figure.dataset.chart](board, drawnAt);
      const under = ({ clientX, clientY }) => at(clientX - svg.getBoundingClientRect().left, clientY - svg.getBoundingClientRect().top);
      let touched = false;
      function describe(event) {
        const found = under(event);
        readout.replaceChildren(...(found ? [element("a", { href: found.href }, found.says)] : []));
        svg.classList.toggle("pointing", Boolean(found));
        return found;
      }
      // A finger cannot hover, so its tap only describes, and the description is the link.
      const click = (event) => describe(event) && !touched && location.assign(under(event).href);
      const pointerdown = (event) => (touched = event.pointerType === "touch");
      const label = figure.querySelector("b").textContent;
      const svg = element("svg", { width, height, role: "img", "aria-label": label, pointermove: describe, pointerdown, click }, shapes);
      box.replaceChildren(svg, legend);
    }
    redraw();
    addEventListener("resize", redraw);
    box.setAttribute("aria-busy", "false");
  }

  document.querySelectorAll(".chart").forEach(draw);
})();
