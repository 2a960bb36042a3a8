// Pasted HTML, from Word, Google Docs or a web page, with its structure spelled out and its styling gone.
const TAG = /<[a-z][^\s<>]*(?:"[^"]*"|'[^']*'|[^<>"'])*>/gi;
const ATTRIBUTE = /([^\s"'=<>/]+)(\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]*))/g;
const EMPHASIS = {
  strong: /font-weight:\s*(bold|[6-9]00)/i,
  em: /font-style:\s*italic/i,
  s: /text-decoration[^;]*line-through/i,
  sup: /vertical-align:\s*super/i,
  sub: /vertical-align:\s*sub/i,
};
const styleOf = (element) => element.dataset?.pastedStyle ?? "";

// The content security policy refuses styles and handlers even in a document that is never shown, so they go first.
function parse(html) {
  const renamed = (whole, name, value) => (/^(style|on\w+)$/i.test(name) ? `data-pasted-${name}${value}` : whole);
  const inert = html.replace(/<(style|script)\b[^]*?(<\/\1\s*>|$)|<(base|link|meta)\b[^>]*>/gi, "").replace(TAG, (tag) => tag.replace(ATTRIBUTE, renamed));
  const template = document.createElement("template");
  template.innerHTML = inert;
  return template;
}

function spellOutEmphasis(content) {
  // Google Docs wraps everything in a `b` that is not bold.
  for (const bold of content.querySelectorAll("b, strong")) {
    if (/font-weight:\s*(normal|400)/i.test(styleOf(bold))) bold.replaceWith(...bold.childNodes);
  }
  for (const span of content.querySelectorAll("span[data-pasted-style]")) {
    for (const [tag, pattern] of Object.entries(EMPHASIS)) {
      if (!pattern.test(styleOf(span)) || (tag === "strong" && span.closest("h1, h2, h3, h4, h5, h6, th"))) continue;
      const mark = content.ownerDocument.createElement(tag);
      mark.append(...span.childNodes);
      span.append(mark);
    }
  }
}

// Word's lists are paragraphs that start with a drawn bullet.
function rebuildWordLists(content) {
  let open = [];
  for (const paragraph of content.querySelectorAll("p")) {
    const [, id, level] = styleOf(paragraph).match(/mso-list:\s*(l\d+) level(\d)/i) ?? [];
    if (!id) continue;
    const bullet = [...paragraph.querySelectorAll("span")].find((span) => /mso-list:\s*ignore/i.test(styleOf(span)));
    const tag = /^\s*\w+[.)]/.test(bullet?.textContent ?? "") ? "ol" : "ul";
    bullet?.remove();
    if (paragraph.previousElementSibling !== open[0]?.list || (level === "1" && open[0].id !== id)) open = [];
    open = open.slice(0, Number(level));
    if (open.length < Number(level)) {
      const list = content.ownerDocument.createElement(tag);
      if (open.length) open.at(-1).list.lastElementChild.append(list);
      else paragraph.before(list);
      open.push({ list, id });
    }
    open.at(-1).list.appendChild(content.ownerDocument.createElement("li")).append(paragraph);
  }
}

// Returns the HTML, and how many pictures had no address that a reader could follow.
export function cleanPaste(html) {
  const template = parse(html);
  const { content } = template;
  for (const unseen of content.querySelectorAll("title, xml, svg, iframe, object, embed, noscript, template, br.Apple-interchange-newline")) unseen.remove();
  spellOutEmphasis(content);
  rebuildWordLists(content);
  let lost = 0;
  for (const image of content.querySelectorAll("img")) {
    const address = image.dataset.picture ?? image.getAttribute("src") ?? "";
    const isKept = image.dataset.picture || /^https?:\/\//i.test(address);
    const stand = content.ownerDocument.createElement("span");
    if (isKept) Object.assign(stand.dataset, { picture: address, alt: image.dataset.alt ?? image.alt });
    else lost++;
    image.replaceWith(stand);
  }
  // Word processors make their spacing from empty paragraphs and breaks.
  for (const spacer of content.querySelectorAll("p:not([data-pm-slice]), :is(p, ul, ol, div, h1, h2, h3, h4) + br")) {
    if (!spacer.textContent.trim() && !spacer.querySelector("[data-picture]")) spacer.remove();
  }
  return { html: template.innerHTML, lost };
}
