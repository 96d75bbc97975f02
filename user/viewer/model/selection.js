// Which samples count: by event, label, idleness, time, thread and request.

import {hasLanes, lanesOf} from './lanes.js';

/** @import {Group, Profile, ProfileEvent} from './profile.js' */
/** @import {State} from './state.js' */

export const PICKED_LABELS = /** @type {const} */ (['process', 'pool', 'thread', 'state', 'endpoint']);

/** @typedef {[number, number]} Range in milliseconds from the start */

/**
 * @typedef {object} Selection
 * @property {ProfileEvent} event
 * @property {Float64Array} self by node
 * @property {Float64Array | null} baseSelf the same for the baseline, scaled to be comparable
 * @property {number} count of samples
 * @property {number} weight
 * @property {number} baseWeight before scaling
 * @property {number} idleWeight of idle waits that match, shown or not
 */

/** @param {string} text @returns {Range | null} */
export function parseRange(text) {
	const [from, to] = text.split('-').map(Number);
	return from < to ? [from, to] : null;
}

/** @param {Profile} profile @param {State} state @returns {ProfileEvent} */
export function chosenEvent({events}, state) {
	return events.find(({name}) => name === state.event) ?? events[0] ??
		{name: '', unit: 'events', weighted: false};
}

/** The first and the last lane that are picked. @param {Profile} profile @param {State} state @returns {Range | null} */
export function chosenLanes(profile, state) {
	const [first, last] = state.lanes.split('-').map(Number);
	return first <= last && hasLanes(profile) && last < lanesOf(profile).list.length ? [first, last] : null;
}

/** The row of the request that is picked, or -1. @param {Profile} profile @param {State} state */
export function chosenRequest({requests, compared}, state) {
	const row = Number(state.request) - 1;
	return !compared && row in requests.start ? row : -1;
}

/** @param {Group} group */
export function isIdle(group) {
	return group.labels.idle === 'true';
}

/** Whether the event's weight is time that threads spent, on the CPU or not. @param {ProfileEvent} event */
export function isWaiting({weighted, unit}) {
	return weighted && unit === 'nanoseconds';
}

/** By group, whether it has the chosen event and labels. @param {Profile} profile @param {State} state */
export function matchingGroups(profile, state) {
	const event = chosenEvent(profile, state).name;
	return profile.groups.map(group => group.event === event &&
		PICKED_LABELS.every(key => !state[key] || group.labels[key] === state[key]));
}

/**
 * How long a sample lasts in milliseconds: a wait for its weight, anything else for one step.
 * @param {Profile} profile @param {ProfileEvent} event @param {number} sample
 */
export function sampleLength({samples, stepMs}, event, sample) {
	if (!isWaiting(event))
		return stepMs;
	return Math.max(stepMs, samples.weight[sample] / (samples.count[sample] || 1) / 1e6);
}

/** @param {Profile} profile @param {ProfileEvent} event @param {number} sample @param {Range} range */
function fractionWithin(profile, event, sample, [from, to]) {
	const start = profile.samples.step[sample] * profile.stepMs;
	const length = sampleLength(profile, event, sample);
	return Math.max(0, Math.min(to, start + length) - Math.max(from, start)) / length;
}

/** @param {Profile} profile @param {State} state @param {boolean} baseline @param {Range | null} range @param {number} request or -1 */
function addUp(profile, state, baseline, range, request) {
	const {samples, groups} = profile;
	const event = chosenEvent(profile, state);
	const lanes = chosenLanes(profile, state);
	const inLanes = lanes && lanesOf(profile).ofGroup.map(lane => Number(lane >= lanes[0] && lane <= lanes[1]));
	const wanted = matchingGroups(profile, state)
		.map((matches, id) => matches && Boolean(groups[id].baseline) === baseline && (!inLanes || inLanes[id]));
	const idle = groups.map(isIdle);
	const self = new Float64Array(profile.nodes.parent.length);
	const sum = {self, count: 0, weight: 0, idleWeight: 0};
	for (let i = 0; i < samples.node.length; i++) {
		const group = samples.group[i];
		if (!wanted[group] || (request >= 0 && samples.request[i] !== request + 1))
			continue;
		const fraction = range ? fractionWithin(profile, event, i, range) : 1;
		const weight = samples.weight[i] * fraction;
		if (idle[group])
			sum.idleWeight += weight;
		if (!fraction || (idle[group] && !state.idle))
			continue;
		self[samples.node[i]] += weight;
		sum.weight += weight;
		sum.count += samples.count[i];
	}
	return sum;
}

/** @param {Profile} profile @param {State} state @returns {Selection} */
export function select(profile, state) {
	const event = chosenEvent(profile, state);
	const hasTimes = profile.stepMs && !event.level;
	const range = hasTimes ? parseRange(state.range) : null;
	const baseRange = hasTimes ? parseRange(state.baseline) : null;
	const current = addUp(profile, state, false, range, chosenRequest(profile, state));
	if (!profile.compared && !baseRange)
		return {...current, event, baseSelf: null, baseWeight: 0};

	const base = addUp(profile, state, profile.compared, baseRange, -1);
	const scale = state.absolute || !base.weight || !current.weight ? 1 : current.weight / base.weight;
	const baseSelf = base.self.map(weight => weight * scale);
	return {...current, event, baseSelf, baseWeight: base.weight};
}

/**
 * The values of a label with their weights under the other choices, heaviest first.
 * @param {Profile} profile @param {State} state @param {typeof PICKED_LABELS[number]} key
 */
export function labelValues(profile, state, key) {
	const {samples, groups} = profile;
	const weights = new Float64Array(groups.length);
	for (let i = 0; i < samples.group.length; i++)
		weights[samples.group[i]] += samples.weight[i];
	/** @type {Map<string, number>} */
	const values = new Map();
	matchingGroups(profile, {...state, [key]: ''}).forEach((matches, id) => {
		const value = groups[id].labels[key] ?? '';
		if (matches && (state.idle || !isIdle(groups[id])))
			values.set(value, (values.get(value) ?? 0) + weights[id]);
	});
	return [...values].sort((a, b) => b[1] - a[1]);
}
