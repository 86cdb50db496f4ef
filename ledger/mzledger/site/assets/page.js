// What every page shares. Text reaches a page only through `element`, as text nodes and attribute values.
"use strict";

const mzledger = (() => {
  const root = document.documentElement;
  const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
  const SVG_TAGS = ["svg", "g", "line", "circle", "rect", "path", "text"];
  const requests = new Map();
  const arrived = new Map();

  /** Spells out control codes, and the marks that would reorder the text around them. */
  const printable = (text) =>
    String(text).replace(UNPRINTABLE, (mark) => {
      const code = mark.charCodeAt(0).toString(16);
      return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
    });

  function element(tag, attributes = {}, ...children) {
    const made = SVG_TAGS.includes(tag)
      ? document.createElementNS("http://www.w3.org/2000/svg", tag)
      : document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
      if (typeof value === "function") made.addEventListener(name, value);
      else if (value || value === 0) made.setAttribute(name, value);
    }
    for (const child of children.flat(Infinity)) {
      if (child || child === 0) made.append(child instanceof Node ? child : printable(child));
    }
    return made;
  }

  /** A data file's value. It comes as a script, since a page opened from a file cannot fetch. */
  function load(name) {
    if (!requests.has(name)) {
      const request = new Promise((resolve, reject) => {
        const fail = () => {
          requests.delete(name);
          reject(new Error(`data/${name}.js could not be loaded. The site may have been copied in part.`));
        };
        const done = () => (arrived.has(name) ? resolve(arrived.get(name)) : fail());
        const src = `data/${name}.js?v=${root.dataset.version}`;
        document.head.append(element("script", { src, load: done, error: fail }));
      });
      requests.set(name, request);
    }
    return requests.get(name);
  }

  const failure = (error) => element("ul", { class: "cautions", role: "alert" }, element("li", {}, error.message));

  /** What data.py's `run_lengths` made. */
  function expanded(runs) {
    const codes = [];
    for (const run of runs) {
      const code = run < 0 ? codes.at(-1) : run;
      for (let left = run < 0 ? -run : 1; left > 0; left--) codes.push(code);
    }
    return codes;
  }

  /** Each episode of a list as a function from a column's name to its value. */
  function episodesOf({ steps, columns }) {
    const codes = new Map();
    const valueOf = (name, at) => {
      if (!codes.has(name)) codes.set(name, expanded(columns[name][1]));
      return columns[name][0][codes.get(name)[at]];
    };
    let reached = 0;
    return expanded(steps).map((step, at) => {
      const seq = (reached += step);
      return (name) => (name === "seq" ? seq : valueOf(name, at));
    });
  }

  /** Goes to another # of this page. Tables keep their filter and order, and return to their first rows. */
  function go(hash) {
    const address = new URL(hash, location.href);
    for (const key of [...address.searchParams.keys()]) if (key.endsWith(".from")) address.searchParams.delete(key);
    history.pushState(null, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
  }

  /** Fills a page from the part of its address after the #, now and whenever that changes. */
  function follow(build) {
    const view = document.getElementById("view");
    const site = document.querySelector(".brand").textContent;
    let [shown, turn] = [null, 0];
    async function show() {
      if (shown === location.href) return;
      const [first, mine] = [shown === null, ++turn];
      shown = location.href;
      view.setAttribute("aria-busy", "true");
      const content = await build(location.hash.slice(1)).catch(failure);
      if (mine !== turn) return;
      view.replaceChildren(element("div", {}, content));
      const title = view.querySelector("h1");
      document.title = [title?.dataset.title ?? title?.textContent, site].filter(Boolean).join(" · ");
      view.setAttribute("aria-busy", "false");
      if (!first) document.querySelector("main").focus();
    }
    view.addEventListener("click", (event) => {
      const link = event.target.closest('a[href^="#"]');
      if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      go(link.hash || "#");
    });
    addEventListener("tablechange", () => (shown = location.href));
    addEventListener("popstate", show);
    addEventListener("hashchange", show);
    show();
  }

  /** Puts a button into `box` that copies the text of its `code`. */
  function copyable(box) {
    const code = box.querySelector("code");
    async function click({ target }) {
      try {
        await navigator.clipboard.writeText(target.source ?? code.textContent);
        target.textContent = "Copied";
      } catch {
        getSelection().selectAllChildren(code);
        target.textContent = "Selected";
      }
      setTimeout(() => (target.textContent = "Copy"), 2000);
    }
    box.classList.add("copyable");
    return box.appendChild(element("button", { type: "button", class: "small", click }, "Copy"));
  }

  // Storage may be switched off. The theme then lasts for this page alone.
  function remembered(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  }

  function offerThemes() {
    const button = document.querySelector(".theme");
    const system = matchMedia("(prefers-color-scheme: dark)");
    const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
    const label = () => (button.textContent = isDark() ? "Light theme" : "Dark theme");
    button.addEventListener("click", () => {
      root.dataset.theme = isDark() ? "light" : "dark";
      remembered((storage) => storage.setItem("mzledger-theme", root.dataset.theme));
      label();
    });
    system.addEventListener("change", label);
    label();
    button.hidden = false;
  }

  function markSectionInView() {
    const links = [...document.querySelectorAll('nav a[href^="#"]')];
    const mark = () => {
      const reached = (link) => document.querySelector(link.hash).getBoundingClientRect().top < innerHeight / 3;
      const current = links.findLast(reached) ?? links[0];
      if (!current || current.getAttribute("aria-current") === "location") return;
      // On a phone the links are one row, which scrolls.
      current.parentElement.scrollLeft = current.offsetLeft - innerWidth / 3;
      for (const link of links) link.setAttribute("aria-current", link === current ? "location" : "false");
    };
    addEventListener("scroll", mark, { passive: true });
    mark();
  }

  function nameThisSite() {
    const here = new URL(".", location.href);
    const address = here.protocol === "file:" ? decodeURIComponent(here.pathname) : here.href;
    const quoted = `'${address.replaceAll("'", `'\\''`)}'`;
    for (const place of document.querySelectorAll(".here")) place.replaceChildren(printable(quoted));
    const fetched = `for file in $(cd rebuilt && find . -name '*.html' -o -path './assets/*' -o -path './data/*' -o -path './tables/*'); do curl -fsSL ${quoted}"$file" | cmp - "rebuilt/$file"; done`;
    const compared = here.protocol === "file:" ? `diff -r rebuilt ${quoted}` : fetched;
    document.querySelector(".compare").replaceChildren(printable(compared));
    for (const command of document.querySelectorAll(".command")) {
      const box = element("div");
      command.replaceWith(box);
      box.append(command);
      copyable(box);
    }
  }

  const theme = remembered((storage) => storage.getItem("mzledger-theme"));
  if (theme) root.dataset.theme = theme;
  addEventListener("DOMContentLoaded", () => {
    // A link to an anchor would replace the # that says which episodes a page shows.
    const skip = document.querySelector(".skip");
    skip.addEventListener("click", () => document.querySelector("main").focus());
    skip.hidden = false;
    offerThemes();
    markSectionInView();
    nameThisSite();
  });

  return {
    element,
    load,
    failure,
    follow,
    go,
    copyable,
    expanded,
    episodesOf,
    loaded: (name, value) => arrived.set(name, value),
    number: (value) => Number(value).toLocaleString("en"),
    dollars: (value) => `$${(value < 1 ? +Number(value).toPrecision(3) : Number(value)).toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: value < 1 ? 20 : 2 })}`,
    words: (name) => name.replaceAll("_", " "),
    counted: (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`,
    short: (digest) =>
      digest.startsWith("unrecorded:") ? "unrecorded" : /^[0-9a-f]{17,}$/.test(digest) ? digest.slice(0, 16) : digest,
  };
})();
