// What the views do by themselves, in a notebook and on a published page alike.

const MILLISECONDS_A_TURN = 700;

function all(root, selector) {
  return [...root.querySelectorAll(selector)];
}

// Makes a replay work, and returns its `go(turn)` and `stop()`.
function startReplay(root, onTurn) {
  const slider = root.querySelector(".slider");
  const play = root.querySelector(".play");
  const news = root.querySelector(".news");
  const menu = root.querySelector(".chart-menu");
  const [first, last] = [Number(slider.min), Number(slider.max)];
  let turn = first;
  let timer = null;

  function go(wanted) {
    turn = Math.max(first, Math.min(last, wanted));
    slider.value = turn;
    news.textContent = "";
    // The focus would be lost with the part that holds it, and the arrow keys with the focus.
    if (root.querySelector("[data-turn]:focus-within")) root.focus({ preventScroll: true });
    for (const part of all(root, "[data-turn]")) part.hidden = Number(part.dataset.turn) !== turn;
    for (const cursor of all(root, ".cursor")) {
      const x = Number(cursor.dataset.first) + turn * Number(cursor.dataset.step);
      cursor.setAttribute("transform", `translate(${x})`);
    }
    onTurn(turn);
  }

  function stop() {
    clearInterval(timer);
    timer = null;
    play.setAttribute("aria-pressed", "false");
  }

  function playOrPause() {
    if (timer) return stop();
    if (turn === last) go(first);
    play.setAttribute("aria-pressed", "true");
    timer = setInterval(() => (turn < last ? go(turn + 1) : stop()), MILLISECONDS_A_TURN);
  }

  function jump(button) {
    const stops = JSON.parse(button.dataset.stops);
    const [next, what] = stops.find(([at]) => at > turn) ?? stops[0] ?? [turn, button.dataset.otherwise];
    go(next);
    news.textContent = what;
  }

  function showChart() {
    for (const chart of all(root, "[data-chart]")) chart.hidden = chart.dataset.chart !== menu.value;
  }

  play.onclick = playOrPause;
  slider.oninput = () => go(Number(slider.value));
  menu.onchange = showChart;
  for (const button of all(root, "[data-by]")) button.onclick = () => go(turn + Number(button.dataset.by));
  for (const button of all(root, "[data-stops]")) button.onclick = () => jump(button);
  root.onkeydown = (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by || event.altKey || event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    go(turn + by);
  };
  showChart();
  return { go, stop };
}

// Replaces a view, keeping the chosen chart and the folds that the reader has opened.
function refill(root, html) {
  const folds = () => all(root, "[data-keep]").flatMap((log) =>
    all(log, "details").map((fold, place) => [`${log.dataset.keep}/${place}`, fold]));
  const wasOpen = new Map(folds().map(([name, fold]) => [name, fold.open]));
  const chart = root.querySelector(".chart-menu")?.value;
  root.innerHTML = html;
  for (const [name, fold] of folds()) fold.open = wasOpen.get(name) ?? fold.open;
  for (const option of all(root, ".chart-menu option")) option.selected ||= option.value === chart;
  requestAnimationFrame(() => scrollLogs(root));
}

// Brings a wrong call or the newest results into view, or else the end of a conversation in play.
function scrollLogs(root) {
  for (const log of all(root, ".log")) {
    const entry = log.querySelector(".in-view");
    if (entry) log.scrollTop += entry.getBoundingClientRect().top - log.getBoundingClientRect().top - 60;
    else if (log.matches(".follows")) log.scrollTop = log.scrollHeight;
  }
}
