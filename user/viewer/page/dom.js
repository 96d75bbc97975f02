// Makes elements. Strings always become text, never markup.

import {splitName} from '../draw/labels.js';

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | ((event: any) => unknown)>} Attributes */

/** @param {Element} parent @param {Child[]} children of which the empty ones are left out */
export function fill(parent, ...children) {
	parent.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/**
 * A function is a listener for the event of its name, and `false` leaves an attribute out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
	const made = document.createElement(tag);
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === 'function')
			made.addEventListener(name, value);
		else if (value !== false)
			made.setAttribute(name, String(value));
	}
	fill(made, ...children);
	return made;
}

/** @param {Child} text @param {(event: MouseEvent) => unknown} click @param {Attributes} [attributes] */
export function button(text, click, attributes) {
	return element('button', {type: 'button', click, ...attributes}, text);
}

/** A choice that a click undoes. @param {string} text @param {() => void} remove */
export function chip(text, remove) {
	return button(element('span', {}, text), remove, {class: 'chip', title: `Undo: ${text}`});
}

/**
 * @param {string} label @param {string[][]} options values and their texts
 * @param {string} chosen @param {(value: string) => void} choose
 */
export function picker(label, options, chosen, choose) {
	/** @type {HTMLSelectElement} */
	const select = element('select', {'aria-label': label, change: () => choose(select.value)},
		...options.map(([value, text]) => element('option', {value, selected: value === chosen}, text)));
	return select;
}

/** @param {string} tone */
export function swatch(tone) {
	return element('i', {class: 'swatch', style: `background:var(--${tone})`});
}

/** A frame's name with its package in the background. @param {string} name */
export function nameElement(name) {
	const [qualifier, type, method] = splitName(name);
	return element('span', {class: 'name'}, element('span', {class: 'faint'}, qualifier), type + method);
}

/** @param {string} title @param {string[]} numbers @param {string[]} texts the columns' headings @param {Child[]} rows */
export function table(title, numbers, texts, rows) {
	return element('table', {'aria-label': title},
		element('thead', {}, element('tr', {}, ...numbers.map(text => element('th', {class: 'number'}, text)),
			...texts.map(text => element('th', {}, text)))),
		element('tbody', {}, ...rows));
}

/** A table cell with a bar behind its text. @param {string} text @param {number} fraction */
export function barCell(text, fraction) {
	return element('td', {class: 'number bar', style: `--bar:${(100 * fraction || 0).toFixed(1)}%`}, text);
}

/** Redraws a part whose controls stay the same, and keeps the focus in place. @param {HTMLElement} part @param {Child[]} children */
export function refill(part, ...children) {
	const controls = () => [...part.querySelectorAll('button, select, input')];
	const focused = controls().findIndex(control => control === document.activeElement);
	fill(part, ...children);
	/** @type {HTMLElement | undefined} */ (controls()[focused])?.focus();
}

/** Clears the canvas, at the screen's density. @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
export function startDrawing(canvas, width, height) {
	canvas.width = Math.round(width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	canvas.style.width = `${width}px`;
	canvas.style.height = `${height}px`;
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
	context.scale(devicePixelRatio, devicePixelRatio);
	return context;
}

/** The nearest edge between two of the screen's pixels. @param {number} position */
export function snap(position) {
	return Math.round(position * devicePixelRatio) / devicePixelRatio;
}

/** @param {Blob} contents @param {string} name */
export function download(contents, name) {
	const href = URL.createObjectURL(contents);
	element('a', {href, download: name}).click();
	setTimeout(() => URL.revokeObjectURL(href), 60e3);
}
