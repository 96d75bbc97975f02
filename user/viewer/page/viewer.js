// The viewer: its parts, and what the user can do. A page has one, which owns the URL's fragment.

import {Box, pathKey, pathKeys} from '../model/boxes.js';
import {JVM_WORK} from '../model/charge.js';
import {withOpened} from '../model/folds.js';
import {hiddenFrame, hiddenStack} from '../model/hidden.js';
import {hasLanes} from '../model/lanes.js';
import {Scene, UNZOOMED_VIEWS} from '../model/scene.js';
import {labelsWithSamples} from '../model/selection.js';
import {StateStore} from '../model/state.js';
import {counted} from '../model/units.js';
import {Course} from './chart.js';
import {helpDialog, menuItems, runKey} from './commands.js';
import {button, element, fill, refill} from './dom.js';
import {listFindingParts} from './findings.js';
import {FlameView} from './flame.js';
import {describeEmpty, listChips, listFacts, listKey, listTrail} from './header.js';
import {HeatMap} from './heatmap.js';
import {Timeline} from './lanes.js';
import {linesPanel} from './lines.js';
import {RequestsView} from './requests.js';
import {saveAsSvg} from './save.js';
import {TableView} from './table.js';
import {toggleTheme} from './theme.js';
import {Toolbar} from './toolbar.js';
import {placeBeside, Tooltip} from './tooltip.js';
import {TreeView} from './tree.js';

/** @import {Profile} from '../model/profile.js' */
/** @import {State} from '../model/state.js' */

/** A box, or a row of the table of methods. @typedef {{name: string}} Subject */
/** @typedef {'idle' | 'heat' | 'timeline' | 'absolute' | 'regex' | 'java' | 'unfold' | 'leaf' | 'upward'} Switch */

export class Viewer {
	/** @param {Profile} profile @param {Partial<State>} defaults @param {() => void} [onChange] of the user's choices */
	constructor(profile, defaults, onChange) {
		this.store = new StateStore(defaults, () => {
			this.render();
			onChange?.();
		});
		/** Views that the profile lacks the data for, which the web UI fetches when they are chosen. */
		this.offers = {timeline: false, requests: false};
		this.scene = new Scene(profile, this.store.current);
		this.tooltip = new Tooltip();
		this.toolbar = new Toolbar(this);
		this.heatMap = new HeatMap(this);
		this.timeline = new Timeline(this);
		this.course = new Course();
		this.views = {flame: new FlameView(this), tree: new TreeView(this), methods: new TableView(this),
			requests: new RequestsView(this)};
		this.help = helpDialog();
		this.menu = element('div', {class: 'menu card', role: 'menu', hidden: true});
		this.toast = element('div', {class: 'toast card', role: 'alert', hidden: true});

		this.title = element('h1');
		this.facts = element('div', {class: 'facts'});
		this.warnings = element('div', {class: 'warnings', tabindex: 0});
		this.findings = element('section', {class: 'findings', 'aria-label': 'Findings'});
		this.trail = element('nav', {class: 'trail', 'aria-label': 'Trail'});
		this.chips = element('div', {class: 'chips'});
		this.stage = element('div', {class: 'stage'});
		this.key = element('div', {class: 'key'});
		this.element = element('div', {class: 'viewer'},
			element('header', {}, this.title, this.facts),
			this.warnings, this.toolbar.element, this.findings, this.course.element, this.heatMap.element,
			this.timeline.element, this.chips,
			element('div', {class: 'graph-bar'}, this.trail, this.toolbar.switches, this.toolbar.search), this.stage,
			element('footer', {}, this.key,
				button('Save SVG', () => saveAsSvg(this.scene), {class: 'link'}),
				button('Theme', toggleTheme, {class: 'link'}),
				button('Help', () => this.help.showModal(), {class: 'link'})),
			this.tooltip.element, this.menu, this.toast, this.help);

		addEventListener('keydown', event => this.onKey(event));
		addEventListener('themechange', () => this.render());
		addEventListener('click', () => this.menu.hidden = true);
	}

	/** Replaces the profile, and keeps the user's choices. @param {Profile} profile */
	show(profile) {
		this.scene = new Scene(profile, this.store.current = this.store.fromUrl());
		this.render();
	}

