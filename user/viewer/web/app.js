// The web UI: it turns the choices in the URL into requests, and their replies into the page.

import {parseRange} from '../model/selection.js';
import {SERIES_TONES, TimelineChart} from '../page/chart.js';
import {element, fill, refill} from '../page/dom.js';
import {Api, ApiError, tokenForm, Unreachable} from './api.js';
import {filterInput, listFilterControls, listLegend, listTopControls} from './bars.js';
import {showDeploys} from './deploys.js';
import {Explorer, hashToKeep} from './explore.js';
import {costsPage, outliersPage} from './fleet.js';
import {choicesFromUrl, Query, urlQueryOf} from './query.js';
import {listSections} from './sidebar.js';
import {explainContradiction} from './terms.js';

/** @import {Timeline} from '../model/rates.js' */
/** @import {State} from '../model/state.js' */
/** @import {Labels, Status} from './api.js' */
/** @import {Choices} from './query.js' */

const RETRY_MS = 2000;
const SLOW_SECONDS = 3;
const KIND_LABEL = 'memory_kind';

/** @param {string} title @param {string | null} text */
function notice(title, text) {
	return element('div', {class: 'notice', role: 'alert'}, element('h2', {}, title), element('p', {}, text));
}

/** Whose samples these are, and of what. @param {Choices} choices */
function subjectOf({where, event, page}) {
	return String([event, page, where.filter(term => /^service!?=/.test(term))]);
}

export class App {
	constructor() {
		this.choices = choicesFromUrl();
		this.loading = new AbortController();
		this.api = new Api(this.loading.signal);
		/** The labels whose values the sidebar lists. */
		this.unfolded = new Set(['service', 'host', 'state', KIND_LABEL]);
		this.explorer = new Explorer(this);
		/** What is on the screen: the query, and the server's answers to it. @type {Query | null} */
		this.query = null;
		/** @type {Labels | null} */
		this.shown = null;
		/** @type {TimelineChart | null} */
		this.chart = null;

		this.top = element('header', {class: 'top'});
		this.sidebar = element('aside', {'aria-label': 'Labels'});
		this.status = element('div', {class: 'status', role: 'status'});
		this.filterControls = element('div', {class: 'filter-controls'});
		this.filters = element('div', {class: 'filters'}, filterInput(this), this.filterControls);
		this.warnings = element('div', {class: 'warnings', role: 'status', tabindex: 0, hidden: true});
		this.plot = element('div');
		this.legend = element('div', {class: 'legend'});
		this.sides = element('b', {class: 'sides'});
		this.content = element('div', {class: 'content'});
		this.element = element('div', {class: 'app'}, this.top, this.sidebar,
			element('main', {}, this.status, this.filters, this.warnings, this.plot, this.legend, this.content));

		addEventListener('themechange', () => this.chart?.render());
		addEventListener('popstate', () => {
			if (urlQueryOf(choicesFromUrl()) !== urlQueryOf(this.choices))
				this.load();
		});
	}

	// The viewer's scene, while the viewer is on the screen.
	get scene() {
		const {viewer} = this.explorer;
		return viewer?.element.isConnected ? viewer.scene : null;
	}

	/** @param {string} text for the line above the filters, or "" */
	say(text) {
		this.status.textContent = text;
	}

	/** @param {Partial<Choices>} changes @param {Partial<State>} [view] for the viewer to open in @param {boolean} [replace] makes no new step for Back */
	change(changes, view, replace) {
		const choices = {...this.choices, ...changes};
		const url = new URL(location.href);
		url.search = urlQueryOf(choices);
		url.hash = view ? String(new URLSearchParams(Object.entries(view).filter(([, value]) => value))) : hashToKeep(subjectOf(choices) !== subjectOf(this.choices));
		history[replace || url.search === location.search ? 'replaceState' : 'pushState'](null, '', url);
		this.load({dropsEmptyChoices: true});
	}

	/** @param {{query?: Query, dropsEmptyChoices?: boolean}} [options] `query` keeps the windows of the page before */
	async load({query, dropsEmptyChoices} = {}) {
		this.loading.abort();
		const {signal} = this.loading = new AbortController();
		this.api = new Api(signal);
		this.choices = choicesFromUrl();
		this.element.ariaBusy = 'true';
		this.shown = null;
		this.say('');
		let seconds = 0;
		const timer = setInterval(() => ++seconds < SLOW_SECONDS || signal.aborted ||
			this.say(`The server has not answered for ${seconds} s. Still waiting…`), 1000);
		try {
			await this.showPage(this.api, query);
			if (dropsEmptyChoices && this.scene)
				this.explorer.viewer?.dropEmptyChoices();
		} catch (error) {
			if (!signal.aborted)
				this.fail(error);
		}
		clearInterval(timer);
		if (signal.aborted)
			return;
		this.say('');
		this.element.ariaBusy = 'false';
		// The user may have asked for more meanwhile.
		this.explorer.onChange();
	}

	/** Loads the page again as soon as the server's status is as wanted. @param {(status: Status) => boolean} isWanted */
	async reloadWhen(isWanted) {
		for (const {api} = this; !api.signal?.aborted;) {
			await new Promise(resolve => setTimeout(resolve, RETRY_MS));
			const isReady = await api.json('status').then(isWanted, error => error instanceof ApiError);
			if (isReady && !api.signal?.aborted)
				this.load();
		}
	}

	/**
	 * Reloads the page if agents have sent late windows for its range, so that a download agrees with the screen.
	 */
	async catchUp() {
		const {query, shown} = this;
		if (query && shown && (await new Api().json('labels', [...query.select(), ['limit', '1']])).total !== shown.total)
			await this.load({query});
		if (!this.query)
			throw new Error('there is no profile on the page');
		return this.query;
	}

