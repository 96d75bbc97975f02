// Lists every key in one table, from which the help overlay and the menu of a frame are also made.

import {Box} from '../model/boxes.js';
import {button, element} from './dom.js';
import {TIMELINE_COMMANDS} from './lanes.js';
import {saveAsSvg} from './save.js';
import {toggleTheme} from './theme.js';

/** @import {Subject, Viewer} from './viewer.js' */

/** @typedef {{keys: string[], text: string, run: (viewer: Viewer) => void}} Command */

/**
 * @typedef {object} FrameCommand
 * @property {string[]} keys
 * @property {string} text
 * @property {(viewer: Viewer, subject: any) => void} run
 * @property {boolean} [needsBox] so that it does not apply to a row of the table of methods
 */

/** @type {FrameCommand[]} */
const FRAME_COMMANDS = [
	{keys: ['Enter'], text: 'Zoom in, or unfold', run: (viewer, subject) => viewer.activate(subject)},
	{keys: ['c'], text: 'Callers and callees', run: (viewer, subject) => viewer.showCallers(subject)},
	{keys: ['e'], text: 'Find everywhere', run: (viewer, subject) => viewer.find(subject)},
	{keys: ['x'], text: 'Hide this frame', run: (viewer, subject) => viewer.hideFrame(subject)},
	{keys: ['X'], text: 'Hide this stack', run: (viewer, box) => viewer.hideStack(box), needsBox: true},
	{keys: ['y'], text: 'Copy the stack', run: (viewer, box) => viewer.copyStack(box), needsBox: true},
];

/** @type {Command[]} */
const COMMANDS = [
	{keys: ['Backspace'], text: 'Zoom out', run: viewer => viewer.zoomOut()},
	{keys: ['0'], text: 'Reset zoom, search and hidden frames',
		run: ({store}) => store.change({zoom: '', search: '', regex: '', hide: '', open: ''})},
	{keys: ['/', 'Ctrl+f'], text: 'Search', run: ({toolbar}) => toolbar.input.select()},
	{keys: ['n'], text: 'Next match', run: viewer => viewer.showHit(1)},
	{keys: ['N'], text: 'Previous match', run: viewer => viewer.showHit(-1)},
	{keys: ['Escape'], text: 'End the search, or else the zoom',
		run: ({store}) => store.change(store.current.search ? {search: '', regex: ''} : {zoom: ''})},
	{keys: ['f'], text: 'Flame graph', run: viewer => viewer.switchView('flame')},
	{keys: ['i'], text: 'Icicle graph, and back', run: viewer => viewer.toggleView('icicle')},
	{keys: ['r'], text: 'Reversed graph, and back', run: viewer => viewer.toggleView('reversed')},
	{keys: ['t'], text: 'Call tree, and back', run: viewer => viewer.toggleView('tree')},
	{keys: ['m'], text: 'Table of methods, and back', run: viewer => viewer.toggleView('methods')},
	{keys: ['u'], text: 'Requests, and back', run: viewer => viewer.hasRequests && viewer.toggleView('requests')},
	{keys: ['h'], text: 'Heat map', run: viewer => viewer.toggle('heat')},
	{keys: ['l'], text: 'Thread timeline', run: viewer => viewer.toggleTimeline()},
	{keys: ['j'], text: 'Java frames only', run: viewer => viewer.toggle('java')},
	{keys: ['o'], text: 'Fold JDK and framework frames', run: viewer => viewer.toggle('unfold')},
	{keys: ['w'], text: 'Charge samples to their leaves', run: viewer => viewer.toggle('leaf')},
	{keys: ['s'], text: 'Save as SVG', run: ({scene}) => saveAsSvg(scene)},
	{keys: ['d'], text: 'Dark or light', run: () => toggleTheme()},
	{keys: ['?'], text: 'This help', run: ({help}) => help.showModal()},
];

/** @param {Subject | null} subject */
function commandsFor(subject) {
	return FRAME_COMMANDS.filter(({needsBox}) => subject && (!needsBox || subject instanceof Box));
}

/** @param {Viewer} viewer @param {string} key @param {Subject | null} subject @returns {boolean} whether it is known */
export function runKey(viewer, key, subject) {
	const command = [...commandsFor(subject), ...COMMANDS].find(({keys}) => keys.includes(key));
	command?.run(viewer, subject);
	return Boolean(command);
}

/** @param {string} key */
function keyCap(key) {
	const arrow = {ArrowLeft: '←', ArrowRight: '→', ArrowUp: '↑', ArrowDown: '↓'}[key];
	return element('kbd', {}, arrow ?? key.replace(/^[A-Z]$/, 'Shift+$&').replace(/\b[a-z]$/, c => c.toUpperCase()));
}

/** @param {Viewer} viewer @param {Subject} subject */
export function menuItems(viewer, subject) {
	return commandsFor(subject).map(({keys, text, run}) => button(
		element('span', {}, text, keyCap(keys[0])), () => run(viewer, subject), {role: 'menuitem'}));
}

export function helpDialog() {
	const list = (/** @type {string} */ title, /** @type {{keys: string[], text: string}[]} */ entries) =>
		element('section', {}, element('h3', {}, title), element('dl', {}, ...entries.flatMap(
			({keys, text}) => [element('dt', {}, ...keys.map(keyCap)), element('dd', {}, text)])));
	/** @type {HTMLDialogElement} */
	const dialog = element('dialog', {class: 'help card', 'aria-label': 'Help',
		click: event => event.target === dialog && dialog.close()},
	element('div', {},
		element('h2', {}, 'Reading the graph', button('Close', () => dialog.close())),
		element('p', {}, 'Each box is a function, and stands on the one that called it. The wider it ' +
			'is, the more of the profile was spent in it and its callees. From left to right, boxes ' +
			'are sorted by name, not by time. Look for wide boxes with nothing on top. A grey box that starts with + ' +
			'stands for several frames of the JDK or of a framework.'),
		element('div', {class: 'columns'},
			element('div', {},
				list('Mouse', [
					{keys: ['Click'], text: 'Zoom in, or unfold'},
					{keys: ['Ctrl+Click'], text: 'Hide the stack'},
					{keys: ['Right click'], text: 'Menu of the frame'},
					{keys: ['Drag'], text: 'Heat map, timeline: pick a range'},
					{keys: ['Shift+Drag'], text: 'The same for a baseline'},
					{keys: ['Ctrl+Wheel'], text: 'Zoom the timeline'},
				]),
				list('The frame under the cursor', [{keys: ['Arrows'], text: 'Move'}, ...FRAME_COMMANDS]),
				list('In the timeline', TIMELINE_COMMANDS)),
			list('Anywhere', COMMANDS))));
	return dialog;
}
