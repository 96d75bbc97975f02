// The controls above the graph.

import {IDLE} from '../model/activity.js';
import {PICKED_LABELS} from '../model/selection.js';
import {formatShare} from '../model/units.js';
import {button, element, picker, refill} from './dom.js';

/** @import {Switch, Viewer} from './viewer.js' */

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
			// Typing a search adds only one step to the browser's history.
			input: () => store.change({search: this.input.value, regex: this.keepsRegex() ? store.current.regex : ''},
				Boolean(store.current.search)),
			keydown: event => event.key === 'Enter' && viewer.showHit(event.shiftKey ? -1 : 1),
		});
		this.found = element('output', {class: 'found'});
		this.buttons = element('span', {class: 'tabs'});
		this.element = element('div', {class: 'toolbar'}, this.tabs, this.choices);
		/** These two lie right above the graph. */
		this.switches = element('div', {class: 'switches'});
		this.search = element('div', {class: 'search'}, this.found, this.input, this.buttons);
	}

	// "Find everywhere" writes an expression, but what the user types in its place is plain text.
	keepsRegex() {
		return this.viewer.store.current.regex !== 'find' || this.input.value.startsWith('^');
	}

	/** @param {Switch} key @param {string} text @param {string} title */
	toggle(key, text, title) {
		const on = Boolean(this.viewer.store.current[key]) !== (key === 'unfold');
		return button(text, () => this.viewer.toggle(key), {'aria-pressed': String(on), title});
	}

	/** @param {typeof PICKED_LABELS[number]} key */
	labelPicker(key) {
		const {scene, store} = this.viewer;
		const chosen = scene.state[key];
		const values = scene.valuesOf(key);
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
		const {scene} = viewer;
		const {profile, state, selection} = scene;
		const views = {...selection.event.level ? VIEWS_OF_LEVELS : VIEWS, ...viewer.hasRequests && {requests: 'Requests'}};
		refill(this.tabs, ...Object.entries(views).map(([view, text]) =>
			button(text, () => viewer.switchView(view), {'aria-pressed': String(view === state.view)})));
		const idleText = state.idle ? 'Idle shown' : `Idle hidden: ${scene.amount(selection.idleWeight)}`;
		// The timeline shows idle waits that lie outside of what is picked, too.
		const hasIdle = selection.idleWeight > 0 || (state.timeline && viewer.hasLanes && scene.activity.states.has(IDLE));
		refill(this.choices,
			profile.events.length > 1 && picker('event', profile.events.map(({name}) => [name, name]),
				selection.event.name, event => viewer.switchEvent(event)),
			...PICKED_LABELS.map(key => this.labelPicker(key)),
			hasIdle && this.toggle('idle', idleText, 'Waits of threads that had no work'),
			viewer.hasTimes && this.toggle('heat', 'Heat map', 'Pick a time range (H)'),
			(viewer.hasLanes || viewer.offers.timeline) && this.toggle('timeline', 'Timeline', 'What each thread did, and when (L)'),
			selection.baseSelf && this.toggle('absolute', 'Absolute', 'Compare values instead of shares'));
		const isCode = !selection.event.level && state.view !== 'requests';
		refill(this.switches,
			state.view === 'tree' && this.toggle('upward', 'From leaves', 'Start where the samples fell, and go on to their callers'),
			isCode && this.toggle('leaf', 'By leaf', 'Charge each sample to its leaf, and not to the application’s nearest method (W)'),
			isCode && scene.canFold && this.toggle('unfold', 'Fold', 'Draw each run of JDK and framework frames as one box (O)'),
			isCode && scene.mixesJava && this.toggle('java', 'Java only', 'Give the time of other frames to their Java callers (J)'));

		if (this.input.value !== state.search)
			this.input.value = state.search;
		this.found.textContent = scene.searchSummary();
		const disabled = !scene.hits.length;
		refill(this.buttons, this.toggle('regex', '.*', 'Regular expression'),
			button('‹', () => viewer.showHit(-1), {title: 'Previous match (Shift+N)', disabled}),
			button('›', () => viewer.showHit(1), {title: 'Next match (N)', disabled}));
	}
}
