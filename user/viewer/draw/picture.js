// Turns cells into SVG elements, in the markup of user/format/svg.c.

import {shadeOf, toneOf} from './colors.js';
import {LABEL_PADDING, runSpellings} from './labels.js';
import {BASELINE, ROW_HEIGHT} from './layout.js';

/** @import {Scene} from '../model/scene.js' */
/** @import {Palette} from './colors.js' */
/** @import {Labeller} from './labels.js' */
/** @import {Cell} from './layout.js' */

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
export function svgElement(tag, attributes, ...children) {
	const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, String(value));
	element.append(...children);
	return element;
}

/** XML cannot hold most control characters. @param {string} text */
export function printable(text) {
	return text.replace(/[\p{Cc}\ufffe\uffff]/gu, '\ufffd');
}

/**
 * The tone and opacity of a cell under the scene's zoom and search.
 * @param {Cell} cell @param {Scene['search']} search @param {number} zoomDepth
 */
export function paintOf({box, crowd, run}, search, zoomDepth) {
	if (crowd) {
		const found = search && crowd.some(member => search.leadsToMatch(member));
		return found ? {tone: 'match', opacity: 1} : {tone: toneOf(box), opacity: 0.45};
	}
	const matches = search?.matches(box);
	const faded = box.depth < zoomDepth || (search && !matches);
	const tone = run && !box.stacks.compared ? 'folded' : toneOf(box);
	return {tone: matches ? 'match' : tone, opacity: faded ? 0.55 : shadeOf(box)};
}

/** @param {Cell} cell @param {number} y @param {Scene} scene @param {Labeller} labeller @param {Palette} palette */
export function cellElement(cell, y, scene, labeller, palette) {
	const {box, x, width} = cell;
	const {tone, opacity} = paintOf(cell, scene.search, scene.zoomed.depth);
	const rect = svgElement('rect', {
		x: x.toFixed(1), y, width: (width > 3 ? width - 1 : width).toFixed(1),
		height: ROW_HEIGHT - 1, rx: 2, fill: palette.color(tone), 'fill-opacity': opacity.toFixed(2),
	});
	if (cell.crowd)
		return rect;
	const title = svgElement('title', {}, `${printable(cell.run ? runSpellings(cell.run)[0] : box.name)} (${scene.describe(box)})`);
	const group = svgElement('g', {class: 'frame'}, title, rect);
	const label = printable(labeller.fit(cell, width));
	if (label)
		group.append(svgElement('text', {x: (x + LABEL_PADDING).toFixed(1), y: y + BASELINE}, label));
	return group;
}
