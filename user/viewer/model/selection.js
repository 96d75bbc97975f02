// Decides which samples count, by event, label, idleness, time, thread and request.

import {hasLanes, isPooled, lanesOf} from './lanes.js';

/** @import {Group, Profile, ProfileEvent} from './profile.js' */
/** @import {State} from './state.js' */

export const PICKED_LABELS = /** @type {const} */ (['process', 'pool', 'thread', 'state', 'endpoint']);
const NO_LABELS = {process: '', pool: '', thread: '', state: '', endpoint: ''};

/** @typedef {[number, number]} Range in milliseconds from the start */

/**
 * @typedef {object} Selection
 * @property {ProfileEvent} event
 * @property {Float64Array} self by node, without hidden stacks
 * @property {Float64Array | null} baseSelf the same for the baseline, scaled to be comparable
 * @property {number} count of samples
 * @property {number} weight
 * @property {number} hiddenWeight the part of `weight` that is in hidden stacks
 * @property {number} baseWeight before scaling
 * @property {number} baseHiddenWeight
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
 * A store's sums of waits last for one step too.
 * @param {Profile} profile @param {ProfileEvent} event @param {number} sample
 */
export function sampleLength(profile, event, sample) {
	const {samples, stepMs} = profile;
	if (!isWaiting(event) || isPooled(profile))
		return stepMs;
	return Math.max(stepMs, samples.weight[sample] / (samples.count[sample] || 1) / 1e6);
}

/** @param {Profile} profile @param {ProfileEvent} event @param {number} sample @param {Range} range */
function fractionWithin(profile, event, sample, [from, to]) {
	const start = profile.samples.step[sample] * profile.stepMs;
	const length = sampleLength(profile, event, sample);
	return Math.max(0, Math.min(to, start + length) - Math.max(from, start)) / length;
}

/** @param {Profile} profile @param {State} state @param {'range' | 'baseline'} key */
export function chosenRange(profile, state, key) {
	return profile.stepMs && !chosenEvent(profile, state).level ? parseRange(state[key]) : null;
}

/**
 * Visits the samples of one side, each with the part of its weight that is in the range.
 * @param {Profile} profile @param {State} state @param {(sample: number, weight: number) => void} visit
 * @param {boolean} [baseline]
 */
export function visitSelected(profile, state, visit, baseline = false) {
	const {samples, groups} = profile;
	const event = chosenEvent(profile, state);
	const range = chosenRange(profile, state, baseline ? 'baseline' : 'range');
	const request = baseline ? -1 : chosenRequest(profile, state);
	const lanes = chosenLanes(profile, state);
	const inLanes = lanes && lanesOf(profile).ofGroup.map(lane => Number(lane >= lanes[0] && lane <= lanes[1]));
	const wanted = matchingGroups(profile, state).map((matches, id) => matches && (!inLanes || inLanes[id]) &&
		Boolean(groups[id].baseline) === (baseline && profile.compared) && (state.idle || !isIdle(groups[id])));
	for (let i = 0; i < samples.node.length; i++) {
		if (!wanted[samples.group[i]] || (request >= 0 && samples.request[i] !== request + 1))
			continue;
		const fraction = range ? fractionWithin(profile, event, i, range) : 1;
		if (fraction)
			visit(i, samples.weight[i] * fraction);
	}
}

/** @param {Profile} profile @param {State} state @param {Uint8Array | null} hidden @param {boolean} baseline */
function addUp(profile, state, hidden, baseline) {
	const {samples, groups} = profile;
	const idle = groups.map(isIdle);
	const self = new Float64Array(profile.nodes.parent.length);
	const sum = {self, count: 0, weight: 0, hiddenWeight: 0, shownWeight: 0, idleWeight: 0};
	visitSelected(profile, {...state, idle: '1'}, (sample, weight) => {
		if (idle[samples.group[sample]]) {
			sum.idleWeight += weight;
			if (!state.idle)
				return;
		}
		sum.weight += weight;
		sum.count += samples.count[sample];
		if (hidden?.[samples.node[sample]]) {
			sum.hiddenWeight += weight;
		} else {
			sum.shownWeight += weight;
			self[samples.node[sample]] += weight;
		}
	}, baseline);
	return sum;
}

/** @param {Profile} profile @param {State} state @param {Uint8Array | null} hidden by node @returns {Selection} */
export function select(profile, state, hidden) {
	const event = chosenEvent(profile, state);
	const current = addUp(profile, state, hidden, false);
	if (!profile.compared && !chosenRange(profile, state, 'baseline'))
		return {...current, event, baseSelf: null, baseWeight: 0, baseHiddenWeight: 0};

	// The shares of each side are relative to its weight without the hidden stacks.
	const base = addUp(profile, state, hidden, true);
	const scale = state.absolute || !base.shownWeight || !current.shownWeight ? 1 : current.shownWeight / base.shownWeight;
	return {...current, event, baseSelf: base.self.map(weight => weight * scale), baseWeight: base.weight,
		baseHiddenWeight: base.hiddenWeight, idleWeight: current.idleWeight || base.idleWeight};
}

/**
 * By group, its weight under all choices but those of labels. In a comparison, that is the later side's.
 * @param {Profile} profile @param {State} state @param {Uint8Array | null} hidden
 */
export function groupWeights(profile, state, hidden) {
	const {samples, groups} = profile;
	const weights = new Float64Array(groups.length);
	visitSelected(profile, {...state, ...NO_LABELS}, (sample, weight) => {
		if (!hidden?.[samples.node[sample]])
			weights[samples.group[sample]] += weight;
	});
	return weights;
}

/**
 * The values of a label with their weights under the other choices, heaviest first.
 * @param {Profile} profile @param {State} state @param {Float64Array} weights by group
 * @param {typeof PICKED_LABELS[number]} key
 */
export function labelValues(profile, state, weights, key) {
	const {groups} = profile;
	/** @type {Map<string, number>} */
	const values = new Map();
	matchingGroups(profile, {...state, [key]: ''}).forEach((matches, id) => {
		const value = groups[id].labels[key] ?? '';
		if (matches && (state.idle || !isIdle(groups[id])))
			values.set(value, (values.get(value) ?? 0) + weights[id]);
	});
	return [...values].sort((a, b) => b[1] - a[1]);
}

/** The state's labels, without those that would leave no sample. @param {Profile} profile @param {State} state */
export function labelsWithSamples(profile, state) {
	const kept = {...NO_LABELS};
	for (const key of PICKED_LABELS) {
		const matching = matchingGroups(profile, {...state, ...kept, [key]: state[key]});
		if (matching.some((matches, id) => matches && (state.idle || !isIdle(profile.groups[id]))))
			kept[key] = state[key];
	}
	return kept;
}
