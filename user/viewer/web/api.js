// Requests to the HTTP API (docs/api.md), with the user's token.

import {element} from '../page/dom.js';

/** @import {Unit} from '../model/profile.js' */

/** @typedef {{event: string, unit: Unit, timed: boolean, level: boolean, seconds: number, warnings: string[]}} Measured */
/** @typedef {{value?: string, total: number, weights: number[], running_ms?: number[]}} Series */
/** @typedef {Measured & {events: string[], by: string, start: number, step: number, buckets: number, running_ms: number[], series: Series[], other: Series | null}} Timeline */
/** @typedef {{key: string, distinct: number, values: {value: string, total: number, seconds: number}[]}} Label */
/** @typedef {Measured & {total: number, labels: Label[]}} Labels */
/** @typedef {{now: number, start: number, end: number}} Status */

const TOKEN_KEY = 'smolder-token';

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
	async get(route, parameters) {
		const query = new URLSearchParams(parameters.filter(([, value]) => value));
		// Sent even without a token: the server then does not have the browser ask for a password.
		const headers = {Authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY) ?? 'none'}`};
		const reply = await fetch(`api/v1/${route}?${query}`, {headers, signal: this.signal});
		if (reply.ok)
			return reply;
		const {error, hint} = await reply.json().catch(() => ({error: `HTTP status ${reply.status}`}));
		throw new ApiError(reply.status, error, hint);
	}

	/** @param {string} route @param {string[][]} parameters */
	async json(route, parameters = []) {
		return (await this.get(route, parameters)).json();
	}
}

/** The token lasts as long as the browser's tab. @param {() => void} retry */
export function tokenForm(retry) {
	const input = element('input', {
		type: 'password', 'aria-label': 'Token', required: true, pattern: '[ -~]+', autofocus: true,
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
