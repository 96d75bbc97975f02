// An agent or a server for a suite's tests, on a free port of the loopback address.

import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {after} from 'node:test';

/** Returns a function that starts the command at its first call, and gives the URL that it prints. */
export function service(command, prepare = () => {}) {
	let child, url;
	after(async () => {
		if (child?.kill('SIGKILL'))
			await once(child, 'exit');
	});
	const start = () => new Promise((resolve, reject) => {
		let said = '';
		child = spawn('setpriv', ['--pdeathsig', 'KILL', ...command, '--listen', '127.0.0.1:0'],
			{stdio: ['ignore', 'ignore', 'pipe']});
		child.on('exit', () => reject(new Error(`${command.join(' ')} ended: ${said}`)));
		child.stderr.on('data', text => {
			const found = / at (http:\S+)\s/.exec(said += text);
			if (found)
				resolve(found[1]);
		});
	});
	return () => url ??= start().then(async found => {
		await prepare(found);
		return found;
	});
}

// Waits until the web UI has all the answers that it asked for.
export function settled(page) {
	return page.locator('.app[aria-busy=false]').waitFor();
}
