// The card that follows the pointer.

import {KIND_NAMES} from '../draw/colors.js';
import {counted, formatShare} from '../model/units.js';
import {element, fill, nameElement, swatch} from './dom.js';

/** @import {Cell} from '../draw/layout.js' */
/** @import {Scene} from '../model/scene.js' */
/** @import {Child} from './dom.js' */

const DISTANCE = 14;

/**
 * Puts a floating element beside a point, on the side where it fits.
 * @param {HTMLElement} floating @param {{clientX: number, clientY: number}} point
 */
export function placeBeside(floating, {clientX, clientY}) {
	const {offsetWidth, offsetHeight} = floating;
	const x = Math.max(4, Math.min(clientX + DISTANCE, innerWidth - offsetWidth - 4));
	const fitsBelow = clientY + DISTANCE + offsetHeight < innerHeight;
	const y = fitsBelow ? clientY + DISTANCE : Math.max(0, clientY - DISTANCE - offsetHeight);
	floating.style.translate = `${Math.round(x)}px ${Math.round(y)}px`;
}

export class Tooltip {
	constructor() {
		this.element = element('div', {class: 'tooltip card', role: 'status', hidden: true});
	}

	/** @param {Child[]} contents @param {{clientX: number, clientY: number}} point */
	show(contents, point) {
		fill(this.element, ...contents);
		this.element.hidden = false;
		placeBeside(this.element, point);
	}

	hide() {
		this.element.hidden = true;
	}
}

/** @param {string} term @param {Child[]} details */
export function line(term, ...details) {
	return element('div', {}, element('span', {class: 'term'}, term), ' ', ...details);
}

/** @param {Cell} cell @param {Scene} scene */
export function describeCell({box, crowd}, scene) {
	if (crowd)
		return [`${counted(crowd.length, 'frame')} too thin to draw: zoom in`];
	const {event, count, weight} = scene.selection;
	const {zoomed, stacks: {compared}} = scene;
	const sampled = !compared && !event.weighted && event.unit !== 'events';
	const kinds = box.kindShares().filter(([kind]) => KIND_NAMES[kind]);
	return [
		element('strong', {}, nameElement(box.name)),
		line('Total', scene.describe(box),
			sampled && `, ${counted(box.value * count / weight, 'sample')}`),
		!compared && box.direction === 'callees' && box.self >= 0.5 &&
			line('Self', scene.describe({value: box.self, base: 0})),
		!compared && zoomed.parent && box.depth > zoomed.depth &&
			line('Of zoom', formatShare(box.value, zoomed.value)),
		kinds.length > 0 && line('Kind', ...kinds.map(([kind, share]) => element('span', {class: 'kind'},
			swatch(kind), KIND_NAMES[kind], kinds.length > 1 && ` ${formatShare(share, 1)} `))),
	];
}
