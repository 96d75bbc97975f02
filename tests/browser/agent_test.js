// Tests the web UI against a live agent, which shares a pid namespace with two programs.

import assert from 'node:assert/strict';
import {readFileSync, writeFileSync} from 'node:fs';
import {browserSuite, downloaded, downloadedText, drag, eventually, expectText, press, rows, TOKEN} from './browser.js';
import {BUILD, embedded, scratchPath, SMOLDER} from './profiles.js';
import {service, settled} from './service.js';

const QUOTED = 'o\'brien "</script><img src=x onerror=alert(1)>" \\ & a=b';

const PROGRAMS = `
	OTEL_SERVICE_NAME=$1 ${BUILD}/examples/burn 600 &
	OTEL_SERVICE_NAME=checkout java -XX:-UsePerfData -cp ${BUILD}/examples/java Burn 600 &
	shift
	exec "$@"`;

const needsRoot = process.getuid() !== 0 && !process.env.CI && 'the agent needs root';

browserSuite('agent', add => {
	const tokenFile = scratchPath('token');
	writeFileSync(tokenFile, TOKEN, {mode: 0o600});
	const ask = async (url, route) =>
		(await fetch(`${url}/api/v1/${route}`, {headers: {Authorization: `Bearer ${TOKEN}`}})).json();
	const agent = service(['unshare', '--pid', '--fork', '--mount-proc', '--kill-child', 'sh', '-c',
		PROGRAMS, 'sh', QUOTED, SMOLDER, 'agent', '--store', scratchPath('store'), '--window', '1s', '-F', '199',
		'--label', `team=${QUOTED}`, '--label', 'zone=~a.(b', '--label', 'host=web-7', '--lines',
		'--read-token-file', tokenFile],
	url => eventually(async () => {
		const {series} = await ask(url, 'timeline?where=service=checkout');
		assert.ok(series[0].weights.filter(Boolean).length >= 5);
	}));

	const test = (title, body, options) => add(title, async page => {
		page.on('dialog', () => assert.fail('a label ran as a script'));
		await page.goto(await agent());
		await page.getByLabel('Token').fill(TOKEN);
		await press(page, 'Continue');
		await page.locator('.flame canvas').waitFor();
		await body(page);
	}, {skip: needsRoot, expected: /status of 401/, ...options});

	const methods = async page => {
		await settled(page);
		await press(page, 'Methods');
		return (await rows(page)).join('\n');
	};

	test('ranks the services by CPU, and filters by a click', async page => {
		const services = await page.locator('[data-label=service] .value').allInnerTexts();
		const cores = services.map(text => Number(/([\d.]+) cores?$/.exec(text)[1]));
		assert.ok(cores.length >= 2 && cores[1] > 0, services.join());
		assert.deepEqual(cores, [...cores].sort((a, b) => b - a));

		await press(page, /^checkout/);
		assert.match(await methods(page), /Burn\.price/);
		await expectText(page, '.viewer h1', /^checkout$/);
		await expectText(page, '.facts', /host web-7 /);
		await page.getByLabel('Event', {exact: true}).selectOption('wall');
		await expectText(page, '.facts', /wall: /);
		await expectText(page, '[data-label=service]', /checkout [\d.]+ threads?/);
		await page.goBack();
		await expectText(page, '.facts', /cpu: /);
	});

	test('has the hot lines of a method, and a lane for each pool', async page => {
		await press(page, /^checkout/);
		await settled(page);
		await page.locator('.findings button').first().click();
		await expectText(page, '.lines tbody', /^[\d.]+% Burn.java:\d+/);
		await press(page, 'Timeline');
		await expectText(page, '.lane-key .key', /^\d+ pools? running/);
		const file = await downloadedText(page, () => page.getByLabel('Download').selectOption('html'));
		assert.equal((await embedded(file)).properties.host, 'web-7');
	});

	test('keeps labels with quotes as text, in filters, links and downloads', async page => {
		await page.locator('[data-label=team] summary').click();
		await page.locator('[data-label=team] .value').click();
		await settled(page);
		await page.locator('[data-label=service] .value', {hasText: QUOTED}).click();
		await page.reload();
		const listed = await methods(page);
		assert.match(listed, / price$/m);
		assert.doesNotMatch(listed, /Burn\./);
		assert.deepEqual(await page.locator('.filters .chip').allTextContents(), [`team=${QUOTED}`, `service=${QUOTED}`]);
		assert.equal(await page.locator('img, body script').count(), 0);

		const file = await downloaded(page, () => page.getByLabel('Download').selectOption('collapsed'));
		assert.match(readFileSync(file, 'utf8'), /;main;price/);
	});

	test('filters by a value that looks like a regular expression', async page => {
		await page.locator('[data-label=zone] summary').click();
		await page.locator('[data-label=zone] .value').click();
		await expectText(page, '.filters .chip', /^zone=/);
		assert.match(await methods(page), /Burn\.price/);
	});

	test('shows a dragged range, and compares it with a second', async page => {
		await drag(page, '.timeline canvas', 0.6, 0.8);
		await expectText(page, '.filters .chip', /^range /);
		const [from, to] = new URL(page.url()).searchParams.get('range').split('-');
		const {total} = await ask(await agent(), `labels?from=@${from}&to=@${to}`);
		await settled(page);
		const [, shown, unit] = /cpu: ([\d.]+) (m?s)/.exec(await page.locator('.facts').innerText());
		assert.ok(Math.abs(shown * (unit === 's' ? 1e9 : 1e6) / total - 1) < 0.01, `${shown} ${unit} of ${total}`);

		await page.keyboard.down('Shift');
		await drag(page, '.timeline canvas', 0.01, 0.4);
		await page.keyboard.up('Shift');
		await expectText(page, 'footer .key', /^gone .* new/);
		const file = await downloaded(page, () => page.getByLabel('Download').selectOption('text'));
		assert.match(readFileSync(file, 'utf8'), /before/i);
		await press(page, /^baseline/);
		await expectText(page, 'footer .key', /native/);
	});

	test('says what is wrong with a filter or a token, and offers a way back', async page => {
		await page.getByLabel('Filter').fill('service=~(');
		await page.keyboard.press('Enter');
		await expectText(page, '.notice', /regular expression/);
		await press(page, /^service=~/);
		await page.locator('.flame canvas').waitFor();
		await page.getByLabel('Filter').fill('service=none');
		await page.keyboard.press('Enter');
		await expectText(page, '.notice', /^No samples match/);

		await page.evaluate(() => sessionStorage.setItem('smolder-token', 'wrong'));
		await press(page, 'Refresh');
		await expectText(page, '.notice', /^That token was refused/);
	}, {expected: /status of 40[01]/});
});
