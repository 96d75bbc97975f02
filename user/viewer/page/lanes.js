// The thread timeline. The times and threads that are picked in it are those that the other views
// show. lane_picture.js draws it.

import {spanWithin} from '../model/activity.js';
import {chosenLanes, chosenRequest, parseRange} from '../model/selection.js';
import {counted, formatRange} from '../model/units.js';
import {button, element, fill} from './dom.js';
import {HEAD_HEIGHT, LanePicture} from './lane_picture.js';
import {describePause, describePlace, describeRequest, describeThread, listLaneKey} from './lane_text.js';

/** @import {Range} from '../model/selection.js' */
/** @import {Child} from './dom.js' */
/** @import {Area} from './lane_picture.js' */
/** @import {Viewer} from './viewer.js' */

/** `row` is -1 above the lanes. @typedef {{x: number, y: number, row: number}} Place */

const CLICK_PIXELS = 3;
const LEAST_STEPS = 5;
const ARROW_PARTS = 20;

/** @type {{keys: string[], text: string, run: (timeline: Timeline, event: KeyboardEvent) => void}[]} */
export const TIMELINE_COMMANDS = [
	{keys: ['ArrowLeft', 'ArrowRight'], text: 'Move the range; with Shift, its end',
		run: (timeline, {key, shiftKey}) => timeline.moveRange(key === 'ArrowLeft' ? -1 : 1, shiftKey)},
	{keys: ['ArrowUp', 'ArrowDown'], text: 'Pick a thread; with Shift, several',
		run: (timeline, {key, shiftKey}) => timeline.moveRows(key === 'ArrowUp' ? -1 : 1, shiftKey)},
	{keys: ['+', '-'], text: 'Zoom in and out', run: (timeline, {key}) => timeline.zoom(key === '+' ? 0.5 : 2)},
	{keys: ['z'], text: 'Zoom to what is picked', run: timeline => timeline.zoomToPicked()},
	{keys: ['q', 'Q'], text: 'Requests, from the slowest', run: (timeline, {key}) => timeline.stepRequest(key === 'q' ? 1 : -1)},
	{keys: ['p', 'P'], text: 'Pauses, from the longest', run: (timeline, {key}) => timeline.stepPause(key === 'p' ? 1 : -1)},
	{keys: ['b'], text: 'Make the range the baseline', run: ({viewer: {store}}) => store.change({baseline: store.current.range})},
	{keys: ['a'], text: 'Pick and show all again',
		run: ({viewer: {store}}) => store.change({range: '', baseline: '', lanes: '', request: '', span: ''})},
];

/** @param {number} value @param {number} least @param {number} most */
function clamp(value, least, most) {
	return Math.max(least, Math.min(most, value));
}

/** @param {number} a @param {number} b @returns {Range} */
function ordered(a, b) {
	return [Math.min(a, b), Math.max(a, b)];
}

export class Timeline {
	/** @param {Viewer} viewer */
	constructor(viewer) {
		this.viewer = viewer;
		/** @type {{key: 'range' | 'baseline', first: Place, last: Place} | null} */
		this.drag = null;
		/** The index of the last pause that a key went to. */
		this.pause = -1;
		this.canvas = element('canvas', {
			pointerdown: event => this.startDrag(event),
			pointermove: event => this.onMove(event),
			pointerup: () => this.endDrag(),
			pointercancel: () => this.drag = null,
			pointerleave: () => viewer.tooltip.hide(),
			wheel: event => this.onWheel(event),
		});
		this.sheet = element('div', {class: 'sheet'}, this.canvas);
		this.scroller = element('div', {
			class: 'lanes', tabindex: 0, role: 'application', 'aria-label': 'Thread timeline',
			scroll: () => this.paint(),
			keydown: event => this.onKey(event),
		}, this.sheet);
		this.key = element('div', {class: 'key'});
		this.element = element('div', {hidden: true}, this.scroller,
			element('div', {class: 'lane-key'}, this.key, element('span', {class: 'tabs'},
				button('+', () => this.zoom(0.5), {title: 'Zoom the timeline in (Ctrl+wheel)'}),
				button('−', () => this.zoom(2), {title: 'Zoom the timeline out'}))));
		new ResizeObserver(() => this.element.hidden || this.render()).observe(this.scroller);
	}

	/** The times that are on the screen. @returns {Range} */
	get span() {
		const {state, profile} = this.viewer.scene;
		return parseRange(state.span) ?? [0, profile.durationMs];
	}

	get picture() {
		const {scene} = this.viewer;
		const {clientWidth} = this.scroller;
		return scene.keep('lanePicture', [scene.activity, scene.state.span, clientWidth, document.documentElement.dataset.theme],
			() => new LanePicture(scene.activity, this.span, clientWidth));
	}

