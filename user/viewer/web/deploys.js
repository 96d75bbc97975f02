// The panel of deploys at the top of the web UI: regressions in the open, and the others folded.

import {counted} from '../model/units.js';
import {button, element} from '../page/dom.js';
import {termFor} from './terms.js';

/** @import {Api} from './api.js' */
/** @import {App} from './app.js' */

/**
 * @typedef {object} Deploy
 * @property {string} service
 * @property {string} namespace
 * @property {string} before
 * @property {string} after
 * @property {number} start
 * @property {number} from
 * @property {number} to
 * @property {boolean} running
 * @property {'regression' | 'clear' | 'undecided'} verdict
 * @property {string} summary
 * @property {string | null} error
 */

const VERDICTS = {regression: 'Regression', clear: 'No regression', undecided: 'Undecided'};

/** @param {Deploy} deploy */
function alarms({verdict, running}) {
	return verdict === 'regression' && running;
}

/** @param {App} app @param {Deploy} deploy */
function deployRow(app, deploy) {
	const {service, namespace, before, after} = deploy;
	const compare = () => app.change({
		page: 'explore', event: 'cpu', span: `${deploy.from}-${deploy.to + 60}`, range: '', baseline: '', slower: '',
		where: [termFor('service', service), ...namespace ? [termFor('namespace', namespace)] : []],
		compare: 'version', before, after,
	});
	const time = new Date(1000 * deploy.start).toLocaleTimeString([], {hour: '2-digit', minute: '2-digit'});
	return element('div', {class: alarms(deploy) ? 'deploy alarm' : 'deploy'},
		element('b', {}, VERDICTS[deploy.verdict]), ' ',
		button(`${namespace && `${namespace}/`}${service} ${before} → ${after}`, compare, {class: 'link'}), ' ',
		deploy.error ? `The latest check failed: ${deploy.error}` : deploy.summary, ' ',
		element('span', {class: 'faint'}, `Deployed at ${time}${deploy.running ? '' : ', and no longer running'}`));
}

/** Puts the panel above the filters, unless there was no deploy. @param {App} app @param {Api} api */
export async function showDeploys(app, api) {
	/** @type {{deploys: Deploy[], error?: string | null}} */
	const {deploys, error} = await api.json('regressions');
	const old = app.element.querySelector('.deploys');
	const open = Boolean(old?.querySelector('details[open]'));
	old?.remove();
	const others = deploys.filter(deploy => !alarms(deploy));
	if (deploys.length || error) {
		app.filters.before(element('section', {class: 'deploys', 'aria-label': 'Deploys'},
			error && element('div', {class: 'deploy alarm'}, `Deploys cannot be checked: ${error}`),
			...deploys.filter(alarms).map(deploy => deployRow(app, deploy)),
			others.length > 0 && element('details', {open},
				element('summary', {}, `${counted(others.length, 'deploy')} without an alarm in the last day`),
				...others.map(deploy => deployRow(app, deploy)))));
	}
}
