"use strict";

// All that a job supplies enters the page through text nodes, never as markup.

const $ = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.map((child) => (typeof child === "string" ? visible(child) : child)));
  return node;
}

// visible spells out control characters, and the marks that reverse text.
function visible(text) {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, (c) => {
    const hex = c.charCodeAt(0).toString(16);
    return hex.length > 2 ? "\\u" + hex.padStart(4, "0") : "\\x" + hex.padStart(2, "0");
  });
}

// setText leaves equal text alone, which keeps a selection in it.
function setText(id, text) {
  if ($(id).textContent !== visible(text)) $(id).textContent = visible(text);
}

// replace keeps what has not changed, and the focus on what has the same id.
function replace(parent, ...children) {
  const old = [...parent.childNodes];
  if (old.length === children.length && old.every((node, i) => node.isEqualNode(children[i]))) return;
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  parent.replaceChildren(...children);
  if (focused) $(focused)?.focus({ preventScroll: true });
}

// maxRows bounds a table that scrolls. The JSON report has the rest.
const maxRows = 1000;

// fillTable takes each column as [heading, cell of a row, class].
function fillTable(id, rows, columns) {
  const line = (tag, cell) => element("tr", "", ...columns.map((column) => element(tag, column[2], cell(column))));
  const body = element("tbody", "", ...rows.slice(0, maxRows).map((row) => line("td", (column) => column[1](row))));
  if (rows.length > maxRows) body.append(element("tr", "", element("td", "note", `and ${number(rows.length - maxRows)} more`)));
  replace($(id), ...(rows.length ? [element("thead", "", line("th", (column) => column[0])), body] : []));
}

const number = (n) => n.toLocaleString("en-US");
const firstLine = (text) => text.split("\n", 1)[0].slice(0, 200);

function bytes(n) {
  const unit = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 5);
  const value = n / 1024 ** unit;
  return `${value.toFixed(unit > 0 && value < 10 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][unit]}`;
}

function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)}ms`;
  if (seconds < 59.95) return `${+seconds.toFixed(1)}s`;
  const s = Math.round(seconds);
  return s < 3600 ? `${Math.floor(s / 60)}m${s % 60}s` : `${Math.floor(s / 3600)}h${Math.floor(s / 60) % 60}m`;
}
