// Works out what each thread did and when, for the event and the labels that the user has chosen.
// The thread timeline draws the result.

import {isPooled, lanesOf, processKey} from './lanes.js';
import {chosenEvent, isIdle, isWaiting, matchingGroups, PICKED_LABELS} from './selection.js';

/** @import {Group, Profile, Spans} from './profile.js' */
/** @import {Range} from './selection.js' */
/** @import {State} from './state.js' */

// The states are stacked in this order from the bottom of a lane. Each has a colour in
// page/lanes.css.
export const STATES = ['running', 'runnable', 'throttled', 'safepoint', 'monitor', 'park', 'wait', 'net',
	'disk', 'sleep', 'other', 'idle'];
export const IDLE = STATES.indexOf('idle');

/** @param {Group} group @param {boolean} waiting */
function stateOf(group, waiting) {
	const state = STATES.indexOf(isIdle(group) ? 'idle' : group.labels.state ?? (waiting ? 'other' : 'running'));
	return state < 0 ? STATES.indexOf('other') : state;
}

/** @template K @param {number[]} rows @param {(row: number) => K} keyOf */
function groupRows(rows, keyOf) {
	/** @type {Map<K, number[]>} */
	const groups = new Map();
	for (const row of rows) {
		const key = keyOf(row);
		(groups.get(key) ?? groups.set(key, []).get(key))?.push(row);
	}
	return groups;
}

/** The longest of these rows that touches the range. @param {Spans} spans @param {number[]} rows longest first @param {Range} range */
export function spanWithin({start, length}, rows, [from, to]) {
	return rows.find(row => start[row] < to && start[row] + length[row] > from);
}

export class Activity {
	/** @param {Profile} profile @param {State} state */
	constructor(profile, state) {
		this.profile = profile;
		this.lanes = lanesOf(profile);
		this.isPooled = isPooled(profile);
		/** The word for one lane. */
		this.noun = this.isPooled ? 'pool' : 'thread';
		this.event = chosenEvent(profile, state);
		this.showsIdle = Boolean(state.idle);
		this.stateOfGroup = Uint8Array.from(profile.groups, group => stateOf(group, isWaiting(this.event)));

		const wanted = matchingGroups(profile, state);
		/** The samples of lane N are from `first[N]` to `first[N + 1]` in `order`, by time. */
		this.first = new Int32Array(this.lanes.list.length + 1);
		this.order = this.groupSamples(this.lanes.ofGroup.map((lane, id) => wanted[id] ? lane : -1));
		this.start = new Float64Array(this.order.length);
		this.lanes.list.forEach((_, lane) => this.placeSamples(lane));

		/** Rows of the profile's tables, the longest first. */
		this.requests = this.matchingRows(profile.requests, state, PICKED_LABELS.filter(key => key !== 'state'));
		this.pauses = this.matchingRows(profile.pauses, state, ['process']);
		this.requestsOfLane = groupRows(this.requests, row => this.laneOfRequest(row));
		const processes = profile.details.map(({labels}) => processKey(profile, labels));
		this.pausesOfProcess = groupRows(this.pauses, row => processes[profile.pauses.detail[row]]);
		const lengthAt = (/** @type {number} */ place) => profile.requests.length[this.requests[Math.floor(place)]];
		/** A request is slow if it is among the slowest 1%, and took at least twice the median. */
		this.slowMs = Math.max(lengthAt((this.requests.length - 1) / 100), 2 * lengthAt(this.requests.length / 2));

		const busy = new Set(this.requestsOfLane.keys());
		const idle = new Set();
		/** The states that occur. @type {Set<number>} */
		this.states = new Set();
		this.lanes.ofGroup.forEach((lane, id) => {
			if (!wanted[id])
				return;
			this.states.add(this.stateOfGroup[id]);
			(this.stateOfGroup[id] === IDLE && !state.idle ? idle : busy).add(lane);
		});
		/** The lanes that are drawn, from the top. */
		this.shown = [...busy].filter(lane => lane >= 0).sort((a, b) => a - b);
		this.hiddenCount = [...idle].filter(lane => lane >= 0 && !busy.has(lane)).length;
	}

	/** @param {Int32Array} laneOfGroup */
	groupSamples(laneOfGroup) {
		const {first, profile: {samples: {group}}} = this;
		for (let i = 0; i < group.length; i++)
			first[laneOfGroup[group[i]] + 1]++;
		first[0] = 0;
		for (let lane = 1; lane < first.length; lane++)
			first[lane] += first[lane - 1];
		const order = new Int32Array(first[first.length - 1]);
		const next = first.slice();
		for (let i = 0; i < group.length; i++) {
			if (laneOfGroup[group[i]] >= 0)
				order[next[laneOfGroup[group[i]]]++] = i;
		}
		return order;
	}