	get hasTimes() {
		const {stepMs, durationMs} = this.scene.profile;
		return stepMs > 0 && durationMs > stepMs && !this.scene.selection.event.level;
	}

	get hasLanes() {
		return !this.scene.selection.event.level && this.scene.keep('hasLanes', [], () => hasLanes(this.scene.profile));
	}

	get hasRequests() {
		return Boolean(this.scene.profile.report) || this.offers.requests;
	}

	get view() {
		const {view} = this.scene.state;
		return view === 'tree' || view === 'methods' || view === 'requests' ? this.views[view] : this.views.flame;
	}

	render() {
		const {scene} = this;
		scene.state = this.store.current;
		if (!this.element.isConnected)
			return;
		this.tooltip.hide();
		this.title.textContent = scene.profile.title;
		fill(this.facts, ...listFacts(scene).map(fact => element('span', {}, fact)));
		fill(this.warnings, ...scene.profile.warnings.map(warning => element('div', {}, warning)));
		this.toolbar.render();
		refill(this.findings, ...listFindingParts(this));
		this.course.show(scene);
		refill(this.chips, ...listChips(this));
		refill(this.trail, ...listTrail(this));
		fill(this.key, ...listKey(scene));
		this.heatMap.element.hidden = !this.hasTimes || !scene.state.heat;
		if (!this.heatMap.element.hidden)
			this.heatMap.render();
		this.timeline.element.hidden = !this.hasLanes || !scene.state.timeline;
		if (!this.timeline.element.hidden)
			this.timeline.render();

		this.renderStage();
	}

	renderStage() {
		const {scene, stage, view} = this;
		const ofRequests = view === this.views.requests;
		if (ofRequests ? !scene.profile.report : !scene.root.size || scene.emptySide) {
			fill(stage, element('p', {class: 'empty'}, ofRequests ? 'No requests were recorded for these samples.' : describeEmpty(scene)));
			return;
		}
		if (stage.firstChild !== view.element)
			fill(stage, view.element);
		view.element.nextSibling?.remove();
		stage.append(scene.state.view === 'callers' && linesPanel(scene) || '');
		view.render();
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		const {target} = event;
		if (!this.element.isConnected || event.altKey || document.querySelector('dialog[open]'))
			return;
		if (!this.menu.hidden && event.key === 'Escape') {
			this.menu.hidden = true;
			return;
		}
		const typing = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
		if (typing && event.key === 'Escape')
			target.blur();
		else if (typing || (event.key === 'Enter' && target instanceof Element && target.matches('button, a, summary')))
			return;
		const key = (event.ctrlKey || event.metaKey ? 'Ctrl+' : '') + event.key;
		if (this.view.element.isConnected && this.view.onArrow(key))
			this.view.element.focus({preventScroll: true});
		else if (!runKey(this, key, this.view.current))
			return;
		event.preventDefault();
	}

	/** @param {MouseEvent} event */
	openMenu(event) {
		if (!this.view.current)
			return;
		event.preventDefault();
		fill(this.menu, ...menuItems(this, this.view.current));
		this.tooltip.hide();
		this.menu.hidden = false;
		placeBeside(this.menu, event);
	}

	/** @param {string} message */
	announce(message) {
		this.toast.textContent = message;
		this.toast.hidden = false;
		setTimeout(() => this.toast.hidden = true, 2500);
	}

	/** A zoom means nothing in a graph that runs the other way. @param {string} view */
	switchView(view) {
		const {state, zoomed, isReversed} = this.scene;
		const turns = (view === 'reversed' || (view === 'tree' && Boolean(state.upward))) !== isReversed;
		const method = view === 'callers' && zoomed.parent ? zoomed.name : state.method;
		this.store.change({view, method, zoom: turns ? '' : state.zoom});
	}

	/** @param {string} event */
	switchEvent(event) {
		this.store.change({event, zoom: '', method: '', lanes: '', request: ''});
		this.dropEmptyChoices();
	}

