// Adds up weights by frame name, and by line. A recursive method's total counts each sample once.

/** @import {Charges} from './charge.js' */
/** @import {Stacks} from './stacks.js' */

/**
 * @typedef {object} Method
 * @property {string} name
 * @property {string} kind of its heaviest call
 * @property {number} self what is charged to it
 * @property {number} value with its callees
 * @property {number} baseSelf
 * @property {number} base
 * @property {number} heaviest
 */

/** By self weight, the highest first. @param {Charges} charges @returns {Method[]} */
export function listMethods({stacks, own, baseOwn}) {
	const {names, kinds} = stacks.profile;
	/** @type {Method[]} */
	const methods = names.map((name, id) =>
		({name, kind: 'marker', self: own[id], value: 0, baseSelf: baseOwn[id], base: 0, heaviest: 0}));
	stacks.walk((node, outermost) => {
		const method = methods[stacks.name[node]];
		if (outermost) {
			method.value += stacks.total[node];
			method.base += stacks.baseTotal[node];
		}
		const size = stacks.total[node] + stacks.baseTotal[node];
		if (size > method.heaviest) {
			method.heaviest = size;
			method.kind = kinds[stacks.kind[node]];
		}
	});
	// A category, such as [gc], is in no stack.
	for (const method of methods.filter(({heaviest}) => !heaviest))
		[method.value, method.base] = [method.self, method.baseSelf];
	return methods.filter(({value, base}) => value || base).sort((a, b) => b.self - a.self || b.value - a.value);
}

/** Adds up weights by key. @template K */
export class Tally {
	constructor() {
		/** @type {Map<K, number>} */
		this.weights = new Map();
	}

	/** @param {K} key @param {number} weight */
	add(key, weight) {
		this.weights.set(key, (this.weights.get(key) ?? 0) + weight);
	}

	/** The key with more than half of `whole`, if there is one. @param {number} whole */
	majority(whole) {
		return [...this.weights].find(([, weight]) => weight > whole / 2)?.[0];
	}
}

/** `line` is 0 where it is not known. @typedef {{line: number, value: number, base: number, callee: string}} Line */

/**
 * A method's weight with its callees, by line, the heaviest first. In a recursion the innermost call
 * counts, so the lines add up to the method's total.
 * @param {Stacks} stacks @param {string} method @returns {Line[]}
 */
export function listLines(stacks, method) {
	const {profile: {names, frames, nodes}, parent, name, self, baseSelf, total, baseTotal} = stacks;
	const id = names.indexOf(method);
	const call = new Int32Array(parent.length);
	const callee = new Int32Array(parent.length);
	/** @type {Map<number, {value: number, base: number, callees: Tally<number>}>} */
	const lines = new Map();
	for (let node = 1; node < parent.length; node++) {
		if (!total[node] && !baseTotal[node])
			continue;
		call[node] = name[node] === id ? node : call[parent[node]];
		callee[node] = name[node] === id ? 0 : callee[parent[node]] || (call[node] && name[node]);
		if (!call[node] || (!self[node] && !baseSelf[node]))
			continue;
		const line = frames.line[nodes.frame[call[node]]];
		const sums = lines.get(line) ?? {value: 0, base: 0, callees: new Tally()};
		lines.set(line, sums);
		sums.value += self[node];
		sums.base += baseSelf[node];
		sums.callees.add(callee[node], self[node] + baseSelf[node]);
	}
	return [...lines].map(([line, {value, base, callees}]) => ({line, value, base, callee: names[callees.majority(value + base) ?? 0]}))
		.sort((a, b) => b.value - a.value || b.base - a.base);
}
