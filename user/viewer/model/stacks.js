// The prefix tree with the selected weights on it. Every view reads this.

import {Box} from './boxes.js';

/** @import {Profile} from './profile.js' */

// The first frame of a stack that did not reach its root.
export const CUT_STACK = /^\[(truncated\]|broken: )/;

export const JAVA_KINDS = ['java', 'c2', 'c1', 'interpreted', 'inlined'];

/** @param {Int32Array} parent @param {Float64Array} self */
function subtreeSums(parent, self) {
	const total = self.slice();
	for (let node = parent.length - 1; node > 0; node--)
		total[parent[node]] += total[node];
	return total;
}

export class Stacks {
	/**
	 * @param {Profile} profile @param {Int32Array} parent
	 * @param {Float64Array} self @param {Float64Array | null} baseSelf
	 */
	constructor(profile, parent, self, baseSelf) {
		this.profile = profile;
		this.parent = parent;
		this.name = profile.nodes.name;
		this.compared = baseSelf !== null;
		this.self = self;
		this.total = subtreeSums(parent, self);
		this.baseSelf = baseSelf ?? new Float64Array(self.length);
		this.baseTotal = baseSelf ? subtreeSums(parent, baseSelf) : this.baseSelf;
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

	// By node, the last of the frames that lead its stack and are no code: a thread, a category.
	get heading() {
		if (this.headings)
			return this.headings;
		const {parent, name, profile: {names, kinds, nodes}} = this;
		const marker = kinds.indexOf('marker');
		const heading = this.headings = new Int32Array(parent.length);
		for (let node = 1; node < parent.length; node++) {
			const leads = nodes.kind[node] === marker && heading[parent[node]] === parent[node] &&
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

	/** Its time goes to its caller. @param {string} frame */
	withoutFrame(frame) {
		const id = this.profile.names.indexOf(frame);
		const parent = this.parent.slice();
		const sides = [this.self.slice(), this.baseSelf.slice()];
		for (let node = 1; node < parent.length; node++) {
			if (parent[node] && this.name[parent[node]] === id)
				parent[node] = parent[parent[node]];
			if (this.name[node] !== id)
				continue;
			for (const self of sides) {
				self[parent[node]] += self[node];
				self[node] = 0;
			}
		}
		return new Stacks(this.profile, parent, sides[0], this.compared ? sides[1] : null);
	}

	// Stacks that hold Java frames lose their native, stub and kernel ones. Others stay whole.
	javaOnly() {
		const {kinds, nodes: {kind}} = this.profile;
		const isJava = kinds.map(name => JAVA_KINDS.includes(name));
		const isLabel = kinds.map(name => name === 'marker' || name === 'class');
		const parent = this.parent.slice();
		const sides = [this.self.slice(), this.baseSelf.slice()];
		const underJava = new Uint8Array(parent.length);
		const kept = new Int32Array(parent.length); // the node itself, or the nearest caller that stays
		for (let node = 1; node < parent.length; node++) {
			const caller = parent[node];
			underJava[node] = isJava[kind[node]] ? 1 : underJava[caller];
			kept[node] = isJava[kind[node]] || isLabel[kind[node]] ? node : kept[caller];
			if (!underJava[node])
				continue;
			parent[node] = kept[caller];
			for (const self of kept[node] === node ? [] : sides) {
				self[kept[node]] += self[node];
				self[node] = 0;
			}
		}
		return new Stacks(this.profile, parent, sides[0], this.compared ? sides[1] : null);
	}

	/** Without the samples that pass through the box. @param {Box} box */
	withoutBox(box) {
		const gone = new Uint8Array(this.parent.length);
		for (const node of box.sources)
			gone[node] = 1;
		if (box.direction !== 'leaves') {
			for (let node = 1; node < gone.length; node++)
				gone[node] |= gone[this.parent[node]];
		}
		const rest = (/** @type {Float64Array} */ self) => self.map((v, node) => gone[node] ? 0 : v);
		return new Stacks(this.profile, this.parent, rest(this.self),
			this.compared ? rest(this.baseSelf) : null);
	}

	/** Applies, in order, entries that hiddenFrame and hiddenStack made. @param {string} entries */
	hiding(entries) {
		return parseHidden(entries).reduce((stacks, {kind, name, path}) => {
			if (kind === 'frame')
				return stacks.withoutFrame(name);
			const box = stacks.root(kind === 'reversed').follow(path);
			return box.parent && box.path() === path ? stacks.withoutBox(box) : stacks;
		}, /** @type {Stacks} */ (this));
	}
}

/** @param {string} name */
export function hiddenFrame(name) {
	return `frame::${encodeURIComponent(name)}`;
}

/** @param {Box} box */
export function hiddenStack(box) {
	const kind = box.direction === 'leaves' ? 'reversed' : 'stack';
	return `${kind}:${box.path()}:${encodeURIComponent(box.name)}`;
}

/** @param {string} entries separated by spaces */
export function parseHidden(entries) {
	return entries.split(' ').filter(Boolean).map(entry => {
		const [kind, path = '', name = ''] = entry.split(':');
		return {entry, kind, path, name: new URLSearchParams(`name=${name}`).get('name') ?? ''};
	});
}
