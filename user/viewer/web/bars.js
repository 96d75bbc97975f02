// The two rows of controls: where to look, and what to filter and compare.

import {parseRange} from '../model/selection.js';
import {formatPeriod, listSeriesKey} from '../page/chart.js';
import {button, chip, element, picker} from '../page/dom.js';
import {downloadPicker} from './downloads.js';
import {tidyTerm} from './terms.js';

/** @import {Timeline} from '../model/rates.js' */
/** @import {Label} from './api.js' */
/** @import {App} from './app.js' */
/** @import {Query} from './query.js' */

const PAGES = {explore: 'Explore', costs: 'Costs', outliers: 'Outliers'};
const SPANS = [['300', 'Last 5 minutes'], ['900', 'Last 15 minutes'], ['3600', 'Last hour'],
	['21600', 'Last 6 hours'], ['86400', 'Last 24 hours'], ['604800', 'Last 7 days'], ['all', 'Everything']];

const SLOWNESS = ['p90', 'p99', 'p99.9', '100ms', '1s'];

/** Works without a reply too, as a way out of an error. @param {App} app @param {{query: Query, timeline: Timeline}} [loaded] */
export function listTopControls(app, loaded) {
	const {page, span} = app.choices;
	const custom = parseRange(span);
	const events = loaded ? [...new Set([...loaded.timeline.events, loaded.query.event])].filter(Boolean) : [];
	return [
		element('a', {class: 'brand', href: '.'}, 'Smolder'),
		element('div', {class: 'tabs'}, ...Object.entries(PAGES).map(([key, text]) =>
			button(text, () => app.change({page: key}), {'aria-pressed': String(key === page)}))),
		element('span', {class: 'gap'}),
		loaded && events.length > 0 && picker('Event', events.map(name => [name, name]),
			loaded.query.event, event => app.change({event})),
		picker('Time span', custom ? [[span, formatPeriod(custom)], ...SPANS] : SPANS, span,
			value => app.change({span: value, range: '', baseline: ''})),
		button('Refresh', () => app.change({})),
		loaded && downloadPicker(app, loaded.query),
	];
}

/** @param {App} app @param {Label[]} labels */
function comparePickers(app, labels) {
	const {compare, before, after} = app.choices;
	const valuesOf = (/** @type {string} */ key) =>
		labels.find(label => label.key === key)?.values.map(({value}) => value).filter(Boolean) ?? [];
	const keys = labels.map(({key}) => key).filter(key => key === compare || valuesOf(key).length > 1);
	const options = [...new Set([...valuesOf(compare), before, after])].filter(Boolean).map(value => [value, value]);
	const start = (/** @type {string} */ key) => {
		const pair = valuesOf(key).slice(0, 2).sort(new Intl.Collator('en', {numeric: true}).compare);
		app.change({compare: key, before: pair[0] ?? '', after: pair[1] ?? ''});
	};
	return [
		keys.length > 0 && picker('Compare by', [['', compare ? 'Stop comparing' : 'Compare by…'],
			...keys.map(key => [key, `Compare by ${key}`])], compare, start),
		...compare ? [
			picker('Before', [['', 'all others'], ...options], before, value => app.change({before: value})),
			'→',
			picker('After', options, after, value => app.change({after: value})),
		] : [],
	];
}

/** A slow request seldom has a CPU sample, so this goes back to the default event, which is then wall. @param {App} app */
function slownessPicker(app) {
	const {slower} = app.choices;
	const limits = [...new Set([...SLOWNESS, slower])].filter(Boolean);
	return picker('Slow requests', [['', slower ? 'All samples' : 'Slow requests…'],
		...limits.map(limit => [limit, `Over ${limit}`])], slower, limit => app.change({slower: limit, event: ''}));
}

/** @param {App} app */
export function filterInput(app) {
	const add = () => {
		const term = tidyTerm(input.value);
		input.value = '';
		if (term)
			app.change({where: [...new Set([...app.choices.where, term])]});
	};
	const input = element('input', {
		placeholder: 'label=value, != or =~', 'aria-label': 'Filter', spellcheck: 'false',
		keydown: event => event.key === 'Enter' && add(),
	});
	return input;
}

/** @param {App} app @param {Label[]} labels */
export function listFilterControls(app, labels) {
	const {where, range, page, slower} = app.choices;
	return [
		...where.map(term => chip(term, () => app.change({where: where.filter(each => each !== term)}))),
		.../** @type {const} */ (['range', 'baseline']).map(key => {
			const period = parseRange(app.choices[key]);
			return period && chip(`${key} ${formatPeriod(period)}`, () => app.change({[key]: ''}));
		}),
		range && button('Zoom to range', () => app.change({span: range, range: ''}), {class: 'link'}),
		element('span', {class: 'gap'}),
		(slower || labels.some(({key}) => key === 'endpoint')) && slownessPicker(app),
		...page === 'explore' ? comparePickers(app, labels) : [],
	];
}

/** Compares the first and the last moment that the timeline has. @param {App} app @param {Timeline} timeline */
function growthButton(app, {start, step, running_ms}) {
	const moment = (/** @type {number} */ bucket) => `${start + bucket * step}-${start + (bucket + 1) * step}`;
	const [first, last] = [running_ms.findIndex(Boolean), running_ms.map(Boolean).lastIndexOf(true)];
	return first < last && button('What grew?', () => app.change({page: 'explore', baseline: moment(first), range: moment(last)}),
		{title: 'Compare the first moment with the last'});
}

/** @param {App} app @param {Timeline} timeline @param {Label[]} labels */
export function listLegend(app, timeline, labels) {
	const keys = new Set([timeline.by, ...labels.map(({key}) => key)]);
	return [
		picker('Colour by', [...keys].map(key => [key, `By ${key}`]), timeline.by, by => app.change({by})),
		...listSeriesKey(timeline),
		timeline.level && growthButton(app, timeline),
	];
}
