// Hands the player's keys to viser's hotkeys alone. Left to themselves, the arrows would also turn
// the camera, and space would also press the last button clicked. viser has no bracket hotkeys.
if (!window.playerKeys) {
  window.playerKeys = { "[": "ArrowDown", "]": "ArrowUp" };
  for (const key of [" ", "Home", "End", "ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"]) {
    window.playerKeys[key] = key;
  }
  const relay = (event) => {
    const key = window.playerKeys[event.key];
    const typing = event.target.matches("textarea, input:not([type=checkbox])");
    // Some layouts need AltGr for a bracket.
    const modified = event.metaKey || (key === event.key && (event.ctrlKey || event.altKey));
    if (!event.isTrusted || !key || typing || modified) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.repeat && key === " ") return;
    const pressed = { key, code: key === " " ? "Space" : key, shiftKey: event.shiftKey };
    document.documentElement.dispatchEvent(new KeyboardEvent("keydown", pressed));
  };
  window.addEventListener("keydown", relay, true);
}
