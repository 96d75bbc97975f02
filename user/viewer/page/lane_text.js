// Writes the texts of the thread timeline: its key, and the tooltip for a place in it.

import {shortName} from '../draw/labels.js';
import {spanWithin, STATES} from '../model/activity.js';
import {chargedName} from '../model/charge.js';
import {counted, formatDuration, formatNumber, formatOffset, formatTime} from '../model/units.js';
import {element, swatch} from './dom.js';
import {line} from './tooltip.js';

/** @import {Activity} from '../model/activity.js' */
/** @import {Profile} from '../model/profile.js' */
/** @import {Range} from '../model/selection.js' */

// By the bits of enum request_flag in user/profile/model/request.h.
const REQUEST_NOTES = ['another thread replied', 'its thread served others meanwhile',
	'it may be several requests', 'it had no reply yet'];

/** @param {Profile} profile @param {number} row */
export function nameRequest({requests, details}, row) {
	return `${details[requests.detail[row]].labels.endpoint ?? ''} ${formatDuration(requests.length[row] * 1e6)}`.trim();
}

/** @param {Profile} profile @param {number} row */
export function describeRequest(profile, row) {
	const notes = REQUEST_NOTES.filter((_, bit) => profile.requests.extra[row] & 1 << bit);
	return line('Request', [nameRequest(profile, row), ...notes].join('; '));
}

/** @param {Profile} profile @param {number} row */
export function summarizePause({pauses, details}, row) {
	const {cause, gcCause, lateThread} = details[pauses.detail[row]];
	const reachMs = pauses.extra[row] / 1000;
	return [formatDuration(pauses.length[row] * 1e6), cause && ` for ${cause}`, gcCause && ` (${gcCause})`,
		reachMs > pauses.length[row] / 4 &&
			`; ${formatDuration(reachMs * 1e6)} of it until ${lateThread ?? 'the last thread'} stopped`].filter(Boolean).join('');
}

/** @param {Profile} profile @param {number} row */
export function describePause(profile, row) {
	return line('Pause', summarizePause(profile, row));
}

/** @param {Activity} activity @param {number} sample */
function describeSample(activity, sample) {
	const {profile} = activity;
	const group = profile.samples.group[sample];
	const {peer, holder} = profile.groups[group].labels;
	const state = STATES[activity.stateOfGroup[group]];
	const place = chargedName(profile, profile.samples.node[sample]);
	return line(activity.isPooled ? 'Most' : 'State', swatch(`state-${state}`), state,
		activity.measuresTime && ` for ${formatDuration(profile.samples.weight[sample])}`,
		place && ` in ${shortName(place)}`, peer && `, on ${peer}`, holder && `, held by ${holder}`);
}

/** @param {Float64Array} sums by state */
function describeSums(sums) {
	return STATES.map((state, i) => sums[i] >= 0.005 &&
		element('div', {}, swatch(`state-${state}`), `${formatNumber(Number(sums[i].toFixed(2)))} ${state}`));
}

/**
 * @param {Activity} activity @param {number} lane or -1 for all threads
 * @param {Range} range around the pointer @param {Float64Array} sums of all threads there
 */
export function describePlace(activity, lane, range, sums) {
	const {profile} = activity;
	const ms = Math.round((range[0] + range[1]) / 2);
	const sample = lane < 0 ? undefined : activity.sampleWithin(lane, range);
	const request = spanWithin(profile.requests, activity.requestsOfLane.get(lane) ?? [], range);
	const pause = spanWithin(profile.pauses, activity.pausesOf(lane), range);
	return [
		element('strong', {}, lane < 0 ? 'All threads' : activity.lanes.list[lane].name,
			element('span', {class: 'faint'}, ` at ${formatOffset(ms)}`,
				profile.startMs > 0 && `, ${formatTime(profile.startMs + ms).slice(11)}`)),
		...(lane < 0 || activity.isPooled) && activity.measuresTime ?
			describeSums(lane < 0 ? sums : activity.columns([lane], range, 1)) : [],
		sample !== undefined && describeSample(activity, sample),
		request !== undefined && describeRequest(profile, request),
		pause !== undefined && describePause(profile, pause),
	];
}

/** @param {Activity} activity @param {number} lane */
export function describeThread({lanes}, lane) {
	const {name, labels: {tid, process}} = lanes.list[lane];
	return [element('strong', {}, name), tid && line('Id', tid), process && line('Process', process)];
}

/** @param {Activity} activity */
export function listLaneKey({states, requests, pauses, slowMs, shown, hiddenCount, profile, noun, isPooled}) {
	const mark = (/** @type {string} */ kind, /** @type {string} */ text) =>
		element('span', {}, element('i', {class: `swatch ${kind}`}), text);
	return [
		element('span', {}, counted(shown.length, noun), hiddenCount > 0 && `, and ${counted(hiddenCount, 'idle one')} hidden`),
		...STATES.map((state, i) => states.has(i) && element('span', {}, swatch(`state-${state}`), state)),
		requests.length > 0 && mark('request', counted(requests.length, isPooled ? 'kept request' : 'request')),
		profile.requests.length[requests[0]] >= slowMs && mark('slow', `${formatDuration(slowMs * 1e6)} or more`),
		pauses.length > 0 && mark('pause', counted(pauses.length, 'pause')),
	];
}
