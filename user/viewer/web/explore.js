// The page with the viewer: it fetches the profile of a query, or the two of a comparison.

import {compareProfiles, decodeProfile} from '../model/profile.js';
import {BLANK} from '../model/state.js';
import {fill} from '../page/dom.js';
import {Viewer} from '../page/viewer.js';
import {ApiError} from './api.js';
import {describeSides} from './fleet.js';

/** @import {Profile} from '../model/profile.js' */
/** @import {Api, Labels} from './api.js' */
/** @import {App} from './app.js' */
/** @import {Query} from './query.js' */

// Over a longer range, requests are read only when the user asks for them.
const LONGEST_DETAILED_SECONDS = 6 * 3600;

// How the viewer shows things, as opposed to what it picks from one profile.
const PREFERENCES = ['view', 'idle', 'java', 'unfold', 'leaf', 'upward', 'absolute', 'sort', 'timeline', 'heat'];
// These count from the start of one profile, or are rows of it.
const PLACES = ['range', 'baseline', 'span', 'lanes', 'request'];

/** What is left of the viewer's state for other samples. @param {boolean} ofAnotherSubject */
export function hashToKeep(ofAnotherSubject) {
	const state = [...new URLSearchParams(location.hash.slice(1))];
	return String(new URLSearchParams(state.filter(([key, value]) =>
		ofAnotherSubject ? PREFERENCES.includes(key) && value !== 'requests' : !PLACES.includes(key))));
}

/** Null if there are no samples. @param {Api} api @param {string[][]} parameters */
async function fetchProfile(api, parameters) {
	try {
		return await decodeProfile(await api.blob('profile', [...parameters, ['format', 'viewer']]));
	} catch (error) {
		if (error instanceof ApiError && error.status === 404)
			return null;
		throw error;
	}
}

/** @param {Labels} labels @param {string} key */
function labelOf(labels, key) {
	return labels.labels.find(label => label.key === key);
}

export class Explorer {
	/** @param {App} app */
	constructor(app) {
		this.app = app;
		/** @type {Viewer | null} */
		this.viewer = null;
		/** What the profile on the screen has beside its sums. */
		this.has = {times: false, tables: false};
		this.offers = {timeline: false, requests: false};
		this.sidesAsked = '';
	}

	// Whether the viewer's state needs the times and the tables.
	get needs() {
		const {view, timeline} = {...BLANK, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1)))};
		const times = this.offers.timeline && Boolean(timeline);
		return {times, tables: times || (this.offers.requests && view === 'requests')};
	}

	/**
	 * Gives the side that has no samples, or else shows the viewer.
	 * @param {Api} api @param {Query} query @param {Labels} labels @returns {Promise<'before' | 'after' | 'both' | ''>}
	 */
	async show(api, query, labels) {
		const isPlain = !query.compares && !labels.level;
		this.offers = {timeline: isPlain && Boolean(labelOf(labels, 'pool') ?? labelOf(labels, 'thread')),
			requests: isPlain && Boolean(labels.requests_event && labelOf(labels, 'endpoint'))};
		const {needs} = this;
		const sides = query.sides(null);
		const fetchSides = (/** @type {Record<string, boolean>} */ details) => {
			// A root for each process would keep two sides apart that differ in how many ran.
			const shape = Object.entries({...details, merged: query.compares}).map(([key, on]) => [key, on ? '1' : '']);
			return Promise.all([sides.after, sides.before].map(side => side && fetchProfile(api, [...side, ['by', query.rootLabel], ...shape])));
		};
		// The tables improve the findings on waits. If the store refuses the larger query,
		// the graph is fetched without them.
		const offersMore = !needs.tables && isPlain && labels.timed && query.range[1] - query.range[0] <= LONGEST_DETAILED_SECONDS;
		const detailed = offersMore && await fetchSides({tables: true}).catch(error => error instanceof ApiError ? null : Promise.reject(error));
		const [after, before] = detailed || await fetchSides(needs);
		api.signal?.throwIfAborted();
		if (!after || (sides.before && !before))
			return after ? 'before' : before ? 'after' : 'both';
		this.has = {...needs, tables: needs.tables || Boolean(detailed)};
		const hosts = labelOf(labels, 'host');
		const host = hosts?.distinct === 1 ? hosts.values[0].value : '';
		this.present({...before ? compareProfiles(before, after) : after, title: query.title, filters: '',
			properties: {...after.properties, host}}, query, labels.level);
		await this.showSides(api, query);
		return '';
	}

	/** @param {Profile} profile @param {Query} query @param {boolean} isLevel */
	present(profile, query, isLevel) {
		const viewer = this.viewer ??= new Viewer(profile, {}, () => this.onChange());
		viewer.offers = this.offers;
		// Two moments of a level compare by their sizes. Two values of a label may have different numbers of processes.
		Object.assign(viewer.store.defaults, {absolute: isLevel && !query.comparesLabel ? '1' : '', view: isLevel ? 'icicle' : 'flame'});
		if (!viewer.element.isConnected)
			fill(this.app.content, viewer.element);
		viewer.show(profile);
		if (this.has.times && !viewer.hasLanes)
			viewer.announce('A timeline needs more than one window: pick a longer range');
		this.sidesAsked = '';
	}

	/** The costs of the two sides follow what is picked in the viewer. @param {Api} api @param {Query} query */
	async showSides(api, query) {
		const {app} = this;
		if (!query.comparesLabel || !query.choices.before || query.baseline)
			return;
		const parameters = [...query.select(query.range, [...query.choices.where, ...query.termsOf(app.scene)]),
			['idle', app.scene?.state.idle ?? '']];
		const asked = String(parameters);
		if (asked === this.sidesAsked)
			return;
		this.sidesAsked = asked;
		app.sides.textContent = '';
		const text = await describeSides(api, query, parameters);
		if (asked === this.sidesAsked && query === app.query)
			app.sides.textContent = text;
	}

	onChange() {
		const {app, needs, has} = this;
		const {query, scene, shown} = app;
		if (!query || !scene || !shown)
			return;
		const event = shown.requests_event;
		if (scene.state.view === 'requests' && this.offers.requests && event && event !== query.event)
			app.change({event}, {view: 'requests'}, true);
		else if ((needs.times && !has.times) || (needs.tables && !has.tables))
			app.load({query});
		else
			this.showSides(app.api, query).catch(error => app.api.signal?.aborted || app.say(error.message));
		app.showTop();
	}
}