	/** @param {Api} api @param {Query} [earlier] */
	async showPage(api, earlier) {
		/** @type {Status} */
		const status = await api.json('status');
		if (!status.end) {
			this.clear();
			fill(this.content, notice('Nothing is stored yet', 'This page reloads when the first window has been stored.'));
			this.reloadWhen(({end}) => end > 0);
			return;
		}
		await showDeploys(this, api);
		const query = earlier ?? new Query(this.choices, status);
		const labels = await this.showOverview(api, query);
		// Idle waits are in no total, but the viewer can show them.
		const explores = this.choices.page === 'explore' && (labels.total || labels.timed || query.compares);
		const empty = explores ? await this.explorer.show(api, query, labels) : labels.total ? '' : 'both';
		if (!explores && !empty)
			fill(this.content, await (this.choices.page === 'costs' ? costsPage : outliersPage)(this, api, query));
		if (empty)
			this.showEmpty(query, labels, empty);
		if (empty && query.followsNow)
			this.reloadWhen(({end}) => end !== status.end);
		this.shown = labels;
	}

	/** @param {Query} query @param {Labels} labels @param {'before' | 'after' | 'both'} side */
	showEmpty(query, labels, side) {
		const {where, slower, event} = this.choices;
		const contradiction = explainContradiction(where);
		if (side !== 'both')
			fill(this.content, notice('There is nothing to compare', `${query.nameOf(side)} has no samples with these filters in that time. ` +
				'Pick another, undo a filter, or stop comparing.'));
		else if (event && labels.events.length && !labels.events.includes(event))
			fill(this.content, notice(`${event} was not recorded in that time`, `Its events are ${labels.events.join(', ')}.`));
		else if (where.length || slower || !query.followsNow)
			fill(this.content, notice('No samples match', contradiction || 'Widen the time span, or undo a filter.'));
		else
			fill(this.content, notice('No samples yet', 'Nothing ran in that time, or too little for a sample. This page reloads when there is a sample.'));
	}

	/** @param {Api} api @param {Query} query */
	async showOverview(api, query) {
		const {where, by} = this.choices;
		const others = query.whereWithout('service');
		const fetchTimeline = (/** @type {string} */ key) =>
			api.json('timeline', [...query.select(query.span), ['by', key], ['limit', `${SERIES_TONES.length}`]]);
		/** @type {() => Promise<[Labels, Labels | false]>} */
		const fetchLabels = () => Promise.all([api.json('labels', query.select()),
			others.length < where.length && api.json('labels', query.select(query.range, others))]);
		/** @type {[Timeline, [Labels, Labels | false]]} */
		const [first, guessed] = await Promise.all([fetchTimeline(by || 'service'), fetchLabels()]);
		// A range may have another default event than the span around it.
		query.event ||= first.event;
		const [labels, anyService] = guessed.every(each => !each || each.event === first.event) ? guessed : await fetchLabels();
		query.learn(labels);
		// For a single service, memory is more informative when it is coloured by kind.
		const byKind = !by && first.series.length === 1 && labels.labels.some(({key}) => key === KIND_LABEL);
		/** @type {Timeline} */
		const timeline = byKind ? await fetchTimeline(KIND_LABEL) : first;
		api.signal?.throwIfAborted();
		this.query = query;
		this.showChart(timeline, query);
		this.showTop();
		this.showWarnings([...timeline.warnings, ...labels.warnings]);
		refill(this.sidebar, ...listSections(this, labels, anyService || labels));
		refill(this.filterControls, ...listFilterControls(this, labels.labels));
		this.sides.textContent = '';
		refill(this.legend, ...listLegend(this, timeline, labels.labels), this.sides);
		return labels;
	}

	showTop() {
		const {query, chart} = this;
		refill(this.top, ...listTopControls(this, query && chart ? {query, timeline: chart.timeline} : undefined));
	}

	/** @param {Timeline} timeline @param {Query} query */
	showChart(timeline, query) {
		const hadFocus = this.chart?.canvas === document.activeElement;
		this.chart = new TimelineChart(timeline, query.span,
			{get: key => parseRange(this.choices[key]), set: (key, range) => this.change({[key]: range.join('-')})});
		fill(this.plot, this.chart.element);
		this.chart.render();
		if (hadFocus)
			this.chart.canvas.focus();
	}

	/** @param {string[]} warnings */
	showWarnings(warnings) {
		fill(this.warnings, ...[...new Set(warnings)].map(text => element('div', {}, text)));
		this.warnings.hidden = !warnings.length;
	}

	// Leaves only the controls, so that no figure of other choices stays on the screen.
	clear() {
		this.query = this.chart = null;
		for (const part of [this.sidebar, this.plot, this.legend])
			fill(part);
		this.showWarnings([]);
		this.showTop();
		refill(this.filterControls, ...listFilterControls(this, []));
	}

	/** @param {unknown} error */
	fail(error) {
		this.clear();
		if (error instanceof Unreachable) {
			fill(this.content, notice(error.message, 'This page tries again every few seconds, and reloads when the server is back.'));
			this.reloadWhen(() => true);
		} else if (!(error instanceof ApiError)) {
			fill(this.content, notice('This page cannot show the server’s answer', String(error)));
		} else if (error.status === 401) {
			fill(this.content, tokenForm(() => this.load()));
			this.content.querySelector('input')?.focus();
		} else {
			fill(this.content, notice(error.message, error.hint));
		}
	}
}
