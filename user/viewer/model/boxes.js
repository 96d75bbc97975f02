// Builds the tree that is drawn, in which calls of one name are merged into one box, whatever their
// tier. A box finds its children only when asked, so the work depends only on what is on the
// screen.

/** @import {Stacks} from './stacks.js' */

/**
 * Children are the callees, the callers, or the callers starting where each sample fell.
 * @typedef {'callees' | 'callers' | 'leaves'} Direction
 */

const KEY_LENGTH = 5;

/** FNV-1a. @param {string} text */
export function hashText(text) {
	let hash = 0x811c9dc5;
	for (let i = 0; i < text.length; i++)
		hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
	return hash >>> 0;
}

/** A name's part of a path: short, and the same in every profile. @param {string} name */
export function pathKey(name) {
	return (hashText(name) % 36 ** KEY_LENGTH).toString(36).padStart(KEY_LENGTH, '0');
}

/** @param {string} path */
export function pathKeys(path) {
	return path.match(new RegExp(`.{${KEY_LENGTH}}`, 'g')) ?? [];
}

export class Box {
	/** @param {Stacks} stacks @param {Direction} direction @param {string} name @param {Box | null} parent */
	constructor(stacks, direction, name, parent) {
		this.stacks = stacks;
		this.direction = direction;
		this.name = name;
		this.parent = parent;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		/** The merged nodes. @type {number[]} */
		this.nodes = [];
		/** For each merged node, the node whose weight it carries. @type {number[]} */
		this.sources = direction === 'callees' ? this.nodes : [];
		this.value = 0;
		this.base = 0;
		/** @type {Box[] | null} */
		this.expanded = null;
		this.knownKind = '';
	}

	/** @param {Stacks} stacks @param {string} name @param {number[]} nodes @param {Direction} direction */
	static root(stacks, name, nodes, direction) {
		const root = new Box(stacks, direction, name, null);
		for (const node of nodes)
			root.add(node, node);
		return root;
	}

	/** @param {number} node @param {number} source */
	add(node, source) {
		const {stacks} = this;
		const leaves = this.direction === 'leaves';
		this.nodes.push(node);
		if (this.sources !== this.nodes)
			this.sources.push(source);
		this.value += (leaves ? stacks.self : stacks.total)[source];
		this.base += (leaves ? stacks.baseSelf : stacks.baseTotal)[source];
	}

	// Both sides of a comparison take room, so that code that vanished is still drawn.
	get size() {
		return this.value + this.base;
	}

	// Whether it stands for the whole profile and not for a frame.
	get isAll() {
		return this.nodes[0] === 0;
	}

	get self() {
		return this.children.reduce((rest, child) => rest - child.value, this.value);
	}

	/** In order of name. @returns {Box[]} */
	get children() {
		this.expanded ??= this.findChildren().sort((a, b) => a.name < b.name ? -1 : 1);
		return this.expanded;
	}

	findChildren() {
		const {stacks, direction} = this;
		/** @type {Map<number, Box>} */
		const children = new Map();
		const merge = (/** @type {number} */ node, /** @type {number} */ source) => {
			const id = stacks.name[node];
			let child = children.get(id);
			if (!child)
				children.set(id, child = new Box(stacks, direction, stacks.profile.names[id], this));
			child.add(node, source);
		};
		this.nodes.forEach((node, i) => {
			if (direction === 'callees') {
				for (let next = stacks.firstChild[node]; next; next = stacks.nextSibling[next])
					merge(next, next);
				return;
			}
			const source = this.sources[i];
			const next = direction === 'leaves' ? stacks.nextInReverse(node, source) : stacks.parent[node];
			if (next)
				merge(next, source);
		});
		return [...children.values()];
	}

	/** Frame kinds with their shares of the box, the largest first. @returns {[string, number][]} */
	kindShares() {
		if (this.isAll)
			return [['marker', 1]];
		const {profile, kind: kindOf, self, baseSelf, total, baseTotal} = this.stacks;
		const [values, bases] = this.direction === 'leaves' ? [self, baseSelf] : [total, baseTotal];
		const sizes = profile.kinds.map(() => 0);
		this.nodes.forEach((node, i) => {
			sizes[kindOf[node]] += values[this.sources[i]] + bases[this.sources[i]];
		});
		return profile.kinds
			.map((kind, id) => /** @type {[string, number]} */ ([kind, sizes[id] / this.size]))
			.filter(([, share]) => share > 0)
			.sort((a, b) => b[1] - a[1]);
	}

	get kind() {
		if (!this.knownKind) {
			const shares = this.kindShares();
			const inlined = shares.some(([kind, share]) => kind === 'inlined' && share >= 1 / 3);
			this.knownKind = inlined ? 'inlined' : shares[0]?.[0] ?? 'marker';
		}
		return this.knownKind;
	}

	// From the root to this box.
	trail() {
		const boxes = [];
		for (let box = /** @type {Box | null} */ (this); box; box = box.parent)
			boxes.push(box);
		return boxes.reverse();
	}

	path() {
		return this.trail().slice(1).map(box => pathKey(box.name)).join('');
	}

	/** The box at the end of a path, or the last one on it that exists. @param {string} path */
	follow(path) {
		let box = /** @type {Box} */ (this);
		for (const key of pathKeys(path)) {
			const matches = box.children.filter(child => pathKey(child.name) === key);
			if (!matches.length)
				break;
			box = matches.sort((a, b) => b.size - a.size)[0];
		}
		return box;
	}
}
