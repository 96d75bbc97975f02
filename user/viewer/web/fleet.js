// The pages about a fleet: what costs most, and which hosts are unlike their peers.

import {JVM_WORK} from '../model/charge.js';
import {formatRate} from '../model/rates.js';
import {counted, formatShare} from '../model/units.js';
import {barCell, button, element, nameElement, table} from '../page/dom.js';
import {termFor} from './terms.js';

/** @import {Measured} from '../model/rates.js' */
/** @import {Child} from '../page/dom.js' */
/** @import {Api} from './api.js' */
/** @import {App} from './app.js' */
/** @import {Query} from './query.js' */

/** @typedef {Measured & {rows: {name: string, rate: number, share: number, total_rate: number}[]}} Top */
/** @typedef {{name: string, rate: number, hosts: number}} Side */

/**
 * @typedef {object} Outlier
 * @property {string} name
 * @property {string} service
 * @property {number} peers
 * @property {number} distance
 * @property {number} rate
 * @property {number} peer_rate
 * @property {string} method
 * @property {number} share
 * @property {number} peer_share
 */

const LIMIT = ['limit', '50'];

/** @param {App} app */
function chargeOf({choices}) {
	return ['charge', choices.leaf ? 'leaf' : 'application'];
}

/** @param {App} app @param {Measured} measured */
function leafSwitch(app, {level}) {
	const {leaf} = app.choices;
	return !level && button('By leaf', () => app.change({leaf: leaf ? '' : '1'}),
		{'aria-pressed': String(Boolean(leaf)), title: 'Charge each sample to its leaf, and not to the application’s nearest method'});
}

/** @param {string} title @param {string[]} numbers @param {string[]} texts the columns' headings @param {Child[]} rows @param {Child} [control] */
function section(title, numbers, texts, rows, control) {
	return element('section', {}, element('div', {class: 'charging'}, element('h2', {}, title), control), table(title, numbers, texts, rows));
}

/** The button makes the row reachable by keyboard. @param {Child} name */
function nameCell(name) {
	return element('td', {}, button(name, () => {}, {class: 'plain'}));
}

/** @param {number} rate @param {Measured} measured */
function rateCell(rate, measured) {
	return element('td', {class: 'number'}, formatRate(rate, measured));
}

/** @param {App} app @param {Query} query @param {string} key @param {Top} top */
function labelTable(app, query, key, top) {
	return section(`${top.level ? 'Largest' : 'Costliest'} ${key}s`, ['Share', 'Average'], [key], top.rows.map(({name, rate, share}) =>
		element('tr', {click: () => app.change({page: 'explore', where: [...query.whereWithout(key), termFor(key, name)]})},
			barCell(formatShare(share, 1), share), rateCell(rate, top), nameCell(name || '(none)'))));
}

/** @param {App} app @param {Top} top */
function methodTable(app, top) {
	const [title, total, name] = top.level ? ['Largest parts', 'With its parts', 'name'] : ['Costliest methods', 'With callees', 'method'];
	return section(title, ['Share', top.level || app.choices.leaf ? 'Self' : 'Own', total], [name], top.rows.map(row =>
		element('tr', {click: () => app.change({page: 'explore'},
			{view: 'callers', method: row.name, leaf: app.choices.leaf, java: Object.hasOwn(JVM_WORK, row.name) ? '1' : ''})},
			barCell(formatShare(row.share, 1), row.share), rateCell(row.rate, top),
			rateCell(row.total_rate, top), nameCell(nameElement(row.name)))), leafSwitch(app, top));
}

/** @param {App} app @param {Api} api @param {Query} query */
export async function costsPage(app, api, query) {
	const [services, hosts, methods] = await Promise.all(['service', 'host', 'method']
		.map(by => api.json('top', [...query.select(), ['by', by], chargeOf(app), LIMIT])));
	return element('div', {class: 'tables'},
		element('div', {}, labelTable(app, query, 'service', services), labelTable(app, query, 'host', hosts)),
		methodTable(app, methods));
}

/** @param {App} app @param {Api} api @param {Query} query */
export async function outliersPage(app, api, query) {
	/** @type {Measured & {rows: Outlier[]}} */
	const reply = await api.json('outliers', [...query.select(), chargeOf(app), LIMIT]);
	if (!reply.rows.length)
		return element('p', {class: 'empty'}, 'No service here runs on several hosts, so no host has peers.');
	const compare = (/** @type {Outlier} */ {name, service}) => app.change({
		page: 'explore', where: [...query.whereWithout('service'), termFor('service', service)],
		compare: 'host', before: '', after: name,
	}, {leaf: app.choices.leaf});
	const rows = reply.rows.map(row => element('tr', {click: () => compare(row)},
		barCell(formatShare(row.distance, 1), row.distance), rateCell(row.rate, reply),
		rateCell(row.peer_rate, reply), nameCell(row.name),
		element('td', {}, row.service, element('span', {class: 'faint'}, ` ${counted(row.peers, 'peer')}`)),
		element('td', {}, ...row.method ? [nameElement(row.method),
			` ${formatShare(row.share, 1)} against ${formatShare(row.peer_share, 1)}`] : [])));
	return element('div', {class: 'tables'}, section('Hosts that differ most from their peers',
		['Differs by', 'Average', 'Peers'], ['host', 'service', 'most in excess'], rows, leafSwitch(app, reply)));
}

/** What each of two label values costs, since the graph compares shares. @param {Api} api @param {Query} query @param {string[][]} selection */
export async function describeSides(api, query, selection) {
	const {compare, before, after} = query.choices;
	/** @type {Measured & {before: Side, after: Side}} */
	const reply = await api.json('compare', [...selection, ['by', compare], ['before', before], ['after', after]]);
	return [reply.before, reply.after].map(({name, rate, hosts}) =>
		`${name}: ${formatRate(rate, reply)} on ${counted(hosts, 'host')}`).join(' → ');
}