	// After a change of the samples, a label or a search that matches none of them would only mislead.
	dropEmptyChoices() {
		const {scene, store} = this;
		store.change(labelsWithSamples(scene.profile, store.current), true);
		if (scene.search && !scene.search.names.size)
			store.change({search: '', regex: ''}, true);
	}

	/** @param {Switch} key */
	toggle(key) {
		const {state} = this.scene;
		this.store.change({[key]: state[key] ? '' : '1', zoom: key === 'java' || key === 'upward' ? '' : state.zoom,
			open: key === 'unfold' ? '' : state.open});
	}

	// The timeline's keys work while it has the focus.
	toggleTimeline() {
		this.toggle('timeline');
		this.timeline.scroller.focus();
	}

	/** @param {string} view */
	toggleView(view) {
		this.switchView(this.scene.state.view === view ? 'flame' : view);
	}

	/** Zooms, in the views that can. @param {Subject} subject */
	open(subject) {
		if (subject instanceof Box && this.scene.state.view !== 'callers')
			this.store.change({zoom: subject.path()});
		else
			this.showCallers(subject);
	}

	/** Does what a click on the frame under the cursor does. @param {Subject} subject */
	activate(subject) {
		if (this.view.run)
			this.unfold(this.view.run);
		else
			this.open(subject);
	}

	/** @param {Box[]} run */
	unfold(run) {
		this.store.change({open: withOpened(this.scene.state.open, run)});
	}

	/** @param {Box} box of the graph that is not reversed */
	showPath(box) {
		const {view} = this.scene.state;
		this.store.change({zoom: box.path(), view: view === 'flame' ? view : 'icicle'});
	}

	/** @param {number} row from 1 */
	showRequest(row) {
		const {state: {view}, profile: {report}} = this.scene;
		this.store.change({request: `${row}`, event: report?.event ?? '', view: UNZOOMED_VIEWS.includes(view) ? 'flame' : view,
			process: '', pool: '', thread: '', state: '', endpoint: '', range: '', lanes: '', zoom: ''});
	}

	zoomOut() {
		this.store.change({zoom: this.scene.zoomed.parent?.path() ?? ''});
	}

	/** @param {Subject} subject */
	showCallers(subject) {
		const {state: {zoom, java}, isReversed} = this.scene;
		if (subject instanceof Box && subject.isAll)
			return;
		// Only "Java only" has a box for a category.
		const isCategory = !(subject instanceof Box) && Object.hasOwn(JVM_WORK, subject.name);
		this.store.change({view: 'callers', method: subject.name, zoom: isReversed ? '' : zoom, java: isCategory ? '1' : java});
	}

	/** @param {1 | -1} step */
	showHit(step) {
		const hit = this.scene.nextHit(step);
		const {view} = this.scene.state;
		if (hit)
			this.store.change({zoom: hit.path(), view: UNZOOMED_VIEWS.includes(view) ? 'flame' : view});
	}

	/** @param {Subject} subject */
	find({name}) {
		this.store.change({search: `^${name.replace(/[\\^$*+?.()[\]{}|]/g, '\\$&')}$`, regex: 'find', zoom: ''});
	}

	/** @param {Subject} subject */
	hideFrame({name}) {
		const {hide, zoom} = this.scene.state;
		this.store.change({
			hide: `${hide} ${hiddenFrame(name)}`.trim(),
			zoom: pathKeys(zoom).filter(key => key !== pathKey(name)).join(''),
		});
	}

	/** @param {Box} box */
	hideStack(box) {
		const {hide, view} = this.scene.state;
		if (view === 'callers')
			this.announce('Stacks can be hidden in the other graphs and in the tree');
		else if (box.parent)
			this.store.change({hide: `${hide} ${hiddenStack(box, this.scene)}`.trim()});
	}

	/** Callee first, as in a Java stack trace. @param {Box} box */
	async copyStack(box) {
		const names = box.trail().filter(each => !each.isAll).map(each => each.name);
		const text = (box.direction === 'callees' ? names.reverse() : names).join('\n');
		try {
			await navigator.clipboard.writeText(text);
			this.announce(`Copied ${counted(names.length, 'frame')}`);
		} catch {
			// Browsers keep the clipboard from pages that came over plain HTTP.
			prompt('Copy the stack:', text);
		}
	}
}
