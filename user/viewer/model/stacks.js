// Puts the selected weights on the prefix tree. Every view reads the result.

import {Box} from './boxes.js';
import {moveWeights} from './shape.js';

/** @import {Profile} from './profile.js' */
/** @import {Shape} from './shape.js' */

// The first frame of a stack that did not reach its root.
export const CUT_STACK = /^\[(truncated\]|broken: )/;

/** @param {Int32Array} parent @param {Float64Array} self */
export function subtreeSums(parent, self) {
	const total = self.slice();
	for (let node = parent.length - 1; node > 0; node--)
		total[parent[node]] += total[node];
	return total;
}

export class Stacks {
	/**
	 * @param {Profile} profile @param {Shape} shape
	 * @param {Float64Array} weights by node of the whole tree @param {Float64Array | null} baseWeights
	 */
	constructor(profile, shape, weights, baseWeights) {
		const {parent} = shape;
		this.profile = profile;
		this.parent = parent;
		this.name = shape.name;
		this.kind = shape.kind;
		this.target = shape.target;
		this.compared = baseWeights !== null;
		this.self = moveWeights(shape, weights);
		this.total = subtreeSums(parent, this.self);
		this.baseSelf = baseWeights ? moveWeights(shape, baseWeights) : new Float64Array(parent.length);
		this.baseTotal = baseWeights ? subtreeSums(parent, this.baseSelf) : this.baseSelf;
		/** @type {Int32Array | null} */
		this.headings = null;

		// Only nodes with weight are linked; 0 ends a list.
		this.firstChild = new Int32Array(parent.length);
		this.nextSibling = new Int32Array(parent.length);
		for (let node = parent.length - 1; node > 0; node--) {
			if (this.total[node] || this.baseTotal[node]) {
				this.nextSibling[node] = this.firstChild[parent[node]];
				this.firstChild[parent[node]] = node;
			}
		}
	}

	/**
	 * Visits every node with weight, parents first. `outermost` is false for a recursive call.
	 * @param {(node: number, outermost: boolean) => void} visit
	 */
	walk(visit) {
		const {parent, name, firstChild, nextSibling} = this;
		const open = new Int32Array(this.profile.names.length);
		let node = firstChild[0];
		while (node) {
			visit(node, open[name[node]]++ === 0);
			let next = firstChild[node];
			for (; !next && node; node = parent[node]) {
				open[name[node]]--;
				next = nextSibling[node];
			}
			node = next;
		}
	}

	/** Callers to callees, or with `reversed` from where the samples fell to their callers. */
	root(reversed = false) {
		if (!reversed)
			return Box.root(this, 'all', [0], 'callees');
		const root = Box.root(this, 'all', [], 'leaves');
		for (let node = 0; node < this.self.length; node++) {
			if (this.self[node] || this.baseSelf[node])
				root.add(0, node);
		}
		return root;
	}

	// By node, the last of the markers at the root of its stack, such as a thread or a
	// category.
	get heading() {
		if (this.headings)
			return this.headings;
		const {parent, name, kind, profile: {names, kinds}} = this;
		const marker = kinds.indexOf('marker');
		const heading = this.headings = new Int32Array(parent.length);
		for (let node = 1; node < parent.length; node++) {
			const leads = kind[node] === marker && heading[parent[node]] === parent[node] &&
				!CUT_STACK.test(names[name[node]]);
			heading[node] = leads ? node : heading[parent[node]];
		}
		return heading;
	}

	/**
	 * The node after this one in the reversed stack of `leaf`, or 0. Headings stay in front.
	 * @param {number} node @param {number} leaf
	 */
	nextInReverse(node, leaf) {
		const {heading, parent} = this;
		if (heading[node] !== node)
			return parent[node] === heading[node] ? 0 : parent[node];
		if (heading[leaf] === node)
			return leaf === node ? 0 : leaf;
		let next = heading[leaf];
		while (parent[next] !== node)
			next = parent[next];
		return next;
	}

	/** @param {string} method @param {'callers' | 'callees'} direction */
	around(method, direction) {
		const id = this.profile.names.indexOf(method);
		/** @type {number[]} */
		const calls = [];
		this.walk((node, outermost) => outermost && this.name[node] === id && calls.push(node));
		return Box.root(this, method, calls, direction);
	}
}
