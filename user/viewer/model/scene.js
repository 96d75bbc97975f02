// Derives from a profile and the user's state all that the views show. Each part is computed when
// asked for, and kept while the choices that it depends on stay the same.

import {Activity} from './activity.js';
import {Charges} from './charge.js';
import {listFindings} from './findings.js';
import {Folds, hasFrameworks} from './folds.js';
import {hiddenNames, hiddenNodes} from './hidden.js';
import {listMethods} from './methods.js';
import {findNotablePauses} from './pauses.js';
import {Search} from './search.js';
import {groupWeights, labelValues, PICKED_LABELS, select} from './selection.js';
import {JAVA_KINDS, shapeOf} from './shape.js';
import {Stacks} from './stacks.js';
import {counted, formatShare, formatSigned, formatWeight} from './units.js';

/** @import {Profile} from './profile.js' */
/** @import {State} from './state.js' */

export const UNZOOMED_VIEWS = ['methods', 'callers', 'requests'];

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

	get hiddenNodes() {
		return this.keep('hiddenNodes', [this.state.hide], () => hiddenNodes(this.profile, this.state.hide));
	}

	get selection() {
		const {range, baseline, absolute, lanes, request} = this.state;
		return this.keep('selection', [...this.filters, range, baseline, absolute, lanes, request, this.hiddenNodes],
			() => select(this.profile, this.state, this.hiddenNodes));
	}

	/** @param {typeof PICKED_LABELS[number]} key */
	valuesOf(key) {
		const {profile, state, selection} = this;
		const weights = this.keep('groupWeights', [selection], () => groupWeights(profile, state, this.hiddenNodes));
		return this.keep(key, [selection], () => labelValues(profile, state, weights, key));
	}

	get activity() {
		return this.keep('activity', this.filters, () => new Activity(this.profile, this.state));
	}

	get stacks() {
		const {profile, selection, state} = this;
		return this.keep('stacks', [selection, state.java, state.hide], () => {
			const names = new Set(hiddenNames(state.hide));
			const shape = shapeOf(profile, this.isJavaOnly, names.size ? name => names.has(name) : null);
			return new Stacks(profile, shape, selection.self, selection.baseSelf);
		});
	}

	// Whether there are both Java frames and others to fold into them.
	get mixesJava() {
		const {kinds, frames} = this.profile;
		const has = (/** @type {string} */ kind) => frames.kind.includes(kinds.indexOf(kind));
		return this.keep('mixesJava', [], () => JAVA_KINDS.some(has) && ['native', 'cpp', 'stub', 'kernel'].some(has));
	}

	get isJavaOnly() {
		return Boolean(this.state.java) && this.mixesJava && !this.selection.event.level;
	}

	get canFold() {
		return !this.selection.event.level && this.keep('canFold', [], () => hasFrameworks(this.profile));
	}

	get folds() {
		const {state: {unfold, open}, search} = this;
		return this.canFold && !unfold ? this.keep('folds', [open, search], () => new Folds(open, search)) : null;
	}

	// The side of a comparison that has nothing to compare, or "".
	get emptySide() {
		const {compared, total, baseTotal} = this.stacks;
		return !compared || Boolean(total[0]) === Boolean(baseTotal[0]) ? '' : total[0] ? 'before' : 'after';
	}

	get isReversed() {
		const {view, upward} = this.state;
		return view === 'reversed' || (view === 'tree' && Boolean(upward));
	}

	get root() {
		return this.keep('root', [this.stacks, this.isReversed], () => this.stacks.root(this.isReversed));
	}

	get zoomed() {
		const {root, state} = this;
		const path = UNZOOMED_VIEWS.includes(state.view) ? '' : state.zoom;
		return this.keep('zoomed', [root, path], () => root.follow(path));
	}

	get charges() {
		const toLeaf = Boolean(this.state.leaf || this.selection.event.level);
		return this.keep('charges', [this.stacks, toLeaf], () => new Charges(this.stacks, toLeaf));
	}

	get methods() {
		return this.keep('methods', [this.charges], () => listMethods(this.charges));
	}

	get findings() {
		return this.keep('findings', [this.charges], () => listFindings(this));
	}

	get notablePauses() {
		const {profile, selection: {event}, state: {process}} = this;
		return this.keep('notablePauses', [event.name, process], () => findNotablePauses(profile, event.name, process));
	}

	// The subject of the callers view.
	get method() {
		return this.state.method || (this.methods.find(({heaviest}) => heaviest)?.name ?? '');
	}

	get search() {
		const {stacks, state: {search, regex}} = this;
		return this.keep('search', [stacks, search, regex],
			() => search.trim() ? new Search(stacks, search, Boolean(regex)) : null);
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
		const matched = this.stacks.compared ? `${this.side(search.baseWeight)} → ${this.side(search.weight)}` : this.share(search.weight);
		return `${matched} matched${place}`;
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

	/** An amount that always has its unit. @param {number} value */
	quantity(value) {
		const {event: {unit}, count, weight} = this.selection;
		return unit === 'events' ? counted(value, weight === count ? 'sample' : 'event') : this.amount(value);
	}

	/** A box or a method in one line. @param {{value: number, base: number}} weights */
	describe({value, base}) {
		if (!this.stacks.compared)
			return `${this.quantity(value)}, ${this.share(value)}`;
		return `${this.side(base)} → ${this.side(value)}, ${this.change(value, base)}`;
	}
}
