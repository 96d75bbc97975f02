// The hot lines of the method that the callers view is about.

import {shortName} from '../draw/labels.js';
import {listLines} from '../model/methods.js';
import {counted} from '../model/units.js';
import {barCell, element, nameElement, table} from './dom.js';

/** @import {Scene} from '../model/scene.js' */

const MAX_ROWS = 100;

/** A table, or null if no sample knows its line. @param {Scene} scene */
export function linesPanel(scene) {
	const {stacks, method, profile: {names, files}} = scene;
	const lines = scene.keep('lines', [stacks, method], () => listLines(stacks, method));
	if (!lines.some(({line}) => line))
		return null;
	const file = files[names.indexOf(method)]?.split('/').pop();
	const rows = lines.slice(0, MAX_ROWS).map(({line, value, base, callee}) => element('tr', {},
		barCell(scene.share(value), value / stacks.total[0]),
		stacks.compared && element('td', {class: 'number'}, scene.change(value, base)),
		element('td', {}, !line ? 'unknown' : file ? `${file}:${line}` : `${line}`),
		element('td', {title: callee}, callee ? nameElement(shortName(callee)) : '')));
	return element('section', {class: 'lines', tabindex: 0, 'aria-label': 'Hot lines'},
		table(`Lines of ${method}`, stacks.compared ? ['Total', 'Change'] : ['Total'], ['Line', 'Mostly in'], rows),
		lines.length > MAX_ROWS && element('p', {class: 'faint'}, `and ${counted(lines.length - MAX_ROWS, 'more line')}`));
}