	/**
	 * Times were rounded down to a step. A thread does one thing at a time, so within its step each
	 * sample starts where the one before it ends, and the longest comes last.
	 * @param {number} lane
	 */
	placeSamples(lane) {
		const {stepMs, samples: {step, weight}} = this.profile;
		const [first, last] = [this.first[lane], this.first[lane + 1]];
		this.order.subarray(first, last).sort((a, b) => step[a] - step[b] || weight[a] - weight[b]);
		for (let i = first, end = 0; i < last; i++) {
			const earliest = step[this.order[i]] * stepMs;
			this.start[i] = this.isPooled ? earliest : Math.min(Math.max(end, earliest), earliest + stepMs);
			end = Math.max(end, this.start[i] + this.lengthOf(this.order[i]));
		}
	}

	/** @param {Spans} spans @param {State} state @param {readonly typeof PICKED_LABELS[number][]} keys */
	matchingRows({detail, length}, state, keys) {
		const wanted = this.profile.details.map(({labels}) => keys.every(key => !state[key] || labels[key] === state[key]));
		return [...detail.keys()].filter(row => wanted[detail[row]]).sort((a, b) => length[b] - length[a]);
	}

	/** Whether weights are time. Other samples only mark their moments. */
	get measuresTime() {
		return this.event.unit === 'nanoseconds';
	}

	/** @param {number} sample */
	lengthOf(sample) {
		return this.measuresTime && !this.isPooled ? this.profile.samples.weight[sample] / 1e6 : this.profile.stepMs;
	}

	/** How many threads the sample stands for while it lasts. @param {number} sample */
	heightOf(sample) {
		const {samples, stepMs, durationMs, leadMs, groups} = this.profile;
		if (!this.isPooled)
			return 1;
		if (!this.showsIdle && isIdle(groups[samples.group[sample]]))
			return 0;
		// The first and the last step were recorded only in part.
		const start = samples.step[sample] * stepMs;
		return samples.weight[sample] / 1e6 / Math.max(1, Math.min(durationMs, start + stepMs) - Math.max(leadMs, start));
	}

	/** @param {number} row */
	laneOfRequest(row) {
		return this.lanes.ofDetail[this.profile.requests.detail[row]];
	}

	/** @param {number} lane or -1 for all */
	pausesOf(lane) {
		return lane < 0 ? this.pauses : this.pausesOfProcess.get(this.lanes.list[lane].process) ?? [];
	}

	/** The sample that covers most of the range. @param {number} lane @param {Range} range */
	sampleWithin(lane, [from, to]) {
		let [best, most] = [-1, 0];
		for (let i = this.first[lane]; i < this.first[lane + 1] && this.start[i] < to; i++) {
			const overlap = Math.min(to, this.start[i] + this.lengthOf(this.order[i])) - Math.max(from, this.start[i]);
			if (overlap * this.heightOf(this.order[i]) > most)
				[best, most] = [this.order[i], overlap * this.heightOf(this.order[i])];
		}
		return best < 0 ? undefined : best;
	}

	/**
	 * Cuts the range into columns. Gives, for each column and then each state, how many of the
	 * threads were in that state on average. A long wait costs no more than a short one.
	 * @param {number[]} lanes @param {Range} range @param {number} width
	 */
	columns(lanes, [from, to], width) {
		const {order, start, stateOfGroup, profile: {samples: {group}}} = this;
		const count = STATES.length;
		const scale = width / (to - from);
		const changes = new Float64Array((width + 2) * count);
		const change = (/** @type {number} */ x, /** @type {number} */ state, /** @type {number} */ sign) => {
			const column = Math.floor(x);
			changes[column * count + state] += sign * (column + 1 - x);
			changes[(column + 1) * count + state] += sign * (x - column);
		};
		for (const lane of lanes) {
			for (let i = this.first[lane]; i < this.first[lane + 1] && start[i] < to; i++) {
				const end = start[i] + this.lengthOf(order[i]);
				if (end <= from)
					continue;
				const height = this.heightOf(order[i]);
				change(Math.max(0, (start[i] - from) * scale), stateOfGroup[group[order[i]]], height);
				change(Math.min(width, (end - from) * scale), stateOfGroup[group[order[i]]], -height);
			}
		}
		for (let i = count; i < width * count; i++)
			changes[i] += changes[i - count];
		return changes.subarray(0, width * count);
	}
}
