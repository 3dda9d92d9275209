// Conveniences only: every page works without this file.
"use strict";

function addCopyButton(block) {
  const button = Object.assign(document.createElement("button"), {
    type: "button",
    className: "button",
    textContent: "Copy",
    ariaLive: "polite",
  });
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(block.textContent.replace(/\n$/, ""));
      button.textContent = "Copied";
    } catch {
      // Browsers offer no clipboard to a site on plain http.
      getSelection().selectAllChildren(block);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
  const frame = Object.assign(document.createElement("div"), { className: "copyable" });
  block.replaceWith(frame);
  frame.append(block, button);
}

document.querySelectorAll("pre").forEach(addCopyButton);

function improveSearch(form) {
  form.q.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      form.requestSubmit();
    }
  });
  // The results of a long paste answer a POST, to which the Back button could not return.
  if (form.dataset.address) history.replaceState(null, "", form.dataset.address);
}

document.querySelectorAll("form.searchbar").forEach(improveSearch);

const CHECK_EVERY_MS = 2000;

async function awaitFirstCall(check) {
  try {
    if (!document.hidden) {
      const reply = await fetch(check.dataset.check, { headers: { Accept: "application/json" } });
      if (reply.redirected || reply.status === 404) return; // signed out, or the agent is revoked
      if ((await reply.json()).connected) {
        check.classList.add("connected");
        for (const line of check.children) line.hidden = line.dataset.when !== "connected";
        return;
      }
    }
  } catch {
    // The server is restarting, or the network is away: ask again.
  }
  setTimeout(awaitFirstCall, CHECK_EVERY_MS, check);
}

document.querySelectorAll("[data-check]").forEach(awaitFirstCall);

// On a phone the tabs are one row that scrolls, so the open one may be out of sight.
for (const tab of document.querySelectorAll(".tabs [aria-current]")) {
  const row = tab.parentElement;
  row.scrollLeft = tab.offsetLeft - (row.clientWidth - tab.offsetWidth) / 2;
}

function enableTickAll(all) {
  const boxes = [...all.form.elements].filter((box) => box.name === all.dataset.ticks);
  all.closest("[hidden]").hidden = false;
  all.addEventListener("change", () => boxes.forEach((box) => (box.checked = all.checked)));
  for (const box of boxes) {
    box.addEventListener("change", () => (all.checked = boxes.every((one) => one.checked)));
  }
}

document.querySelectorAll("[data-ticks]").forEach(enableTickAll);
