// Ties page.js, which is put before this, to a widget's `html` and `value`.

export default {
  render({ model, el }) {
    let replay = null;

    function tellKernel(turn) {
      model.set("value", turn);
      model.save_changes();
    }

    function draw() {
      replay?.stop();
      refill(el, model.get("html"));
      const root = el.querySelector(".replay");
      replay = root && startReplay(root, tellKernel);
      replay?.go(model.get("value"));
      for (const button of all(el, "[data-action]")) {
        button.onclick = () => {
          replay?.stop();
          model.send(button.dataset.action);
        };
      }
    }

    model.on("change:html", draw);
    model.on("change:value", () => replay?.go(model.get("value")));
    draw();
    return () => replay?.stop();
  },
};
