// What the user asks the store, kept in the URL's query. Times are Unix seconds.

import {lanesOf} from '../model/lanes.js';
import {chosenLanes, chosenRange, chosenRequest, parseRange, PICKED_LABELS} from '../model/selection.js';
import {parseTerm, termFor} from './terms.js';

/**
 * @typedef {object} Choices
 * @property {string} page explore, costs or outliers
 * @property {string} event
 * @property {string} span what the timeline covers: seconds before now, "all", or FROM-TO
 * @property {string} range FROM-TO within the span
 * @property {string} baseline FROM-TO to compare with
 * @property {string} by the label that colours the timeline, unless that is left to the page
 * @property {string} compare a label, two of whose values are compared
 * @property {string} before one of them; if empty, all but `after`
 * @property {string} after
 * @property {string} slower only the samples of requests that took longer, as in --slower-than
 * @property {string} leaf set to have the costs and the outliers charge samples to their leaves
 * @property {string[]} where
 */

/** @import {Profile} from '../model/profile.js' */
/** @import {Scene} from '../model/scene.js' */
/** @import {Labels, Status} from './api.js' */
/** @import {Range} from '../model/selection.js' */

const DEFAULTS = {
	page: 'explore', event: '', span: '3600', range: '', baseline: '', by: '', compare: '',
	before: '', after: '', slower: '', leaf: '',
};

/** @returns {Choices} */
export function choicesFromUrl() {
	const parameters = new URLSearchParams(location.search);
	return {...DEFAULTS, ...Object.fromEntries(parameters), where: parameters.getAll('where')};
}

/** @param {Choices} choices */
export function urlQueryOf({where, ...rest}) {
	const defaults = new Map(Object.entries(DEFAULTS));
	const chosen = Object.entries(rest).filter(([key, value]) => value !== defaults.get(key));
	return String(new URLSearchParams([...chosen, ...where.map(term => ['where', term])]));
}

/** A store knows the pool of an agent's samples, but only the thread of those that were pushed. @param {Profile} profile @param {string[]} pools */
function termForPools({groups}, pools) {
	const threads = groups.filter(({labels}) => pools.includes(labels.pool)).map(({labels}) => labels.thread);
	return threads.length && threads.every(Boolean) ? termFor('thread', ...new Set(threads)) : termFor('pool', ...pools);
}

// Choices with "now" fixed, so that all the requests of one page agree, and its downloads too.
export class Query {
	/** @param {Choices} choices @param {Status} status */
	constructor(choices, {now, start, end}) {
		this.choices = choices;
		this.event = choices.event;
		const from = Math.max(Math.floor(start), Math.ceil(now) - (Number(choices.span) || Infinity));
		// The window that is being recorded starts at `end`, which is rounded. It must not join later.
		const stored = (/** @type {Range} */ [first, last]) => /** @type {Range} */ ([first, first < end - 0.001 ? Math.min(last, end - 0.001) : last]);
		const [span, range, baseline] = [choices.span, choices.range, choices.baseline].map(parseRange);
		this.followsNow = !span && !range;
		this.span = stored(span ?? [Math.min(from, Math.ceil(now) - 1), Math.ceil(now)]);
		this.range = range ? stored(range) : this.span;
		this.baseline = baseline && stored(baseline);
		this.comparesLabel = Boolean(choices.compare && choices.after);
		this.compares = this.comparesLabel || this.baseline !== null;
		/** The label whose values are the root frames, or "". */
		this.rootLabel = '';
		this.isTimed = false;
	}

	/** @param {Labels} reply to this query */
	learn({labels, timed}) {
		// Without a root for each service, every JVM would stand on one box, "java". The
		// two sides of a comparison must share their roots.
		this.rootLabel = !this.comparesLabel && labels.some(({key, distinct}) => key === 'service' && distinct > 1) ? 'service' : '';
		this.isTimed = timed;
	}

	/** The API's parameters for a range. @param {Range} range @param {string[]} where */
	select([from, to] = this.range, where = this.choices.where) {
		const {slower} = this.choices;
		return [['event', this.event], ['from', `@${Number(from.toFixed(3))}`], ['to', `@${Number(to.toFixed(3))}`],
			...slower ? [['slower-than', slower]] : [], ...where.map(term => ['where', term])];
	}

	/** The filters on all labels but this one. @param {string} key */
	whereWithout(key) {
		return this.choices.where.filter(term => parseTerm(term).key !== key);
	}

	/** The labels and the lanes that are picked in the viewer, as filters. @param {Scene | null} scene */
	termsOf(scene) {
		if (!scene)
			return [];
		const {profile, state} = scene;
		const lanes = chosenLanes(profile, state);
		return [
			...PICKED_LABELS.filter(key => state[key]).map(key => key === 'pool' ? termForPools(profile, [state.pool]) : termFor(key, state[key])),
			...lanes ? [termForPools(profile, lanesOf(profile).list.slice(lanes[0], lanes[1] + 1).map(({name}) => name))] : [],
		];
	}

	/** A range that is picked in the viewer, as a part of this query's. @param {Scene | null} scene @param {'range' | 'baseline'} key @returns {Range | null} */
	rangeOf(scene, key) {
		const range = scene && chosenRange(scene.profile, scene.state, key);
		return range && [Math.max(this.range[0], (scene.profile.startMs + range[0]) / 1000),
			Math.min(this.range[1], (scene.profile.startMs + range[1]) / 1000)];
	}

	/**
	 * The API's parameters for the samples that the viewer shows. With null, they are for the whole profile that
	 * the viewer gets.
	 * @param {Scene | null} scene
	 */
	sides(scene) {
		const {compare, before, after} = this.choices;
		const where = [...this.choices.where, ...this.termsOf(scene)];
		const id = scene?.profile.requestIds?.[chosenRequest(scene.profile, scene.state)];
		const baseline = this.rangeOf(scene, 'baseline') ?? this.baseline;
		const [earlier, later] = this.comparesLabel ?
			[[before ? termFor(compare, before) : `${compare}!=${after}`], [termFor(compare, after)]] : [[], id ? [termFor('request', id)] : []];
		return {
			after: this.select(this.rangeOf(scene, 'range') ?? this.range, [...where, ...later]),
			before: baseline || this.comparesLabel ? this.select(baseline ?? this.range, [...where, ...earlier]) : null,
		};
	}

	/** @param {'before' | 'after'} side */
	nameOf(side) {
		const {compare, [side]: value} = this.choices;
		if (this.comparesLabel)
			return value ? `The ${compare} ${value}` : `The rest, with another ${compare},`;
		return side === 'before' ? 'The baseline' : 'The range';
	}

	get title() {
		const {where, compare, before, after, slower} = this.choices;
		const subject = (where.map(term => term.replace(/^service=(?!~)/, '')).join(', ') || 'All services') +
			(slower && `, requests over ${slower}`);
		return this.comparesLabel ? `${subject}: ${compare} ${before || 'others'} → ${after}` : subject;
	}
}
