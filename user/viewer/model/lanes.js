// Orders the threads of a profile into the timeline's lanes. The order does not depend on the
// user's choices, so that a link can name lanes by their places. A store adds up whole windows,
// which hides the order in which a thread did things, so in a profile from a store each lane is a
// pool.

/** @import {Profile} from './profile.js' */

/** @typedef {{name: string, labels: Record<string, string>, process: string, pool: {name: string, weight: number}}} Lane */

/**
 * `ofGroup` and `ofDetail` give the index of a lane, or -1 for what names no thread.
 * @typedef {{list: Lane[], ofGroup: Int32Array, ofDetail: Int32Array}} Lanes
 */

const COARSEST_STEP_MS = 500;

/** @type {WeakMap<Profile, Lanes>} */
const known = new WeakMap();

/** @param {Profile} profile */
export function isPooled({stepMs}) {
	return stepMs > COARSEST_STEP_MS;
}

/** @param {Profile} profile @param {{labels: Record<string, string>}} owner */
function hasLane(profile, {labels}) {
	return Boolean(isPooled(profile) ? labels.pool : labels.thread ?? labels.tid);
}

/** @param {Profile} profile */
export function hasLanes(profile) {
	const {stepMs, durationMs, groups} = profile;
	return stepMs > 0 && durationMs > stepMs && groups.some(group => hasLane(profile, group));
}

/** @param {Profile} profile @param {Record<string, string>} labels */
export function processKey(profile, {host, pid, process, service}) {
	return JSON.stringify(isPooled(profile) ? [service, process] : [host, pid ?? process]);
}

/** By group, the weight of the first event that is not idle. @param {Profile} profile */
function busyWeights({groups, samples, events}) {
	const weights = new Float64Array(groups.length);
	for (let i = 0; i < samples.group.length; i++)
		weights[samples.group[i]] += samples.weight[i];
	return weights.map((weight, id) => groups[id].event === events[0].name && !groups[id].labels.idle ? weight : 0);
}

/** The busiest pool comes first, and the threads of a pool are in order of name. @param {Profile} profile @returns {Lanes} */
function findLanes(profile) {
	/** @type {Map<string, Lane>} */
	const lanes = new Map();
	/** @type {Map<string, Lane['pool']>} */
	const pools = new Map();
	const laneOf = (/** @type {{labels: Record<string, string>}} */ owner) => {
		const {labels} = owner;
		if (!hasLane(profile, owner))
			return undefined;
		const process = processKey(profile, labels);
		if (isPooled(profile)) {
			const lane = lanes.get(labels.pool) ?? {name: labels.pool, labels: {}, process, pool: {name: labels.pool, weight: 0}};
			// A pause is drawn only across the pools of one program.
			lane.process = lane.process === process ? process : '';
			return lanes.set(labels.pool, lane).get(labels.pool);
		}
		const key = `${process} ${labels.tid} ${labels.thread}`;
		const name = `${labels.pool} ${process}`;
		if (!lanes.has(key)) {
			const pool = pools.get(name) ?? {name, weight: 0};
			pools.set(name, pool);
			lanes.set(key, {name: labels.thread ?? `${labels.pool ?? 'thread'} ${labels.tid}`, labels, process, pool});
		}
		return lanes.get(key);
	};
	const [ofGroup, ofDetail] = [profile.groups.map(laneOf), profile.details.map(laneOf)];
	busyWeights(profile).forEach((weight, id) => {
		if (ofGroup[id])
			ofGroup[id].pool.weight += weight;
	});

	const {compare} = new Intl.Collator('en', {numeric: true});
	const list = [...lanes.values()].sort((a, b) => a.pool === b.pool ? compare(a.name, b.name) :
		b.pool.weight - a.pool.weight || compare(a.pool.name, b.pool.name));
	/** @type {Map<Lane | undefined, number>} */
	const places = new Map(list.map((lane, place) => [lane, place]));
	const placesOf = (/** @type {(Lane | undefined)[]} */ all) => Int32Array.from(all, lane => places.get(lane) ?? -1);
	return {list, ofGroup: placesOf(ofGroup), ofDetail: placesOf(ofDetail)};
}

/** @param {Profile} profile */
export function lanesOf(profile) {
	const lanes = known.get(profile) ?? findLanes(profile);
	known.set(profile, lanes);
	return lanes;
}
