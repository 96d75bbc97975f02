// Starts Debian's Chromium and Firefox under Playwright, and holds the checks that every browser
// test uses.

import assert from 'node:assert/strict';
import {existsSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, statSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {delimiter, join} from 'node:path';
import {chromium, firefox} from 'playwright-core';

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60e3);
const ROW_HEIGHT = 17;
const VIEWPORT = {width: 1200, height: 700};
export const TOKEN = 'a-token-for-this-test';

const browsers = {};
const sparePages = new Map();
let firefoxFolder;

function findProgram(name) {
	const path = process.env.PATH.split(delimiter).map(folder => join(folder, name)).find(existsSync);
	assert.ok(path, `${name} is not on PATH: \`sudo make test-all\` installs it`);
	return path;
}

export function launchBrowser() {
	return chromium.launch({
		executablePath: findProgram('chromium'),
		args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
			'--disable-component-update', '--disable-sync'],
	});
}

// This channel speaks WebDriver BiDi, so it works without Playwright's own build of Firefox. It
// cannot set the colour scheme of one page, so the dark scheme needs a second browser.
function launchFirefox(isDark) {
	firefoxFolder ??= mkdtempSync(join(tmpdir(), 'smolder-firefox-'));
	return firefox.launch({channel: 'moz-firefox', executablePath: findProgram('firefox-esr'), downloadsPath: firefoxFolder,
		firefoxUserPrefs: {'browser.download.folderList': 2, 'browser.download.dir': firefoxFolder,
			'layout.css.prefers-color-scheme.content-override': isDark ? 0 : 1,
			'browser.download.alwaysOpenPanel': false, 'dom.events.testing.asyncClipboard': true}});
}

