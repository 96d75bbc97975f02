// The card that follows the pointer.

import {KIND_NAMES} from '../draw/colors.js';
import {counted, formatShare} from '../model/units.js';
import {element, fill, nameElement, swatch} from './dom.js';

/** @import {Cell} from '../draw/layout.js' */
/** @import {Box} from '../model/boxes.js' */
/** @import {Scene} from '../model/scene.js' */
/** @import {Child} from './dom.js' */

const DISTANCE = 14;
const RUN_ENDS = 5;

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

/** @param {Box[]} run @param {Scene} scene */
function describeRun(run, scene) {
	const list = (/** @type {Box[]} */ boxes) => boxes.map(({name}) => element('div', {}, nameElement(name)));
	return [
		element('strong', {}, `${counted(run.length, 'folded frame')}: click to unfold`),
		line('Total', scene.describe(run[0])),
		...run.length > 2 * RUN_ENDS + 1 ?
			[...list(run.slice(0, RUN_ENDS)), element('div', {}, '…'), ...list(run.slice(-RUN_ENDS))] : list(run),
	];
}

/** @param {Cell} cell @param {Scene} scene */
export function describeCell({box, crowd, run}, scene) {
	if (crowd)
		return [`${counted(crowd.length, 'frame')} too thin to draw: zoom in`];
	if (run)
		return describeRun(run, scene);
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
