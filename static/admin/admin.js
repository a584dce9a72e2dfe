// The dashboard's few behaviours. Every page works without them.

const REFRESH_MS = 3000;

async function copy(button) {
  const input = button.parentElement.querySelector("input, textarea");
  input.select();
  // Only a secure page has a clipboard. Elsewhere the text is left selected.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(input.value);
  button.firstChild.textContent = "Copied";
}

/** Keep each part marked `data-refresh` as the server now draws it, until it no longer has that mark. */
async function refresh() {
  const parts = document.querySelectorAll("[data-refresh]");
  if (!parts.length) return;
  if (!document.hidden) {
    const page = await currentPage();
    document.querySelector("#stale").hidden = page !== null;
    for (const part of parts) replace(part, page?.getElementById(part.id));
  }
  setTimeout(refresh, REFRESH_MS);
}

async function currentPage() {
  try {
    const response = await fetch(location.href, { redirect: "error" });
    return response.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
  } catch {
    return null;
  }
}

function replace(part, newer) {
  const inUse = part.contains(document.activeElement) && newer?.hasAttribute("data-refresh");
  if (newer && !inUse && !newer.isEqualNode(part)) part.replaceWith(newer);
}

addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(target);
});
setTimeout(refresh, REFRESH_MS);
