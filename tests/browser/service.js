// Starts an agent or a server for a suite's tests, on a free port of the loopback address.

import {execFileSync, spawn} from 'node:child_process';
import {once} from 'node:events';
import {readFileSync, writeFileSync} from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import {after} from 'node:test';
import {eventually, TOKEN} from './browser.js';
import {pprof, scratchPath, SMOLDER} from './profiles.js';

const CLICKHOUSE_SCRIPT = new URL('../../scripts/clickhouse-node.sh', import.meta.url).pathname;

function launch(command) {
	return spawn('setpriv', ['--pdeathsig', 'KILL', ...command], {stdio: ['ignore', 'ignore', 'pipe']});
}

async function end(child) {
	if (child?.kill('SIGKILL'))
		await once(child, 'exit');
}

// Returns the URL that the child prints.
function awaitUrl(child) {
	let said = '';
	return new Promise((resolve, reject) => {
		child.on('exit', () => reject(new Error(`${child.spawnargs.join(' ')} ended: ${said}`)));
		child.stderr.on('data', text => {
			const found = / at (https?:\S+)\s/.exec(said += text);
			if (found)
				resolve(found[1]);
		});
	});
}

/** Returns a function that starts the command at its first call, and gives the URL that it prints. */
export function service(command, prepare = () => {}) {
	let child, url;
	after(() => end(child));
	return () => url ??= awaitUrl(child = launch([...command, '--listen', '127.0.0.1:0'])).then(async found => {
		await prepare(found);
		return found;
	});
}

let clickHouse, clickHouseUrl, databases = 0;

async function newDatabase() {
	clickHouseUrl ??= (() => {
		const folder = scratchPath('clickhouse');
		clickHouse = launch([CLICKHOUSE_SCRIPT, folder, '1']);
		clickHouse.stderr.resume();
		return eventually(async () => {
			const address = `127.0.0.1:${parseInt(readFileSync(`${folder}/ports`, 'utf8'))}`;
			await fetch(`http://${address}/ping`);
			return `clickhouse://${address}`;
		});
	})();
	return `${await clickHouseUrl}/test${++databases}`;
}

export function stopClickHouse() {
	return end(clickHouse);
}

let secrets;

function makeSecrets() {
	const [cert, key, token] = ['pem', 'pem', 'token'].map(scratchPath);
	execFileSync('openssl', ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-days', '2',
		'-subj', '/CN=localhost', '-addext', 'subjectAltName=IP:127.0.0.1', '-out', cert, '-keyout', key], {stdio: 'pipe'});
	writeFileSync(token, TOKEN, {mode: 0o600});
	return {cert, key, token};
}

// `smolder serve` as the setting has it: plain, over TLS with a token, or on ClickHouse.
class Server {
	async start(kind) {
		this.secrets = kind === 'tls' ? secrets ??= makeSecrets() : null;
		this.store = kind === 'clickhouse' ? await newDatabase() : scratchPath('store');
		await this.resume();
	}

	async resume() {
		const {cert, key, token} = this.secrets ?? {};
		this.child = launch([SMOLDER, 'serve', '--store', this.store, '--retention', '36500d',
			...this.store.includes('://') ? [] : ['--roll-up-after', '36500d'],
			'--listen', this.url ? new URL(this.url).host : '127.0.0.1:0',
			...cert ? ['--tls-cert-file', cert, '--tls-key-file', key, '--read-token-file', token] : []]);
		this.url = await awaitUrl(this.child);
	}

	stop() {
		return end(this.child);
	}

	run(...command) {
		const env = {...process.env, ...this.secrets && {SSL_CERT_FILE: this.secrets.cert}};
		return execFileSync(SMOLDER, command, {stdio: 'pipe', encoding: 'utf8', env, maxBuffer: 1 << 28});
	}

	// `rows` are as make_pprof.c reads them.
	push(labels, rows) {
		this.run('convert', pprof(rows), '--push', this.url,
			...Object.entries(labels).flatMap(([key, value]) => ['--label', `${key}=${value}`]));
	}

	query(...options) {
		return this.run('query', '--store', this.url, ...this.secrets ? ['--token-file', this.secrets.token] : [], ...options);
	}

	// With a body, it is a POST.
	async ask(route, body) {
		const options = {method: body ? 'POST' : 'GET', agent: false,
			...this.secrets && {ca: readFileSync(this.secrets.cert), headers: {Authorization: `Bearer ${TOKEN}`}}};
		const [reply] = await once((this.secrets ? https : http).request(`${this.url}/api/v1/${route}`, options).end(body), 'response');
		const parts = [];
		for await (const part of reply)
			parts.push(part);
		return {status: reply.statusCode, body: Buffer.concat(parts)};
	}

	async open(page, query) {
		await page.goto(`${this.url}/?${query}`);
		await settled(page);
	}
}

/** Returns a function that starts a server at its first call, and gives it. */
export function server(setting, prepare = () => {}) {
	const instance = new Server();
	let started;
	after(() => instance.stop());
	return () => started ??= instance.start(setting.server).then(() => prepare(instance)).then(() => instance);
}

// Waits until the web UI has all the answers that it asked for.
export function settled(page) {
	return page.locator('.app[aria-busy=false]').waitFor();
}
