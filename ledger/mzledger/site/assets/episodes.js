// The episodes that a figure leads to.
"use strict";

(() => {
  const { element, counted, number, short, words } = mzledger;
  const PAGE_ROWS = 50;

  function changed(query, key, value) {
    const other = new URLSearchParams(query);
    value === undefined ? other.delete(key) : other.set(key, value);
    return `#${other}`;
  }

  function status(episode) {
    const reason = episode("counted");
    const superseded = episode("superseded_by") && "superseded";
    return [reason === "counted" ? "counted" : `not counted: ${words(reason)}`, superseded].filter(Boolean).join(", ");
  }

  const mark = () => element("i", { class: "mark", "aria-hidden": "true" });
  const plain = (name, empty) => ({ label: name, kind: "name", text: (episode) => episode(name), empty });
  const figure = (label, name, shown = number, empty = "—") => ({
    label,
    kind: "figure",
    text: (episode) => (episode(name) === null ? "—" : shown(episode(name), episode)),
    value: (episode) => (Number.isFinite(Number(episode(name) ?? NaN)) ? Number(episode(name)) : null),
    empty,
  });
  // A column that has only its `empty` text is left out.
  const columnsFor = (query) => [
    {
      label: "outcome",
      kind: "outcome",
      text: (episode) => words(episode("outcome")),
      content: (episode) => element("a", { href: `episode.html#${episode("seq")}` }, mark(), element("u", {}, words(episode("outcome")))),
    },
    {
      ...plain("task"),
      content: (episode) => element("a", { href: changed(query, "task", episode("task")) }, mzledger.tables.name(episode("task"))),
    },
    plain("family", "default"),
    plain("arm", "default"),
    plain("model"),
    figure("seed", "seed", String),
    figure("attempt", "attempt", String, "1"),
    {
      ...figure("checks passed", "facts", (facts, episode) => `${episode("passed")}/${facts}`),
      value: (episode) => (episode("facts") > 0 ? episode("passed") / episode("facts") : null),
    },
    figure("value", "value", String),
    figure("iterations", "iterations"),
    figure("tokens", "tokens"),
    figure("cost", "cost", mzledger.dollars),
    { label: "commit", kind: "code", text: (episode) => short(episode("commit")), empty: "unrecorded" },
    plain("run"),
    { label: "status", kind: "name", text: status, empty: "counted" },
  ];

  const tallies = (episodes, query, outcomes) =>
    outcomes.flatMap(([outcome, meaning]) => {
      const count = episodes.filter((episode) => episode("outcome") === outcome).length;
      const label = [element("b", {}, number(count)), " ", element("span", {}, mark(), words(outcome)), element("small", {}, meaning)];
      return count ? element("li", { "data-outcome": outcome }, element("a", { href: changed(query, "outcome", outcome) }, label)) : [];
    });

  mzledger.follow(async (asked) => {
    const query = new URLSearchParams(asked);
    const { episodes, conditions, total } = await mzledger.selected(query);
    const { outcomes, terms } = await mzledger.load("words");
    const phrases = element("span", {}, conditions.map(({ phrase }) => phrase).join(", ")).textContent;
    const title = element("h1", { class: "headline", "data-title": phrases ? `Episodes: ${phrases}` : "Episodes" });
    const tiles = element("ul", { class: "tallies" });
    function count(matching) {
      title.textContent = counted(matching.length, "episode");
      tiles.replaceChildren(...tallies(matching, query, outcomes));
    }
    count(episodes);
    const columns = columnsFor(query)
      .filter(({ text, empty }) => episodes.some((episode) => text(episode) !== empty))
      .map((column) => ({ ...column, meaning: new Map(terms).get(column.label) }));
    const options = {
      rowsPerPage: PAGE_ROWS,
      attributes: (episode) => ({ class: status(episode) !== "counted" && "set-aside", "data-outcome": episode("outcome") }),
      onMatch: (rows) => count(rows.map(({ record }) => record)),
    };
    const chips = conditions.map(({ key, phrase }) =>
      element("li", {}, element("a", { href: changed(query, key), title: "Remove this condition" }, phrase)),
    );
    return [
      element("p", { class: "eyebrow" }, conditions.length > 0 ? `Of ${number(total)} in the ledger` : "The whole ledger"),
      title,
      chips.length > 0 && element("ul", { class: "chips", "aria-label": "Conditions" }, chips),
      episodes.length > 0 && [tiles, mzledger.tables.gridOf("episodes", columns, episodes, options)],
    ];
  });
})();