export async function closeBrowsers() {
	await Promise.allSettled(Object.values(browsers).map(async browser => (await browser).close()));
	if (firefoxFolder)
		rmSync(firefoxFolder, {recursive: true, force: true});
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

async function textOf(page, selector) {
	const text = await page.locator(selector).first().evaluate(node => node.innerText ?? node.textContent);
	return text.replace(/\s+/g, ' ').trim();
}

// Waits until the text of the first matching element, with its white space collapsed, matches
// `pattern`.
export function expectText(page, selector, pattern) {
	return eventually(async () => assert.match(await textOf(page, selector), pattern));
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

export async function type(page, ...keys) {
	for (const key of keys)
		await page.keyboard.press(key);
}

export async function withKey(page, key, action) {
	await page.keyboard.down(key);
	await action();
	await page.keyboard.up(key);
}

// Opens the viewer in a file.
export async function open(page, url) {
	await page.goto(url);
	await page.locator('.stage > *').first().waitFor();
}

// Moves the pointer to the box at this fraction of the width and this many rows from the bottom. A
// negative row counts from the top, where -1 is the first row.
export async function point(page, fraction, row) {
	const {x, y, width, height} = await page.locator('.flame canvas').boundingBox();
	const top = row < 0 ? (-row - 0.5) * ROW_HEIGHT : height - (row + 0.5) * ROW_HEIGHT;
	const place = [Math.round(x + fraction * width), Math.round(y + top)];
	await page.mouse.move(...place);
	return place;
}

// A redraw hides the tooltip, and each change of the layout causes a redraw. So this points again
// until the tooltip shows.
export function expectBox(page, fraction, row, pattern) {
	let tries = 0;
	return eventually(async () => {
		if (tries++)
			await page.mouse.move(0, 0);
		await point(page, fraction, row);
		assert.match(await textOf(page, '.viewer > .tooltip'), pattern);
	});
}

export async function clickBox(page, fraction, row, options) {
	await page.mouse.click(...await point(page, fraction, row), options);
}

// Returns the path of the file that `start` makes the browser save.
export async function downloaded(page, start) {
	if (page.context().browser().browserType() === chromium) {
		const [file] = await Promise.all([page.waitForEvent('download'), start()]);
		return file.path();
	}
	// Firefox does not report the download of a blob. It writes NAME.part, and then renames it.
	await start();
	return eventually(() => {
		const [name, ...others] = readdirSync(firefoxFolder).filter(each => !each.startsWith('seen-'));
		assert.ok(name && !others.length && !name.endsWith('.part') && statSync(join(firefoxFolder, name)).size, 'no file was saved');
		const path = join(firefoxFolder, `seen-${readdirSync(firefoxFolder).length}`);
		renameSync(join(firefoxFolder, name), path);
		return path;
	});
}

export async function downloadedText(page, start) {
	return readFileSync(await downloaded(page, start), 'utf8');
}

export async function expectAccessible(page) {
	if (!await page.evaluate(() => 'axe' in window))
		await page.evaluate(readFileSync(new URL('../../node_modules/axe-core/axe.min.js', import.meta.url), 'utf8'));
	const {violations} = await page.evaluate(() => window.axe.run({resultTypes: ['violations'], preload: false}));
	assert.deepEqual(violations.filter(({impact}) => impact === 'serious' || impact === 'critical')
		.flatMap(({id, nodes}) => nodes.slice(0, 3).map(({html, failureSummary}) => `${id}: ${html.slice(0, 120)} ${failureSummary}`)), []);
}

async function newPage(setting, {hasToken = setting.server === 'tls', permissions, ...options}) {
	const isFirefox = setting.browser === 'firefox';
	const isDark = isFirefox && options.colorScheme === 'dark';
	const browser = await (browsers[`${setting.browser} ${isDark}`] ??= isFirefox ? launchFirefox(isDark) : launchBrowser());
	const page = await browser.newPage({viewport: VIEWPORT, timezoneId: 'UTC',
		ignoreHTTPSErrors: setting.server === 'tls', ...!isFirefox && {permissions}, ...options});
	page.setDefaultTimeout(PATIENCE_MS);
	if (hasToken)
		await page.addInitScript(token => location.protocol === 'https:' && sessionStorage.setItem('smolder-token', token), TOKEN);
	return page;
}

async function resetPage(page) {
	await page.evaluate(() => [localStorage, sessionStorage].forEach(storage => storage.clear()));
	await page.goto('about:blank');
	for (const event of ['pageerror', 'console', 'request', 'dialog'])
		page.removeAllListeners(event);
	await page.unrouteAll();
	await page.keyboard.up('Shift');
	await page.mouse.move(0, 0);
	if (page.viewportSize().width !== VIEWPORT.width)
		await page.setViewportSize(VIEWPORT);
}

/**
 * Runs `body` on a blank page. It fails on any error in the page's console that `expected` does not
 * match, and on any request that leaves the page's origin. A new page costs more than most tests do, so
 * those without other options pass theirs on.
 */
export async function withPage(setting, {expected, ...options}, body) {
	const shares = !Object.keys(options).length;
	const page = shares && sparePages.get(setting) || await newPage(setting, options);
	if (shares)
		sparePages.delete(setting);
	const faults = [];
	page.on('pageerror', error => faults.push(error.stack));
	page.on('console', message => {
		if (message.type() === 'error' && !expected?.test(message.text()))
			faults.push(message.text());
	});
	// In Firefox, a page can ask for its files before page.url() has changed.
	let opened;
	page.on('request', request => {
		const {origin, protocol} = new URL(request.url());
		if (request.isNavigationRequest())
			opened = origin;
		const own = protocol.startsWith('http') ? origin === (opened ?? new URL(page.url()).origin) : ['data:', 'blob:'].includes(protocol);
		if (!own && !request.isNavigationRequest())
			faults.push(`request for ${request.url()}`);
	});
	try {
		await body(page);
		if (shares) {
			await resetPage(page);
			sparePages.set(setting, page);
		}
	} finally {
		if (sparePages.get(setting) !== page)
			await page.close();
		assert.deepEqual(faults, []);
	}
}

export const suites = [];

/**
 * run.js calls `define` for each setting, with the setting and before it a function that adds a
 * test. A suite that `hasServer` runs over TLS and on ClickHouse too.
 */
export function browserSuite(name, define, {hasServer} = {}) {
	suites.push({name, define, hasServer});
}
