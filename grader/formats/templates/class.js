(() => {
  "use strict";
  const section = document.getElementById("students");
  const body = section.querySelector("tbody");
  const search = section.querySelector("input");
  const clear = document.getElementById("clear");
  const more = document.getElementById("more");
  const atOnce = Number(section.dataset.atOnce);
  const collator = new Intl.Collator(undefined, { numeric: true });
  const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

  // Only the rows on show stay in the document, so sorting and searching never lay out the whole class.
  const rows = [...body.rows].map((element) => {
    const [student, score, finding] = element.cells;
    element.className = "";
    return {
      element,
      tags: element.dataset.tags.split(" "),
      keys: [student.textContent, Number(score.dataset.value ?? -Number.MAX_SAFE_INTEGER), finding.textContent],
      text: fold(`${student.textContent} ${finding.textContent}`),
    };
  });
  let tag = null;
  let shown = atOnce;

  function draw(limit = atOnce) {
    shown = limit;
    const words = fold(search.value).trim();
    const found = rows.filter((row) => (!tag || row.tags.includes(tag)) && row.text.includes(words));
    body.replaceChildren(...found.slice(0, shown).map((row) => row.element));
    more.hidden = found.length <= shown;
    clear.hidden = !tag;
    section.querySelector("[role=status]").textContent =
      found.length ? `Showing ${body.rows.length} of ${found.length}` : "No student matches";
  }

  search.addEventListener("input", () => draw());
  more.addEventListener("click", () => {
    const next = shown;
    draw(shown + 4 * atOnce);
    body.rows[next].querySelector("a")?.focus();
  });
  clear.addEventListener("click", () => {
    tag = null;
    draw();
    search.focus();
  });
  for (const button of document.querySelectorAll(".class [data-tag]")) {
    button.addEventListener("click", () => {
      tag = button.dataset.tag;
      search.value = "";
      clear.textContent = `${button.dataset.label} \u00d7`;
      clear.ariaLabel = `Stop filtering by ${button.dataset.label}`;
      draw();
      section.focus({ preventScroll: true });
      section.scrollIntoView();
    });
  }
  section.querySelectorAll("thead button").forEach((button, column) => {
    const heading = button.parentElement;
    const compare = "numeric" in heading.dataset ? (a, b) => a - b : collator.compare;
    button.addEventListener("click", () => {
      const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      section.querySelector("[aria-sort]").removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      rows.sort((a, b) => direction * compare(a.keys[column], b.keys[column]));
      draw();
    });
  });
  draw();
})();
