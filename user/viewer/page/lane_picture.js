// Draws the thread timeline, and converts between its pixels, times and lanes. Only the lanes on
// the screen are drawn, so thousands of threads cost no more than a few.

import {Palette} from '../draw/colors.js';
import {LABEL_FONT} from '../draw/labels.js';
import {IDLE, STATES} from '../model/activity.js';
import {formatNumber, formatOffset} from '../model/units.js';
import {element, startDrawing} from './dom.js';

/** @import {Activity} from '../model/activity.js' */
/** @import {Range} from '../model/selection.js' */

/** A part of the timeline: times, and first and last row. Null stands for all. @typedef {{range: Range | null, rows: Range | null}} Area */

const AXIS_HEIGHT = 18;
const SUM_HEIGHT = 30;
export const HEAD_HEIGHT = AXIS_HEIGHT + SUM_HEIGHT + 6;
const STRIP_HEIGHT = 12;
const MAX_KEPT_STRIPS = 200;
const TICKS_MS = [10, 20, 50, 100, 200, 500, ...[1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600].map(s => s * 1000)];
// Sums of many lengths are not exactly zero where nothing is left.
const NOTHING = 1e-6;

/** Shortens the middle, because the end tells the threads of a pool apart. @param {CanvasRenderingContext2D} context @param {string} text @param {number} width */
function fitName(context, text, width) {
	let fitted = text;
	for (let kept = Math.min(text.length, 60); kept > 0 && context.measureText(fitted).width > width; kept--)
		fitted = `${text.slice(0, kept >> 1)}…${text.slice(text.length - (kept + 1 >> 1))}`;
	return fitted;
}

/** The highest sum of a column. @param {Float64Array} columns */
function peakOf(columns) {
	let peak = 0;
	for (let at = 0; at < columns.length; at += STATES.length)
		peak = Math.max(peak, columns.subarray(at, at + STATES.length).reduce((a, b) => a + b));
	return peak;
}

export class LanePicture {
	/** @param {Activity} activity @param {Range} span the times that are shown @param {number} width */
	constructor(activity, span, width) {
		this.activity = activity;
		this.span = span;
		this.left = Math.min(170, Math.round(width / 4));
		this.width = Math.max(1, width - this.left);
		this.laneHeight = STRIP_HEIGHT + (activity.requests.length ? 7 : 3);
		this.palette = new Palette();
		/** @type {Map<number, HTMLCanvasElement>} */
		this.strips = new Map();
		/** @type {Map<number[], Float32Array>} */
		this.pauseColumns = new Map();

		this.sums = activity.columns(activity.shown, span, this.width);
		if (!activity.showsIdle)
			this.sums = this.sums.map((sum, i) => i % STATES.length === IDLE ? 0 : sum);
		this.peak = peakOf(this.sums);
		this.sumStrip = this.makeStrip(this.sums, SUM_HEIGHT, this.peak);
	}

	get height() {
		return HEAD_HEIGHT + this.activity.shown.length * this.laneHeight;
	}

	/** @param {number} column */
	sumsAt(column) {
		return this.sums.subarray(column * STATES.length, (column + 1) * STATES.length);
	}

	/** @param {number} ms */
	xOf(ms) {
		const [from, to] = this.span;
		return this.left + Math.max(0, Math.min(1, (ms - from) / (to - from))) * this.width;
	}

	/** @param {number} x */
	timeAt(x) {
		const [from, to] = this.span;
		return from + Math.max(0, Math.min(1, (x - this.left) / this.width)) * (to - from);
	}

	/** @param {number} row */
	topOf(row) {
		return HEAD_HEIGHT + row * this.laneHeight;
	}

	/** @param {number} y from the top of the whole picture */
	rowAt(y) {
		return Math.max(0, Math.min(this.activity.shown.length - 1, Math.floor((y - HEAD_HEIGHT) / this.laneHeight)));
	}

