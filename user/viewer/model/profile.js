// Decodes what user/format/viewer_data.c writes into the profile that the browser holds.

const VERSION = 2;

/** @typedef {'events' | 'nanoseconds' | 'bytes'} Unit */
/**
 * `level` marks an amount at one moment, and says whether its counts are objects.
 * @typedef {{name: string, unit: Unit, weighted: boolean, level?: 'bytes' | 'objects'}} ProfileEvent
 */

/**
 * What many samples share. `baseline` marks the earlier side of a comparison.
 * @typedef {{event: string, labels: Record<string, string>, baseline?: boolean}} Group
 */

/**
 * What many requests or pauses share.
 * @typedef {{labels: Record<string, string>, cause?: string, gcCause?: string, lateThread?: string}} Detail
 */

/**
 * Requests or pauses, with times in milliseconds. `extra` holds a request's flags, or the
 * microseconds until a pause had stopped all threads.
 * @typedef {{detail: Int32Array, start: Float64Array, length: Float64Array, extra: Float64Array}} Spans
 */

/**
 * The report on requests, from user/format/viewer_report.c. A `request` is a row plus 1, or 0.
 * @typedef {object} Report
 * @property {string} event that it is about
 * @property {string} verdict paragraphs, of which the first ones are about `causes`
 * @property {{request: number}[]} causes each with the request that it held up most
 * @property {string} counts
 * @property {number} endpointCount
 * @property {{name: string, service: string, count: number, slow: number, percentilesNs: number[]}[]} endpoints
 * @property {SlowRequest[]} slowest
 * @property {string} gaps paragraphs
 */

/**
 * @typedef {{request: number, endpoint: string, startMs: number, durationNs: number, traceId: string,
 *     parts: {ns: number, state: string, text: string}[]}} SlowRequest
 */

/**
 * @typedef {object} Header
 * @property {number} version
 * @property {string} title
 * @property {Record<string, string>} properties
 * @property {number} startMs Unix time of the window, or 0
 * @property {number} durationMs
 * @property {number} leadMs the part of that before the recording began, so that steps start at round times
 * @property {number} stepMs the unit of sample times, which count from `startMs`; 0 without times
 * @property {number} minWidthPercent
 * @property {ProfileEvent[]} events
 * @property {Record<string, number>} losses
 * @property {string[]} warnings
 * @property {string[]} kinds
 * @property {string[]} names
 * @property {string[]} files by name, its source file or ""
 * @property {string} filters the options that selected the samples
 * @property {Report} [report]
 * @property {string[]} [requestIds] by row
 * @property {Group[]} groups
 * @property {Detail[]} details
 */

/**
 * `category` is a name, or 0. The last code of a stack without Java frames has one.
 * @typedef {Record<typeof FRAME_COLUMNS[number], Int32Array>} Frames
 */
const FRAME_COLUMNS = /** @type {const} */ (['name', 'kind', 'origin', 'rank', 'line', 'category']);

/**
 * Stacks as a prefix tree. Node 0 is the root, and a parent comes before its children. Siblings
 * may share a name.
 * @typedef {{parent: Int32Array, frame: Int32Array, name: Int32Array, kind: Uint8Array}} Nodes
 */

/**
 * @typedef {object} Samples
 * @property {Int32Array} node
 * @property {Int32Array} group
 * @property {Float64Array} step
 * @property {Float64Array} count
 * @property {Float64Array} weight
 * @property {Int32Array} request its row plus 1, or 0; empty in a profile without requests
 */

/** @typedef {Header & {requests: Spans, pauses: Spans, frames: Frames, nodes: Nodes, samples: Samples, compared: boolean}} Profile */

class Reader {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		this.bytes = bytes;
		this.at = 0;
	}

	// Multiplies, because shifts would stop at 32 bits.
	number() {
		let value = 0;
		for (let scale = 1; ; scale *= 128) {
			const byte = this.bytes[this.at++];
			value += (byte & 127) * scale;
			if (!(byte & 128))
				return value;
		}
	}

	json() {
		const size = this.number();
		this.at += size;
		return JSON.parse(new TextDecoder().decode(this.bytes.subarray(this.at - size, this.at)));
	}

	/** @template {Int32Array | Uint8Array | Float64Array} T @param {T} values */
	column(values) {
		for (let i = 0; i < values.length; i++)
			values[i] = this.number();
		return values;
	}

	/** @template {Int32Array | Float64Array} T @param {T} values */
	deltas(values) {
		for (let i = 0, value = 0; i < values.length; i++) {
			const zigzag = this.number();
			value += zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
			values[i] = value;
		}
		return values;
	}
}

/** @param {(column: keyof Frames) => Int32Array} make */
function makeFrames(make) {
	return /** @type {Frames} */ (Object.fromEntries(FRAME_COLUMNS.map(column => [column, make(column)])));
}

/** @param {Reader} reader */
function readFrames(reader) {
	const count = reader.number();
	return makeFrames(() => reader.column(new Int32Array(count)));
}

