// Requests to the HTTP API (docs/api.md), with the user's token.

import {element} from '../page/dom.js';

/** @import {Measured} from '../model/rates.js' */

/** @typedef {{key: string, distinct: number, values: {value: string, total: number, seconds: number}[]}} Label */
/** @typedef {Measured & {total: number, events: string[], requests_event: string | null, labels: Label[]}} Labels */
/** @typedef {{now: number, start: number, end: number}} Status */

const TOKEN_KEY = 'smolder-token';
// The server gives up on a query after 30 s, so the page waits a little longer.
const PATIENCE_SECONDS = 40;
// A proxy answers with these statuses for a server that is down.
const GATEWAY_STATUSES = [502, 503, 504];

export class Unreachable extends Error {}

export class ApiError extends Error {
	/** @param {number} status @param {string} message @param {string | null} hint */
	constructor(status, message, hint) {
		super(message);
		this.status = status;
		this.hint = hint;
	}
}

export class Api {
	/** @param {AbortSignal} [signal] ends its requests */
	constructor(signal) {
		this.signal = signal;
	}

	/** Parameters without a value are left out. @param {string} route @param {string[][]} parameters */
	async blob(route, parameters) {
		const query = new URLSearchParams(parameters.filter(([, value]) => value));
		// The header is sent even without a token, so that the server does not make the
		// browser ask for a password.
		const headers = {Authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY) ?? 'none'}`};
		this.signal?.throwIfAborted();
		const request = new AbortController();
		const abort = () => request.abort();
		this.signal?.addEventListener('abort', abort);
		const timer = setTimeout(abort, PATIENCE_SECONDS * 1000);
		let reply, body;
		try {
			reply = await fetch(`api/v1/${route}?${query}`, {headers, signal: request.signal});
			clearTimeout(timer);
			body = await reply.blob();
		} catch {
			throw new Unreachable(request.signal.aborted ? `The server did not answer in ${PATIENCE_SECONDS} s` : 'The server cannot be reached');
		} finally {
			clearTimeout(timer);
			this.signal?.removeEventListener('abort', abort);
		}
		if (reply.ok)
			return body;
		const {error, hint} = await new Response(body).json().catch(() => ({}));
		if (!error && GATEWAY_STATUSES.includes(reply.status))
			throw new Unreachable('The server cannot be reached');
		throw new ApiError(reply.status, error ?? `HTTP status ${reply.status}`, hint);
	}

	/** @param {string} route @param {string[][]} parameters */
	async json(route, parameters = []) {
		const text = await (await this.blob(route, parameters)).text();
		this.signal?.throwIfAborted();
		return JSON.parse(text);
	}
}

/** The token lasts as long as the browser's tab. @param {() => void} retry */
export function tokenForm(retry) {
	const input = element('input', {
		type: 'password', 'aria-label': 'Token', required: true, pattern: '[ -~]+',
	});
	const submit = (/** @type {Event} */ event) => {
		event.preventDefault();
		sessionStorage.setItem(TOKEN_KEY, input.value.trim());
		retry();
	};
	return element('form', {class: 'notice', submit},
		element('h2', {}, sessionStorage.getItem(TOKEN_KEY) ? 'That token was refused' : 'This server needs a token'),
		element('p', {}, 'It is in the file that --read-token-file names.'),
		input, ' ', element('button', {}, 'Continue'));
}