	/** @returns {Area} */
	get picked() {
		const {profile, state, activity} = this.viewer.scene;
		const request = chosenRequest(profile, state);
		const lanes = request < 0 ? chosenLanes(profile, state) : Array(2).fill(activity.laneOfRequest(request));
		const before = (/** @type {number} */ end) => activity.shown.filter(lane => lane < end).length;
		const {start, length} = profile.requests;
		return {
			range: request < 0 ? parseRange(state.range) : [start[request], start[request] + length[request]],
			rows: lanes && [before(lanes[0]), before(lanes[1] + 1) - 1],
		};
	}

	render() {
		this.sheet.style.height = `${this.picture.height}px`;
		fill(this.key, ...listLaneKey(this.viewer.scene.activity));
		this.paint();
	}

	paint() {
		const {drag, scroller: {scrollTop, clientHeight}} = this;
		const picked = drag?.key === 'range' && this.dragged() || this.picked;
		const range = drag?.key === 'baseline' ? this.dragged()?.range : parseRange(this.viewer.scene.state.baseline);
		this.picture.draw(this.canvas, scrollTop, clientHeight, picked, {range: range ?? null, rows: picked.rows});
	}

	/** Samples have no finer times than steps. @param {Range} range @param {(steps: number) => number} roundStart @param {(steps: number) => number} roundEnd @returns {Range} */
	inSteps([from, to], roundStart = Math.round, roundEnd = Math.round) {
		const {stepMs} = this.viewer.scene.profile;
		const first = Math.max(0, roundStart(from / stepMs));
		return [first * stepMs, Math.max(first + 1, roundEnd(to / stepMs)) * stepMs];
	}

	/** @param {Area} area @param {boolean} [replace] */
	pick({range, rows}, replace) {
		const {scene: {activity}, store} = this.viewer;
		store.change({range: range?.join('-') ?? '', lanes: rows?.map(row => activity.shown[row]).join('-') ?? '', request: ''}, replace);
	}

	/** @param {number} row */
	pickRequest(row) {
		this.viewer.store.change({request: `${row + 1}`, range: '', lanes: ''});
	}

	/** @param {number} row */
	pickPause(row) {
		const {start, length} = this.viewer.scene.profile.pauses;
		this.pick({range: this.inSteps([start[row], start[row] + length[row]], Math.floor, Math.ceil), rows: null});
	}

	/** @param {MouseEvent} event @returns {Place} */
	placeOf({clientX, clientY}) {
		const {left, top} = this.canvas.getBoundingClientRect();
		const y = clientY - top + this.scroller.scrollTop;
		const inHead = clientY - top < HEAD_HEIGHT || !this.viewer.scene.activity.shown.length;
		return {x: clientX - left, y, row: inHead ? -1 : this.picture.rowAt(y)};
	}

	/** @param {Place} place @returns {Range} */
	timesAround({x}) {
		return [this.picture.timeAt(x - 1.5), this.picture.timeAt(x + 1.5)];
	}

	/**
	 * A drag that starts among the names picks all time. A drag that reaches the top picks all threads.
	 * @returns {Area | null}
	 */
	dragged() {
		const {drag, picture} = this;
		if (!drag || Math.hypot(drag.last.x - drag.first.x, drag.last.y - drag.first.y) <= CLICK_PIXELS)
			return null;
		const {first, last} = drag;
		return {
			range: first.x < picture.left ? null : this.inSteps(ordered(picture.timeAt(first.x), picture.timeAt(last.x))),
			rows: first.row < 0 || last.row < 0 ? null : ordered(first.row, last.row),
		};
	}

	/** @param {PointerEvent} event */
	startDrag(event) {
		if (event.button)
			return;
		const place = this.placeOf(event);
		this.canvas.setPointerCapture(event.pointerId);
		this.drag = {key: event.shiftKey ? 'baseline' : 'range', first: place, last: place};
	}

	/** @param {PointerEvent} event */
	onMove(event) {
		const {picture, viewer: {scene: {activity}, tooltip}} = this;
		const place = this.placeOf(event);
		const lane = activity.shown[place.row] ?? -1;
		if (this.drag) {
			this.drag.last = place;
			this.paint();
		}
		const area = this.dragged();
		const column = clamp(Math.floor(place.x - picture.left), 0, picture.width - 1);
		if (area)
			tooltip.show([[area.range && formatRange(area.range),
				area.rows ? counted(area.rows[1] - area.rows[0] + 1, activity.noun) : 'all threads'].filter(Boolean).join(', ')], event);
		else if (place.x >= picture.left)
			tooltip.show(describePlace(activity, lane, this.timesAround(place), picture.sumsAt(column)), event);
		else if (lane >= 0)
			tooltip.show(describeThread(activity, lane), event);
		else
			tooltip.hide();
	}

	endDrag() {
		const {drag} = this;
		const area = this.dragged();
		this.drag = null;
		if (drag?.key === 'baseline')
			this.viewer.store.change({baseline: area?.range?.join('-') ?? ''});
		else if (area)
			this.pick(area);
		else if (drag)
			this.onClick(drag.first);
	}