	/**
	 * In each column of pixels, the states are stacked in proportion to their time.
	 * @param {Float64Array} columns @param {number} height @param {number} full the sum that fills a column
	 */
	makeStrip(columns, height, full) {
		const {width} = this;
		const image = new ImageData(width, height);
		const pixels = new DataView(image.data.buffer);
		const colors = STATES.map(state => parseInt(`${this.palette.color(`state-${state}`).slice(1)}ff`, 16));
		for (let x = 0; x < width; x++) {
			const shares = columns.subarray(x * STATES.length, (x + 1) * STATES.length);
			const scale = height / Math.max(full, shares.reduce((a, b) => a + b));
			for (let state = 0, sum = 0, y = 0; state < STATES.length; state++) {
				if (shares[state] < NOTHING)
					continue;
				sum += shares[state];
				for (const top = Math.min(height, Math.max(1, Math.round(sum * scale))); y < top; y++)
					pixels.setUint32(((height - 1 - y) * width + x) * 4, colors[state]);
			}
		}
		const canvas = element('canvas', {width, height});
		canvas.getContext('2d')?.putImageData(image, 0, 0);
		return canvas;
	}

	/** @param {number} lane */
	stripOf(lane) {
		const {activity, strips} = this;
		if (strips.size > MAX_KEPT_STRIPS)
			strips.clear();
		let strip = strips.get(lane);
		if (!strip) {
			const columns = activity.columns([lane], this.span, this.width);
			const full = activity.isPooled ? peakOf(columns) : Number(activity.measuresTime);
			strips.set(lane, strip = this.makeStrip(columns, STRIP_HEIGHT, full));
		}
		return strip;
	}

	/** For each column of pixels, the part of it that these pauses cover. @param {number[]} rows */
	coverOf(rows) {
		let cover = this.pauseColumns.get(rows);
		if (cover)
			return cover;
		this.pauseColumns.set(rows, cover = new Float32Array(this.width));
		const {start, length} = this.activity.profile.pauses;
		for (const row of rows) {
			const [from, to] = [start[row], start[row] + length[row]].map(ms => this.xOf(ms) - this.left);
			for (let x = Math.floor(from); x < to; x++)
				cover[x] += Math.min(to, x + 1) - Math.max(from, x);
		}
		return cover;
	}

	/** @param {CanvasRenderingContext2D} context @param {number} lane @param {number} y @param {number} height @param {number} opacity */
	drawPauses(context, lane, y, height, opacity) {
		const rows = this.activity.pausesOf(lane);
		if (!rows.length)
			return;
		context.fillStyle = this.palette.color('text');
		this.coverOf(rows).forEach((part, x) => {
			if (!part)
				return;
			context.globalAlpha = opacity * Math.min(1, 0.25 + part);
			context.fillRect(this.left + x, y, 1, height);
		});
		context.globalAlpha = 1;
	}

	/** @param {CanvasRenderingContext2D} context @param {number} lane @param {number} y */
	drawRequests(context, lane, y) {
		const {profile: {requests: {start, length}}, requestsOfLane, slowMs} = this.activity;
		const marked = new Uint8Array(this.left + this.width + 1);
		context.fillStyle = this.palette.color('faint');
		context.strokeStyle = this.palette.color('text');
		context.lineWidth = 1.5;
		for (const row of requestsOfLane.get(lane) ?? []) {
			if (start[row] >= this.span[1] || start[row] + length[row] < this.span[0])
				continue;
			const x = this.xOf(start[row]);
			const width = this.xOf(start[row] + length[row]) - x;
			if (marked[Math.floor(x)])
				continue;
			marked[Math.floor(x)] = 1;
			context.fillRect(x, y + STRIP_HEIGHT + 1, Math.max(1, width - 1), 3);
			if (length[row] >= slowMs)
				context.strokeRect(x, y - 0.5, Math.max(2, width), STRIP_HEIGHT + 4.5);
		}
	}

