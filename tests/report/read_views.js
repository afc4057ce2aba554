// Render views of the page, and read their sentences and the values that their charts draw.
(addresses) => {
  const selectAll = (root, selector) => [...root.querySelectorAll(selector)];
  const readTexts = (root, selector) => selectAll(root, selector).map((node) => node.textContent);
  const readNumbers = (root, selector, name) =>
    selectAll(root, selector).map((node) => Number.parseFloat(node.getAttribute(name)));

  /** Convert y coordinates to values with the labels of the chart's own axis. */
  function readValues(chart, selector, name) {
    const labelYs = readNumbers(chart, ".value", "y");
    const maxValue = Number.parseFloat(readTexts(chart, ".value").at(-1).replaceAll(",", ""));
    return readNumbers(chart, selector, name).map((y) => (maxValue * (labelYs[0] - y)) / (labelYs[0] - labelYs.at(-1)));
  }

  function readShares(chart) {
    const labelYs = readNumbers(chart, ".value", "y");
    const shares = readNumbers(chart, ".layer", "height").map((height) => height / (labelYs[0] - labelYs.at(-1)));
    return readTexts(chart, ".layer title").map((title, index) => [title, shares[index]]);
  }

  const readers = {
    pair(root) {
      const chart = root.querySelector(".rates");
      const collocate = readTexts(root, "p.note a")[1];
      return {
        course: root.querySelector(".course").textContent,
        memberships: readTexts(root, ".membership"),
        rates: readValues(chart, ".series circle", "cy").slice(0, periods.length),
        levels: readValues(chart, ".level", "y1"),
        changeXs: readNumbers(chart, ".change", "x1"),
        pointXs: readNumbers(chart, ".series circle", "cx").slice(0, periods.length),
        shares: readShares(root.querySelector(".shares")).filter(([title]) => title.startsWith(`${collocate}, `)),
      };
    },
    word: (root) => ({
      sections: selectAll(root, "section").map((section) => ({
        heading: section.querySelector("h2").textContent,
        sentence: section.querySelector("p").textContent,
        rows: selectAll(section, "tbody tr").map((row) => readTexts(row, "th, .count")),
        shares: readShares(section),
      })),
    }),
    family: (root) => ({
      points: readValues(root.querySelector(".competition"), "circle", "cy"),
      bases: readTexts(root, "tbody th"),
      dates: readTexts(root, "tbody .date"),
      switchXs: readNumbers(root, "circle.switch", "cx"),
    }),
  };

  return JSON.stringify(
    addresses.map((fields) => {
      const root = createElement("div", {}, VIEWS.get(fields.view).render(new URLSearchParams(fields)));
      const invalidText = /\bundefined\b|NaN|\bnull\b|\[object/.exec(root.innerHTML)?.[0];
      return { invalidText, lead: root.querySelector(".lead")?.textContent, ...readers[fields.view](root) };
    }),
  );
}
