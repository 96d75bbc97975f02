// Draws the chart of weight over time. In the web UI, dragging picks the range that is shown, or
// with Shift the baseline. In a file, the chart shows how a level, such as resident memory,
// changed.

import {Palette} from '../draw/colors.js';
import {LABEL_FONT} from '../draw/labels.js';
import {formatAverage} from '../model/rates.js';
import {formatTime} from '../model/units.js';
import {element, fill, snap, startDrawing, swatch} from './dom.js';
import {Tooltip} from './tooltip.js';

/** @import {Timeline} from '../model/rates.js' */
/** @import {Scene} from '../model/scene.js' */
/** @import {Range} from '../model/selection.js' */

/** @typedef {'range' | 'baseline'} Key */
/** Holds the ranges, in Unix seconds. @typedef {{get: (key: Key) => Range | null, set: (key: Key, range: Range) => void}} Picker */

export const SERIES_TONES = ['kernel', 'class', 'java', 'stub', 'native', 'inlined', 'cpp'];
const PLOT_HEIGHT = 76;
// The chart is taller for a level, whose change over time matters most.
const PLOT_HEIGHT_OF_LEVELS = 120;
const AXIS_HEIGHT = 18;
const TICK_SECONDS = [1, 5, 10, 30, 60, 300, 600, 1800, 3600, 10800, 21600, 86400, 604800];

/** @param {Timeline} timeline */
export function listSeries({series, other}) {
	const named = series.map((each, i) => ({...each, name: each.value || '(none)', tone: SERIES_TONES[i]}));
	return other ? [...named, {...other, name: 'others', tone: 'marker'}] : named;
}

/** @param {Range} range */
export function formatPeriod([from, to]) {
	const [start, end] = [formatTime(from * 1000), formatTime(to * 1000)];
	return start.slice(0, 10) === end.slice(0, 10) ? `${start.slice(5)} to ${end.slice(11)}` :
		`${start.slice(5)} to ${end.slice(5)}`;
}

/** @param {Timeline} timeline */
export function listSeriesKey(timeline) {
	return listSeries(timeline).map(({name, tone}) => element('span', {}, swatch(tone), name));
}

export class TimelineChart {
	/** @param {Timeline} timeline @param {Range} span @param {Picker | null} picker */
	constructor(timeline, span, picker) {
		this.picker = picker;
		this.timeline = timeline;
		this.series = listSeries(timeline);
		this.from = timeline.start || span[0];
		this.step = timeline.step || 1;
		this.buckets = timeline.buckets || 1;
		this.height = timeline.level ? PLOT_HEIGHT_OF_LEVELS : PLOT_HEIGHT;
		/** The buckets that the pointer or the arrow keys are marking. @type {{key: Key, first: number, last: number} | null} */
		this.drag = null;
		this.tooltip = new Tooltip();
		this.canvas = element('canvas', {
			tabindex: 0, role: 'application', 'aria-label': 'Weight over time',
			pointerdown: event => this.startDrag(event),
			pointermove: event => this.onMove(event),
			pointerup: () => this.endDrag(),
			pointerleave: () => this.tooltip.hide(),
			keydown: event => this.onKey(event),
			blur: () => this.cancelDrag(),
		});
		this.element = element('div', {class: 'timeline'}, this.canvas, this.tooltip.element);
		new ResizeObserver(() => this.render()).observe(this.element);
	}

	/** @param {PointerEvent} event */
	bucketAt({offsetX}) {
		const bucket = Math.floor(offsetX / this.canvas.clientWidth * this.buckets);
		return Math.max(0, Math.min(this.buckets - 1, bucket));
	}

	/**
	 * What a bucket's weights are divided by: for how long a series, or else the whole selection, ran in it.
	 * @param {number} bucket
	 */
	secondsIn(bucket, runningMs = this.timeline.running_ms) {
		return this.timeline.level ? 1 : runningMs[bucket] / 1000 || this.step;
	}

	/** @param {Key} key @returns {Range | null} */
	rangeOf(key) {
		if (this.drag?.key !== key)
			return this.picker?.get(key) ?? null;
		const {first, last} = this.drag;
		return [this.from + Math.min(first, last) * this.step, this.from + (Math.max(first, last) + 1) * this.step];
	}

	/** @param {PointerEvent} event */
	startDrag(event) {
		if (!this.picker || event.button)
			return;
		const bucket = this.bucketAt(event);
		this.canvas.setPointerCapture(event.pointerId);
		this.drag = {key: event.shiftKey ? 'baseline' : 'range', first: bucket, last: bucket};
		this.render();
	}

	/** @param {number} bucket @param {string} help */
	describe(bucket, help) {
		const dragged = this.drag && this.drag.first !== this.drag.last && this.rangeOf(this.drag.key);
		const rates = this.series.filter(({weights}) => weights[bucket]).map(({name, tone, weights, running_ms}) =>
			element('div', {}, swatch(tone), `${name}: ${formatAverage(weights[bucket], this.secondsIn(bucket, running_ms), this.timeline)}`));
		return [
			element('b', {}, dragged ? formatPeriod(dragged) : formatTime((this.from + bucket * this.step) * 1000)),
			...dragged ? [] : rates,
			this.picker && element('div', {class: 'faint'}, help),
		];
	}

	/** @param {PointerEvent} event */
	onMove(event) {
		const bucket = this.bucketAt(event);
		if (this.drag && event.buttons) {
			this.drag.last = bucket;
			this.render();
		}
		this.tooltip.show(this.describe(bucket, this.timeline.level ?
			'Click to see this moment; with Shift, to compare with it' : 'Drag to pick a range; with Shift, a baseline'), event);
	}

