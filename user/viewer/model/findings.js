// Finds the few facts that say where the selected samples were spent, or what grew in a comparison.

import {ORIGIN} from './charge.js';
import {Tally} from './methods.js';
import {isWaiting, visitSelected} from './selection.js';
import {subtreeSums} from './stacks.js';

/** @import {Box} from './boxes.js' */
/** @import {Charges} from './charge.js' */
/** @import {Scene} from './scene.js' */

/**
 * Each optional member holds for most of the weight.
 * @typedef {object} Finding
 * @property {string} name
 * @property {number} value
 * @property {number} base
 * @property {Box} [box] the end of a path, in a level
 * @property {boolean} [withCallees] the weights are the method's total, and not what it is charged
 * @property {number} [line]
 * @property {string} [callee]
 * @property {string} [type] the class that was allocated, thrown or locked
 * @property {string} [state]
 * @property {string} [peer]
 * @property {string} [holder]
 */

export const MAX_FINDINGS = 3;
// A method is named instead of its caller if it accounts for this share of the caller's growth.
const EXPLAINING_PART = 0.9;
const LEAST_PART = 0.001;

/** @param {{value: number, base: number}} weights */
function gainOf({value, base}) {
	return value - base;
}

/** @template {{value: number, base: number}} T @param {T[]} candidates @param {number} least */
function largest(candidates, least) {
	return candidates.filter(each => gainOf(each) > least).sort((a, b) => gainOf(b) - gainOf(a)).slice(0, MAX_FINDINGS);
}

/** @param {Scene} scene @param {Finding[]} findings */
function addDetails(scene, findings) {
	const {stacks, charges, profile: {names, kinds, frames, nodes, samples, groups}} = scene;
	const {parent, name, kind, self, target} = stacks;
	/** @type {Map<number, {finding: Finding, tallies: Record<string, Tally<any>>}>} */
	const byName = new Map(findings.map(finding => [names.indexOf(finding.name), {finding, tallies: {}}]));
	const add = (/** @type {number} */ node, /** @type {number} */ weight, /** @type {() => object} */ describe) => {
		const tallies = byName.get(charges.nameOf(node))?.tallies;
		for (const [key, value] of tallies ? Object.entries(describe()) : []) {
			if (tallies && value)
				(tallies[key] ??= new Tally()).add(value, weight);
		}
	};
	const describeStack = (/** @type {number} */ leaf) => {
		const site = charges.site[leaf];
		let next = leaf;
		while (next !== site && parent[next] !== site)
			next = parent[next];
		const calls = next !== site && !['class', 'marker'].includes(kinds[kind[next]]);
		return {
			line: frames.line[nodes.frame[site]],
			callee: calls && names[name[next]],
			type: leaf !== site && kinds[kind[leaf]] === 'class' && names[name[leaf]],
		};
	};
	for (let node = 1; node < self.length; node++) {
		if (self[node] && byName.has(charges.nameOf(node)))
			add(node, self[node], () => describeStack(node));
	}
	if (isWaiting(scene.selection.event)) {
		visitSelected(scene.profile, scene.state, (sample, weight) => {
			const node = samples.node[sample];
			const {state, peer, holder} = groups[samples.group[sample]].labels;
			if (!scene.hiddenNodes?.[node])
				add(target?.[node] ?? node, weight, () => ({state, peer, holder}));
		});
	}
	for (const {finding, tallies} of byName.values()) {
		for (const [key, tally] of Object.entries(tallies))
			Object.assign(finding, {[key]: tally.majority(finding.value)});
	}
	return findings;
}

/** Methods of the application that grew with their callees. None calls another. @param {Charges} charges @param {number} least */
function grownCallers({stacks, site}, least) {
	const {profile: {names, frames, nodes}, parent, name, total, baseTotal} = stacks;
	const gains = stacks.self.map((value, node) => value - stacks.baseSelf[node]);
	const depths = new Int32Array(parent.length);
	/** @type {number[]} */
	const calls = [];
	const methods = names.map(text => ({name: text, value: 0, base: 0, depth: 0, left: 0}));
	stacks.walk((node, outermost) => {
		depths[node] = depths[parent[node]] + 1;
		if (!outermost || site[node] !== node || frames.origin[nodes.frame[node]] !== ORIGIN.application)
			return;
		const method = methods[name[node]];
		calls.push(node);
		method.value += total[node];
		method.base += baseTotal[node];
		method.depth = Math.max(method.depth, depths[node]);
	});
	/** @type {Finding[]} */
	const found = [];
	while (found.length < MAX_FINDINGS) {
		const sums = subtreeSums(parent, gains);
		methods.forEach(method => method.left = 0);
		calls.forEach(node => methods[name[node]].left += sums[node]);
		const most = methods.reduce((a, {left}) => Math.max(a, left), 0);
		if (most <= least)
			break;
		const [best] = methods.filter(({left}) => left >= EXPLAINING_PART * most)
			.sort((a, b) => Math.round(a.value - b.value) || b.depth - a.depth);
		found.push({name: best.name, value: best.value, base: best.base, withCallees: true});
		// Its callers must not be found for the same growth.
		const within = new Uint8Array(parent.length);
		for (let node = 1; node < parent.length; node++) {
			within[node] = methods[name[node]] === best ? 1 : within[parent[node]];
			gains[node] *= 1 - within[node];
		}
	}
	return found;
}

/** Goes down from the root while a few children have most of their parent's size, or growth. @param {Box} root */
function largestPaths(root) {
	const tops = largest(root.children, 0.5);
	const least = tops.length && gainOf(tops[0]) / 10;
	const ends = [];
	for (let box; (box = tops.pop());) {
		const parts = largest(box.children, least);
		if (parts.reduce((sum, part) => sum + gainOf(part), 0) >= 0.7 * gainOf(box))
			tops.push(...parts);
		else
			ends.push({name: box.name, value: box.value, base: box.base, box});
	}
	return largest(ends, least / 10);
}

/** The largest first. @param {Scene} scene @returns {Finding[]} */
export function listFindings(scene) {
	const {stacks, profile: {names}} = scene;
	if (scene.selection.event.level)
		return largestPaths(stacks.root());
	const {charges} = scene;
	const least = LEAST_PART * stacks.total[0];
	/** @type {Finding[]} */
	const own = largest(names.map((name, id) => ({name, value: charges.own[id], base: charges.baseOwn[id]})), least);
	if (!stacks.compared)
		return addDetails(scene, own);
	const callers = charges.toLeaf ? [] : grownCallers(charges, least)
		.filter(caller => !own.some(each => each.name === caller.name && gainOf(each) >= EXPLAINING_PART * gainOf(caller)));
	return largest([...callers, ...own.filter(each => !callers.some(({name}) => name === each.name))], least);
}