	/** @param {CanvasRenderingContext2D} context @param {number} row @param {number} y */
	drawLane(context, row, y) {
		const {shown, lanes: {list}} = this.activity;
		const lane = shown[row];
		context.drawImage(this.stripOf(lane), this.left, y + 2);
		this.drawPauses(context, lane, y, this.laneHeight, 0.35);
		this.drawRequests(context, lane, y + 2);
		context.fillStyle = this.palette.color('text');
		context.fillText(fitName(context, list[lane].name, this.left - 8), 2, y + STRIP_HEIGHT);
		context.fillStyle = this.palette.color('line');
		if (list[lane].pool !== list[shown[row - 1]]?.pool)
			context.fillRect(0, y, this.left + this.width, 1);
	}

	/** @param {CanvasRenderingContext2D} context */
	drawHead(context) {
		const {left, width, span: [from, to], palette} = this;
		context.fillStyle = palette.color('page');
		context.fillRect(0, 0, left + width, HEAD_HEIGHT);
		context.drawImage(this.sumStrip, left, AXIS_HEIGHT + 4);
		this.drawPauses(context, -1, AXIS_HEIGHT, 3, 1);
		this.drawPauses(context, -1, AXIS_HEIGHT + 3, HEAD_HEIGHT - AXIS_HEIGHT - 3, 0.35);
		context.fillStyle = palette.color('text');
		context.fillText('All threads', 2, AXIS_HEIGHT + 15);
		context.fillStyle = palette.color('faint');
		if (this.activity.measuresTime)
			context.fillText(`up to ${formatNumber(Number(this.peak.toFixed(1)))} at once`, 2, AXIS_HEIGHT + 30, left - 8);
		const least = (to - from) * 95 / width;
		const tick = TICKS_MS.find(ms => ms >= least) ?? Math.ceil(least / 3600e3) * 3600e3;
		for (let ms = Math.ceil(from / tick) * tick; this.xOf(ms) < left + width - 40; ms += tick) {
			context.fillRect(Math.round(this.xOf(ms)), 4, 1, AXIS_HEIGHT - 4);
			context.fillText(formatOffset(ms), this.xOf(ms) + 4, 13);
		}
	}

	/**
	 * @param {CanvasRenderingContext2D} context @param {Area} area @param {string} tone
	 * @param {number} scrollTop @param {number} height @param {boolean} fadesRest
	 */
	drawArea(context, {range, rows}, tone, scrollTop, height, fadesRest) {
		const [x, right] = range ? range.map(ms => this.xOf(ms)) : [1, this.left + this.width - 1];
		const [y, bottom] = rows ? [rows[0], rows[1] + 1].map(row => Math.max(HEAD_HEIGHT, this.topOf(row) - scrollTop)) :
			[AXIS_HEIGHT, height - 1];
		const box = new Path2D();
		box.rect(x, y, Math.max(1, right - x), bottom - y);
		if (fadesRest) {
			const rest = new Path2D(box);
			rest.rect(this.left, AXIS_HEIGHT, this.width, height);
			context.save();
			context.beginPath();
			context.rect(this.left, 0, this.width, height);
			context.clip();
			context.globalAlpha = 0.35;
			context.fillStyle = this.palette.color('page');
			context.fill(rest, 'evenodd');
			context.restore();
		}
		context.lineWidth = 2;
		context.strokeStyle = this.palette.color(tone);
		context.stroke(box);
	}

	/** @param {HTMLCanvasElement} canvas @param {number} scrollTop @param {number} height @param {Area} picked @param {Area} baseline */
	draw(canvas, scrollTop, height, picked, baseline) {
		const context = startDrawing(canvas, this.left + this.width, height);
		context.imageSmoothingEnabled = false;
		context.font = LABEL_FONT;
		const last = Math.min(this.rowAt(scrollTop + height), this.activity.shown.length - 1);
		for (let row = this.rowAt(scrollTop + HEAD_HEIGHT); row <= last; row++)
			this.drawLane(context, row, this.topOf(row) - Math.round(scrollTop));
		this.drawHead(context);
		if (picked.range || picked.rows)
			this.drawArea(context, picked, 'accent', scrollTop, height, true);
		if (baseline.range)
			this.drawArea(context, baseline, 'gone', scrollTop, height, false);
	}
}
