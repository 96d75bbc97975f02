// The web UI: it turns the choices in the URL into requests, and their replies into the page.

import {compareProfiles, decodeProfile} from '../model/profile.js';
import {element, fill, refill} from '../page/dom.js';
import {Viewer} from '../page/viewer.js';
import {Api, ApiError, tokenForm} from './api.js';
import {listFilterControls, listLegend, listTopControls} from './bars.js';
import {showDeploys} from './deploys.js';
import {costsPage, describeSides, outliersPage} from './fleet.js';
import {choicesFromUrl, Query, urlQueryOf} from './query.js';
import {listSections} from './sidebar.js';
import {SERIES_TONES, TimelineChart} from './timeline.js';

/** @import {State} from '../model/state.js' */
/** @import {Labels, Status, Timeline} from './api.js' */
/** @import {Choices} from './query.js' */

const EMPTY_STORE_RETRY_MS = 2000;
const KIND_LABEL = 'memory_kind';

/** @param {string} title @param {string | null} text */
function notice(title, text) {
	return element('div', {class: 'notice', role: 'alert'}, element('h2', {}, title), element('p', {}, text));
}

export class App {
	constructor() {
		this.choices = choicesFromUrl();
		this.loading = new AbortController();
		/** The labels whose values the sidebar lists. */
		this.unfolded = new Set(['service', 'host', 'state', KIND_LABEL]);
		/** @type {Viewer | null} */
		this.viewer = null;
		/** @type {TimelineChart | null} */
		this.chart = null;

		this.top = element('div', {class: 'top'});
		this.sidebar = element('aside', {'aria-label': 'Labels'});
		this.filters = element('div', {class: 'filters'});
		this.warnings = element('div', {class: 'warnings', role: 'status', hidden: true});
		this.plot = element('div');
		this.legend = element('div', {class: 'legend'});
		this.content = element('div', {class: 'content'});
		this.element = element('div', {class: 'app'}, this.top, this.sidebar,
			element('main', {}, this.filters, this.warnings, this.plot, this.legend, this.content));

		new ResizeObserver(() => this.chart?.render()).observe(this.plot);
		addEventListener('themechange', () => this.chart?.render());
		addEventListener('popstate', () => {
			if (urlQueryOf(choicesFromUrl()) !== urlQueryOf(this.choices))
				this.load();
		});
	}

	/** @param {Partial<Choices>} changes @param {Partial<State>} [view] for the viewer to open in */
	change(changes, view) {
		const url = new URL(location.href);
		url.search = urlQueryOf({...this.choices, ...changes});
		if (view)
			url.hash = String(new URLSearchParams(view));
		history.pushState(null, '', url);
		this.load();
	}

	async load() {
		this.loading.abort();
		const {signal} = this.loading = new AbortController();
		this.choices = choicesFromUrl();
		this.element.ariaBusy = 'true';
		try {
			await this.showPage(new Api(signal));
		} catch (error) {
			if (!signal.aborted)
				this.fail(error);
		}
		if (!signal.aborted)
			this.element.ariaBusy = 'false';
	}

	/** @param {Api} api */
	async showPage(api) {
		/** @type {Status} */
		const status = await api.json('status');
		if (!status.end) {
			refill(this.top, ...listTopControls(this));
			fill(this.content, notice('Nothing is stored yet', 'This page goes on when the first window is.'));
			setTimeout(() => api.signal?.aborted || this.load(), EMPTY_STORE_RETRY_MS);
			return;
		}
		await showDeploys(this, api);
		const query = new Query(this.choices, status);
		const labels = await this.showOverview(api, query);
		if (!labels.total && !query.compares)
			fill(this.content, notice('No samples match', 'Widen the time span, or undo a filter.'));
		else if (this.choices.page === 'explore')
			await this.showProfile(api, query, labels);
		else
			fill(this.content, await (this.choices.page === 'costs' ? costsPage : outliersPage)(this, api, query));
	}

	/** @param {Api} api @param {Query} query */
	async showOverview(api, query) {
		const {where, by} = this.choices;
		const others = query.whereWithout('service');
		const fetchTimeline = (/** @type {string} */ key) =>
			api.json('timeline', [...query.select(query.span), ['by', key], ['limit', `${SERIES_TONES.length}`]]);
		/** @type {[Timeline, Labels, Labels | false]} */
		const [first, labels, anyService] = await Promise.all([
			fetchTimeline(by || 'service'),
			api.json('labels', query.select()),
			others.length < where.length && api.json('labels', query.select(query.range, others)),
		]);
		// The memory of one service says more by its kinds.
		const byKind = !by && first.series.length === 1 && labels.labels.some(({key}) => key === KIND_LABEL);
		/** @type {Timeline} */
		const timeline = byKind ? await fetchTimeline(KIND_LABEL) : first;
		refill(this.top, ...listTopControls(this, {query, timeline}));
		this.showWarnings([...timeline.warnings, ...labels.warnings]);
		refill(this.sidebar, ...listSections(this, labels, anyService || labels));
		refill(this.filters, ...listFilterControls(this, labels.labels));
		refill(this.legend, ...listLegend(this, timeline, labels.labels));
		this.chart = new TimelineChart(this, timeline, query.span);
		fill(this.plot, this.chart.element);
		this.chart.render();
		return labels;
	}

	/** @param {string[]} warnings */
	showWarnings(warnings) {
		fill(this.warnings, ...[...new Set(warnings)].map(text => element('div', {}, text)));
		this.warnings.hidden = !warnings.length;
	}

	/** @param {Api} api @param {Query} query @param {Labels} labels */
	async showProfile(api, query, {labels, level}) {
		// Else every JVM would stand on one box, "java". Two sides must share their roots to compare.
		const mixed = !query.comparesLabel && labels.some(({key, distinct}) => key === 'service' && distinct > 1);
		const shape = [['format', 'viewer'], ['by', mixed ? 'service' : '']];
		const fetchProfile = async (/** @type {string[][]} */ selection) =>
			decodeProfile(await (await api.get('profile', [...selection, ...shape])).blob());
		const [after, before, sides] = await Promise.all([
			fetchProfile(query.after),
			query.compares && fetchProfile(query.before),
			query.comparesLabel && this.choices.before && !query.baseline && describeSides(api, query),
		]);
		api.signal?.throwIfAborted();
		const profile = {...before ? compareProfiles(before, after) : after, title: query.title};
		if (sides)
			this.legend.append(element('b', {class: 'sides'}, sides));
		this.viewer ??= new Viewer(profile, {});
		// Two moments of a level compare by their sizes. Two values of a label may have different numbers of processes.
		Object.assign(this.viewer.store.defaults,
			{absolute: level && !query.comparesLabel ? '1' : '', view: level ? 'icicle' : 'flame'});
		if (!this.viewer.element.isConnected)
			fill(this.content, this.viewer.element);
		this.viewer.show(profile);
	}

	/** @param {unknown} error */
	fail(error) {
		this.showWarnings([]);
		refill(this.top, ...listTopControls(this));
		refill(this.filters, ...listFilterControls(this, []));
		if (!(error instanceof ApiError))
			fill(this.content, notice('The server cannot be reached', String(error)));
		else if (error.status === 401)
			fill(this.content, tokenForm(() => this.load()));
		else
			fill(this.content, notice(error.message, error.hint));
	}
}
