// The page of one episode.
"use strict";

mzledger.follow(async (asked) => {
  const { element } = mzledger;
  const { episode, content } = await mzledger.story(Number(asked));
  const title = [episode.task, episode.model, episode.arm !== "default" && episode.arm, `seed ${episode.seed}`].filter(Boolean);
  const who = episode.model + (episode.arm === "default" ? "" : ` with ${episode.arm}`);
  const task = element("a", { href: `episodes.html#${new URLSearchParams({ task: episode.task })}` }, episode.task);
  return [
    element("p", { class: "eyebrow" }, element("a", { href: `episodes.html#pool=${Number(asked)}` }, "Episodes like this one")),
    element("h1", { class: "headline long", "data-title": element("span", {}, title.join(" · ")).textContent }, `${who} on `, task),
    content,
  ];
});
