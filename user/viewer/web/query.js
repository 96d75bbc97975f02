// What the user asks the store, kept in the URL's query. Times are Unix seconds.

import {parseRange} from '../model/selection.js';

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
 * @property {string[]} where
 */

/** @import {Status} from './api.js' */
/** @import {Range} from '../model/selection.js' */

const DEFAULTS = {
	page: 'explore', event: '', span: '3600', range: '', baseline: '', by: '', compare: '',
	before: '', after: '', slower: '',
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

/**
 * The filter for one value. "=~" starts a regular expression, so such a value is written as one.
 * @param {string} key @param {string} value
 */
export function termFor(key, value) {
	return value.startsWith('~') ?
		`${key}=~^${value.replace(/[\\.[()*+?{|^$]/g, '\\$&')}$` : `${key}=${value}`;
}

// Choices with "now" fixed, so that all the requests of one page agree.
export class Query {
	/** @param {Choices} choices @param {Status} status */
	constructor(choices, {now, start}) {
		this.choices = choices;
		const end = Math.ceil(now);
		const from = Math.max(Math.floor(start), end - (Number(choices.span) || Infinity));
		/** @type {Range} */
		this.span = parseRange(choices.span) ?? [Math.min(from, end - 1), end];
		this.range = parseRange(choices.range) ?? this.span;
		this.baseline = parseRange(choices.baseline);
		this.comparesLabel = Boolean(choices.compare && choices.after);
		this.compares = this.comparesLabel || this.baseline !== null;
	}

	/** The API's parameters for a range. @param {Range} range @param {string[]} where */
	select([from, to] = this.range, where = this.choices.where) {
		const {event, slower} = this.choices;
		return [['event', event], ['from', `@${from}`], ['to', `@${to}`],
			...slower ? [['slower-than', slower]] : [], ...where.map(term => ['where', term])];
	}

	/** The filters on other labels. @param {string} key */
	whereWithout(key) {
		return this.choices.where.filter(term => term.split(/!?=/)[0] !== key);
	}

	get after() {
		const {compare, after} = this.choices;
		return this.comparesLabel ?
			this.select(this.range, [...this.whereWithout(compare), termFor(compare, after)]) : this.select();
	}

	get before() {
		const {compare, before, after, where} = this.choices;
		const term = before ? termFor(compare, before) : `${compare}!=${after}`;
		return this.select(this.baseline ?? this.range,
			this.comparesLabel ? [...this.whereWithout(compare), term] : where);
	}

	get title() {
		const {where, compare, before, after, slower} = this.choices;
		const subject = (where.map(term => term.replace(/^service=(?!~)/, '')).join(', ') || 'All services') +
			(slower && `, requests over ${slower}`);
		return this.comparesLabel ? `${subject}: ${compare} ${before || 'others'} → ${after}` : subject;
	}
}
