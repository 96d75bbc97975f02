// Charges each sample to the application's frame that is nearest to the leaf. A stack without such
// a frame is charged to its nearest frame of the highest rank. user/profile/analysis/charge.c has
// the same rule.

/** @import {Profile} from './profile.js' */
/** @import {Stacks} from './stacks.js' */

// These are values of enum origin in user/profile/analysis/origin.h.
export const ORIGIN = {jdk: 3, application: 5};

/** The categories that are charged instead of their frames. @type {Record<string, string>} */
export const JVM_WORK = {
	'[gc]': 'the garbage collector', '[jit]': 'the JIT compilers', '[vm]': 'the JVM’s own threads',
};

// The frames above it are those of the thread that ended a wait.
const WOKEN_BY = '[woken by]';
const TOP_RANK = 255;

/** The name of the frame that one stack is charged to. @param {Profile} profile @param {number} leaf */
export function chargedName({names, nodes, frames}, leaf) {
	let [charged, best] = ['', -1];
	for (let node = leaf; node; node = nodes.parent[node]) {
		const [name, rank] = [names[nodes.name[node]], frames.rank[nodes.frame[node]]];
		if (rank > best || name === WOKEN_BY)
			[charged, best] = [name, name === WOKEN_BY ? -1 : rank];
	}
	return charged;
}

export class Charges {
	/** @param {Stacks} stacks @param {boolean} toLeaf */
	constructor(stacks, toLeaf) {
		const {profile: {names, frames, nodes: {frame}}, parent, name, self, baseSelf, total, baseTotal} = stacks;
		this.stacks = stacks;
		this.toLeaf = toLeaf;
		this.categories = frames.category.map(id => !toLeaf && Object.hasOwn(JVM_WORK, names[id]) ? id : 0);
		/** By node, the node that its samples are charged to. */
		const site = this.site = new Int32Array(parent.length);
		/** By name, what is charged to it. */
		this.own = new Float64Array(names.length);
		this.baseOwn = new Float64Array(names.length);

		const ranks = frames.rank.map((rank, id) => this.categories[id] ? TOP_RANK : rank);
		const wokenBy = names.indexOf(WOKEN_BY);
		const bar = new Uint8Array(parent.length); // the rank that a callee needs
		for (let node = 1; node < parent.length; node++) {
			if (!total[node] && !baseTotal[node])
				continue;
			const caller = parent[node];
			const needed = name[node] === wokenBy && caller ? TOP_RANK : bar[caller];
			const takes = toLeaf || ranks[frame[node]] >= needed;
			site[node] = takes ? node : site[caller];
			bar[node] = takes ? ranks[frame[node]] : needed;
			if (self[node] || baseSelf[node]) {
				this.own[this.nameOf(node)] += self[node];
				this.baseOwn[this.nameOf(node)] += baseSelf[node];
			}
		}
	}

	/** The name that the samples of a node are charged to. @param {number} node */
	nameOf(node) {
		const {name, profile: {nodes: {frame}}} = this.stacks;
		return this.categories[frame[this.site[node]]] || name[this.site[node]];
	}
}
