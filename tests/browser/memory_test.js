// Tests memory in the viewer and in the web UI, against a live agent beside a JVM that leaks direct
// buffers.

import assert from 'node:assert/strict';
import {browserSuite, drag, eventually, expectText, press, rows} from './browser.js';
import {BUILD, output, scratchPath, SMOLDER} from './profiles.js';
import {service, settled} from './service.js';

const LEAK = `java -XX:-UsePerfData -Xmx32m -XX:MaxDirectMemorySize=1g -cp ${BUILD}/examples/java Leaks direct 8 100 & exec "$@"`;

const needsRoot = process.getuid() !== 0 && !process.env.CI && 'the agent needs root';

browserSuite('memory', test => {
	const agent = service(['unshare', '--pid', '--fork', '--mount-proc', '--kill-child', 'sh', '-c', LEAK, 'sh',
		SMOLDER, 'agent', '--store', scratchPath('store'), '--window', '1s', '-e', 'cpu,rss@1s'],
	url => eventually(async () => {
		const reply = await fetch(`${url}/api/v1/timeline?event=rss&where=memory_kind=direct+buffers`);
		const {series: [{weights}]} = await reply.json();
		assert.ok(Math.max(...weights) >= 64 * 2 ** 20);
	}));
	const open = async page => {
		await page.goto(await agent());
		await settled(page);
		await page.getByLabel('Event', {exact: true}).selectOption('rss');
		await expectText(page, '.facts', /rss: [\d.]+ MiB on average$/);
		await settled(page);
	};

	test('plots one service by its kinds, as sizes', async page => {
		await open(page);
		await expectText(page, '.legend', /direct buffers/);
		await expectText(page, '[data-label=service]', /Leaks [\d.]+ MiB$/);
		await expectText(page, '[data-label=memory_kind]', /direct buffers [\d.]+ MiB /);
		await press(page, 'Costs');
		await expectText(page, '[aria-label="Largest services"] tbody', /^100% [\d.]+ MiB Leaks$/);
	}, {skip: needsRoot});

	test('compares two moments by their sizes', async page => {
		await open(page);
		await press(page, 'What grew?');
		await expectText(page, '.findings', /^Grew most (.* )?direct buffers \+[\d.]+ MiB/);
		await drag(page, '.timeline canvas', 0.5, 0.5);
		await expectText(page, '.facts', /rss: [\d.]+ MiB → [\d.]+ MiB/);
	}, {skip: needsRoot});

	test('the viewer speaks of sizes, and offers no times', async page => {
		await page.goto(output('html', '-e', 'rss', `${process.pid}`));
		await expectText(page, '.findings', /^Largest /);
		assert.doesNotMatch(await page.locator('.viewer').innerText(), /sample|stacks ·|whole stacks|Heat map|Methods/);
		await press(page, 'Table');
		assert.match((await rows(page)).join('\n'), /[KM]iB thread stacks/);
	}, {skip: needsRoot});
});
