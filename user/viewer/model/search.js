// Finding frames by name. The matched share is exact, also for boxes too thin to draw.

/** @import {Box} from './boxes.js' */
/** @import {Stacks} from './stacks.js' */

const MAX_HITS = 1000;

/**
 * Plain text ignores case, and finds `java.util` in `java/util`. Throws on a bad expression.
 * @param {string} query @param {boolean} regex
 */
function compile(query, regex) {
	if (regex)
		return new RegExp(query);
	const literal = query.replace(/[\\^$*+?()[\]{}|]/g, '\\$&');
	return new RegExp(literal.replace(/[./]/g, '[./]'), 'i');
}

export class Search {
	/** @param {Stacks} stacks @param {string} query @param {boolean} regex */
	constructor(stacks, query, regex) {
		this.stacks = stacks;
		this.valid = true;
		/** @type {Set<string>} */
		this.names = new Set();
		try {
			const pattern = compile(query, regex);
			this.names = new Set(stacks.profile.names.filter(name => pattern.test(name)));
		} catch {
			this.valid = false;
		}

		const {parent, name, self} = stacks;
		const matched = stacks.profile.names.map(text => this.names.has(text));
		// By node: whether it or a caller matches, and whether it or a callee does.
		this.above = new Uint8Array(parent.length);
		this.below = new Uint8Array(parent.length);
		this.weight = 0;
		for (let node = 1; node < parent.length; node++) {
			this.above[node] = matched[name[node]] ? 1 : this.above[parent[node]];
			this.weight += this.above[node] * self[node];
		}
		for (let node = parent.length - 1; node > 0; node--) {
			if (matched[name[node]] && (stacks.total[node] || stacks.baseTotal[node]))
				this.below[node] = 1;
			this.below[parent[node]] |= this.below[node];
		}
	}

	/** @param {Box} box */
	matches(box) {
		return !box.isAll && this.names.has(box.name);
	}

	/** Whether the box or one beyond it matches. @param {Box} box */
	leadsToMatch(box) {
		if (box.direction === 'callees')
			return box.nodes.some(node => this.below[node]);
		const {heading} = this.stacks;
		return box.nodes.some((node, i) => this.above[heading[node] === node ? box.sources[i] : node]);
	}

	/** The outermost matching boxes, widest first. @param {Box} root */
	hits(root) {
		const hits = [];
		const pending = [root];
		for (let box; hits.length < MAX_HITS && (box = pending.pop());) {
			if (this.matches(box)) {
				hits.push(box);
				continue;
			}
			const leads = box.children.filter(child => this.leadsToMatch(child));
			for (const child of leads.sort((a, b) => a.size - b.size))
				pending.push(child);
		}
		return hits.sort((a, b) => b.size - a.size);
	}
}
