// What every widget does in the browser: it keeps its own keys, and says when the kernel is gone.

const PATIENCE = 4000; // milliseconds
const MOVES = /^(Arrow|Page|Home$|End$)/;
const KEYS_USED = [
  ["select", (key) => key.length === 1 || key === "Enter" || MOVES.test(key)],
  ["button, summary, [type=checkbox]", (key) => key === " " || key === "Enter"],
  ["[type=range], [role=slider], .log, .markdown, aside", (key) => MOVES.test(key)],
];
const NEEDS_THE_KERNEL = "button.jupyter-widgets, .widget-inline-hbox, [data-action]";

export default {
  render({ model, el }) {
    el.innerHTML = model.get("notice");
    const notice = el.querySelector(".cut-off");
    const reload = notice.querySelector("button"); // which only a served page has
    reload?.addEventListener("click", () => location.reload());
    const widget = () => el.closest(".santoto");
    let waiting = null;
    let isWorking = false; // on something that this widget asked for
    let toReveal = null; // a selector

    // JupyterLab would take any key that reached it for a command, such as "r" for a raw cell.
    function keepKey(event) {
      if (event.ctrlKey || event.metaKey || (event.key === "Enter" && event.shiftKey)) return;
      const isUsed = ([selector, uses]) => event.target.matches(selector) && uses(event.key);
      if (widget()?.contains(event.target) && KEYS_USED.some(isUsed)) event.stopPropagation();
    }

    function ask() {
      waiting ??= setTimeout(() => (reload ? notice.showModal() : (notice.open = true)), PATIENCE);
      model.send("are you there?");
    }

    // A notebook's kernel answers when it is free, but a network may have lost the question.
    function keepAsking() {
      if (!document.hidden && (reload || !(waiting || isWorking))) ask();
    }

    function askIfUsed(event) {
      if (widget()?.contains(event.target) && event.target.closest(NEEDS_THE_KERNEL)) ask();
    }

    function showNews() {
      for (const part of [".report > *", ".heading"]) {
        widget()?.querySelector(part)?.scrollIntoView({ block: "nearest" });
      }
    }

    // On a phone, End turn's bar lies over the page, and is taller while it has something to say.
    function reveal() {
      const part = toReveal && widget()?.querySelector(toReveal);
      toReveal = null;
      if (!part) return;
      const bar = widget().querySelector(".finish");
      const covered = getComputedStyle(bar).position === "sticky" ? bar.offsetHeight : 0;
      part.style.scrollMarginBottom = `${covered + 4}px`;
      part.scrollIntoView({ block: "nearest" });
    }

    model.on("msg:custom", (message) => {
      if (message.reveal) return void (toReveal = message.reveal);
      clearTimeout(waiting);
      waiting = null;
      isWorking = message === "working";
      notice.close();
      if (message === "new turn") requestAnimationFrame(showNews);
      if (message === "here" && toReveal) requestAnimationFrame(reveal);
    });
    const removed = new AbortController();
    const { signal } = removed;
    document.body.addEventListener("keydown", keepKey, { signal });
    for (const type of ["click", "change"]) {
      document.body.addEventListener(type, askIfUsed, { signal, capture: true });
    }
    const timer = model.get("keeps_asking") && setInterval(keepAsking, PATIENCE);
    return () => {
      removed.abort();
      clearInterval(timer);
    };
  },
};