/** @param {Reader} reader @param {Frames} frames @returns {Nodes} */
function readNodes(reader, frames) {
	const count = reader.number();
	const parent = reader.column(new Int32Array(count));
	const frame = reader.column(new Int32Array(count));
	const [name, kind] = [new Int32Array(count), new Uint8Array(count)];
	for (let node = 0; node < count; node++) {
		parent[node] = node - parent[node];
		name[node] = frames.name[frame[node]];
		kind[node] = frames.kind[frame[node]];
	}
	return {parent, frame, name, kind};
}

/** @param {Reader} reader @returns {Spans} */
function readSpans(reader) {
	const count = reader.number();
	return {
		detail: reader.column(new Int32Array(count)),
		start: reader.deltas(new Float64Array(count)).map(us => us / 1000),
		length: reader.column(new Float64Array(count)).map(us => us / 1000),
		extra: reader.column(new Float64Array(count)),
	};
}

/** @param {Reader} reader @param {boolean} hasRequests @returns {Samples} */
function readSamples(reader, hasRequests) {
	const count = reader.number();
	return {
		node: reader.deltas(new Int32Array(count)),
		group: reader.column(new Int32Array(count)),
		step: reader.deltas(new Float64Array(count)),
		count: reader.column(new Float64Array(count)),
		weight: reader.column(new Float64Array(count)),
		request: reader.deltas(new Int32Array(hasRequests ? count : 0)),
	};
}

/** @param {Blob} data @returns {Promise<Profile>} */
export async function decodeProfile(data) {
	const inflated = new Response(data.stream().pipeThrough(new DecompressionStream('gzip')));
	const reader = new Reader(new Uint8Array(await inflated.arrayBuffer()));
	/** @type {Header} */
	const header = reader.json();
	if (header.version !== VERSION)
		throw new Error(`this page cannot read version ${header.version} of the data: reload it`);
	const [requests, pauses, frames] = [readSpans(reader), readSpans(reader), readFrames(reader)];
	const nodes = readNodes(reader, frames);
	const samples = readSamples(reader, requests.start.length > 0);
	return {...header, requests, pauses, frames, nodes, samples, compared: false};
}

/** @template {Int32Array | Uint8Array | Float64Array} T @param {T} a @param {T} b @returns {T} */
function join(a, b) {
	const joined = Reflect.construct(a.constructor, [a.length + b.length]);
	joined.set(a);
	joined.set(b, a.length);
	return joined;
}

/**
 * One profile that holds both sides of a comparison, and describes itself as `after` does.
 * @param {Profile} before @param {Profile} after @returns {Profile}
 */
export function compareProfiles(before, after) {
	const ids = new Map(after.names.map((name, id) => [name, id]));
	const renamed = before.names.map(name => ids.get(name) ?? ids.set(name, ids.size).size - 1);
	const moved = (/** @type {number} */ node) => node && node + after.nodes.parent.length;
	const shared = after.events.filter(({name}) => before.events.some(e => e.name === name));
	// With no event in common, the first of each side are compared.
	const eventOf = (/** @type {Group} */ {event}) =>
		shared.length || event !== before.events[0].name ? event : after.events[0]?.name;
	const baseline = before.groups.map(group => ({...group, event: eventOf(group), baseline: true}));
	return {
		...after,
		compared: true,
		stepMs: 0,
		events: shared.length ? shared : after.events.slice(0, 1),
		warnings: [...new Set([...after.warnings, ...before.warnings])],
		names: [...ids.keys()],
		files: [...after.files, ...before.files.filter((_, id) => renamed[id] >= after.names.length)],
		report: undefined,
		groups: [...after.groups, ...baseline],
		frames: makeFrames(column => join(after.frames[column],
			column === 'name' || column === 'category' ? before.frames[column].map(id => renamed[id]) : before.frames[column])),
		nodes: {
			parent: join(after.nodes.parent, before.nodes.parent.map(moved)),
			frame: join(after.nodes.frame, before.nodes.frame.map(id => id + after.frames.name.length)),
			name: join(after.nodes.name, before.nodes.name.map(id => renamed[id])),
			kind: join(after.nodes.kind, before.nodes.kind),
		},
		samples: {
			node: join(after.samples.node, before.samples.node.map(moved)),
			group: join(after.samples.group,
				before.samples.group.map(id => id + after.groups.length)),
			step: join(after.samples.step, before.samples.step),
			count: join(after.samples.count, before.samples.count),
			weight: join(after.samples.weight, before.samples.weight),
			request: new Int32Array(),
		},
	};
}

/** @param {Element} element */
function decodeElement(element) {
	const text = atob(element.textContent ?? '');
	const bytes = new Uint8Array(text.length);
	for (let i = 0; i < bytes.length; i++)
		bytes[i] = text.charCodeAt(i);
	element.remove();
	return decodeProfile(new Blob([bytes]));
}

// The profile that the document carries, or the comparison of the two that it carries.
export async function embeddedProfile() {
	const elements = [...document.querySelectorAll('.profile-data')];
	const [first, second] = await Promise.all(elements.map(decodeElement));
	return second ? compareProfiles(first, second) : first;
}
