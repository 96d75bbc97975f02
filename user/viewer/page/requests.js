// The requests view: each endpoint's percentiles, and what the slowest requests did. A row leads to
// its samples.

import {counted, formatCount, formatDuration, formatTime} from '../model/units.js';
import {button, element, refill, swatch, table} from './dom.js';
import {paragraphs} from './findings.js';

/** @import {Report, SlowRequest} from '../model/profile.js' */
/** @import {Viewer} from './viewer.js' */

/** @param {string} text */
function number(text) {
	return element('td', {class: 'number'}, text);
}

/** @param {string} text */
function notes(text) {
	return paragraphs(text).map(lines => element('p', {class: 'faint'}, lines.join(' ')));
}

export class RequestsView {
	/** @param {Viewer} viewer */
	constructor(viewer) {
		this.viewer = viewer;
		this.current = null;
		this.run = null;
		this.element = element('div', {class: 'rows requests', tabindex: 0});
	}

	/** @param {Report} report @param {Report['endpoints'][number]} endpoint */
	endpointRow({event}, {name, service, count, slow, percentilesNs}) {
		const open = () => this.viewer.store.change({view: 'flame', event, endpoint: name, request: '', zoom: ''});
		return element('tr', {click: open}, ...[formatCount(count), ...percentilesNs.map(formatDuration), formatCount(slow)].map(number),
			element('td', {}, service && `${service}: `, button(name, open, {class: 'plain'})));
	}

	/** @param {SlowRequest} listed */
	requestRow({request, endpoint, startMs, durationNs, traceId, parts}) {
		const open = () => request && this.viewer.showRequest(request);
		return element('tr', {click: open}, number(formatDuration(durationNs)),
			element('td', {}, request ? button(endpoint, open, {class: 'plain'}) : endpoint,
				element('div', {class: 'faint'}, `${formatTime(startMs).slice(5)}.${`${1000 + startMs % 1000}`.slice(1)}`),
				traceId && element('div', {class: 'faint'}, `trace_id=${traceId}`)),
			element('td', {class: 'parts'}, ...parts.map(({ns, state, text}) => element('div', {},
				swatch(`state-${state === 'pause' ? 'safepoint' : state || 'other'}`), `${formatDuration(ns)} ${text}`))));
	}

	render() {
		const {report} = this.viewer.scene.profile;
		if (!report)
			return;
		const unlisted = report.endpointCount - report.endpoints.length;
		refill(this.element,
			element('h2', {}, report.counts.trim()),
			table('Endpoints', ['Count', 'p50', 'p90', 'p99', 'Max', 'Slow'], ['Endpoint'],
				report.endpoints.map(endpoint => this.endpointRow(report, endpoint))),
			unlisted > 0 && element('p', {class: 'faint'}, `and ${counted(unlisted, 'more endpoint')}, with less time in all`),
			...report.slowest.length ? [
				element('h2', {}, 'The slowest requests'),
				table('Slowest requests', ['Took'], ['Request', 'What it did'], report.slowest.map(listed => this.requestRow(listed))),
			] : [],
			...notes(report.gaps));
	}

	onArrow() {
		return false;
	}
}