	/** @param {Place} place */
	onClick(place) {
		const {activity, profile} = this.viewer.scene;
		const times = this.timesAround(place);
		const lane = activity.shown[place.row];
		const row = place.x < this.picture.left ? undefined : place.row < 0 ?
			spanWithin(profile.pauses, activity.pauses, times) :
			spanWithin(profile.requests, activity.requestsOfLane.get(lane) ?? [], times);
		if (row === undefined)
			this.pick({range: null, rows: place.row < 0 ? null : [place.row, place.row]});
		else if (place.row < 0)
			this.pickPause(row);
		else
			this.pickRequest(row);
	}

	/** @param {WheelEvent} event */
	onWheel(event) {
		const [from, to] = this.span;
		if (event.ctrlKey || event.metaKey)
			this.zoom(2 ** clamp(event.deltaY / 200, -1, 1), this.picture.timeAt(this.placeOf(event).x));
		else if (Math.abs(event.deltaX) > Math.abs(event.deltaY) || event.shiftKey)
			this.show(from + (event.deltaX || event.deltaY) * (to - from) / this.picture.width, to - from);
		else
			return;
		event.preventDefault();
	}

	/** @param {number} from @param {number} length */
	show(from, length) {
		const {scene: {profile: {durationMs, stepMs}}, store} = this.viewer;
		const shown = Math.round(Math.max(length, LEAST_STEPS * stepMs));
		const start = Math.round(clamp(from, 0, durationMs - shown));
		store.change({span: shown >= Math.floor(durationMs) ? '' : `${start}-${start + shown}`}, true);
	}

	/** @param {number} factor @param {number} [fixedMs] stays in its place; without it, what is picked goes to the middle */
	zoom(factor, fixedMs) {
		const [from, to] = this.span;
		const length = Math.max((to - from) * factor, LEAST_STEPS * this.viewer.scene.profile.stepMs);
		const [start, end] = this.picked.range ?? this.span;
		this.show(fixedMs === undefined ? (start + end - length) / 2 : fixedMs - (fixedMs - from) * length / (to - from), length);
	}

	zoomToPicked() {
		const {range} = this.picked;
		if (range)
			this.zoom(1.5 * (range[1] - range[0]) / (this.span[1] - this.span[0]));
	}

	/** Moves the timeline until what is picked is on the screen. @param {number} [row] the one to show */
	reveal(row = this.picked.rows?.[0]) {
		const {picked: {range}, span: [from, to], scroller} = this;
		if (range && (range[1] <= from || range[0] >= to))
			this.zoom(1);
		if (row !== undefined)
			scroller.scrollTop = clamp(scroller.scrollTop, this.picture.topOf(row + 1) - scroller.clientHeight,
				this.picture.topOf(row) - HEAD_HEIGHT);
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		const command = TIMELINE_COMMANDS.find(({keys}) => keys.includes(event.key));
		if (!command || event.ctrlKey || event.metaKey || event.altKey)
			return;
		event.preventDefault();
		event.stopPropagation();
		command.run(this, event);
	}

	/** @param {1 | -1} direction @param {boolean} endOnly */
	moveRange(direction, endOnly) {
		const {picked: {range, rows}, span: [from, to], viewer: {scene: {profile}}} = this;
		const [, stride] = this.inSteps([0, (to - from) / ARROW_PARTS]);
		const [start, end] = range ?? [from, from + stride];
		const shift = range ? clamp(direction * stride, endOnly ? stride + start - end : -start, profile.durationMs - end) : 0;
		this.pick({range: this.inSteps([endOnly ? start : start + shift, end + shift]), rows}, true);
		this.reveal();
	}

	/** Above the first lane, all threads are picked again. @param {1 | -1} direction @param {boolean} endOnly */
	moveRows(direction, endOnly) {
		const {range, rows} = this.picked;
		const [first, last] = rows ?? [-1, -1];
		const end = Math.min(last + direction, this.viewer.scene.activity.shown.length - 1);
		const start = endOnly && rows ? Math.min(first, end) : end;
		this.pick({range: range && this.inSteps(range), rows: end < 0 ? null : [start, end]}, true);
		this.reveal(Math.max(0, end));
	}

	/** @param {1 | -1} direction */
	stepRequest(direction) {
		const {activity: {requests}, profile, state} = this.viewer.scene;
		const place = Math.max(0, requests.indexOf(chosenRequest(profile, state)) + direction);
		if (place >= requests.length)
			return;
		this.pickRequest(requests[place]);
		this.announce(describeRequest(profile, requests[place]));
	}

	/** @param {1 | -1} direction */
	stepPause(direction) {
		const {activity: {pauses}, profile, state} = this.viewer.scene;
		if (!pauses.length)
			return;
		this.pause = state.range ? clamp(this.pause + direction, 0, pauses.length - 1) : 0;
		this.pickPause(pauses[this.pause]);
		this.announce(describePause(profile, pauses[this.pause]));
	}

	/** Shows what a key has picked, and says what it is. @param {Child} text */
	announce(text) {
		this.reveal();
		const {left, top} = this.canvas.getBoundingClientRect();
		this.viewer.tooltip.show([text], {clientX: left + this.picture.xOf(this.picked.range?.[1] ?? 0), clientY: top});
	}
}
