// viser sends a box's text at every key, and rewrites it whenever the server's value changes.
// So a box with the focus is kept from viser, and its text goes to boxes.py once it is committed.
// CHANNEL is the id of the hidden input that carries it.
if (!window.boxes) {
  window.boxes = {};
  const BOX = ".mantine-NumberInput-input, .mantine-TextInput-input";
  const ANSWER_TIME = 1500; // ms for which a committed text stays, unless the server's value comes
  let held = null;

  const labelOf = (box) => box.closest(":has(> div > p > label)")?.querySelector("label");
  // React keeps the server's value in the attribute.
  const showServersValue = (box) => box !== held?.box && (box.value = box.defaultValue);

  const hold = (box) => {
    held = { box, value: Object.getOwnPropertyDescriptor(box, "value"), isEdited: false };
    Object.defineProperty(box, "value", { ...held.value, set() {} });
    box.setSelectionRange = () => {};
  };

  const release = () => {
    const { box, value, isEdited } = held;
    held = null;
    Object.defineProperty(box, "value", value);
    delete box.setSelectionRange;
    if (!isEdited) return showServersValue(box);
    // viser drops a message that equals the last, hence the random number.
    const commit = JSON.stringify([labelOf(box).textContent, box.value, Math.random()]);
    const message = { type: "GuiUpdateMessage", uuid: window.boxes.channel };
    window.__viserMutable.sendMessage({ ...message, updates: { value: commit } });
    setTimeout(showServersValue, ANSWER_TIME, box);
  };

  const handlers = {
    focusin() {},
    keyup() {},
    change() {},
    input: () => (held.isEdited = true),
    keydown(event) {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      held.isEdited = event.key === "Enter";
      held.box.blur();
    },
    // A box stays the active element when its window loses the focus.
    focusout: () => document.activeElement !== held.box && release(),
  };
  for (const [type, handle] of Object.entries(handlers)) {
    const intercept = (event) => {
      const box = event.target;
      const isBox = type !== "focusout" && box.matches?.(BOX) && labelOf(box);
      if (isBox && box !== held?.box && box === document.activeElement) hold(box);
      if (box !== held?.box) return;
      event.stopPropagation();
      handle(event);
    };
    window.addEventListener(type, intercept, true);
  }
  // The 3D view and the sliders do not take the focus by themselves.
  const leave = (event) => held && event.target !== held.box && held.box.blur();
  window.addEventListener("pointerdown", leave, true);

  // No hotkey works while an input has the focus, so a closed dropdown and a checkbox give it up.
  const blurIfClosed = ({ target }) => target.hasAttribute("data-expanded") || target.blur();
  new MutationObserver((changes) => changes.forEach(blurIfClosed)).observe(document.body, {
    subtree: true,
    attributeFilter: ["data-expanded"],
  });
  window.addEventListener("change", ({ target }) => target.type === "checkbox" && target.blur());
}
window.boxes.channel = CHANNEL;
