// Two entries of a leaderboard: #board=…&a=…&b=… lists the tasks where they disagree, and &task=… opens one.
"use strict";

(() => {
  const { element, counted, number, words } = mzledger;
  const MOST_MARKS = 100;

  const address = (query, changes) => {
    const kept = Object.entries({ ...Object.fromEntries(query), ...changes });
    return `#${new URLSearchParams(kept.filter(([, value]) => value !== null))}`;
  };

  function choices(query, entries, sides) {
    const choice = ({ key, entry }) => {
      const options = entries.map(({ name }, at) => element("option", { value: at, selected: name === entry.name && "selected" }, name));
      const change = ({ target }) => mzledger.go(address(query, { [key]: entries[target.value].name, [`${key}.seq`]: null }));
      return element("label", {}, key.toUpperCase(), element("select", { change }, options));
    };
    return element("div", { class: "choices" }, sides.map(choice));
  }

  function finding(board, sides) {
    const [higher, lower] = sides.map(({ place }) => place).sort((a, b) => a - b);
    const scores = `A scores ${sides[0].entry.text} and B ${sides[1].entry.text}.`;
    const [differs, lead] = board.pairs[lower]?.[higher] ?? [];
    const first = sides[0].place === higher ? "A minus B" : "B minus A";
    const test = lead ? `${first} is ${lead}. The 95% interval is for this pair alone. The p-value is corrected for testing every pair, and decides.` : "Only two different ranked entries are tested.";
    const word = !lead ? "not tested" : differs ? "distinguished" : "not distinguished";
    return element("p", { class: "finding", "data-tag": word }, element("span", { class: "tag", "data-tag": word }, word), `${scores} ${test}`);
  }

  function disagreements(query, board, [a, b]) {
    const tasks = board.tasks.map((task, at) => ({ task, a: board.scoreOf(a.place, at), b: board.scoreOf(b.place, at) }));
    // No result counts as a failure, as it does for rank.
    const worst = board.isRate ? 0 : board.scores[0].reduce((least, [value]) => Math.min(least, value ?? 0), 0);
    const lead = (row) => (row.a[0] ?? worst) - (row.b[0] ?? worst);
    const differing = tasks.filter((row) => Math.abs(lead(row)) > 1e-12).sort((x, y) => Math.abs(lead(y)) - Math.abs(lead(x)));
    const better = (row) => (lead(row) > 0 ? a : b).entry.name;
    const score = (key) => ({ label: `${key.toUpperCase()} scores`, kind: "figure", text: (row) => row[key][1], value: (row) => row[key][0] });
    const link = ({ task }) => element("a", { href: address(query, { task }) }, mzledger.tables.name(task));
    const columns = [{ label: "task", kind: "name", text: (row) => row.task, content: link }, score("a"), score("b"), { label: "better", kind: "name", text: better }];
    const counts = [
      ...[a, b].map(({ entry }) => [`${entry.name} does better on`, differing.filter((row) => better(row) === entry.name).length]),
      ["They score the same on", tasks.length - differing.length],
    ];
    return [
      element("dl", { class: "counts" }, counts.map(([label, count]) => element("div", {}, element("dt", {}, label), element("dd", {}, counted(count, "task"))))),
      differing.length > 0 && [
        element("p", {}, "Where they disagree, widest gap first. Choose a task to see both episodes side by side."),
        mzledger.tables.gridOf("tasks", columns, differing, {}),
      ],
    ];
  }

  /** It opens on an episode that shows the disagreement: the better side's best, and the other's worst. */
  async function side(query, task, { key, entry, score }, isBetter) {
    const selection = new URLSearchParams(entry.selection);
    selection.set("task", task);
    const { episodes } = await mzledger.selected(selection);
    const merit = (episode) => (isBetter ? 1 : -1) * (Number(episode("value") ?? episode("outcome") === "working") || 0);
    const chosen =
      episodes.find((episode) => String(episode("seq")) === query.get(`${key}.seq`)) ??
      episodes.toSorted((x, y) => merit(y) - merit(x))[0];
    const marks = episodes.slice(0, MOST_MARKS).map((episode) => {
      const label = `seed ${episode("seed")}: ${words(episode("outcome"))}`;
      const href = address(query, { [`${key}.seq`]: episode("seq") });
      return element("a", { class: "mark", href, title: label, "aria-label": label, "data-outcome": episode("outcome"), "aria-current": episode === chosen && "true" });
    });
    const all = element("a", { href: `episodes.html#${selection}` }, counted(episodes.length, "episode"));
    return element(
      "div",
      {},
      element("h2", {}, `${key.toUpperCase()}: ${entry.name}`),
      element("p", {}, `On this task: ${score[1]}, from `, all, "."),
      element("div", { class: "marks" }, marks),
      chosen && (await mzledger.story(chosen("seq"))).content,
    );
  }

  mzledger.follow(async (asked) => {
    const query = new URLSearchParams(asked);
    if (!/^family-[a-z0-9-]+$/.test(query.get("board"))) throw new Error("No leaderboard has this address. Choose two entries from the first page.");
    const board = await mzledger.board(query.get("board"));
    const entries = board.entries.slice(0, board.drawn);
    const sides = ["a", "b"].map((key, usual) => {
      const place = query.has(key) ? entries.findIndex(({ name }) => name === query.get(key)) : usual;
      if (!entries[place]) throw new Error(`That entry is not among this leaderboard's first ${number(entries.length)}.`);
      return { key, place, entry: entries[place] };
    });
    const names = sides.map(({ entry }) => entry.name).join(" against ");
    if (!query.has("task")) {
      return [
        element("p", { class: "eyebrow" }, "Two entries", board.family !== "default" && ` · ${board.family}`),
        element("h1", { class: "headline long" }, names),
        choices(query, entries, sides),
        finding(board, sides),
        disagreements(query, board, sides),
      ];
    }
    const task = query.get("task");
    if (!board.tasks.includes(task)) throw new Error("This leaderboard has no such task.");
    const [a, b] = sides.map((each) => ({ ...each, score: board.scoreOf(each.place, board.tasks.indexOf(task)) }));
    const back = address(query, { task: null, "a.seq": null, "b.seq": null });
    return [
      element("p", { class: "eyebrow" }, element("a", { href: back }, "Every task where they disagree")),
      element("h1", { class: "headline long" }, `${task}: ${names}`),
      element("div", { class: "sides" }, await Promise.all([side(query, task, a, a.score[0] >= b.score[0]), side(query, task, b, b.score[0] >= a.score[0])])),
    ];
  });
})();
