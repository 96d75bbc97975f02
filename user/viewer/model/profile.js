// A profile as the browser holds it, decoded from what user/format/viewer_data.c writes.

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
 * @typedef {object} Header
 * @property {number} version
 * @property {string} title
 * @property {Record<string, string>} properties
 * @property {number} startMs Unix time of the window, or 0
 * @property {number} durationMs
 * @property {number} stepMs the unit of sample times, which count from `startMs`; 0 without times
 * @property {number} minWidthPercent
 * @property {ProfileEvent[]} events
 * @property {Record<string, number>} losses
 * @property {string[]} warnings
 * @property {string[]} kinds
 * @property {string[]} names
 * @property {Group[]} groups
 * @property {Detail[]} details
 */

/**
 * Stacks as a prefix tree. Node 0 is the root, and a parent comes before its children. Siblings
 * may share a name.
 * @typedef {{parent: Int32Array, name: Int32Array, kind: Uint8Array}} Nodes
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

/** @typedef {Header & {requests: Spans, pauses: Spans, nodes: Nodes, samples: Samples, compared: boolean}} Profile */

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

/** @param {Reader} reader @returns {Nodes} */
function readNodes(reader) {
	const count = reader.number();
	const parent = reader.column(new Int32Array(count));
	for (let node = 0; node < count; node++)
		parent[node] = node - parent[node];
	const name = reader.column(new Int32Array(count));
	return {parent, name, kind: reader.column(new Uint8Array(count))};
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
	const [requests, pauses, nodes] = [readSpans(reader), readSpans(reader), readNodes(reader)];
	const samples = readSamples(reader, requests.start.length > 0);
	return {...header, requests, pauses, nodes, samples, compared: false};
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
		groups: [...after.groups, ...baseline],
		nodes: {
			parent: join(after.nodes.parent, before.nodes.parent.map(moved)),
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
