// The controls above the graph.

import {IDLE} from '../model/activity.js';
import {labelValues, PICKED_LABELS} from '../model/selection.js';
import {formatShare} from '../model/units.js';
import {button, element, picker, refill} from './dom.js';

/** @import {Viewer} from './viewer.js' */

const VIEWS = {
	flame: 'Flame', icicle: 'Icicle', reversed: 'Reversed', tree: 'Tree', methods: 'Methods',
	callers: 'Callers',
};
const VIEWS_OF_LEVELS = {...VIEWS, methods: 'Table', callers: 'Holders'};
const EVERY = {process: 'All processes', pool: 'All pools', thread: 'All threads', state: 'All states',
	endpoint: 'All endpoints'};
const MAX_OPTIONS = 1000;

export class Toolbar {
	/** @param {Viewer} viewer */
	constructor(viewer) {
		const {store} = viewer;
		this.viewer = viewer;
		this.tabs = element('div', {class: 'tabs', role: 'group', 'aria-label': 'View'});
		this.choices = element('div', {class: 'choices'});
		/** @type {HTMLInputElement} */
		this.input = element('input', {
			type: 'search', placeholder: 'Search  /', 'aria-label': 'Search', spellcheck: 'false',
			// A whole word is one step for Back.
			input: () => store.change({search: this.input.value}, Boolean(store.current.search)),
			keydown: event => event.key === 'Enter' && viewer.showHit(event.shiftKey ? -1 : 1),
		});
		this.found = element('output', {class: 'found'});
		this.buttons = element('span', {class: 'tabs'});
		this.element = element('div', {class: 'toolbar'}, this.tabs, this.choices,
			element('div', {class: 'search'}, this.found, this.input, this.buttons));
	}

	/** @param {'idle' | 'heat' | 'timeline' | 'absolute' | 'regex' | 'java'} key @param {string} text @param {string} title */
	toggle(key, text, title) {
		const on = Boolean(this.viewer.store.current[key]);
		return button(text, () => this.viewer.toggle(key), {'aria-pressed': String(on), title});
	}

	/** @param {typeof PICKED_LABELS[number]} key */
	labelPicker(key) {
		const {scene, store} = this.viewer;
		const chosen = scene.state[key];
		const values = scene.keep(key, scene.filters, () => labelValues(scene.profile, scene.state, key));
		const total = values.reduce((sum, [, weight]) => sum + weight, 0);
		const options = values.filter(([value]) => value).slice(0, MAX_OPTIONS)
			.map(([value, weight]) => [value, `${value} (${formatShare(weight, total)})`]);
		if (chosen && !options.some(([value]) => value === chosen))
			options.push([chosen, chosen]);
		return (options.length > 1 || Boolean(chosen)) &&
			picker(key, [['', EVERY[key]], ...options], chosen, value => store.change({[key]: value}));
	}

	render() {
		const {viewer} = this;
		const {scene, store} = viewer;
		const {profile, state, selection} = scene;
		refill(this.tabs, ...Object.entries(selection.event.level ? VIEWS_OF_LEVELS : VIEWS).map(([view, text]) =>
			button(text, () => viewer.switchView(view), {'aria-pressed': String(view === state.view)})));
		const idleText = state.idle ? 'Idle shown' : `Idle hidden: ${scene.amount(selection.idleWeight)}`;
		// The timeline shows idle waits that lie outside of what is picked, too.
		const hasIdle = selection.idleWeight > 0 || (state.timeline && viewer.hasLanes && scene.activity.states.has(IDLE));
		refill(this.choices,
			profile.events.length > 1 && picker('event', profile.events.map(({name}) => [name, name]),
				selection.event.name, event => store.change({event})),
			...PICKED_LABELS.map(key => this.labelPicker(key)),
			hasIdle && this.toggle('idle', idleText, 'Waits of threads that had no work'),
			scene.mixesJava && this.toggle('java', 'Java only', 'Fold other frames into their Java callers (J)'),
			viewer.hasTimes && this.toggle('heat', 'Heat map', 'Pick a time range (H)'),
			viewer.hasLanes && this.toggle('timeline', 'Timeline', 'What each thread did, and when (L)'),
			selection.baseSelf && this.toggle('absolute', 'Absolute', 'Compare values instead of shares'));

		if (this.input.value !== state.search)
			this.input.value = state.search;
		this.found.textContent = scene.searchSummary();
		const disabled = !scene.hits.length;
		refill(this.buttons, this.toggle('regex', '.*', 'Regular expression'),
			button('‹', () => viewer.showHit(-1), {title: 'Previous match (Shift+N)', disabled}),
			button('›', () => viewer.showHit(1), {title: 'Next match (N)', disabled}));
	}
}
