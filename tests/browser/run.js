// Runs the files that are named as arguments in one process, so that their tests share a browser.
// SETTINGS='firefox tls' picks settings. All but the first run only their tests that are marked
// `everywhere`, unless ACCEPT=1.

import assert from 'node:assert/strict';
import {resolve} from 'node:path';
import {after, describe, it} from 'node:test';
import {closeBrowsers, suites, withPage} from './browser.js';
import {stopClickHouse} from './service.js';

const SETTINGS = {
	chromium: {browser: 'chromium'},
	tls: {browser: 'chromium', server: 'tls'},
	clickhouse: {browser: 'chromium', server: 'clickhouse'},
	firefox: {browser: 'firefox'},
};

const chosen = process.env.SETTINGS?.split(' ') ?? Object.keys(SETTINGS);
const wanted = new RegExp(process.env.FILTER ?? '');
for (const file of process.argv.slice(2))
	await import(resolve(file));

describe('browser tests', () => {
	after(() => Promise.all([closeBrowsers(), stopClickHouse()]));
	for (const name of chosen) {
		const setting = SETTINGS[name];
		assert.ok(setting, `the settings are ${Object.keys(SETTINGS).join(', ')}`);
		const isShort = name !== 'chromium' && !process.env.ACCEPT;
		for (const suite of suites.filter(({hasServer}) => hasServer || !setting.server)) {
			const add = (title, body, {everywhere, skip, plain, ...options} = {}) => {
				// A plain test has no page, so another browser would tell nothing new.
				if (wanted.test(title) && (everywhere || !isShort) && !(plain && setting.browser !== 'chromium'))
					it(title, {skip}, () => plain ? body() : withPage(setting, options, body));
			};
			describe(`${suite.name} (${name})`, () => suite.define(add, setting));
		}
	}
});
