// What a state makes of a profile. Each part is computed when asked for, and kept while the
// choices that it depends on stay the same.

import {Activity} from './activity.js';
import {listMethods} from './methods.js';
import {Search} from './search.js';
import {PICKED_LABELS, select} from './selection.js';
import {JAVA_KINDS, Stacks} from './stacks.js';
import {counted, formatShare, formatSigned, formatWeight} from './units.js';

/** @import {Profile} from './profile.js' */
/** @import {State} from './state.js' */

export class Scene {
	/** @param {Profile} profile @param {State} state */
	constructor(profile, state) {
		this.profile = profile;
		this.state = state;
		/** @type {Map<string, {inputs: unknown[], value: any}>} */
		this.kept = new Map();
	}

	/** @template T @param {string} name @param {unknown[]} inputs @param {() => T} compute @returns {T} */
	keep(name, inputs, compute) {
		let entry = this.kept.get(name);
		if (!entry?.inputs.every((input, i) => input === inputs[i]))
			this.kept.set(name, entry = {inputs, value: compute()});
		return entry.value;
	}

	// What the choice of samples depends on, apart from time.
	get filters() {
		const {state} = this;
		return [state.event, state.idle, ...PICKED_LABELS.map(key => state[key])];
	}

	get selection() {
		const {range, baseline, absolute, lanes, request} = this.state;
		return this.keep('selection', [...this.filters, range, baseline, absolute, lanes, request],
			() => select(this.profile, this.state));
	}

	get activity() {
		return this.keep('activity', this.filters, () => new Activity(this.profile, this.state));
	}

	get stacks() {
		const {profile, selection, state} = this;
		return this.keep('stacks', [selection, state.java, state.hide], () => {
			const all = new Stacks(profile, profile.nodes.parent, selection.self, selection.baseSelf);
			return (state.java ? all.javaOnly() : all).hiding(state.hide);
		});
	}

	// Whether there are both Java frames and others to fold into them.
	get mixesJava() {
		const {kinds, nodes} = this.profile;
		const has = (/** @type {string} */ kind) => nodes.kind.includes(kinds.indexOf(kind));
		return this.keep('mixesJava', [], () => JAVA_KINDS.some(has) && ['native', 'cpp', 'kernel'].some(has));
	}

	get root() {
		const reversed = this.state.view === 'reversed';
		return this.keep('root', [this.stacks, reversed], () => this.stacks.root(reversed));
	}

	get zoomed() {
		const {root, state} = this;
		const path = ['methods', 'callers'].includes(state.view) ? '' : state.zoom;
		return this.keep('zoomed', [root, path], () => root.follow(path));
	}

	get methods() {
		const {stacks} = this;
		return this.keep('methods', [stacks], () => listMethods(stacks));
	}

	// The subject of the callers view.
	get method() {
		return this.state.method || (this.methods[0]?.name ?? '');
	}

	get search() {
		const {stacks, state: {search, regex}} = this;
		return this.keep('search', [stacks, search, regex],
			() => search ? new Search(stacks, search, Boolean(regex)) : null);
	}

	get hits() {
		const {search, root} = this;
		return this.keep('hits', [search, root], () => search?.hits(root) ?? []);
	}

	/** The hit after the zoomed one, or with -1 before it. @param {1 | -1} step */
	nextHit(step) {
		const {hits} = this;
		const index = hits.indexOf(this.zoomed);
		return hits.at(index < 0 ? Math.min(step, 0) : (index + step) % hits.length);
	}

	searchSummary() {
		const {search, hits} = this;
		if (!search)
			return '';
		if (!hits.length)
			return search.valid ? 'no match' : 'bad expression';
		const index = hits.indexOf(this.zoomed);
		const place = index < 0 ? '' : `, ${index + 1} of ${hits.length}`;
		return `${this.share(search.weight)} matched${place}`;
	}

	/** @param {number} weight */
	share(weight) {
		return formatShare(weight, this.stacks.total[0]);
	}

	/** @param {number} weight */
	amount(weight) {
		return formatWeight(weight, this.selection.event);
	}

	/** One side of a comparison: a share, or a value if those are compared. @param {number} weight */
	side(weight) {
		return this.state.absolute ? this.amount(weight) : this.share(weight);
	}

	/** @param {number} value @param {number} base */
	change(value, base) {
		return formatSigned(value - base, size => this.side(size).replace('%', ' pt'));
	}

	/** A box or a method in one line. @param {{value: number, base: number}} weights */
	describe({value, base}) {
		const {event: {unit}, count, weight} = this.selection;
		const amount = unit === 'events' ? counted(value, weight === count ? 'sample' : 'event') : this.amount(value);
		if (!this.stacks.compared)
			return `${amount}, ${this.share(value)}`;
		return `${this.side(base)} → ${this.side(value)}, ${this.change(value, base)}`;
	}
}
