// Runs in a page of frames, and leaves what it measured in each as that page's only text.
function measure(frame) {
  const page = frame.contentDocument, width = page.documentElement.clientWidth;
  const style = (selector, name) => {
    const element = page.querySelector(selector);
    return element && getComputedStyle(element)[name];
  };
  const box = element => element.getBoundingClientRect();
  page.querySelectorAll("details").forEach(details => details.open = true);
  const texts = [...page.querySelectorAll(".kbeval *")].filter(element =>
    box(element).width && [...element.childNodes].some(node => node.data?.trim()));
  const labels = [...page.querySelectorAll(".ticks")].map(axis =>
    texts.filter(text => text.parentNode === axis));
  return {
    overflow: page.documentElement.scrollWidth - width,
    outside: texts.filter(e => box(e).left < 0 || box(e).right > width).map(e => e.textContent),
    colliding: labels.flatMap(row => row.filter((label, index) =>
      index && box(row[index - 1]).right > box(label).left).map(label => label.textContent)),
    smallest: Math.min(...texts.map(element => parseFloat(getComputedStyle(element).fontSize))),
    answerEnds: box(page.querySelector(".kbeval h1")).bottom,
    answerColour: style(".kbeval h1", "color"),
    cell: [style(".grid td", "textAlign"), style(".grid tbody tr", "backgroundColor")],
    host: ["fontSize", "fontFamily", "margin", "color"].flatMap(name =>
      ["body", "#own h1", "#own td", "#own .note"].map(selector => style(selector, name))),
  };
}
onload = () => {
  const frames = [...document.querySelectorAll("iframe")];
  document.body.textContent = JSON.stringify(Object.fromEntries(frames.map(f => [f.title, measure(f)])));
};