	/** @param {Key} [key] */
	endDrag(key) {
		const {drag} = this;
		const range = drag && this.rangeOf(drag.key);
		this.cancelDrag();
		if (drag && range)
			this.picker?.set(key ?? drag.key, range);
	}

	cancelDrag() {
		this.drag = null;
		this.tooltip.hide();
		this.render();
	}

	/** @param {number} bucket @param {boolean} endOnly */
	mark(bucket, endOnly) {
		const last = Math.max(0, Math.min(this.buckets - 1, bucket));
		this.drag = {key: 'range', first: endOnly ? this.drag?.first ?? last : last, last};
		this.render();
		const {left, bottom} = this.canvas.getBoundingClientRect();
		this.tooltip.show(this.describe(last, 'Shift and the arrows extend this. Enter picks it, and B makes it the baseline'),
			{clientX: left + this.xOf(this.from + last * this.step), clientY: bottom - AXIS_HEIGHT});
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		const at = this.drag?.last ?? this.buckets;
		const page = Math.ceil(this.buckets / 10);
		const bucket = {ArrowLeft: at - 1, ArrowRight: at + 1, PageUp: at - page, PageDown: at + page, Home: 0, End: this.buckets}[event.key];
		if (bucket !== undefined)
			this.mark(bucket, event.shiftKey);
		else if (this.drag && (event.key === 'Enter' || event.key === 'b'))
			this.endDrag(event.key === 'b' ? 'baseline' : 'range');
		else if (this.drag && event.key === 'Escape')
			this.cancelDrag();
		else
			return;
		event.preventDefault();
		event.stopPropagation();
	}

	/** @param {number} time */
	xOf(time) {
		return snap((time - this.from) / this.step / this.buckets * this.element.clientWidth);
	}

	/** @param {CanvasRenderingContext2D} context @param {Palette} palette @returns {number} the highest bar's weight for each second */
	drawBars(context, palette) {
		const sums = Array.from({length: this.buckets},
			(_, bucket) => this.series.reduce((sum, {weights}) => sum + (weights[bucket] ?? 0), 0) / this.secondsIn(bucket));
		const peak = Math.max(...sums);
		for (let bucket = 0; peak && bucket < this.buckets; bucket++) {
			const left = this.xOf(this.from + bucket * this.step);
			const width = this.xOf(this.from + (bucket + 1) * this.step) - left;
			let y = this.height;
			for (const {tone, weights} of this.series) {
				const height = (weights[bucket] ?? 0) / this.secondsIn(bucket) / peak * (this.height - 16);
				context.fillStyle = palette.color(tone);
				context.fillRect(left, y -= height, width > 5 ? width - 1 : width, height);
			}
		}
		return peak;
	}

	/** @param {CanvasRenderingContext2D} context */
	drawTicks(context) {
		const end = this.from + this.buckets * this.step;
		const every = TICK_SECONDS.find(seconds => this.xOf(this.from + seconds) >= 90) ?? end;
		const zone = new Date(this.from * 1000).getTimezoneOffset() * 60;
		const [first, last] = every >= 86400 ? [5, 10] : [every >= 10800 ? 5 : 11, every >= 60 ? 16 : 19];
		for (let time = Math.ceil((this.from - zone) / every) * every + zone; time < end; time += every) {
			context.fillRect(this.xOf(time), this.height, 1, 5);
			if (this.xOf(time) + 60 < this.element.clientWidth)
				context.fillText(formatTime(time * 1000).slice(first, last), this.xOf(time) + 3, this.height + 14);
		}
	}

	render() {
		const width = this.element.clientWidth;
		const context = startDrawing(this.canvas, width, this.height + AXIS_HEIGHT);
		const palette = new Palette();
		context.fillStyle = palette.color('line');
		context.fillRect(0, 16, width, 1);
		context.fillRect(0, this.height, width, 1);
		const peak = this.drawBars(context, palette);
		for (const [key, tone] of /** @type {const} */ ([['baseline', 'gone'], ['range', 'heat']])) {
			const [left, right] = this.rangeOf(key)?.map(time => this.xOf(time)) ?? [];
			if (left === undefined)
				continue;
			context.strokeStyle = context.fillStyle = palette.color(tone);
			context.strokeRect(left + 0.5, 0.5, right - left - 1, this.height);
			context.globalAlpha = 0.15;
			context.fillRect(left, 0, right - left, this.height);
			context.globalAlpha = 1;
		}
		context.font = LABEL_FONT;
		context.fillStyle = palette.color('faint');
		context.fillText(formatAverage(peak, 1, this.timeline), 3, 12);
		this.drawTicks(context);
	}
}

// The chart of a level that a query of a store has put into the profile (user/query/course.c).
export class Course {
	constructor() {
		this.element = element('div', {class: 'course'});
		/** @type {TimelineChart | null} */
		this.chart = null;
		this.text = '';
	}

	/** @param {Scene} scene */
	show({profile: {properties, compared}, selection: {event}}) {
		const text = compared ? '' : properties[`course of ${event.name}`] ?? '';
		if (text !== this.text) {
			this.text = text;
			this.chart = text ? new TimelineChart(JSON.parse(text), [0, 1], null) : null;
			fill(this.element, this.chart?.element,
				this.chart && element('div', {class: 'key'}, ...listSeriesKey(this.chart.timeline)));
		}
		this.chart?.render();
	}
}
