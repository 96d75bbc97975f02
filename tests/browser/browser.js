// Debian's Chromium under Playwright, and what every browser test checks.

import assert from 'node:assert/strict';
import {existsSync} from 'node:fs';
import {delimiter, join} from 'node:path';
import {after, describe, it} from 'node:test';
import {chromium} from 'playwright-core';

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60e3);

export function launchBrowser() {
	const executablePath = process.env.PATH.split(delimiter)
		.map(folder => join(folder, 'chromium')).find(existsSync);
	assert.ok(executablePath, 'chromium is not on PATH: `sudo make test-all` installs it');
	return chromium.launch({
		executablePath,
		args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
			'--disable-component-update', '--disable-sync'],
	});
}

// Retries `check` until it stops throwing.
export async function eventually(check) {
	for (const deadline = Date.now() + PATIENCE_MS; ;) {
		try {
			return await check();
		} catch (error) {
			if (Date.now() > deadline)
				throw error;
			await new Promise(resolve => setTimeout(resolve, 50));
		}
	}
}

// The text of the first element that matches, with its white space collapsed, must come to match.
export function expectText(page, selector, pattern) {
	return eventually(async () => {
		const text = await page.locator(selector).first().evaluate(node => node.innerText ?? node.textContent);
		assert.match(text.replace(/\s+/g, ' ').trim(), pattern);
	});
}

export function press(page, name) {
	return page.getByRole('button', {name, exact: typeof name === 'string'}).click();
}

export function rows(page) {
	return page.$$eval('.rows tbody tr', all => all.map(row => row.innerText.replace(/\s+/g, ' ').trim()));
}

export async function drag(page, selector, from, to) {
	const {x, y, width, height} = await page.locator(selector).boundingBox();
	await page.mouse.move(x + from * width, y + height * 0.78);
	await page.mouse.down();
	await page.mouse.move(x + to * width, y + 1);
	await page.mouse.up();
}

export async function downloaded(page, start) {
	const [file] = await Promise.all([page.waitForEvent('download'), start()]);
	return file.path();
}

/**
 * `define` gets a function that adds a test. Each test gets a page, and fails on any error in its
 * console that `options.expected` does not match, and on any request that leaves the page's origin.
 */
export function browserSuite(name, define) {
	describe(name, () => {
		let browser;
		after(async () => (await browser)?.close());
		define((title, body, {expected, skip, ...options} = {}) => it(title, {skip}, async () => {
			browser ??= launchBrowser();
			const page = await (await browser).newPage({
				viewport: {width: 1200, height: 700}, timezoneId: 'UTC', ...options,
			});
			page.setDefaultTimeout(PATIENCE_MS);
			const faults = [];
			page.on('pageerror', error => faults.push(error.stack));
			page.on('console', message => {
				if (message.type() === 'error' && !expected?.test(message.text()))
					faults.push(message.text());
			});
			page.on('request', request => {
				const {origin, protocol} = new URL(request.url());
				const own = protocol === 'http:' ? origin === new URL(page.url()).origin : protocol === 'data:';
				if (!own && !request.isNavigationRequest())
					faults.push(`request for ${request.url()}`);
			});
			try {
				await body(page);
			} finally {
				await page.close();
				assert.deepEqual(faults, []);
			}
		}));
	});
}
